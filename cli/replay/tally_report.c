/* A replay's counts as text and as JSON, with what could not be judged. */
#include "cli/common/grid.h"
#include "cli/common/output.h"
#include "tally.h"

static const char *const outcome_names[TALLY_OUTCOME_COUNT] = {"refused", "warned", "audited",
                                                               "changed", "unchanged"};
static const char *const view_names[TALLY_VIEW_COUNT] = {"code", "edit", "partition", "user"};

static void add_missing_columns(const cli_tally *tally, gp_names *gaps)
{
    gp_arena *arena = tally->arena;
    gp_names missing = {0};
    for (sacct_column column = SACCT_USER; column < SACCT_COLUMN_COUNT; column++)
        if (!(tally->columns >> column & 1))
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
        {true, "Jobs that were refused at the time, and groups that users have left since."},
    };
    gp_names gaps = {0};
    add_missing_columns(tally, &gaps);
    for (size_t i = 0; i < GP_COUNT_OF(possible); i++)
        if (possible[i].applies)
            cli_names_add(&gaps, possible[i].text, arena);
    return gaps;
}

static const char *number(gp_arena *arena, uint64_t count)
{
    return gp_format(arena, "%ju", count);
}

static void print_summary(const cli_tally *tally)
{
    gp_arena *arena = tally->arena;
    cli_grid grid = {.arena = arena, .columns = 4, .right_aligned = 1 << 1 | 1 << 2};
    printf("%s, %ju with GPUs\n", cli_counted(arena, tally->jobs, "job"), tally->gpu_jobs);
    for (tally_outcome outcome = 0; tally->jobs && outcome < TALLY_OUTCOME_COUNT; outcome++) {
        uint64_t count = tally->outcomes[outcome];
        uint64_t tenths = (count * 1000 + tally->jobs / 2) / tally->jobs;
        bool let_in = outcome == TALLY_WARNED || outcome == TALLY_AUDITED;
        if (count || !let_in)
            CLI_GRID_ADD(&grid, outcome_names[outcome], number(arena, count),
                         gp_format(arena, "%ju.%ju%s", tenths / 10, tenths % 10, "%"),
                         let_in ? "(enforce would refuse these)" : NULL);
    }
    cli_grid_print(&grid, "  ");
}

static bool is_affected(const tally_group *group)
{
    uint64_t jobs = 0;
    for (tally_outcome outcome = 0; outcome < TALLY_UNCHANGED; outcome++)
        jobs += group->jobs[outcome];
    return jobs > 0;
}

static void print_view(const cli_tally *tally, tally_view view, size_t most)
{
    const tally_groups *groups = &tally->views[view];
    const char *cells[1 + TALLY_OUTCOME_COUNT] = {view_names[view]};
    cli_grid grid = {.arena = tally->arena,
                     .columns = GP_COUNT_OF(cells),
                     .has_heading = true,
                     .right_aligned = ~UINT64_C(1)};
    for (tally_outcome outcome = 0; outcome < TALLY_OUTCOME_COUNT; outcome++)
        cells[1 + outcome] = outcome_names[outcome];
    cli_grid_add(&grid, cells);
    size_t affected = 0;
    for (; affected < groups->count && is_affected(groups->items[affected]); affected++) {
        const tally_group *group = groups->items[affected];
        cells[0] = group->name;
        for (tally_outcome outcome = 0; outcome < TALLY_OUTCOME_COUNT; outcome++)
            cells[1 + outcome] =
                group->jobs[outcome] ? number(tally->arena, group->jobs[outcome]) : NULL;
        if (affected < most)
            cli_grid_add(&grid, cells);
    }
    if (!affected)
        return;
    cli_print_heading(gp_format(tally->arena, "By %s", view_names[view]));
    cli_grid_print(&grid, "  ");
    if (affected > most)
        printf("  and %ju more, which --all shows\n", (uint64_t)(affected - most));
}

