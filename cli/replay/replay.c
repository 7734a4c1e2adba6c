/* gpu-policy replay: what a policy would have done to past jobs. */
#include "cli/job/judged.h"
#include "cli/job/past.h"
#include "cli/job/site.h"

enum { ROWS_SHOWN = 10 };

/* Only the first two have examples. */
typedef enum { TALLY_CODE, TALLY_EDIT, TALLY_PARTITION, TALLY_USER, TALLY_VIEW_COUNT } tally_view;

/* The counts grow with the users and partitions, not with the jobs. */
typedef struct {
    gp_arena *arena;
    past_judge judge;
    uint64_t jobs, gpu_jobs, undated;
    uint64_t outcomes[CLI_OUTCOME_COUNT], bases[PAST_BASIS_COUNT];
    size_t first_unclear_line;
    unsigned columns; /* of the history: bit (1 << sacct_column) */
    cli_counts views[TALLY_VIEW_COUNT];
} cli_tally;

static cli_group *count_in(cli_tally *tally, tally_view view, const char *name, cli_outcome outcome)
{
    return cli_count(&tally->views[view], gp_span_of(name), outcome);
}

static void count_codes(cli_tally *tally, const past_job *job, cli_outcome outcome)
{
    const gp_decision *decision = &job->decision;
    uint64_t seen = GP_BIT(GP_COST) | GP_BIT(GP_SITE_NOTICE); /* they change nothing */
    _Static_assert(GP_CODE_COUNT <= 64, "a bit for each code");
    for (const gp_diagnostic *diagnostic = decision->faults ? decision->faults : decision->notices;
         diagnostic; diagnostic = diagnostic->next) {
        if (seen >> diagnostic->code & 1)
            continue;
        seen |= UINT64_C(1) << diagnostic->code;
        cli_group *group = count_in(tally, TALLY_CODE, gp_code_name(diagnostic->code), outcome);
        if (cli_group_wants_example(group, gp_span_of(job->row->fields[SACCT_USER])))
            cli_group_add_example(
                group,
                past_job_example(job,
                                 gp_diagnostic_sentence(decision, decision->nearest, diagnostic)),
                tally->arena);
    }
}

static void count_edits(cli_tally *tally, const past_job *job)
{
    const gp_decision *decision = &job->decision;
    gp_edit *edits;
    size_t count = gp_job_edits(&decision->asked, &decision->edited, decision->arena, &edits);
    for (size_t i = 0; i < count; i++) {
        cli_group *group = count_in(tally, TALLY_EDIT, edits[i].field, CLI_CHANGED);
        if (cli_group_wants_example(group, gp_span_of(job->row->fields[SACCT_USER])))
            cli_group_add_example(group,
                                  past_job_example(job, cli_edit_text(decision->arena, &edits[i])),
                                  tally->arena);
    }
}

static void replay_job(void *context, const sacct_row *row, gp_arena *scratch)
{
    cli_tally *tally = context;
    past_job judged, *job = &judged;
    past_job_judge(&tally->judge, row, scratch, job);
    tally->jobs++;
    if (!tally->bases[job->basis]++ && job->basis == PAST_UNCLEAR)
        tally->first_unclear_line = row->line;
    if (job->basis >= PAST_UNRECORDED)
        return;
    cli_outcome outcome = cli_outcome_of(&job->decision);
    tally->undated += job->lacks_date;
    tally->gpu_jobs += job->has_gpus;
    tally->outcomes[outcome]++;
    if (row->fields[SACCT_PARTITION])
        count_in(tally, TALLY_PARTITION, row->fields[SACCT_PARTITION], outcome);
    if (row->fields[SACCT_USER])
        count_in(tally, TALLY_USER, row->fields[SACCT_USER], outcome);
    if (outcome != CLI_UNCHANGED)
        count_codes(tally, job, outcome);
    if (outcome == CLI_CHANGED)
        count_edits(tally, job);
}

static gp_names list_gaps(const cli_tally *tally)
{
    gp_arena *arena = tally->arena;
    const uint64_t *bases = tally->bases;
    gp_names gaps = {0}, missing = {0};
    for (sacct_column column = SACCT_USER; SACCT_REQUESTS & GP_BIT(column); column++)
        if (!(tally->columns >> column & 1) && column != SACCT_SUBMIT_TIME)
            cli_names_add(&missing, sacct_column_name(column), arena);
    if (missing.count)
        cli_names_printf(&gaps, arena, "What these columns hold, since the history lacks them: %s.",
                         cli_joined(arena, missing));
    if (!(tally->columns >> SACCT_REQ_TRES & 1))
        cli_names_printf(&gaps, arena,
                         "What jobs asked for: they were judged by what they were given.");
    if (tally->jobs && !tally->gpu_jobs)
        cli_names_printf(&gaps, arena,
                         "GPUs: no job has any. Accounting records them only if "
                         "AccountingStorageTRES lists gres/gpu.");
    if (bases[PAST_UNRECORDED])
        cli_names_printf(&gaps, arena, "%s with no resources on record.",
                         cli_counted(arena, bases[PAST_UNRECORDED], "job"));
    if (bases[PAST_UNCLEAR])
        cli_names_printf(
            &gaps, arena,
            "%s whose fields cannot be told apart or make no request, first on line %zu.",
            cli_counted(arena, bases[PAST_UNCLEAR], "job"), tally->first_unclear_line);
    if (bases[PAST_BY_TOTALS])
        cli_names_printf(
            &gaps, arena,
            "The options of %s: accounting does not record #SBATCH lines. Their totals were "
            "judged, which show no tasks, node ranges or host lists, show a GPU's type only if "
            "AccountingStorageTRES lists it, and include Slurm's default memory and time.",
            cli_counted(arena, bases[PAST_BY_TOTALS], "job"));
    if (tally->undated)
        cli_names_printf(&gaps, arena,
                         "The dates of %s, which today's rules judged: add a Submit column, with "
                         "times such as 2030-01-31T08:00:00.",
                         cli_counted(arena, tally->undated, "job"));
    cli_names_printf(&gaps, arena,
                     "Jobs that were refused at the time, and groups that users have left since.");
    return gaps;
}

