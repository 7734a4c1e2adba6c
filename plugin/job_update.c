/* Merges a change into a copy of its job, with all that Slurm would work out from it. */
#include "job_update.h"

#include "job_fields.h"

bool job_update_matters(const job_desc_msg_t *change)
{
    gp_job asked = {0};
    job_read(change, &asked);
    /* "" and 0 clear a field, and would otherwise read as no change. */
    return !gp_job_same(&asked, &(gp_job){0}) || asked.tres[GP_PER_JOB] ||
           asked.tres[GP_PER_NODE] || asked.tres[GP_PER_SOCKET] || asked.tres[GP_PER_TASK] ||
           asked.cpus_per_tres || asked.mem_per_tres || asked.account || asked.qos ||
           asked.reservation || asked.constraint || asked.nodelist || asked.exclude ||
           change->max_nodes != NO_VAL || change->sockets_per_node != NO_VAL16 ||
           change->threads_per_core != NO_VAL16;
}

void job_copy_free(job_desc_msg_t *copy)
{
    if (!copy)
        return;
    /* Unlike a client's, this environment is one block, which Slurm would free string by string. */
    if (copy->environment)
        slurm_xfree((void **)&copy->environment[0]);
    slurm_xfree((void **)&copy->environment);
    copy->env_size = 0;
    slurm_free_job_desc_msg(copy);
}

job_desc_msg_t *job_copy_if_waiting(struct job_record *job)
{
    job_desc_msg_t *copy = copy_job_record_to_job_desc(job);
    int ready = 0;
    int status = job_node_ready(COMPAT_JOB_ID(copy), &ready);
    if (status != EAGAIN && !(ready & READY_JOB_STATE))
        return copy;
    job_copy_free(copy);
    return NULL;
}

/* The record also holds Slurm's defaults, which are not the user's choice. */
static gp_job current_job(const job_desc_msg_t *copy)
{
    gp_job job = {.flags =
                      copy->script || copy->script_buf ? 0 : GP_JOB_INTERACTIVE | GP_JOB_DETACHED};
    job_read(copy, &job);
    if (!(copy->bitflags & JOB_MEM_SET)) {
        job.mem_per_node_mib = job.mem_per_cpu_mib = 0;
        job.flags &= ~(uint32_t)GP_JOB_ALL_MEMORY;
    }
    if (copy->bitflags & COMPAT_IMPLICIT_MAX_NODES)
        job.max_nodes = 0;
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

static void derive_counts(const job_desc_msg_t *change, gp_job *job)
{
    if (change->min_nodes != NO_VAL && job->tasks) {
        if (change->num_tasks == NO_VAL && job->tasks_per_node)
            job->tasks = product(job->min_nodes, job->tasks_per_node);
        job->tasks = (uint32_t)gp_max(job->tasks, job->min_nodes);
    }
    if (change->min_cpus == NO_VAL && change->pn_min_cpus != NO_VAL16 && change->pn_min_cpus)
        job->min_cpus = product(job->min_nodes, job->min_cpus_per_node);
}

/* Slurm refuses these counts only after it has applied others. */
static bool has_bad_counts(const job_desc_msg_t *copy, const job_desc_msg_t *change,
                           const gp_job *job)
{
    bool sets_nodes = change->min_nodes != NO_VAL || change->max_nodes != NO_VAL;
    bool passes_implicit_cap =
        copy->bitflags & COMPAT_IMPLICIT_MAX_NODES && copy->max_nodes < job->min_nodes;
    return !change->min_cpus || !change->cpus_per_task || !change->min_nodes ||
           !change->num_tasks || passes_implicit_cap ||
           (sets_nodes && (copy->task_dist & SLURM_DIST_STATE_BASE) == SLURM_DIST_ARBITRARY);
}

/* Fields that are nothing to us, but that Slurm may refuse between two that are. */
static bool has_other_risks(const job_desc_msg_t *copy, const job_desc_msg_t *change)
{
    bool has_least_time =
        copy->time_min && copy->time_min != NO_VAL && change->time_limit != NO_VAL;
    return has_least_time || change->time_min != NO_VAL || change->end_time || change->deadline ||
           change->priority != NO_VAL || change->nice != NO_VAL || change->requeue != NO_VAL16 ||
           change->site_factor != NO_VAL || change->shared != NO_VAL16 ||
           change->contiguous != NO_VAL16 || change->core_spec != NO_VAL16 ||
           change->cluster_features || change->clusters || COMPAT_HAS_SIZE_LIST(change);
}

gp_update job_update_read(const job_desc_msg_t *copy, const job_desc_msg_t *change)
{
    gp_update update = {.current = current_job(copy)};
    update.requested = update.current;
    job_read(change, &update.requested);
    /* Slurm takes none of these from an owner, but only says so once it has taken the rest. */
    update.requested.tasks_per_socket = update.current.tasks_per_socket;
    update.requested.tasks_per_node =
        (uint32_t)gp_max(update.requested.tasks_per_node, update.current.tasks_per_node);
    update.requested.tasks_per_core = update.current.tasks_per_core;
    const uint32_t settable = GP_JOB_WHOLE_NODE | GP_JOB_TASKS_SET;
    update.requested.flags =
        (update.requested.flags & settable) | (update.current.flags & ~settable);
    derive_counts(change, &update.requested);
    update.may_stop_anywhere =
        has_bad_counts(copy, change, &update.requested) || has_other_risks(copy, change);
    return update;
}
