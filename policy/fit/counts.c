/* Slurm's arithmetic of nodes, tasks and GPUs. The oracle holds it to the real thing. */
#include "size.h"

/* Without those that --ntasks-per-gpu makes of the GPUs. */
static uint64_t named_tasks(const gp_request *request, uint64_t nodes)
{
    const gp_job *job = &request->job;
    const uint64_t *per = request->gres[0].per;
    if (job->tasks)
        return gp_max(job->tasks, nodes);
    return gp_max(gp_times(nodes, gp_max(job->tasks_per_node, 1)),
                  gp_over(per[GP_PER_JOB], per[GP_PER_TASK]));
}

uint64_t gp_request_tasks(const gp_request *request, uint64_t nodes)
{
    uint64_t tasks = named_tasks(request, nodes);
    if (!request->job.tasks_per_gpu)
        return tasks;
    return gp_max(tasks, gp_times(gp_request_gpus(request, nodes), request->job.tasks_per_gpu));
}

/* The GPUs that an option for each node or socket asks of a node; 0 where there is none. */
static uint64_t named_for_a_node(const gp_request *request, const gp_gres_request *gres)
{
    uint64_t sockets = gp_max(request->job.sockets_per_node, 1);
    return gp_max(gres->per[GP_PER_NODE], gp_times(gres->per[GP_PER_SOCKET], sockets));
}

static uint64_t least_on_a_node(const gp_request *request, const gp_gres_request *gres)
{
    return gp_max(gp_max(named_for_a_node(request, gres), gres->per[GP_PER_TASK]), 1);
}

uint64_t gp_gres_gpus(const gp_request *request, const gp_gres_request *gres, uint64_t nodes)
{
    /* A count for each node is what Slurm gives, whatever the others come to. */
    if (gres->per[GP_PER_NODE])
        return gp_times(gres->per[GP_PER_NODE], nodes);
    uint64_t for_tasks = gp_times(gres->per[GP_PER_TASK], named_tasks(request, nodes));
    uint64_t for_nodes = gp_times(least_on_a_node(request, gres), nodes);
    return gp_max(gres->per[GP_PER_JOB], gp_max(for_tasks, for_nodes));
}

uint64_t gp_request_gpus(const gp_request *request, uint64_t nodes)
{
    uint64_t gpus = 0;
    for (size_t i = 0; i < request->gres_count; i++)
        gpus = gp_plus(gpus, gp_gres_gpus(request, &request->gres[i], nodes));
    return gpus;
}

uint64_t gp_gpus_each(const gp_request *request, const gp_gres_request *gres, uint64_t nodes)
{
    if (gres->per[GP_PER_NODE])
        return gres->per[GP_PER_NODE];
    uint64_t gpus = gp_gres_gpus(request, gres, nodes);
    if (nodes == 1)
        return gpus;
    uint64_t least = least_on_a_node(request, gres);
    if (gp_times(least, nodes) == gpus)
        return least;
    uint64_t most = gp_times(gres->per[GP_PER_TASK], request->job.tasks_per_node);
    return gp_times(most, nodes) == gpus ? most : 0;
}

bool gp_has_free_total(const gp_request *request)
{
    const uint64_t *per = request->gres[0].per;
    return per[GP_PER_JOB] && !per[GP_PER_NODE] && !per[GP_PER_TASK];
}

static bool type_divides(const gp_request *request, const gp_gres_request *gres, uint64_t nodes)
{
    const uint64_t *per = gres->per;
    uint64_t gpus = gp_gres_gpus(request, gres, nodes);
    if (per[GP_PER_JOB] && per[GP_PER_JOB] != gpus)
        return false;
    if (per[GP_PER_NODE])
        return true;
    if (per[GP_PER_SOCKET] && gp_times(named_for_a_node(request, gres), nodes) != gpus)
        return false;
    if (!per[GP_PER_TASK])
        return gpus % nodes == 0;
    uint64_t tasks = named_tasks(request, nodes);
    return tasks % nodes == 0 && gp_times(tasks, per[GP_PER_TASK]) == gpus;
}

bool gp_gpus_divide(const gp_request *request, uint64_t nodes)
{
    for (size_t i = 0; i < request->gres_count; i++)
        if (!type_divides(request, &request->gres[i], nodes))
            return false;
    return true;
}

gp_split gp_split_of(const gp_request *request, uint64_t nodes, uint64_t room)
{
    const gp_gres_request *gres = &request->gres[0];
    uint64_t gpus = gp_request_gpus(request, nodes), step = gp_max(gres->per[GP_PER_TASK], 1);
    gp_split split = {.nodes = nodes, .step = step, .most_tasks = request->job.tasks_per_node};
    if (!split.most_tasks)
        split.most_tasks = gp_request_tasks(request, nodes) - (nodes - 1);
    if (request->gres_count > 1 || gp_gpus_each(request, gres, nodes)) {
        split.fewest_gpus = split.most_gpus = gpus / nodes;
        return split;
    }
    room = gp_tighter(room / step * step,
                      gp_times(gres->per[GP_PER_TASK], request->job.tasks_per_node));
    /* The other nodes are all full, or all have as few as they can. */
    split.fewest_gpus = gp_max(gpus - gp_min(gpus, gp_times(nodes - 1, room)), step);
    split.most_gpus = gp_min(gpus - gp_min(gpus, gp_times(nodes - 1, step)), room);
    return split;
}

uint32_t gp_capacity(const gp_candidate *where, const gp_request *request, size_t gres)
{
    return request->gres_count > 1 ? where->parts[gres].node_gpus->count : where->gpus;
}

