/* Counts each past job by its outcome, and keeps the first few as examples. */
#include "tally.h"

#include <stdlib.h>
#include <string.h>

#include "cli/job/verdict.h"

static tally_group *count_in(cli_tally *tally, tally_view view, const char *name,
                             tally_outcome outcome)
{
    tally_groups *groups = &tally->views[view];
    tally_group *group = gp_map_find(&groups->by_name, gp_span_of(name));
    if (!group) {
        group = cli_need(GP_NEW(tally->arena, tally_group, 1));
        group->name = cli_copy(tally->arena, gp_span_of(name));
        *(void **)cli_need(gp_map_place(&groups->by_name, tally->arena, group->name)) = group;
        groups->items =
            cli_need(gp_arena_grow(tally->arena, groups->items, groups->count, sizeof(group)));
        groups->items[groups->count++] = group;
    }
    group->jobs[outcome]++;
    return group;
}

/* One example for each user, or all of them would be the tasks of one array. */
static bool wants_example(const tally_group *group, const past_job *job)
{
    for (size_t i = 0; i < group->example_count; i++)
        if (gp_same_text(group->examples[i].user, job->row->fields[SACCT_USER]))
            return false;
    return group->example_count < TALLY_MAX_EXAMPLES;
}

static void add_example(cli_tally *tally, tally_group *group, const past_job *job,
                        const char *finding)
{
    const sacct_row *row = job->row;
    gp_arena *arena = tally->arena;
    group->examples[group->example_count++] =
        (tally_example){.job = row->fields[SACCT_JOB_ID]
                                   ? cli_printable(arena, gp_span_of(row->fields[SACCT_JOB_ID]))
                                   : gp_format(arena, "on line %ju", (uint64_t)row->line),
                        .user = cli_copy(arena, gp_span_of(row->fields[SACCT_USER])),
                        .request = cli_command_line(&job->options, arena),
                        .finding = cli_copy(arena, gp_span_of(finding))};
}

static void count_codes(cli_tally *tally, const past_job *job, tally_outcome outcome)
{
    const gp_decision *decision = &job->decision;
    uint64_t seen = GP_BIT(GP_COST) | GP_BIT(GP_SITE_NOTICE); /* they change nothing */
    _Static_assert(GP_CODE_COUNT <= 64, "a bit for each code");
    for (const gp_diagnostic *diagnostic = decision->faults ? decision->faults : decision->notices;
         diagnostic; diagnostic = diagnostic->next) {
        if (seen >> diagnostic->code & 1)
            continue;
        seen |= UINT64_C(1) << diagnostic->code;
        tally_group *group = count_in(tally, TALLY_CODE, gp_code_name(diagnostic->code), outcome);
        if (wants_example(group, job))
            add_example(tally, group, job,
                        gp_diagnostic_sentence(decision, decision->nearest, diagnostic));
    }
}

static void count_edits(cli_tally *tally, const past_job *job)
{
    const gp_decision *decision = &job->decision;
    gp_edit *edits;
    size_t count = gp_job_edits(&decision->asked, &decision->edited, decision->arena, &edits);
    for (size_t i = 0; i < count; i++) {
        tally_group *group = count_in(tally, TALLY_EDIT, edits[i].field, TALLY_CHANGED);
        if (wants_example(group, job))
            add_example(tally, group, job, cli_edit_text(decision->arena, &edits[i]));
    }
}

static tally_outcome outcome_of(const gp_decision *decision)
{
    if (gp_decision_refuses(decision))
        return TALLY_REFUSED;
    if (decision->faults)
        return decision->mode == GP_MODE_WARN ? TALLY_WARNED : TALLY_AUDITED;
    return gp_job_same(&decision->asked, cli_verdict_job(decision)) ? TALLY_UNCHANGED
                                                                    : TALLY_CHANGED;
}

void tally_add(cli_tally *tally, const past_job *job)
{
    const sacct_row *row = job->row;
    tally->jobs++;
    if (!tally->bases[job->basis]++ && job->basis == PAST_UNCLEAR)
        tally->first_unclear_line = row->line;
    if (job->basis >= PAST_UNRECORDED)
        return;
    tally_outcome outcome = outcome_of(&job->decision);
    tally->gpu_jobs += job->has_gpus;
    tally->outcomes[outcome]++;
    if (row->fields[SACCT_PARTITION])
        count_in(tally, TALLY_PARTITION, row->fields[SACCT_PARTITION], outcome);
    if (row->fields[SACCT_USER])
        count_in(tally, TALLY_USER, row->fields[SACCT_USER], outcome);
    if (outcome != TALLY_UNCHANGED)
        count_codes(tally, job, outcome);
    if (outcome == TALLY_CHANGED)
        count_edits(tally, job);
}

static uint64_t with_faults(const tally_group *group)
{
    return group->jobs[TALLY_REFUSED] + group->jobs[TALLY_WARNED] + group->jobs[TALLY_AUDITED];
}

static int compare_groups(const void *first, const void *second)
{
    const tally_group *a = *(tally_group *const *)first, *b = *(tally_group *const *)second;
    if (with_faults(a) != with_faults(b))
        return with_faults(a) > with_faults(b) ? -1 : 1;
    if (a->jobs[TALLY_CHANGED] != b->jobs[TALLY_CHANGED])
        return a->jobs[TALLY_CHANGED] > b->jobs[TALLY_CHANGED] ? -1 : 1;
    return strcmp(a->name, b->name);
}

void tally_sort(cli_tally *tally)
{
    for (tally_groups *view = tally->views; view < tally->views + TALLY_VIEW_COUNT; view++)
        if (view->count)
            qsort(view->items, view->count, sizeof(*view->items), compare_groups);
}
