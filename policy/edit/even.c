/* Once its nodes, and the GPUs and tasks on each, are fixed, a job gets just what we count. */
#include "steps.h"

void gp_pin_nodes(gp_job *job, uint64_t nodes)
{
    job->min_nodes = job->max_nodes = (uint32_t)nodes;
}

/* Slurm takes --ntasks-per-node as CPUs to hold on each node, so an odd task is rounded up. */
void gp_pin_tasks(gp_request *request, uint64_t nodes)
{
    gp_job *job = &request->job;
    if (!job->tasks || job->tasks_per_node || request->gres[0].per[GP_PER_TASK])
        return;
    if (job->tasks % nodes && gp_rare_traits(request) & GP_EVEN_TASKS)
        return;
    gp_pin_nodes(job, nodes);
    if (nodes > 1)
        job->tasks_per_node = (uint32_t)gp_min(gp_over_up(job->tasks, nodes), UINT16_MAX - 2);
}

/* The total goes, since beside it Slurm may refuse the job under LLN, or bind it otherwise. */
static void ask_per_node(gp_request *request, uint64_t nodes)
{
    GP_EACH_OF (gres, request->gres, request->gres_count) {
        if (gres->per[GP_PER_NODE])
            continue;
        gres->per[GP_PER_NODE] = gp_gres_gpus(request, gres, nodes) / nodes;
        if (!gres->per[GP_PER_TASK])
            gres->per[GP_PER_JOB] = 0;
    }
}

/* GPUs for each task follow the tasks, so those are what is pinned. Returns whether it has such. */
static bool pin_tasks_with_gpus(gp_request *request, uint64_t nodes)
{
    gp_job *job = &request->job;
    if (!request->gres[0].per[GP_PER_TASK] || request->gres[0].per[GP_PER_NODE])
        return false;
    uint64_t tasks = gp_request_tasks(request, nodes) / nodes;
    job->tasks_per_node = (uint32_t)gp_tighter(job->tasks_per_node, gp_min(tasks, UINT16_MAX - 2));
    return true;
}

bool gp_pin_gpus(gp_request *request, uint64_t nodes)
{
    if (!gp_gpus_divide(request, nodes))
        return false;
    gp_pin_nodes(&request->job, nodes);
    if (nodes > 1 && !pin_tasks_with_gpus(request, nodes))
        ask_per_node(request, nodes);
    return true;
}

static bool is_even(const gp_request *request, uint64_t nodes)
{
    const gp_job *job = &request->job;
    if (gp_most_nodes(request) > nodes || !gp_gpus_each(request, request->gres, nodes))
        return false;
    return nodes == 1 || !job->tasks || job->tasks_per_node;
}

/* The clients leave out of the CPU total, or keep in it, tasks that --ntasks-per-gpu recounts. */
static void count_tasks_of_gpus(gp_request *request, uint64_t nodes)
{
    gp_job *job = &request->job;
    uint64_t tasks = gp_times(gp_request_gpus(request, nodes), job->tasks_per_gpu);
    job->tasks = (uint32_t)gp_min(tasks, INT32_MAX);
    if (!request->cpus_per_gpu && !(job->flags & GP_JOB_OVERCOMMIT))
        job->min_cpus = (uint32_t)gp_min(gp_times(tasks, gp_task_cpus(job)), INT32_MAX);
}

/* Slurm holds CPUs for all the tasks that a socket or core may have, even past the node's. */
static void lower_idle_limits(gp_request *request, uint64_t nodes)
{
    gp_job *job = &request->job;
    uint64_t tasks = gp_max(gp_over_up(job->tasks, nodes), job->tasks_per_node);
    if (!tasks)
        return;
    job->tasks_per_socket = (uint32_t)gp_min(job->tasks_per_socket, tasks);
    /* One task to a core would mean something else, so a count for the node outranks this. */
    if (job->tasks_per_core > tasks)
        job->tasks_per_node = (uint32_t)tasks;
}

void gp_make_even(gp_request *request, uint64_t nodes)
{
    gp_job *job = &request->job;
    if (request->has_our_edits && is_even(request, nodes))
        return;
    /* Beside a GPU total, --spread-job ends the slurmctld of 24.11. */
    job->flags &= ~(uint32_t)GP_JOB_SPREAD;
    /* A plane may leave a node with no task. It fills a socket before the next, as does ours. */
    if (job->plane_size)
        job->flags |= GP_JOB_FILLS_SOCKETS;
    job->plane_size = 0;
    if (gp_rare_traits(request) & GP_CANNOT_BE_EVEN)
        return;

    gp_pin_nodes(job, nodes);
    if (job->tasks_per_gpu)
        count_tasks_of_gpus(request, nodes);
    bool stays_implied =
        gp_must_keep_gpus_implied(request) && gp_gpus_each(request, request->gres, nodes);
    if (!stays_implied && gp_gpus_divide(request, nodes)) {
        pin_tasks_with_gpus(request, nodes);
        ask_per_node(request, nodes);
    }
    gp_pin_tasks(request, nodes);
    lower_idle_limits(request, nodes);
}

void gp_set_task_cpus(gp_request *request, uint64_t cpus)
{
    gp_job *job = &request->job;
    uint64_t tasks = gp_request_tasks(request, gp_max(job->min_nodes, 1));
    job->cpus_per_task = job->min_cpus_per_node = (uint32_t)gp_min(cpus, INT16_MAX);
    job->min_cpus = (uint32_t)gp_min(gp_times(tasks, job->cpus_per_task), INT32_MAX);
    job->flags |= GP_JOB_CPUS_SET;
    request->cpus_per_gpu = 0;
}

/* With --cpus-per-gpu, `--gpus-per-task=1 -n6` gets tasks three and three, GPUs four and two. */
static bool may_part_tasks_from_gpus(const gp_request *request)
{
    if (!request->quirks->levels_gpu_cpus || !request->gres[0].per[GP_PER_TASK])
        return false;
    uint64_t nodes = gp_max(request->job.min_nodes, 2);
    return gp_most_nodes(request) > 1 && !gp_gpus_each(request, request->gres, nodes);
}

void gp_set_gpu_cpus(gp_request *request, uint64_t cpus)
{
    uint64_t nodes = gp_max(request->job.min_nodes, 1);
    if (gp_rare_traits(request) & GP_CPUS_BY_TASK || may_part_tasks_from_gpus(request))
        gp_set_task_cpus(request, gp_over_up(gp_times(cpus, gp_request_gpus(request, nodes)),
                                             gp_request_tasks(request, nodes)));
    else
        request->cpus_per_gpu = cpus;
}
