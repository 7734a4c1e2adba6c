/* gpu-policy replay: what a policy would have done to past jobs. */
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cli/common/policy_file.h"
#include "cli/common/process.h"
#include "tally.h"

enum { JOBS_A_PROGRESS_LINE = 20000, ROWS_SHOWN = 10, SCRATCH_BYTES = 32 << 10 };

typedef struct {
    bool wanted, shown;
    uint64_t file_bytes; /* 0 where unknown */
} progress;

static progress progress_for(const cli_input *input)
{
    struct stat status;
    bool is_file = fstat(input->fd, &status) == 0 && S_ISREG(status.st_mode);
    return (progress){.wanted = isatty(STDERR_FILENO),
                      .file_bytes = is_file ? (uint64_t)status.st_size : 0};
}

static void show_progress(progress *state, const cli_input *input, uint64_t jobs)
{
    if (!state->wanted || jobs % JOBS_A_PROGRESS_LINE)
        return;
    state->shown = true;
    fprintf(stderr, "\r%llu jobs", (unsigned long long)jobs);
    if (state->file_bytes)
        fprintf(stderr, " (%u%%)", (unsigned)(100 * input->bytes_read / state->file_bytes));
}

static bool is_step(const sacct_row *row)
{
    return row->fields[SACCT_JOB_ID] && strchr(row->fields[SACCT_JOB_ID], '.');
}

static void replay(const gp_policy *policy, cli_input *input, cli_tally *tally)
{
    sacct_reader reader = {.input = input};
    past_judge judge = {.policy = policy, .arena = tally->arena};
    progress state = progress_for(input);
    for (bool more = true; more;) {
        void *buffer[SCRATCH_BYTES / sizeof(void *)];
        gp_arena scratch = gp_arena_over(buffer, sizeof(buffer));
        sacct_row row;
        more = sacct_next(&reader, &scratch, &row);
        if (more && !is_step(&row)) {
            past_job job;
            past_job_judge(&judge, &row, &scratch, &job);
            tally_add(tally, &job);
            show_progress(&state, input, tally->jobs);
        }
        cli_need_arena(&scratch);
        gp_arena_free(&scratch);
    }
    if (state.shown)
        fprintf(stderr, "\r%30s\r", "");
    tally->columns = reader.present;
}

static cli_status replay_file(const char *path, const gp_policy *policy, cli_tally *tally)
{
    cli_input input;
    if (!cli_input_open(&input, path))
        return CLI_WRONG_CALL;
    replay(policy, &input, tally);
    return cli_input_close(&input);
}

/* The separator is one that nobody types into a command or a constraint. */
static cli_status replay_sacct(const cli_call *call, const gp_policy *policy, cli_tally *tally)
{
    gp_arena *arena = call->arena;
    const char *since = cli_flag_value(call, "--since"), *until = cli_flag_value(call, "--until");
    gp_text format = gp_text_in(arena);
    for (sacct_column column = 0; column < SACCT_COLUMN_COUNT; column++)
        gp_text_printf(&format, "%s%s", column ? "," : "--format=", sacct_column_name(column));
    const char *argv[] = {"sacct",
                          "--allusers",
                          "--allocations",
                          "--noconvert",
                          "--parsable2",
                          "--delimiter=\x1f",
                          gp_text_string(&format),
                          gp_format(arena, "--starttime=%s", since ? since : "now-30days"),
                          until ? gp_format(arena, "--endtime=%s", until) : NULL,
                          NULL};
    cli_process sacct;
    const char *why = cli_process_start(&sacct, argv, 0, arena);
    if (!why) {
        replay(policy, &sacct.output, tally);
        why = cli_process_finish(&sacct, arena);
        if (!why)
            return cli_input_close(&sacct.output);
        cli_input_discard(&sacct.output);
    }
    cli_error("%s", why);
    return CLI_WRONG_CALL;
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
    cli_tally tally = {.arena = call->arena};
    status =
        path ? replay_file(path, file.policy, &tally) : replay_sacct(call, file.policy, &tally);
    cli_policy_free(&file);
    if (status != CLI_GOOD)
        return status;

    tally_sort(&tally);
    if (cli_flag_value(call, "--json"))
        cli_json_print(tally_json(&tally));
    else
        tally_print(&tally, cli_flag_value(call, "--all") ? SIZE_MAX : ROWS_SHOWN);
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
              {"--all", NULL, "list every partition and user, not just the first ten"},
              {"--json", NULL, "print the counts for a program"}},
    .max_operands = 1,
    .run = run,
};
