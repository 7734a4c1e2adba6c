/* gpu-policy replay: what a policy would have done to past jobs. */
#include "cli/job/job.h"

/* They grow with the users and partitions, not with the jobs. The first two have examples. */
static cli_counts by_code = {.subject = "code"}, by_edit = {.subject = "edit"};
static cli_counts by_partition = {.subject = "partition"}, by_user = {.subject = "user"};
static cli_counts *const views[] = {&by_code, &by_edit, &by_partition, &by_user};

typedef struct {
    past_judge judge;
    uint64_t jobs, gpu_jobs, undated;
    uint64_t outcomes[CLI_OUTCOME_COUNT], bases[PAST_BASIS_COUNT];
    size_t first_unclear_line;
    unsigned columns; /* of the history: bit (1 << sacct_column) */
} cli_tally;

static void count_codes(const past_job *job, cli_outcome outcome)
{
    const gp_decision *decision = &job->decision;
    uint64_t seen = GP_BIT(GP_COST) | GP_BIT(GP_SITE_NOTICE); /* they change nothing */
    const gp_diagnostic *each = decision->faults ? decision->faults : decision->notices;
    for (; each; seen |= GP_BIT(each->code), each = each->next) {
        if (seen & GP_BIT(each->code))
            continue;
        cli_group *group = cli_count(&by_code, gp_span_of(gp_code_name(each->code)), outcome);
        if (!cli_group_wants_example(group, gp_span_of(job->row->fields[SACCT_USER])))
            continue;
        const char *finding = gp_diagnostic_sentence(decision, decision->nearest, each);
        cli_add_example(&by_code, group, past_job_example(job, finding));
    }
}