uint64_t gp_usable_threads(const gp_job *job, const gp_node_type *node)
{
    return gp_tighter(gp_tighter(node->threads_per_core, job->threads_per_core),
                      job->tasks_per_core * gp_task_cpus(job));
}

/* Each node takes at least a task, and a GPU of each type. 0: the request sets no bound. */
static uint64_t node_bound(const gp_request *request)
{
    const gp_job *job = &request->job;
    uint64_t bound = job->max_nodes;
    if (!job->tasks_per_gpu) /* which counts the tasks anew */
        bound = gp_tighter(bound, job->tasks);
    GP_EACH_OF (gres, request->gres, request->gres_count) {
        bound = gp_tighter(bound, gres->per[GP_PER_JOB] / least_on_a_node(request, gres));
    }
    return bound;
}

/* The nodes over which Slurm spreads a CPU total, where one has `room` for so many. */
static uint64_t nodes_for_cpus(const gp_request *request, uint64_t room)
{
    const gp_job *job = &request->job;
    bool is_one_task = job->min_cpus <= gp_task_cpus(job);
    if (is_one_task || job->tasks_per_node || request->cpus_per_gpu)
        return 1;
    /* The total still holds an --ntasks that --ntasks-per-gpu has overruled. */
    uint64_t tasks = gp_times(named_for_a_node(request, request->gres), job->tasks_per_gpu);
    return gp_over_up(job->min_cpus, gp_tighter(room, gp_times(tasks, gp_task_cpus(job))));
}

/* 0 for any number. */
static uint64_t tasks_on_a_node(const gp_job *job, const gp_node_type *node, uint64_t cpus)
{
    if (job->tasks_per_node)
        return job->tasks_per_node;
    uint64_t tasks = (uint64_t)job->tasks_per_socket * node->sockets;
    if (job->flags & GP_JOB_OVERCOMMIT)
        return tasks;
    return gp_tighter(tasks, cpus / gp_task_cpus(job));
}

/* A limit that not even one task or GPU meets comes out as 0, and is left to the share. */
uint64_t gp_fewest_nodes(const gp_request *request, const gp_candidate *where)
{
    gp_job job = request->job;
    gp_add_cpus_for_memory(request, where, false, &job);
    const gp_node_type *node = where->node;
    uint64_t cpus = node->cpus / node->threads_per_core * gp_usable_threads(&job, node);
    cpus = gp_tighter(cpus, gp_over(node->memory_mib, job.mem_per_cpu_mib));
    uint64_t tasks_each = tasks_on_a_node(&job, node, cpus);
    uint64_t gpu_mib = request->memory_per_gpu_mib;
    /* Even beside --mem, a node gives no more GPUs than it has DefMemPerGPU for. */
    if (!gpu_mib && gp_names_memory(request))
        gpu_mib = where->live->def_mem_per_gpu;
    uint64_t gpu_room =
        gp_tighter(gp_over(cpus, request->cpus_per_gpu), gp_over(node->memory_mib, gpu_mib));

    uint64_t nodes = gp_max(nodes_for_cpus(request, cpus), 1);
    for (size_t i = 0; i < request->gres_count; i++) {
        const gp_gres_request *gres = &request->gres[i];
        uint64_t gpus_each = gp_tighter(gp_capacity(where, request, i), gpu_room);
        gpus_each = gp_tighter(gpus_each, named_for_a_node(request, gres));
        if (!job.tasks_per_node)
            tasks_each = gp_tighter(tasks_each, gp_over(gpus_each, gres->per[GP_PER_TASK]));
        nodes = gp_max(nodes, gp_over_up(gres->per[GP_PER_JOB], gpus_each));
    }
    nodes = gp_max(nodes, gp_over_up(job.tasks, tasks_each));
    nodes = gp_max(gp_tighter(nodes, node_bound(request)), job.min_nodes);
    /* A job whose range stops short of MinNodes waits, or has a QOS that excuses it. */
    if (job.max_nodes && job.max_nodes < where->live->min_nodes)
        return nodes;
    return gp_max(nodes, where->live->min_nodes);
}

/* For a job that names no top to its nodes. */
static uint64_t most_without_top(const gp_request *request)
{
    const gp_job *job = &request->job;
    uint64_t bound = node_bound(request);
    if (!bound) {
        /* With no count of tasks or GPUs, Slurm adds nodes until it has the job's CPUs. */
        uint64_t for_tasks = gp_task_cpus(job) * gp_max(job->tasks_per_node, 1);
        uint64_t for_gpus = gp_times(request->cpus_per_gpu, gp_request_gpus(request, 1));
        return gp_over_up(job->min_cpus, gp_max(for_tasks, for_gpus));
    }
    /* It fills each node up to --ntasks-per-node, unless a GPU total spreads the job. */
    const gp_gres_request *gres = &request->gres[0];
    if (job->tasks_per_node && !gres->per[GP_PER_JOB])
        return gp_over_up(job->tasks, job->tasks_per_node);
    return gp_max(bound, gp_over(gres->per[GP_PER_JOB], named_for_a_node(request, gres)));
}

uint64_t gp_most_nodes(const gp_request *request)
{
    const gp_job *job = &request->job;
    uint64_t least = gp_max(job->min_nodes, 1);
    if (job->max_nodes)
        return gp_max(node_bound(request), least);
    return gp_max(gp_max(most_without_top(request), request->listed_hosts), least);
}
