/*
 * Takes the policy's filling and steering off a job; its counts stay. Slurm keeps no record of who
 * set what, so a value counts as ours if the job, without it, would be given it again.
 */
#include "updating.h"

#include <string.h>

enum { MOST_CLAUSES = 8 };

typedef struct {
    gp_pass pass;
    gp_job edited; /* what the policy makes of the job as it stands */
    gp_job job;    /* less the edits found so far */
} undoing;

/* False where the job would be refused, or left without edits by its mode. */
static bool edit(const undoing *undo, const gp_job *job, gp_job *edited)
{
    gp_decision decision = gp_decide_on(undo->pass, job);
    *edited = decision.edited;
    edited->exclude = gp_exclusions_tidy(&undo->pass, edited->exclude);
    return gp_decision_edits(&decision);
}

static bool undo_if_ours(undoing *undo, const gp_job *without)
{
    gp_job edited;
    if (gp_job_same(without, &undo->job) || !edit(undo, without, &edited) ||
        !gp_job_same(&edited, &undo->edited))
        return false;
    undo->job = *without;
    return true;
}

static void undo_fields(undoing *undo, uint64_t fields)
{
    gp_job job = undo->job;
    gp_job_copy_fields(&job, &(gp_job){0}, fields);
    undo_if_ours(undo, &job);
}

/* The constraint less its last `&` part; NULL where that was all of it. */
static const char *less_last_clause(const undoing *undo, const char *constraint)
{
    const char *last = constraint ? strrchr(constraint, '&') : NULL;
    return last ? gp_arena_copy(undo->pass.arena, constraint, (size_t)(last - constraint)) : NULL;
}

/* Our clauses go on the end of the constraint, and of the preference too. */
static void undo_clauses(undoing *undo)
{
    gp_job job = undo->job;
    for (int clauses = 0; clauses < MOST_CLAUSES && !gp_is_empty(job.constraint); clauses++) {
        job.constraint = less_last_clause(undo, job.constraint);
        const char *prefer = less_last_clause(undo, job.prefer);
        job.prefer = prefer ? prefer : job.prefer;
        undo_if_ours(undo, &job);
    }
}

/* Of the node types that are closed whole, those that we would not close again are the user's. */
static void undo_exclusions(undoing *undo)
{
    const gp_policy *policy = undo->pass.policy;
    gp_exclusions all = gp_exclusions_read(&undo->pass, undo->job.exclude);
    gp_job job = undo->job, edited;
    job.exclude = all.others;
    if (!all.closed || !edit(undo, &job, &edited))
        return;
    if (gp_job_same(&edited, &undo->edited)) {
        undo->job = job;
        return;
    }
    const bool *ours = gp_exclusions_read(&undo->pass, edited.exclude).closed;
    bool *theirs = GP_NEW(undo->pass.arena, bool, policy->node_type_count);
    if (!ours || !theirs)
        return;
    for (size_t i = 0; i < policy->node_type_count; i++)
        theirs[i] = all.closed[i] && !ours[i];
    job.exclude = gp_exclusions_write(&undo->pass, (gp_exclusions){theirs, all.others});
    undo_if_ours(undo, &job);
}

gp_job gp_without_our_edits(gp_pass pass, const gp_job *job)
{
    undoing undo = {pass, .job = *job};
    undo.job.exclude = gp_exclusions_tidy(&pass, job->exclude);
    if (!edit(&undo, &undo.job, &undo.edited))
        return *job;
    undo_fields(&undo, GP_BIT(GP_FIELD_MEM_PER_TRES));
    undo_fields(&undo, GP_BIT(GP_FIELD_CPUS_PER_TRES));
    undo_fields(&undo, GP_BIT(GP_FIELD_MINUTES));
    /* The job keeps its binding, but shows which steering is for the pair only without it. */
    undo_fields(&undo, GP_BINDING_FIELDS);
    undo_exclusions(&undo);
    undo_clauses(&undo);
    return undo.job;
}
