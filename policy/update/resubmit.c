/*
 * The short list of updates. A waiting job's place, constraint, hosts, memory and time may change.
 * Its counts may where it is not bound, they then agree, and it needs no edit but steering: Slurm
 * works out some counts from others, differently in each release, and our edits would strand jobs.
 */
#include "updating.h"

#include "policy/fit/size.h"

static const uint64_t node_counts = GP_BIT(GP_FIELD_MIN_NODES) | GP_BIT(GP_FIELD_MAX_NODES);

static const uint64_t free_fields = GP_PLACE_FIELDS | GP_NODE_FIELDS | GP_MEMORY_FIELDS |
                                    GP_BIT(GP_FIELD_MEM_PER_TRES) | GP_BIT(GP_FIELD_MINUTES);

bool gp_loses_implied_gpus(const gp_job *job, uint64_t sent)
{
    gp_job written = *job;
    written.tasks_per_gpu = 0;
    if (!job->tasks_per_gpu || gp_job_asks_for_gpu(&written))
        return false;
    return sent & (GP_BIT(GP_FIELD_TASKS) | node_counts | GP_GPU_FIELDS | GP_PER_GPU_FIELDS);
}

/* 22.05 lays new GPUs over the old: their type stays, as do the figures of a type, or for a 0. */
static bool would_keep_old(const gp_update *update, const gp_decision *decision,
                           const gp_pass *pass)
{
    const gp_job *edited = &decision->edited;
    gp_request before = gp_request_of(pass, &update->current), after = gp_request_of(pass, edited);
    for (size_t i = 0; i < before.gres_count; i++)
        if (i >= after.gres_count || !gp_span_equals(before.gres[i].type, after.gres[i].type))
            return true;
    bool is_typed = after.gres[0].type.length;
    bool new_cpus = before.cpus_per_gpu && before.cpus_per_gpu != after.cpus_per_gpu;
    bool new_memory =
        before.memory_per_gpu_mib && before.memory_per_gpu_mib != after.memory_per_gpu_mib;
    if (new_cpus && !gp_is_empty(edited->cpus_per_tres) && (is_typed || !after.cpus_per_gpu))
        return true;
    return new_memory && !gp_is_empty(edited->mem_per_tres) &&
           (is_typed || !after.memory_per_gpu_mib);
}

static bool slurm_takes_the_gpus(const gp_update *update, const gp_decision *decision,
                                 const gp_pass *pass)
{
    if (gp_loses_implied_gpus(&decision->asked, update->named | gp_decision_changes(decision)))
        return false;
    /* Slurm reports success when a job's last GPU is taken off, and still allocates it. */
    if (gp_job_asks_for_gpu(&update->current) && !gp_job_asks_for_gpu(&decision->edited))
        return false;
    return !decision->site->quirks.updates_keep_types || !would_keep_old(update, decision, pass);
}

/* Steering may give GPUs a type, but no other count. */
static bool only_steers(const gp_decision *decision, const gp_pass *pass)
{
    gp_request asked = gp_request_of(pass, &decision->asked);
    gp_request edited = gp_request_of(pass, &decision->edited);
    for (gp_scope scope = 0; scope < GP_SCOPE_COUNT; scope++)
        if (asked.gres[0].per[scope] != edited.gres[0].per[scope])
            return false;
    return !(gp_decision_changes(decision) & ~(GP_PLACE_FIELDS | GP_NODE_FIELDS | GP_GPU_FIELDS));
}

/*
 * Slurm changes no CPU total with the tasks. After a bare CPUsPerTask, `-N2 -n4 -c3` never starts,
 * and `-n3 -c4 --gpus-per-task=1` gets six GPUs.
 */
static bool counts_agree(const gp_job *job, const gp_pass *pass)
{
    uint64_t nodes = gp_max(job->min_nodes, 1), tasks = job->tasks ? job->tasks : nodes;
    uint64_t each_task = gp_max(job->cpus_per_task, 1);
    if (job->max_nodes > nodes || tasks < nodes)
        return false;
    if (job->tasks_per_node && tasks != nodes * job->tasks_per_node)
        return false;
    gp_request request = gp_request_of(pass, job);
    if (!job->tasks && !request.gres[0].per[GP_PER_TASK] && !request.cpus_per_gpu)
        return job->min_cpus >= tasks * each_task;
    return job->min_cpus == tasks * each_task &&
           job->min_cpus_per_node <= tasks / nodes * each_task;
}

