/* Keeps, sorts and shows counts of jobs. They grow with the names, and not with the jobs. */
#include "common.h"

const char *const cli_outcome_names[] = {"refused", "warned", "audited", "changed", "unchanged"};

const cli_outcome cli_verdict_outcomes[] = {[GP_ACCEPT] = CLI_UNCHANGED,
                                            [GP_REFUSE] = CLI_REFUSED,
                                            [GP_WARN] = CLI_WARNED,
                                            [GP_AUDIT] = CLI_AUDITED};

cli_group *cli_count(cli_counts *counts, gp_span name, cli_outcome outcome)
{
    cli_group *group = gp_map_find(&counts->by_name, name);
    if (!group) {
        const char *key = gp_span_copy(&counts->arena, name);
        group = cli_need(gp_map_entry_for(&counts->by_name, &counts->arena, key, sizeof(*group)));
        group->name = key;
        GP_APPEND(&counts->arena, counts, group);
        cli_need_arena(&counts->arena);
    }
    group->jobs[outcome]++;
    return group;
}

uint64_t cli_group_faults(const cli_group *group)
{
    return group->jobs[CLI_REFUSED] + group->jobs[CLI_WARNED] + group->jobs[CLI_AUDITED];
}

bool cli_group_wants_example(const cli_group *group, gp_span user)
{
    if (group->example_count == CLI_MAX_EXAMPLES)
        return false;
    GP_EACH_OF (example, group->examples, group->example_count)
        if (gp_span_is(user, example->user))
            return false;
    return true;
}

void cli_add_example(cli_counts *counts, cli_group *group, cli_example example)
{
    group->examples[group->example_count++] = (cli_example){
        .job = gp_span_copy(&counts->arena, gp_span_of(example.job)),
        .user = gp_span_copy(&counts->arena, gp_span_of(example.user)),
        .request = gp_span_copy(&counts->arena, gp_span_of(example.request)),
        .finding = gp_span_copy(&counts->arena, gp_span_of(example.finding)),
    };
    cli_need_arena(&counts->arena);
}

static int compare_groups(const void *first, const void *second)
{
    const cli_group *a = *(cli_group *const *)first, *b = *(cli_group *const *)second;
    if (cli_group_faults(a) != cli_group_faults(b))
        return cli_group_faults(a) > cli_group_faults(b) ? -1 : 1;
    if (a->jobs[CLI_CHANGED] != b->jobs[CLI_CHANGED])
        return a->jobs[CLI_CHANGED] > b->jobs[CLI_CHANGED] ? -1 : 1;
    return strcmp(a->name, b->name);
}

void cli_counts_sort(cli_counts *counts)
{
    CLI_SORT(*counts, compare_groups);
}

void cli_counts_keep(cli_counts *counts, size_t most)
{
    cli_counts kept = {.subject = counts->subject};
    cli_counts_sort(counts);
    counts->count = gp_min(counts->count, most);
    GP_EACH (group, *counts) {
        cli_group *copy = cli_count(&kept, gp_span_of(group->name), CLI_REFUSED);
        memcpy(copy->jobs, group->jobs, sizeof(copy->jobs));
        GP_EACH_OF (example, group->examples, group->example_count)
            cli_add_example(&kept, copy, *example);
    }
    gp_arena_free(&counts->arena);
    *counts = kept;
}

void cli_counts_print(const cli_counts *counts, size_t most)
{
    const char *cells[1 + CLI_OUTCOME_COUNT] = {counts->subject};
    cli_grid grid = {.has_heading = true, .right_aligned = ~UINT64_C(1)};
    memcpy(cells + 1, cli_outcome_names, sizeof(cli_outcome_names));
    cli_grid_add(&grid, cells, GP_COUNT_OF(cells));
    size_t affected = 0;
    GP_EACH (group, *counts) {
        if (!cli_group_faults(group) && !group->jobs[CLI_CHANGED] && !counts->lists_unchanged)
            break;
        if (affected++ >= most)
            continue;
        cells[0] = group->name;
        for (cli_outcome outcome = 0; outcome < CLI_OUTCOME_COUNT; outcome++)
            cells[1 + outcome] = cli_figure(group->jobs[outcome]);
        cli_grid_add(&grid, cells, GP_COUNT_OF(cells));
    }
    cli_grid_print_under(cli_format("By %s", counts->subject), &grid);
    if (affected > most)
        printf("  and %zu more, which --all shows\n", affected - most);
}

void cli_counts_print_examples(const cli_counts *counts, size_t most)
{
    GP_EACH (group, *counts)
        GP_EACH_OF (each, group->examples, gp_min(group->example_count, most))
            printf("  %s: job %s%s%s\n    %s\n    %s\n", group->name, cli_safe(each->job),
                   *each->user ? " of " : "", GP_ESCAPED(each->user), cli_safe(each->request),
                   cli_safe(each->finding));
}

json_t *cli_outcomes_json(json_t *object, const uint64_t *jobs, cli_outcome outcomes)
{
    for (cli_outcome outcome = 0; outcome < outcomes; outcome++)
        cli_json_set(object, cli_outcome_names[outcome], JSON(jobs[outcome]));
    return object;
}

void cli_counts_json(json_t *object, const cli_counts *counts, cli_outcome outcomes)
{
    json_t *groups = json_array();
    GP_EACH (group, *counts) {
        json_t *examples = json_array();
        GP_EACH_OF (each, group->examples, group->example_count)
            cli_json_append(examples,
                            CLI_OBJECT("job", JSON(each->job), "user", JSON(each->user), "request",
                                       JSON(each->request), "finding", JSON(each->finding)));
        json_t *row =
            cli_outcomes_json(CLI_OBJECT("name", JSON(group->name)), group->jobs, outcomes);
        cli_json_append(groups, cli_json_set(row, "examples", examples));
    }
    cli_json_set(object, cli_format("by_%s", counts->subject), groups);
}