static void print_summary(const cli_tally *tally)
{
    gp_arena *arena = tally->arena;
    cli_grid grid = {.arena = arena, .columns = 4, .right_aligned = 1 << 1 | 1 << 2};
    printf("%s, %ju with GPUs\n", cli_counted(arena, tally->jobs, "job"), tally->gpu_jobs);
    for (cli_outcome outcome = 0; tally->jobs && outcome < CLI_OUTCOME_COUNT; outcome++) {
        uint64_t count = tally->outcomes[outcome];
        uint64_t tenths = (count * 1000 + tally->jobs / 2) / tally->jobs;
        bool let_in = outcome == CLI_WARNED || outcome == CLI_AUDITED;
        if (count || !let_in)
            CLI_GRID_ADD(&grid, cli_outcome_name(outcome), gp_format(arena, "%ju", count),
                         gp_format(arena, "%ju.%ju%%", tenths / 10, tenths % 10),
                         let_in ? "(enforce would refuse these)" : NULL);
    }
    cli_grid_print(&grid, "  ");
}

static void tally_print(const cli_tally *tally, size_t most)
{
    print_summary(tally);
    for (tally_view view = 0; view < TALLY_VIEW_COUNT; view++)
        cli_counts_print(&tally->views[view], view < TALLY_PARTITION ? SIZE_MAX : most);
    if (tally->views[TALLY_CODE].count || tally->views[TALLY_EDIT].count)
        cli_print_heading("Examples");
    cli_counts_print_examples(&tally->views[TALLY_CODE], CLI_MAX_EXAMPLES);
    cli_counts_print_examples(&tally->views[TALLY_EDIT], 1);
    cli_print_heading("Not judged");
    gp_names gaps = list_gaps(tally);
    for (size_t i = 0; i < gaps.count; i++)
        cli_print_wrapped("  - ", gaps.items[i]);
}

static json_t *tally_json(const cli_tally *tally)
{
    json_t *object = cli_need(json_object());
    cli_json_set(object, "jobs", cli_json_count(tally->jobs));
    cli_json_set(object, "gpu_jobs", cli_json_count(tally->gpu_jobs));
    for (cli_outcome outcome = 0; outcome < CLI_OUTCOME_COUNT; outcome++)
        cli_json_set(object, cli_outcome_name(outcome), cli_json_count(tally->outcomes[outcome]));
    cli_json_set(object, "skipped",
                 cli_json_count(tally->bases[PAST_UNRECORDED] + tally->bases[PAST_UNCLEAR]));
    cli_json_set(object, "as_typed", cli_json_count(tally->bases[PAST_AS_TYPED]));
    cli_json_set(object, "by_totals", cli_json_count(tally->bases[PAST_BY_TOTALS]));
    for (tally_view view = 0; view < TALLY_VIEW_COUNT; view++)
        cli_counts_json(&tally->views[view], CLI_OUTCOME_COUNT, object);
    cli_json_set(object, "not_judged", cli_json_names(list_gaps(tally)));
    return object;
}

static cli_status run(const cli_call *call)
{
    static const char *const subjects[TALLY_VIEW_COUNT] = {"code", "edit", "partition", "user"};
    cli_tally tally = {.arena = call->arena};
    cli_history history = {.path = cli_operand(call),
                           .since = cli_flag_value(call, "--since"),
                           .until = cli_flag_value(call, "--until"),
                           .visit = replay_job,
                           .context = &tally};
    if (history.path && (history.since || history.until))
        return cli_wrong_call(call, "--since and --until go to sacct, which a file replaces");
    cli_policy_file file;
    cli_status status = cli_policy_load(&file, cli_flag_value(call, "--policy"), call->arena);
    if (status != CLI_GOOD)
        return status;
    tally.judge = (past_judge){.policy = file.policy, .arena = call->arena};
    for (tally_view view = 0; view < TALLY_VIEW_COUNT; view++)
        tally.views[view] = (cli_counts){.arena = call->arena, .subject = subjects[view]};
    cli_site site;
    cli_site_start(&site, NULL, call->arena);
    status = cli_policy_fit(call, file.policy->discover, &site, file.policy);
    cli_site_print_warnings(&site);
    if (status == CLI_GOOD)
        status = cli_history_read(&history, call->arena);
    if (status != CLI_GOOD)
        return status;

    tally.columns = history.columns;
    for (tally_view view = 0; view < TALLY_VIEW_COUNT; view++)
        cli_counts_sort(&tally.views[view]);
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
              CLI_CLUSTER_FLAG,
              CLI_FACTS_FLAG,
              {"--all", NULL, "list every partition and user, not just the first ten"},
              {"--json", NULL, "print the counts for a program"}},
    .max_operands = 1,
    .run = run,
};