static void count_edits(const past_job *job)
{
    const gp_decision *decision = &job->decision;
    gp_edit *edits;
    size_t count = gp_job_edits(&decision->asked, &decision->edited, job->arena, &edits);
    for (size_t i = 0; i < count; i++) {
        cli_group *group = cli_count(&by_edit, gp_span_of(edits[i].field), CLI_CHANGED);
        if (cli_group_wants_example(group, gp_span_of(job->row->fields[SACCT_USER])))
            cli_add_example(&by_edit, group, past_job_example(job, cli_edit_text(&edits[i])));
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
    tally->gpu_jobs += gp_job_mentions_gpu(&job->decision.asked);
    tally->outcomes[outcome]++;
    if (row->fields[SACCT_PARTITION])
        cli_count(&by_partition, gp_span_of(row->fields[SACCT_PARTITION]), outcome);
    if (row->fields[SACCT_USER])
        cli_count(&by_user, gp_span_of(row->fields[SACCT_USER]), outcome);
    if (outcome != CLI_UNCHANGED)
        count_codes(job, outcome);
    if (outcome == CLI_CHANGED)
        count_edits(job);
}

#define GAP(...) cli_names_printf(&gaps, __VA_ARGS__)

static gp_names list_gaps(const cli_tally *tally)
{
    const uint64_t *bases = tally->bases;
    gp_names gaps = {0}, missing = {0};
    for (sacct_column column = SACCT_USER; SACCT_REQUESTS & GP_BIT(column); column++)
        if (!(tally->columns >> column & 1) && column != SACCT_SUBMIT_TIME)
            CLI_APPEND(&missing, sacct_names[column]);
    if (missing.count)
        GAP("What these columns hold, since the history lacks them: %s.", cli_joined(missing));
    if (!(tally->columns >> SACCT_REQ_TRES & 1))
        GAP("What jobs asked for: they were judged by what they were given.");
    if (tally->jobs && !tally->gpu_jobs)
        GAP("GPUs: no job has any. Accounting records them only if AccountingStorageTRES lists "
            "gres/gpu.");
    if (bases[PAST_UNRECORDED])
        GAP("%s with no resources on record.", cli_counted(bases[PAST_UNRECORDED], "job"));
    if (bases[PAST_UNCLEAR])
        GAP("%s whose fields cannot be told apart or make no request, first on line %zu.",
            cli_counted(bases[PAST_UNCLEAR], "job"), tally->first_unclear_line);
    if (bases[PAST_BY_TOTALS])
        GAP("The options of %s: accounting does not record #SBATCH lines. Their totals were "
            "judged, which show no tasks, node ranges or host lists, show a GPU's type only if "
            "AccountingStorageTRES lists it, and include Slurm's default memory and time.",
            cli_counted(bases[PAST_BY_TOTALS], "job"));
    if (tally->undated)
        GAP("The dates of %s, which today's rules judged: add a Submit column, with times such as "
            "2030-01-31T08:00:00.",
            cli_counted(tally->undated, "job"));
    GAP("Jobs that were refused at the time, and groups that users have left since.");
    return gaps;
}

static void tally_print(const cli_tally *tally)
{
    cli_grid grid = {.right_aligned = 1 << 1 | 1 << 2};
    printf("%s, %ju with GPUs\n", cli_counted(tally->jobs, "job"), tally->gpu_jobs);
    for (cli_outcome outcome = 0; tally->jobs && outcome < CLI_OUTCOME_COUNT; outcome++) {
        uint64_t count = tally->outcomes[outcome];
        uint64_t tenths = (count * 1000 + tally->jobs / 2) / tally->jobs;
        bool let_in = outcome == CLI_WARNED || outcome == CLI_AUDITED;
        if (count || !let_in)
            CLI_GRID_ADD(&grid, cli_outcome_names[outcome], cli_format("%ju", count),
                         cli_format("%ju.%ju%%", tenths / 10, tenths % 10),
                         let_in ? "(enforce would refuse these)" : NULL);
    }
    cli_grid_print(&grid, "  ");
    cli_counts_print(&by_code, SIZE_MAX);
    cli_counts_print(&by_edit, SIZE_MAX);
    cli_counts_print(&by_partition, cli_rows_shown());
    cli_counts_print(&by_user, cli_rows_shown());
    if (by_code.count || by_edit.count)
        cli_print_heading("Examples");
    cli_counts_print_examples(&by_code, CLI_MAX_EXAMPLES);
    cli_counts_print_examples(&by_edit, 1);
    cli_print_list("Not judged", list_gaps(tally));
}

static json_t *tally_json(const cli_tally *tally)
{
    const uint64_t *bases = tally->bases;
    json_t *object = CLI_OBJECT("jobs", JSON(tally->jobs), "gpu_jobs", JSON(tally->gpu_jobs));
    cli_outcomes_json(object, tally->outcomes, CLI_OUTCOME_COUNT);
    cli_json_set(object, "skipped", JSON(bases[PAST_UNRECORDED] + bases[PAST_UNCLEAR]), "as_typed",
                 JSON(bases[PAST_AS_TYPED]), "by_totals", JSON(bases[PAST_BY_TOTALS]));
    for (size_t i = 0; i < GP_COUNT_OF(views); i++)
        cli_counts_json(object, views[i], CLI_OUTCOME_COUNT);
    return cli_json_set(object, "not_judged", JSON(list_gaps(tally)));
}

static cli_status run(void)
{
    cli_tally tally = {0};
    cli_history history = {cli_operand(), cli_flag("--since"), cli_flag("--until"),
                           .visit = replay_job, .context = &tally};
    if (history.path && (history.since || history.until))
        cli_wrong_call("--since and --until go to sacct, which a file replaces");
    gp_policy *policy = cli_policy_load(cli_flag("--policy"))->policy;
    cli_policy_fit(policy, cli_site_new(), policy->discover);
    tally.judge = past_judge_for(policy);
    tally.columns = cli_history_read(&history);
    for (size_t i = 0; i < GP_COUNT_OF(views); i++)
        cli_counts_sort(views[i]);
    if (cli_flag("--json"))
        cli_json_print(tally_json(&tally));
    else
        tally_print(&tally);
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