static void print_examples(const cli_tally *tally, const tally_groups *groups, size_t most)
{
    for (size_t i = 0; i < groups->count; i++) {
        const tally_group *group = groups->items[i];
        for (size_t j = 0; j < group->example_count && j < most; j++) {
            const tally_example *example = &group->examples[j];
            printf("  %s: job %s%s%s\n    %s\n    %s\n", group->name, example->job,
                   *example->user ? " of " : "", GP_ESCAPED(example->user), example->request,
                   example->finding);
        }
    }
    cli_need_arena(tally->arena);
}

static void print_wrapped(const char *sentence)
{
    enum { WIDTH = 96 };
    gp_span rest = gp_span_of(sentence);
    size_t column = 0;
    fputs("  -", stdout);
    for (gp_span word; gp_span_next(&rest, ' ', &word); column += word.length + 1) {
        if (column + word.length > WIDTH) {
            fputs("\n   ", stdout);
            column = 0;
        }
        printf(" %.*s", (int)word.length, word.start);
    }
    putchar('\n');
}

void tally_print(const cli_tally *tally, size_t most)
{
    print_summary(tally);
    for (tally_view view = 0; view < TALLY_VIEW_COUNT; view++)
        print_view(tally, view, view < TALLY_PARTITION ? SIZE_MAX : most);
    if (tally->views[TALLY_CODE].count || tally->views[TALLY_EDIT].count)
        cli_print_heading("Examples");
    print_examples(tally, &tally->views[TALLY_CODE], TALLY_MAX_EXAMPLES);
    print_examples(tally, &tally->views[TALLY_EDIT], 1);
    cli_print_heading("Not judged");
    gp_names gaps = list_gaps(tally);
    for (size_t i = 0; i < gaps.count; i++)
        print_wrapped(gaps.items[i]);
}

static void set_count(json_t *object, const char *key, uint64_t count)
{
    cli_json_set(object, key, json_integer((json_int_t)count));
}

static json_t *group_json(const tally_group *group)
{
    json_t *object = cli_need(json_pack("{so}", "name", cli_json_string(group->name)));
    json_t *examples = cli_need(json_array());
    for (tally_outcome outcome = 0; outcome < TALLY_OUTCOME_COUNT; outcome++)
        set_count(object, outcome_names[outcome], group->jobs[outcome]);
    for (const tally_example *each = group->examples; each < group->examples + group->example_count;
         each++)
        cli_json_append(examples, json_pack("{so so so so}", "job", cli_json_string(each->job),
                                            "user", cli_json_string(each->user), "request",
                                            cli_json_string(each->request), "finding",
                                            cli_json_string(each->finding)));
    cli_json_set(object, "examples", examples);
    return object;
}

json_t *tally_json(const cli_tally *tally)
{
    json_t *object = cli_need(json_object());
    set_count(object, "jobs", tally->jobs);
    set_count(object, "gpu_jobs", tally->gpu_jobs);
    for (tally_outcome outcome = 0; outcome < TALLY_OUTCOME_COUNT; outcome++)
        set_count(object, outcome_names[outcome], tally->outcomes[outcome]);
    set_count(object, "skipped", tally->bases[PAST_UNRECORDED] + tally->bases[PAST_UNCLEAR]);
    set_count(object, "as_typed", tally->bases[PAST_AS_TYPED]);
    set_count(object, "by_totals", tally->bases[PAST_BY_TOTALS]);
    for (tally_view view = 0; view < TALLY_VIEW_COUNT; view++) {
        json_t *groups = cli_need(json_array());
        for (size_t i = 0; i < tally->views[view].count; i++)
            cli_json_append(groups, group_json(tally->views[view].items[i]));
        cli_json_set(object, gp_format(tally->arena, "by_%s", view_names[view]), groups);
    }
    cli_json_set(object, "not_judged", cli_json_names(list_gaps(tally)));
    return object;
}
