/* Counts each past job by its outcome, and keeps the first few as examples. */
#include "tally.h"

#include "cli/job/verdict.h"

cli_tally tally_in(gp_arena *arena)
{
    static const char *const subjects[TALLY_VIEW_COUNT] = {"code", "edit", "partition", "user"};
    cli_tally tally = {.arena = arena};
    for (tally_view view = 0; view < TALLY_VIEW_COUNT; view++)
        tally.views[view] = (cli_counts){.arena = arena, .subject = subjects[view]};
    return tally;
}

static cli_group *count_in(cli_tally *tally, tally_view view, const char *name, cli_outcome outcome)
{
    return cli_count(&tally->views[view], gp_span_of(name), outcome);
}

static bool wants_example(const cli_group *group, const past_job *job)
{
    return cli_group_wants_example(group, gp_span_of(job->row->fields[SACCT_USER]));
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
        if (wants_example(group, job))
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
        if (wants_example(group, job))
            cli_group_add_example(group,
                                  past_job_example(job, cli_edit_text(decision->arena, &edits[i])),
                                  tally->arena);
    }
}

void tally_add(cli_tally *tally, const past_job *job)
{
    const sacct_row *row = job->row;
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
