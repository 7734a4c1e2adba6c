/* The states in which Slurm could leave a job, if an update of it failed part way. */
#include "partial.h"

#include "decide.h"

typedef struct {
    const gp_update *update;
    const gp_decision *whole;
} judging;

/* In the order in which Slurm applies them. */
enum {
    EXCLUSION,
    HOSTS,
    PLACE,
    CPUS,
    COUNTS,
    TIME,
    MEMORY,
    CONSTRAINT,
    PREFERENCE,
    GPUS,
    STAGE_COUNT
};

static void apply_stage(gp_job *job, const gp_job *from, int stage)
{
    if (stage == EXCLUSION) {
        job->exclude = from->exclude;
    } else if (stage == HOSTS) {
        job->nodelist = from->nodelist;
    } else if (stage == PLACE) {
        job->partition = from->partition;
        job->account = from->account;
        job->qos = from->qos;
        job->reservation = from->reservation;
    } else if (stage == CPUS) {
        job->min_cpus = from->min_cpus;
        job->min_cpus_per_node = from->min_cpus_per_node;
    } else if (stage == COUNTS) {
        job->cpus_per_task = from->cpus_per_task;
        job->min_nodes = from->min_nodes;
        job->max_nodes = from->max_nodes;
        job->tasks = from->tasks;
    } else if (stage == TIME) {
        job->minutes = from->minutes;
    } else if (stage == MEMORY) {
        job->mem_per_node_mib = from->mem_per_node_mib;
        job->mem_per_cpu_mib = from->mem_per_cpu_mib;
        job->threads_per_core = from->threads_per_core;
        job->flags ^= (job->flags ^ from->flags) & GP_JOB_ALL_MEMORY;
    } else if (stage == CONSTRAINT) {
        job->constraint = from->constraint;
    } else if (stage == PREFERENCE) {
        job->prefer = from->prefer;
    }
}

static bool changes_stage(const gp_job *job, const gp_job *to, int stage)
{
    gp_job after = *job;
    apply_stage(&after, to, stage);
    return !gp_job_same(job, &after);
}

/* Slurm is sure to take only a plain list of features that the policy knows. */
static bool may_be_refused(const judging *judge, const char *text, const char *current)
{
    gp_constraint constraint;
    if (gp_same_text(text, current))
        return false;
    if (!gp_constraint_read(judge->whole->policy, text, judge->whole->arena, &constraint))
        return true;
    for (size_t i = 0; i < constraint.count; i++)
        if (constraint.items[i].kind != GP_TERM_FEATURE || constraint.items[i].nodes)
            return true;
    return false;
}

static bool may_stop_before(const judging *judge, int stage)
{
    const gp_job *edited = &judge->whole->edited;
    const gp_job *current = &judge->update->current, *requested = &judge->update->requested;
    bool has_empty_range = edited->max_nodes && edited->max_nodes < edited->min_nodes;
    if (judge->update->may_stop_anywhere || has_empty_range || stage <= PLACE)
        return true;
    if (stage == CPUS)
        return changes_stage(current, requested, CPUS) || changes_stage(current, requested, COUNTS);
    if (stage == TIME)
        return requested->minutes > current->minutes;
    if (stage == CONSTRAINT)
        return may_be_refused(judge, requested->constraint, current->constraint);
    return stage == PREFERENCE && may_be_refused(judge, requested->prefer, current->prefer);
}

static gp_decision decide_bare(const judging *judge, gp_job job)
{
    gp_decision decision;
    job.flags |= GP_JOB_SETTLED;
    gp_pass pass = {.kind = GP_RECHECK, .excused_options = UINT64_MAX};
    gp_decide_on(judge->whole->policy, judge->whole->site, &job, pass, judge->whole->arena,
                 &decision);
    return decision;
}

static bool is_held(const gp_decision *decision)
{
    return decision->mode != GP_MODE_ENFORCE ||
           (!decision->faults && gp_job_same(&decision->asked, &decision->edited));
}

/* A job that is already past a newer policy may be fixed step by step. */
static bool is_safe(const judging *judge, const gp_job *state)
{
    const gp_job *current = &judge->update->current;
    gp_decision then = decide_bare(judge, *state);
    if (is_held(&then))
        return true;
    gp_decision now = decide_bare(judge, *current);
    if (is_held(&now) || !now.candidates.count || !then.candidates.count ||
        changes_stage(current, state, PLACE))
        return false;
    const gp_size *was = &now.candidates.items[0]->asked, *is = &then.candidates.items[0]->asked;
    return is->gpus == was->gpus && is->cpus <= was->cpus && is->memory_mib <= was->memory_mib &&
           !(state->flags & ~current->flags);
}

bool gp_is_safe_in_part(const gp_update *update, const gp_decision *decision)
{
    judging judge = {update, decision};
    gp_job state = update->current, checked = state;
    for (int stage = 0; stage < STAGE_COUNT; stage++) {
        if (!gp_job_same(&state, &checked) && may_stop_before(&judge, stage)) {
            if (!is_safe(&judge, &state))
                return false;
            checked = state;
        }
        apply_stage(&state, &decision->edited, stage);
    }
    return true;
}

bool gp_update_moves(const gp_update *update)
{
    return changes_stage(&update->current, &update->requested, PLACE);
}
