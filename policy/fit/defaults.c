/* Slurm's defaults for CPUs and memory, and its ceiling on the memory of a CPU. */
#include "size.h"

uint64_t gp_default_cpus(const gp_request *request, const gp_candidate *where)
{
    const gp_job *job = &request->job;
    /* --mincpus and a task count do not cancel it, and --ntasks-per-gpu does so only at times. */
    if (request->cpus_per_gpu || job->cpus_per_task)
        return 0;
    return gp_is_shard_job(request) ? 0 : where->live->def_cpus_per_gpu;
}

uint64_t gp_cpus_per_gpu_on(const gp_request *request, const gp_candidate *where)
{
    return gp_max(request->cpus_per_gpu, gp_default_cpus(request, where));
}

/* With no default at all, a job gets all of a node's memory. */
static uint64_t default_for_node(const gp_candidate *where)
{
    const gp_live_partition *live = where->live;
    if (live->def_mem_per_cpu)
        return 0;
    return live->def_mem_per_node ? live->def_mem_per_node : where->node->memory_mib;
}

const char *gp_give_all_memory(gp_request *request, const gp_candidate *where)
{
    request->job.mem_per_cpu_mib = 0;
    request->job.mem_per_node_mib = where->node->memory_mib;
    return "all of a node's memory";
}

static const char *apply_default_memory(gp_request *request, const gp_candidate *where)
{
    const gp_live_partition *live = where->live;
    if (!live->tracks_memory || gp_names_memory(request))
        return NULL;
    if (live->def_mem_per_gpu && !gp_is_shard_job(request)) {
        request->memory_per_gpu_mib = live->def_mem_per_gpu;
        /* Slurm still checks the default for each CPU against a node that the job has to itself. */
        if (request->job.flags & GP_JOB_EXCLUSIVE &&
            gp_times(live->def_mem_per_cpu, where->node->cpus) > where->node->memory_mib) {
            request->job.mem_per_cpu_mib = live->def_mem_per_cpu;
            return "DefMemPerCPU";
        }
        return "DefMemPerGPU";
    }
    if (live->def_mem_per_cpu) {
        request->job.mem_per_cpu_mib = live->def_mem_per_cpu;
        return "DefMemPerCPU";
    }
    if (!live->def_mem_per_node)
        return gp_give_all_memory(request, where);
    request->job.mem_per_node_mib = live->def_mem_per_node;
    return "DefMemPerNode";
}

const char *gp_apply_default(gp_request *request, const gp_candidate *where, gp_resource resource)
{
    if (resource == GP_MEMORY)
        return apply_default_memory(request, where);
    uint64_t cpus = gp_default_cpus(request, where);
    if (!cpus)
        return NULL;
    request->cpus_per_gpu = cpus;
    return "DefCpuPerGPU";
}

static uint32_t as_count(uint64_t count)
{
    return (uint32_t)gp_min(count, INT32_MAX);
}

/*
 * Each task's CPUs are multiplied by a whole number, and the memory of each divided by it. Slurm
 * then counts the job's CPUs anew from its tasks, with no regard for --overcommit.
 */
static void split_cpus(const gp_request *request, gp_job *job, uint64_t factor)
{
    uint64_t of_its_gpus = gp_times(request->cpus_per_gpu, request->gres[0].per[GP_PER_TASK]);
    uint64_t each_task = gp_max(gp_max(job->cpus_per_task, of_its_gpus), 1);
    job->flags &= ~(uint32_t)GP_JOB_OVERCOMMIT;
    job->mem_per_cpu_mib = gp_over_up(job->mem_per_cpu_mib, factor);
    job->cpus_per_task = as_count(gp_times(each_task, factor));
}

/* Slurm raises the least CPUs of a node, and shares them out among the tasks that it knows of. */
static void raise_node_cpus(gp_job *job, uint64_t cpus, bool by_task)
{
    uint64_t nodes = gp_max(job->min_nodes, 1), each_task = 0;
    if (job->tasks_per_node) {
        each_task = gp_over_up(cpus, job->tasks_per_node);
    } else if (by_task && (job->tasks || job->tasks_per_socket || job->tasks_per_core)) {
        uint64_t tasks = job->tasks ? job->tasks : nodes;
        each_task = gp_over_up(gp_times(cpus, nodes), tasks);
        cpus = gp_times(each_task, tasks) / nodes;
    }
    job->cpus_per_task = as_count(gp_max(job->cpus_per_task, each_task));
    job->min_cpus_per_node = as_count(cpus);
}

gp_option gp_add_cpus_for_memory(const gp_request *request, const gp_candidate *where, bool by_task,
                                 gp_job *job)
{
    uint64_t ceiling = where->live->max_mem_per_cpu;
    if (!ceiling)
        return GP_OPTION_COUNT;
    uint64_t each_cpu = job->mem_per_cpu_mib, each_node = job->mem_per_node_mib;
    gp_option cause = each_cpu ? GP_OPT_MEM_PER_CPU : GP_OPT_MEM;
    /* Memory for each GPU escapes the ceiling. The default that it replaces does not. */
    if (!each_cpu && !each_node && request->memory_per_gpu_mib) {
        each_cpu = where->live->def_mem_per_cpu;
        each_node = default_for_node(where);
        cause = GP_OPT_MEM_PER_GPU;
    }
    if (each_cpu > ceiling)
        split_cpus(request, job, gp_over_up(each_cpu, ceiling));
    else if (gp_over_up(each_node, ceiling) > gp_max(job->min_cpus_per_node, 1))
        raise_node_cpus(job, gp_over_up(each_node, ceiling), by_task);
    else
        return GP_OPTION_COUNT;
    return cause;
}

gp_job gp_raised_for_memory(const gp_request *request, const gp_candidate *where)
{
    gp_request seen = *request;
    gp_apply_default(&seen, where, GP_MEMORY);
    gp_add_cpus_for_memory(&seen, where, false, &seen.job);
    return seen.job;
}
