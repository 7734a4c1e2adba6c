/* gpu-policy replay: what a policy would have done to past jobs. */
#include "cli/common/policy_file.h"
#include "cli/job/fitting.h"
#include "cli/job/history.h"
#include "tally_report.h"

enum { ROWS_SHOWN = 10 };

typedef struct {
    past_judge judge;
    cli_tally tally;
} replay;

static void replay_job(void *context, const sacct_row *row, gp_arena *scratch)
{
    replay *state = context;
    past_job job;
    past_job_judge(&state->judge, row, scratch, &job);
    tally_add(&state->tally, &job);
}

static cli_status run(const cli_call *call)
{
    const char *path = cli_operand(call), *policy_path = cli_flag_value(call, "--policy");
    if (gp_same_text(path, "-") && gp_same_text(policy_path, "-"))
        return cli_wrong_call(call, "the policy and the history cannot both be standard input");
    if (path && (cli_flag_value(call, "--since") || cli_flag_value(call, "--until")))
        return cli_wrong_call(call, "--since and --until go to sacct, which a file replaces");
    cli_policy_file file;
    cli_status status = cli_policy_load(&file, policy_path, call->arena);
    if (status != CLI_GOOD)
        return status;
    replay state = {{.policy = file.policy, .arena = call->arena}, tally_in(call->arena)};
    cli_history history = {.path = path,
                           .since = cli_flag_value(call, "--since"),
                           .until = cli_flag_value(call, "--until"),
                           .visit = replay_job,
                           .context = &state};
    cli_site site;
    cli_site_start(&site, NULL, call->arena);
    status = cli_policy_fit(call, file.policy->discover, &site, file.policy);
    cli_site_print_warnings(&site);
    if (status == CLI_GOOD)
        status = cli_history_read(&history, call->arena);
    cli_policy_free(&file);
    if (status != CLI_GOOD)
        return status;

    cli_tally *tally = &state.tally;
    tally->columns = history.columns;
    for (tally_view view = 0; view < TALLY_VIEW_COUNT; view++)
        cli_counts_sort(&tally->views[view]);
    if (cli_flag_value(call, "--json"))
        cli_json_print(tally_json(tally));
    else
        tally_print(tally, cli_flag_value(call, "--all") ? SIZE_MAX : ROWS_SHOWN);
    return CLI_GOOD;
}

const cli_command cli_replay = {
    .name = "replay",
    .operands = "[SACCT-FILE]",
    .summary = "show what a policy would have done to past jobs",
    .details =
        "Counts the past jobs that the policy would have refused or changed, by code, partition\n"
        "and user. It runs sacct, or reads a file from `sacct --parsable2` with a ReqTRES\n"
        "column; - is standard input.",
    .example = "gpu-policy replay --policy new.json --since now-90days",
    .flags = {{"--policy", "FILE", "the policy to try, in place of the installed one"},
              {"--since", "TIME", "sacct's --starttime; by default now-30days"},
              {"--until", "TIME", "sacct's --endtime; by default now"},
              CLI_CLUSTER_FLAG,
              CLI_FACTS_FLAG,
              {"--all", NULL, "list every partition and user, not just the first ten"},
              {"--json", NULL, "print the counts for a program"}},
    .max_operands = 1,
    .run = run,
};