/*
 * MaxMemPerCPU multiplies a task's CPUs and divides the memory of each, and Slurm shows only the
 * result. New CPUs would each get the memory as it was typed.
 */
static bool may_hide_memory(const gp_update *update, const gp_decision *decision)
{
    if (!update->current.mem_per_cpu_mib || update->current.cpus_per_task < 2 ||
        !gp_update_changes(update, GP_BIT(GP_FIELD_CPUS_PER_TASK)))
        return false;
    GP_EACH (each, decision->candidates)
        if (each->live->max_mem_per_cpu)
            return true;
    return false;
}

/* The binding bit outlives every update, and with it a job gets no CPU of another socket. */
static bool could_start_bound(const gp_decision *decision)
{
    GP_EACH (each, decision->kept) {
        bool has_every_gpu = each->asked.gpus == each->asked.nodes * each->node->gpus;
        if (has_every_gpu || gp_fits_a_socket(each->request, each))
            return true;
    }
    return !decision->kept.count;
}

/* Only a submission keeps tasks from taking every socket under CR_Socket; see layout.c. */
static bool comes_under_whole_sockets(const gp_job *job, const gp_decision *decision)
{
    gp_span rest = gp_span_of(gp_job_asks_for_gpu(job) ? job->partition : NULL), name = {0};
    gp_span_next(&rest, ',', &name);
    const gp_live_partition *before =
        gp_cluster_partition(decision->policy->cluster, gp_span_copy(decision->arena, name));
    GP_EACH (each, decision->kept)
        if (each->live->whole_sockets)
            return !before || !before->whole_sockets;
    return false;
}

enum { WORKS = -1 };

static int obstacle_to(const gp_update *update, const gp_decision *decision, const gp_pass *pass)
{
    uint64_t edits = gp_decision_changes(decision);
    bool is_bound = update->current.flags & GP_JOB_ENFORCE_BINDING;
    if (update->has_started)
        return edits ? GP_HAS_STARTED : WORKS;
    if (!slurm_takes_the_gpus(update, decision, pass))
        return GP_CANNOT_EDIT;
    if (comes_under_whole_sockets(&update->current, decision))
        return GP_CANNOT_EDIT;
    if (!decision->wants_gpu || !gp_update_changes(update, ~free_fields)) {
        if (edits & ~(free_fields | GP_GPU_FIELDS | GP_PER_GPU_FIELDS | node_counts))
            return GP_CANNOT_EDIT;
        bool is_on_a_socket = is_bound && update->current.sockets_per_node;
        return is_on_a_socket && !could_start_bound(decision) ? GP_IS_BOUND : WORKS;
    }
    if (is_bound)
        return GP_IS_BOUND;
    const gp_job *job = &decision->asked;
    bool has_cpus_twice = job->cpus_per_task && !gp_is_empty(job->cpus_per_tres);
    if (has_cpus_twice || job->tasks_per_gpu || may_hide_memory(update, decision))
        return GP_CANNOT_EDIT;
    if (!counts_agree(job, pass))
        return GP_COUNTS_DISAGREE;
    return only_steers(decision, pass) ? WORKS : GP_CANNOT_EDIT;
}

void gp_refuse_unless_workable(const gp_update *update, gp_decision *decision, const gp_pass *pass)
{
    int obstacle = obstacle_to(update, decision, pass);
    if (obstacle == WORKS && !update->by_admin && !gp_is_safe_in_part(update, decision, pass))
        obstacle = GP_HALF_APPLIED;
    if (obstacle == WORKS)
        return;
    decision->notices = NULL;
    decision->edited = decision->asked;
    if (decision->faults && decision->mode != GP_MODE_ENFORCE) /* those say more */
        return;
    decision->faults = gp_diagnostic_new(
        decision->arena, (gp_diagnostic){.code = GP_RESUBMIT, .variant = (unsigned)obstacle});
    decision->nearest = NULL;
}
