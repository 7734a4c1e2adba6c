/* The table of what makes a request rare. A new finding adds a row here, never a formula. */
#include "request.h"

static bool has_several_types(const gp_request *request)
{
    return request->gres_count > 1;
}

static bool has_tasks_for_several_types(const gp_request *request)
{
    return request->job.tasks_per_gpu && has_several_types(request);
}

static bool has_gpus_per_socket(const gp_request *request)
{
    return request->gres[0].per[GP_PER_SOCKET];
}

/* Our own pair edit leaves these side by side, and Slurm honours them only beside its binding. */
static bool gpus_per_socket_compete(const gp_request *request)
{
    const uint64_t *per = request->gres[0].per;
    if (!per[GP_PER_SOCKET] || per[GP_PER_NODE])
        return false;
    if (request->has_our_edits || request->job.flags & GP_JOB_ENFORCE_BINDING)
        return false;
    return per[GP_PER_JOB] || per[GP_PER_TASK];
}

/* With --use-min-nodes a range is only a cap, such as we give a plain job ourselves. */
static bool has_node_range(const gp_request *request)
{
    const gp_job *job = &request->job;
    if (job->flags & GP_JOB_USE_MIN_NODES || request->has_our_edits)
        return false;
    return job->max_nodes > gp_max(job->min_nodes, 1);
}

/* The clients ask each node for the CPUs of a task unbidden, and Slurm for all of its tasks. */
static bool has_mincpus(const gp_request *request)
{
    const gp_job *job = &request->job;
    return job->min_cpus_per_node > gp_task_cpus(job) * gp_max(job->tasks_per_node, 1);
}

/* Some releases drop --mincpus beside a count of tasks, and others do so only for a bound job. */
static bool mincpus_disagrees(const gp_request *request)
{
    const gp_job *job = &request->job;
    if (!job->tasks || !has_mincpus(request))
        return false;
    uint64_t tasks_each = gp_over_up(job->tasks, gp_max(job->min_nodes, 1));
    return job->min_cpus_per_node > tasks_each * gp_task_cpus(job);
}

static bool tasks_per_node_disagree(const gp_request *request)
{
    const gp_job *job = &request->job;
    if (!job->tasks || !job->tasks_per_node)
        return false;
    if (gp_has_fixed_nodes(job) && gp_over_up(job->tasks, job->tasks_per_node) != job->max_nodes)
        return true;
    /* The last node may be short of tasks, unless Slurm could give it the GPUs of the missing. */
    if (gp_has_fixed_nodes(job) && !request->gres[0].per[GP_PER_TASK])
        return false;
    return job->tasks % job->tasks_per_node;
}

/* Slurm adds nodes for CPUs that no task takes. Only the API and an update can ask for those. */
static bool cpu_total_disagrees(const gp_request *request)
{
    const gp_job *job = &request->job;
    if (!job->tasks || request->cpus_per_gpu)
        return false;
    return job->min_cpus > job->tasks * gp_task_cpus(job);
}

/* It does the same for tasks that no GPU brings a CPU for. */
static bool cpus_per_gpu_disagree(const gp_request *request)
{
    const gp_job *job = &request->job;
    const uint64_t *per = request->gres[0].per;
    if (!request->cpus_per_gpu || per[GP_PER_TASK])
        return false;
    uint64_t gpus = gp_max(per[GP_PER_JOB], gp_times(per[GP_PER_NODE], gp_max(job->min_nodes, 1)));
    return job->tasks > gp_times(request->cpus_per_gpu, gpus);
}

static bool gpu_total_disagrees(const gp_request *request)
{
    const gp_job *job = &request->job;
    const uint64_t *per = request->gres[0].per;
    if (!per[GP_PER_JOB])
        return false;
    if (per[GP_PER_NODE])
        return per[GP_PER_JOB] != gp_times(per[GP_PER_NODE], gp_max(job->min_nodes, 1));
    uint64_t of_tasks = gp_times(per[GP_PER_TASK], job->tasks);
    return of_tasks && per[GP_PER_JOB] != of_tasks;
}

static bool overcommits_gpus(const gp_request *request)
{
    return request->job.flags & GP_JOB_OVERCOMMIT && request->gres[0].per[GP_PER_TASK];
}

/* Several, for Slurm to place. Beside counts that disagree, it may refuse them once pinned. */
static bool has_loose_gpus(const gp_request *request)
{
    const uint64_t *per = request->gres[0].per;
    bool is_several = per[GP_PER_JOB] > 1 || (per[GP_PER_TASK] && request->job.tasks > 1);
    return is_several && !per[GP_PER_NODE] && !request->has_our_edits;
}

static bool has_idle_tasks(const gp_request *request)
{
    const gp_job *job = &request->job;
    return job->tasks && job->tasks_per_node > job->tasks && !request->gres[0].per[GP_PER_TASK] &&
           has_loose_gpus(request);
}

