/* The states in which Slurm could leave a job, if an update of it failed part way. */
#include "partial.h"

#include "policy/decide/decide.h"
#include "policy/fit/allocation.h"
#include "policy/util/arithmetic.h"

/* In the order in which Slurm applies them. */
typedef enum {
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
} stage;

static const uint64_t fields_of[STAGE_COUNT] = {
    [EXCLUSION] = GP_BIT(GP_FIELD_EXCLUDE),
    [HOSTS] = GP_BIT(GP_FIELD_NODELIST),
    [PLACE] = GP_PLACE_FIELDS,
    [CPUS] = GP_BIT(GP_FIELD_MIN_CPUS) | GP_BIT(GP_FIELD_MIN_CPUS_PER_NODE) |
             GP_BIT(GP_FIELD_CPUS_PER_TASK),
    [COUNTS] = GP_BIT(GP_FIELD_MIN_NODES) | GP_BIT(GP_FIELD_MAX_NODES) | GP_BIT(GP_FIELD_TASKS),
    [TIME] = GP_BIT(GP_FIELD_MINUTES),
    [MEMORY] = GP_BIT(GP_FIELD_MEM_PER_NODE) | GP_BIT(GP_FIELD_MEM_PER_CPU) |
               GP_BIT(GP_FIELD_ALL_MEMORY) | GP_BIT(GP_FIELD_THREADS_PER_CORE),
    [CONSTRAINT] = GP_BIT(GP_FIELD_CONSTRAINT),
    [PREFERENCE] = GP_BIT(GP_FIELD_PREFER),
    [GPUS] = GP_GPU_FIELDS | GP_BIT(GP_FIELD_CPUS_PER_TRES) | GP_BIT(GP_FIELD_MEM_PER_TRES),
};

/* Slurm is sure to take only a plain list of features that the policy knows. */
static bool may_be_refused(const gp_decision *whole, const char *text, const char *current)
{
    gp_constraint constraint;
    if (gp_same_text(text, current))
        return false;
    if (!gp_constraint_read(whole->policy, text, whole->arena, &constraint))
        return true;
    for (size_t i = 0; i < constraint.count; i++)
        if (constraint.items[i].kind != GP_TERM_FEATURE || constraint.items[i].nodes)
            return true;
    return false;
}

static bool may_stop_before(const gp_update *update, const gp_decision *whole, stage next)
{
    const gp_job *current = &update->current, *requested = &update->requested;
    const gp_job *edited = &whole->edited;
    bool has_empty_range = edited->max_nodes && edited->max_nodes < edited->min_nodes;
    if (update->may_stop_anywhere || has_empty_range)
        return true;
    /*
     * Slurm checks the hosts, the place and the GPUs before it moves a job, in an order that
     * differs by release. It checks the GPUs for a new count of tasks or nodes too, and it checks
     * what is named even where that is no change.
     */
    uint64_t checked = fields_of[HOSTS] | fields_of[PLACE] | fields_of[COUNTS] | fields_of[GPUS];
    switch (next) {
    case HOSTS:
    case PLACE:
        return (update->named | gp_job_differences(current, edited)) & checked;
    case TIME:
        return requested->minutes > current->minutes;
    case CONSTRAINT:
        return may_be_refused(whole, requested->constraint, current->constraint);
    case PREFERENCE:
        return may_be_refused(whole, requested->prefer, current->prefer);
    default:
        return false;
    }
}

