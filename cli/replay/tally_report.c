/* A replay's counts as text and as JSON, with what could not be judged. */
#include "tally_report.h"

#include "cli/common/grid.h"

static void add_missing_columns(const cli_tally *tally, gp_names *gaps)
{
    gp_arena *arena = tally->arena;
    gp_names missing = {0};
    for (sacct_column column = SACCT_USER; SACCT_REQUESTS & GP_BIT(column); column++)
        if (!(tally->columns >> column & 1) && column != SACCT_SUBMIT_TIME)
            cli_names_add(&missing, sacct_column_name(column), arena);
    if (missing.count)
        cli_names_add(gaps,
                      gp_format(arena, "What these columns hold, since the history lacks them: %s.",
                                cli_joined(arena, missing)),
                      arena);
    if (!(tally->columns >> SACCT_REQ_TRES & 1))
        cli_names_add(gaps, "What jobs asked for: they were judged by what they were given.",
                      arena);
}

static gp_names list_gaps(const cli_tally *tally)
{
    gp_arena *arena = tally->arena;
    const uint64_t *bases = tally->bases;
    const struct {
        bool applies;
        const char *text;
    } possible[] = {
        {tally->jobs && !tally->gpu_jobs, "GPUs: no job has any. Accounting records them only if "
                                          "AccountingStorageTRES lists gres/gpu."},
        {bases[PAST_UNRECORDED], gp_format(arena, "%s with no resources on record.",
                                           cli_counted(arena, bases[PAST_UNRECORDED], "job"))},
        {bases[PAST_UNCLEAR],
         gp_format(
             arena, "%s whose fields cannot be told apart or make no request, first on line %ju.",
             cli_counted(arena, bases[PAST_UNCLEAR], "job"), (uint64_t)tally->first_unclear_line)},
        {bases[PAST_BY_TOTALS],
         gp_format(
             arena,
             "The options of %s: accounting does not record #SBATCH lines. Their totals were "
             "judged, which show no tasks, node ranges or host lists, show a GPU's type only if "
             "AccountingStorageTRES lists it, and include Slurm's default memory and time.",
             cli_counted(arena, bases[PAST_BY_TOTALS], "job"))},
        {tally->undated, gp_format(arena,
                                   "The dates of %s, which today's rules judged: add a Submit "
                                   "column, with times such as 2030-01-31T08:00:00.",
                                   cli_counted(arena, tally->undated, "job"))},
        {true, "Jobs that were refused at the time, and groups that users have left since."},
    };
    gp_names gaps = {0};
    add_missing_columns(tally, &gaps);
    for (size_t i = 0; i < GP_COUNT_OF(possible); i++)
        if (possible[i].applies)
            cli_names_add(&gaps, possible[i].text, arena);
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

void tally_print(const cli_tally *tally, size_t most)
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

json_t *tally_json(const cli_tally *tally)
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
