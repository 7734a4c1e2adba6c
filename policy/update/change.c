/* Merges a change into its job, with all that Slurm would work out from it. */
#include "change.h"

/* Slurm fills in these counts for every job, and they are not the user's choice. */
static gp_job without_defaults(gp_job job)
{
    if (job.cpus_per_task == 1 && !(job.flags & GP_JOB_CPUS_SET))
        job.cpus_per_task = 0;
    if (job.min_cpus_per_node == 1 || job.min_cpus_per_node == job.tasks_per_node)
        job.min_cpus_per_node = 0;
    return job;
}

static uint32_t product(uint32_t a, uint32_t b)
{
    return (uint32_t)gp_min(gp_max(a, 1) * gp_max(b, 1), INT32_MAX);
}

static bool names(const gp_change *change, gp_field field)
{
    return change->fields & GP_BIT(field);
}

static void derive_counts(const gp_change *change, gp_job *job)
{
    if (names(change, GP_FIELD_TASKS))
        job->flags |= GP_JOB_TASKS_SET;
    else if (names(change, GP_FIELD_MIN_NODES) && job->tasks_per_node)
        job->tasks = (uint32_t)gp_max(job->tasks, product(job->min_nodes, job->tasks_per_node));
    if (names(change, GP_FIELD_MIN_CPUS))
        return;
    uint32_t each_node =
        (uint32_t)gp_max(job->min_cpus_per_node, product(job->tasks_per_node, job->cpus_per_task));
    if (change->values.min_cpus_per_node)
        job->min_cpus = product(job->min_nodes, job->min_cpus_per_node);
    else if (names(change, GP_FIELD_MIN_NODES))
        job->min_cpus = (uint32_t)gp_max(job->min_cpus, product(job->min_nodes, each_node));
}

/* Slurm refuses a 0 for any of these, but only after it has applied other fields. */
static bool has_bad_count(const gp_change *change)
{
    static const gp_field counts[] = {GP_FIELD_MIN_CPUS, GP_FIELD_CPUS_PER_TASK, GP_FIELD_MIN_NODES,
                                      GP_FIELD_TASKS};
    for (size_t i = 0; i < GP_COUNT_OF(counts); i++)
        if (names(change, counts[i]) && !gp_job_number(&change->values, counts[i]))
            return true;
    return false;
}

gp_update gp_update_of(const gp_job *record, const gp_change *change)
{
    /*
     * Slurm passes over these in an update, or refuses them once it has taken the rest. It passes
     * over MinCPUsNode=0 too.
     */
    uint64_t fixed = GP_BIT(GP_FIELD_TASKS_PER_SOCKET) | GP_BIT(GP_FIELD_TASKS_PER_CORE) |
                     GP_BIT(GP_FIELD_OVERCOMMIT);
    if (change->values.tasks_per_node < record->tasks_per_node)
        fixed |= GP_BIT(GP_FIELD_TASKS_PER_NODE);
    if (!change->values.min_cpus_per_node)
        fixed |= GP_BIT(GP_FIELD_MIN_CPUS_PER_NODE);
    if (record->tasks_per_gpu)
        fixed |= GP_BIT(GP_FIELD_TASKS_PER_GPU);

    /* Of a job that runs, only these two change what a requeue would start. */
    if (change->has_started)
        fixed = ~(GP_BIT(GP_FIELD_RESERVATION) | GP_MEMORY_FIELDS);

    /* CPUsPerTask=1 is what a job without a count has already, so it cancels no DefCpuPerGPU. */
    gp_job current = without_defaults(*record);
    if (change->values.cpus_per_task == 1 && !current.cpus_per_task)
        fixed |= GP_BIT(GP_FIELD_CPUS_PER_TASK);

    gp_update update = {.current = current,
                        .named = change->fields,
                        .may_stop_anywhere = change->may_stop_anywhere || has_bad_count(change),
                        .has_started = change->has_started,
                        .by_admin = change->by_admin};
    update.requested = update.current;
    gp_job_copy_fields(&update.requested, &change->values, change->fields & ~fixed);
    if (!change->has_started)
        derive_counts(change, &update.requested);
    return update;
}

bool gp_update_changes(const gp_update *update, uint64_t fields)
{
    return gp_job_differences(&update->current, &update->requested) & fields;
}