static bool has_idle_mincpus(const gp_request *request)
{
    return request->job.tasks > 1 && mincpus_disagrees(request) && has_loose_gpus(request);
}

/* Our own pair edit has the two as well, but on one socket. */
static bool binds_tasks_by_socket(const gp_request *request)
{
    const gp_job *job = &request->job;
    if (!(job->flags & GP_JOB_ENFORCE_BINDING) || !job->tasks_per_socket || job->sockets_per_node)
        return false;
    return gp_max(job->tasks, job->tasks_per_node) > job->tasks_per_socket &&
           has_loose_gpus(request);
}

/* A row holds where its `field` is above `plain`, or else where its function says so. */
typedef struct {
    gp_option option;
    unsigned traits;
    gp_field field;
    uint32_t plain;
    bool (*holds)(const gp_request *);
} row;

static const row rows[] = {
    {GP_OPT_DISTRIBUTION, GP_CANNOT_BE_EVEN, .field = GP_FIELD_ARBITRARY},
    {GP_OPT_DISTRIBUTION, 0, .field = GP_FIELD_PLANE_SIZE},
    {GP_OPT_SPREAD_JOB, 0, .field = GP_FIELD_SPREAD},
    {GP_OPT_OVERCOMMIT, GP_NO_PAIR_EDIT, .field = GP_FIELD_OVERCOMMIT},
    {GP_OPT_GPUS_PER_TASK, GP_NO_OVERCOMMIT, .holds = overcommits_gpus},
    {GP_OPT_GPUS_PER_SOCKET, GP_NO_PAIR_EDIT, .holds = has_gpus_per_socket},
    {GP_OPT_GPUS_PER_SOCKET, GP_CANNOT_BE_EVEN, .holds = gpus_per_socket_compete},
    {GP_OPT_GRES_FLAGS, GP_NO_OVERCOMMIT, .field = GP_FIELD_ENFORCE_BINDING},
    {GP_OPT_SOCKETS_PER_NODE, GP_NO_PAIR_EDIT | GP_NO_OVERCOMMIT,
     .field = GP_FIELD_SOCKETS_PER_NODE},
    /* --hint=memory_bound comes as one core. */
    {GP_OPT_CORES_PER_SOCKET, GP_NO_OVERCOMMIT, .field = GP_FIELD_CORES_PER_SOCKET, .plain = 1},
    {GP_OPT_NTASKS_PER_SOCKET, GP_NO_PAIR_EDIT | GP_CPUS_BY_TASK | GP_NO_OVERCOMMIT,
     .field = GP_FIELD_TASKS_PER_SOCKET},
    {GP_OPT_NTASKS_PER_CORE, GP_EVEN_TASKS | GP_CPUS_BY_TASK | GP_NO_OVERCOMMIT,
     .field = GP_FIELD_TASKS_PER_CORE},
    {GP_OPT_NTASKS_PER_GPU, GP_CPUS_BY_TASK, .field = GP_FIELD_TASKS_PER_GPU},
    {GP_OPT_NTASKS_PER_GPU, GP_CANNOT_BE_EVEN, .holds = has_tasks_for_several_types},
    {GP_OPT_MINCPUS, 0, .holds = has_mincpus},
    {GP_OPT_NODES, 0, .holds = has_node_range},
    {GP_OPT_GPUS, GP_CPUS_BY_TASK, .holds = has_several_types},
    {GP_OPT_MINCPUS, GP_NO_PAIR_EDIT, .holds = mincpus_disagrees},
    {GP_OPT_NTASKS_PER_NODE, GP_NO_PAIR_EDIT, .holds = tasks_per_node_disagree},
    {GP_OPT_CPUS_PER_GPU, GP_NO_PAIR_EDIT, .holds = cpus_per_gpu_disagree},
    {GP_OPT_MINCPUS, GP_CANNOT_BE_EVEN, .holds = has_idle_mincpus},
    {GP_OPT_NTASKS_PER_NODE, GP_CANNOT_BE_EVEN, .holds = has_idle_tasks},
    {GP_OPT_GRES_FLAGS, GP_CANNOT_BE_EVEN, .holds = binds_tasks_by_socket},
    {GP_OPT_NTASKS, 0, .holds = cpu_total_disagrees},
    {GP_OPT_GPUS, 0, .holds = gpu_total_disagrees},
};

static unsigned traits_by(const row *each, const gp_request *request)
{
    bool holds = each->holds ? each->holds(request)
                             : gp_job_number(&request->job, each->field) > each->plain;
    return holds ? GP_RARE | each->traits : 0;
}

unsigned gp_rare_traits(const gp_request *request)
{
    unsigned traits = 0;
    GP_EACH_OF (each, rows, GP_COUNT_OF(rows))
        traits |= traits_by(each, request);
    return traits;
}

gp_option gp_option_with(const gp_request *request, gp_trait trait)
{
    GP_EACH_OF (each, rows, GP_COUNT_OF(rows))
        if (traits_by(each, request) & trait)
            return each->option;
    return GP_OPTION_COUNT;
}
