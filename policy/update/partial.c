/* The states in which Slurm could leave a job, if an update of it failed part way. */
#include "updating.h"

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
    [MEMORY] = GP_MEMORY_FIELDS | GP_BIT(GP_FIELD_THREADS_PER_CORE),
    [CONSTRAINT] = GP_BIT(GP_FIELD_CONSTRAINT),
    [PREFERENCE] = GP_BIT(GP_FIELD_PREFER),
    [GPUS] = GP_GPU_FIELDS | GP_PER_GPU_FIELDS,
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

static bool is_safe(const gp_job *state, const gp_pass *pass)
{
    gp_decision then = gp_decide_on(gp_recheck_after(pass), state);
    return then.mode != GP_MODE_ENFORCE || (!then.faults && gp_job_same(state, &then.edited));
}

bool gp_is_safe_in_part(const gp_update *update, const gp_decision *decision, const gp_pass *pass)
{
    /* From new counts Slurm works out a CPU total, and sets that before any of them. */
    bool has_early_total =
        decision->wants_gpu && gp_update_changes(update, fields_of[COUNTS] | GP_GPU_FIELDS |
                                                             GP_BIT(GP_FIELD_CPUS_PER_TRES));
    gp_job state = update->current, checked = state;
    for (stage next = 0; next < STAGE_COUNT; next++) {
        if (may_stop_before(update, decision, next)) {
            if (has_early_total && next > CPUS)
                return false;
            if (!gp_job_same(&state, &checked) && !is_safe(&state, pass))
                return false;
            checked = state;
        }
        gp_job_copy_fields(&state, &decision->edited, fields_of[next]);
    }
    return true;
}