/* Slurm works out a CPU total from new counts of nodes, tasks and GPUs, and sets it before them. */
static uint32_t cpus_set_early(const gp_update *update, const gp_decision *whole)
{
    const gp_job *job = &whole->edited;
    uint64_t changed = update->named | gp_job_differences(&update->current, job);
    uint64_t nodes = gp_max(job->min_nodes, 1), cpus = job->min_cpus;
    if (changed & (fields_of[COUNTS] | fields_of[GPUS])) {
        cpus = gp_max(cpus, gp_times(nodes, job->min_cpus_per_node));
        cpus = gp_max(cpus, gp_times(gp_max(job->tasks, nodes), gp_max(job->cpus_per_task, 1)));
        gp_request request;
        gp_request_read(whole->policy, job, whole->arena, &request);
        if (whole->site->quirks.client.counts_gpu_cpus)
            cpus = gp_max(cpus, gp_times(request.cpus_per_gpu, gp_request_gpus(&request, nodes)));
    }
    return (uint32_t)gp_min(cpus, INT32_MAX);
}

static gp_decision recheck(const gp_decision *whole, gp_job job, gp_effort *effort)
{
    gp_decision decision;
    job.flags |= GP_JOB_SETTLED;
    gp_pass pass = {.kind = GP_RECHECK, .excused_options = UINT64_MAX, .effort = effort};
    gp_decide_on(whole->policy, whole->site, &job, pass, whole->arena, &decision);
    return decision;
}

static bool is_held(const gp_decision *decision)
{
    return decision->mode != GP_MODE_ENFORCE ||
           (!decision->faults && gp_job_same(&decision->asked, &decision->edited));
}

/*
 * MaxMemPerCPU multiplies a task's CPUs and divides the memory of each, and Slurm shows only the
 * result. A new count of CPUs gets the memory as it was typed: up to this many times what is shown.
 */
static uint64_t hidden_factor(const gp_job *current, const gp_job *state, const gp_decision *whole,
                              gp_effort *effort)
{
    uint64_t shown = current->mem_per_cpu_mib, most = 1;
    if (!shown || state->mem_per_cpu_mib != shown || state->cpus_per_task == current->cpus_per_task)
        return 1;
    gp_decision now = recheck(whole, *current, effort);
    GP_EACH (each, now.candidates) {
        uint64_t ceiling = each->live->max_mem_per_cpu;
        if (ceiling >= shown)
            most = gp_max(most, ceiling == shown ? UINT64_MAX : (ceiling - 1) / (ceiling - shown));
    }
    return gp_min(most, gp_max(current->cpus_per_task, 1));
}

static bool is_safe(const gp_job *current, const gp_job *state, const gp_decision *whole,
                    gp_effort *effort)
{
    gp_job stored = *state;
    stored.mem_per_cpu_mib =
        gp_times(state->mem_per_cpu_mib, hidden_factor(current, state, whole, effort));
    gp_decision then = recheck(whole, stored, effort);
    if (is_held(&then))
        return true;

    /* A job that is already past a newer policy may be fixed step by step, if it never grows. */
    if (gp_job_differences(current, state) & GP_PLACE_FIELDS || state->flags & ~current->flags)
        return false;
    gp_decision now = recheck(whole, *current, effort);
    if (is_held(&now) || !now.candidates.count || !then.candidates.count)
        return false;
    const gp_size *was = &now.candidates.items[0]->asked, *is = &then.candidates.items[0]->asked;
    return is->gpus == was->gpus && is->cpus <= was->cpus && is->memory_mib <= was->memory_mib;
}

bool gp_is_safe_in_part(const gp_update *update, const gp_decision *decision, gp_effort *effort)
{
    gp_job state = update->current, checked = state;
    for (stage next = 0; next < STAGE_COUNT; next++) {
        if (!gp_job_same(&state, &checked) && may_stop_before(update, decision, next)) {
            if (!is_safe(&update->current, &state, decision, effort))
                return false;
            checked = state;
        }
        gp_job_copy_fields(&state, &decision->edited, fields_of[next]);
        if (next == CPUS)
            state.min_cpus = cpus_set_early(update, decision);
    }
    return true;
}

bool gp_is_safe_with_hidden_memory(const gp_update *update, const gp_decision *decision,
                                   gp_effort *effort)
{
    return hidden_factor(&update->current, &decision->edited, decision, effort) == 1 ||
           is_safe(&update->current, &decision->edited, decision, effort);
}
