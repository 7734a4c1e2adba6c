/* Keeps, sorts and shows counts of jobs. They grow with the names, and not with the jobs. */
#include <stdlib.h>
#include <string.h>

#include "common.h"

const char *cli_outcome_name(cli_outcome outcome)
{
    static const char *const names[] = {"refused", "warned", "audited", "changed", "unchanged"};
    return names[outcome];
}

static cli_group *group_named(cli_counts *counts, gp_span name)
{
    const char *key = NULL;
    cli_group *group = cli_entry(&counts->by_name, counts->arena, name, sizeof(*group), &key);
    if (!key)
        return group;
    group->name = key;
    GP_APPEND(counts->arena, counts, group);
    cli_need_arena(counts->arena);
    return group;
}

cli_group *cli_count(cli_counts *counts, gp_span name, cli_outcome outcome)
{
    cli_group *group = group_named(counts, name);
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
    for (size_t i = 0; i < group->example_count; i++)
        if (gp_span_is(user, group->examples[i].user))
            return false;
    return true;
}

void cli_group_add_example(cli_group *group, cli_example example, gp_arena *arena)
{
    group->examples[group->example_count++] = (cli_example){
        .job = cli_safe(arena, example.job),
        .user = cli_copy(arena, gp_span_of(example.user)),
        .request = cli_safe(arena, example.request),
        .finding = cli_safe(arena, example.finding),
    };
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

cli_counts cli_counts_copy(const cli_counts *counts, size_t most, gp_arena *arena)
{
    cli_counts copy = {.arena = arena, .subject = counts->subject};
    for (size_t i = 0; i < counts->count && i < most; i++) {
        const cli_group *from = counts->items[i];
        cli_group *to = group_named(&copy, gp_span_of(from->name));
        memcpy(to->jobs, from->jobs, sizeof(to->jobs));
        for (size_t j = 0; j < from->example_count; j++)
            cli_group_add_example(to, from->examples[j], arena);
    }
    return copy;
}

void cli_counts_print(const cli_counts *counts, size_t most)
{
    const char *cells[1 + CLI_OUTCOME_COUNT] = {counts->subject};
    cli_grid grid = {.arena = counts->arena,
                     .columns = GP_COUNT_OF(cells),
                     .has_heading = true,
                     .right_aligned = ~UINT64_C(1)};
    for (cli_outcome outcome = 0; outcome < CLI_OUTCOME_COUNT; outcome++)
        cells[1 + outcome] = cli_outcome_name(outcome);
    cli_grid_add(&grid, cells);
    size_t affected = 0;
    GP_EACH (group, *counts) {
        if (!cli_group_faults(group) && !group->jobs[CLI_CHANGED] && !counts->lists_unchanged)
            break;
        if (affected++ >= most)
            continue;
        cells[0] = group->name;
        for (cli_outcome outcome = 0; outcome < CLI_OUTCOME_COUNT; outcome++)
            cells[1 + outcome] = cli_figure(counts->arena, group->jobs[outcome]);
        cli_grid_add(&grid, cells);
    }
    if (!affected)
        return;
    cli_print_heading(gp_format(counts->arena, "By %s", counts->subject));
    cli_grid_print(&grid, "  ");
    if (affected > most)
        printf("  and %zu more, which --all shows\n", affected - most);
}

void cli_counts_print_examples(const cli_counts *counts, size_t most)
{
    GP_EACH (group, *counts) {
        for (size_t i = 0; i < group->example_count && i < most; i++) {
            const cli_example *example = &group->examples[i];
            printf("  %s: job %s%s%s\n    %s\n    %s\n", group->name, example->job,
                   *example->user ? " of " : "", GP_ESCAPED(example->user), example->request,
                   example->finding);
        }
    }
}

static json_t *group_json(const cli_group *group, cli_outcome outcomes)
{
    json_t *object = cli_need(json_pack("{so}", "name", cli_json_string(group->name)));
    for (cli_outcome outcome = 0; outcome < outcomes; outcome++)
        cli_json_set(object, cli_outcome_name(outcome), cli_json_count(group->jobs[outcome]));
    json_t *examples = cli_need(json_array());
    for (size_t i = 0; i < group->example_count; i++) {
        const cli_example *each = &group->examples[i];
        cli_json_append(examples, json_pack("{so so so so}", "job", cli_json_string(each->job),
                                            "user", cli_json_string(each->user), "request",
                                            cli_json_string(each->request), "finding",
                                            cli_json_string(each->finding)));
    }
    cli_json_set(object, "examples", examples);
    return object;
}

void cli_counts_json(const cli_counts *counts, cli_outcome outcomes, json_t *object)
{
    json_t *groups = cli_need(json_array());
    GP_EACH (group, *counts)
        cli_json_append(groups, group_json(group, outcomes));
    cli_json_set(object, gp_format(counts->arena, "by_%s", counts->subject), groups);
}
