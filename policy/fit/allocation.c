/*
 * What one node gives follows from its tasks and GPUs, and a job is the sum of its nodes. The
 * oracle holds this to the real thing.
 */
#include "size.h"

typedef struct {
    const gp_request *request;
    const gp_job *job; /* with the CPUs that MaxMemPerCPU adds */
    const gp_candidate *where;
    uint64_t fullest_gpus; /* of any node of the job */
    gp_allocation allocation;
} adding;

typedef struct {
    uint64_t cpus;
    gp_option option;
} claim;

static void raise_claim(claim *most, uint64_t cpus, gp_option option)
{
    if (cpus > most->cpus)
        *most = (claim){cpus, option};
}

static uint64_t cpus_of_a_task(const gp_job *job, const gp_node_type *node)
{
    if (job->tasks_per_core != 1)
        return gp_task_cpus(job);
    /* A task that shares no core is rounded up by itself. */
    uint64_t threads = gp_usable_threads(job, node);
    return gp_over_up(gp_task_cpus(job), threads) * threads;
}

/* What to blame for the CPUs of tasks: their size, or else the option that gave their number. */
static gp_option blamed_for_tasks(const gp_job *job, gp_option of_count)
{
    return job->cpus_per_task > 1 ? GP_OPT_CPUS_PER_TASK : of_count;
}

/*
 * Before 23.11, `-N2 --gpus=2 --cpus-per-gpu=10 --ntasks-per-node=3` deals out 11 CPUs and 9, and
 * `-N3 --gpus=4 --cpus-per-gpu=11 --ntasks-per-node=1` gives 15 to a node with one GPU.
 */
static bool deals_cpus_by_task(const adding *sum)
{
    if (sum->request->quirks->levels_gpu_cpus || !gp_has_free_total(sum->request))
        return false;
    return sum->request->cpus_per_gpu && sum->job->tasks_per_node;
}

/* A node gives the most CPUs that any one option asks of it. */
static claim claim_on_node(const adding *sum, uint64_t tasks, uint64_t gpus)
{
    const gp_job *job = sum->job;
    uint64_t each_task = cpus_of_a_task(job, sum->where->node);
    if (sum->request->quirks->levels_gpu_cpus || deals_cpus_by_task(sum))
        gpus = gp_max(gpus, sum->fullest_gpus);
    claim most = {0};
    raise_claim(&most, gp_times(sum->request->cpus_per_gpu, gpus), GP_OPT_CPUS_PER_GPU);
    raise_claim(&most, gp_times(tasks, each_task),
                blamed_for_tasks(job, sum->allocation.task_option));
    raise_claim(&most, job->tasks_per_node * each_task,
                blamed_for_tasks(job, GP_OPT_NTASKS_PER_NODE));
    raise_claim(&most, job->tasks_per_socket * each_task, GP_OPT_NTASKS_PER_SOCKET);
    if (!job->tasks_per_node)
        raise_claim(&most, job->tasks_per_core * each_task, GP_OPT_NTASKS_PER_CORE);
    raise_claim(&most, job->min_cpus_per_node, GP_OPT_MINCPUS);
    raise_claim(&most, job->min_cpus_per_node / gp_task_cpus(job) * each_task, GP_OPT_MINCPUS);
    return most;
}

/*
 * Slurm charges --mem-per-cpu for whole cores, less the threads that --threads-per-core idles.
 * Under CR_CPU it charges only the `cpus` asked for, unless it picks cores for the job's GPUs.
 */
static uint64_t memory_for(const adding *sum, uint64_t cpus, uint64_t cores)
{
    const gp_job *job = sum->job;
    bool picks_cores = job->flags & GP_JOB_ENFORCE_BINDING || sum->request->cpus_per_gpu;
    if (sum->where->live->single_threads && !picks_cores)
        return gp_times(job->mem_per_cpu_mib, cpus);
    uint64_t threads = gp_tighter(sum->where->node->threads_per_core, job->threads_per_core);
    return gp_times(job->mem_per_cpu_mib, gp_times(cores, threads));
}

/* The sockets of a node that the job's options call for, however few cores it has. */
static uint64_t least_sockets(const adding *sum, uint64_t cpus, uint64_t gpus)
{
    const gp_job *job = sum->job;
    uint64_t tasks = gp_over_up(cpus, gp_task_cpus(job));
    uint64_t sockets = gp_max(job->sockets_per_node, gp_over_up(tasks, job->tasks_per_socket));
    if (job->flags & GP_JOB_ENFORCE_BINDING && !sum->request->gres[0].per[GP_PER_SOCKET])
        sockets = gp_max(sockets, gpus); /* each of which may be on another */
    return gp_min(sockets, sum->where->node->sockets);
}

/* Under CR_Socket, a job holds all the cores of each socket that it uses. */
static uint64_t cores_held(const gp_candidate *where, uint64_t cores, uint64_t sockets)
{
    const gp_node_type *node = where->node;
    if (!where->live->whole_sockets)
        return cores;
    uint64_t on_a_socket = gp_over(node->cpus / node->threads_per_core, node->sockets);
    uint64_t held = gp_times(gp_max(gp_over_up(cores, on_a_socket), sockets), on_a_socket);
    return gp_max(held, cores);
}

static bool may_hold_every_socket(const adding *sum)
{
    if (sum->job->flags & GP_JOB_ENFORCE_BINDING)
        return false;
    return sum->request->quirks->spreads_over_sockets && sum->allocation.total.gpus > 1;
}

static gp_size size_of_node(const adding *sum, uint64_t cpus, uint64_t gpus)
{
    const gp_node_type *node = sum->where->node;
    uint64_t cores = gp_over_up(cpus, gp_usable_threads(sum->job, node));
    uint64_t sockets = least_sockets(sum, cpus, gpus);
    /* A bound job gets a core beside each of its GPUs. */
    if (sum->job->flags & GP_JOB_ENFORCE_BINDING)
        cores = gp_max(cores, gp_min(sockets, gpus));
    uint64_t held = cores_held(sum->where, cores, sockets);
    /* No job can have less than one socket a node. That counts only once a node gives more. */
    if (held > cores_held(sum->where, 1, 1))
        cores = held;
    /* The CPUs of sockets that Slurm spreads a job over cannot be helped, but their memory can. */
    if (may_hold_every_socket(sum))
        held = cores_held(sum->where, held, node->sockets);
    uint64_t memory_mib = gp_max(sum->job->mem_per_node_mib, memory_for(sum, cpus, held));
    memory_mib = gp_max(memory_mib, gp_times(sum->request->memory_per_gpu_mib, gpus));
    return (gp_size){1, gpus, gp_times(cores, node->threads_per_core), memory_mib};
}

static void add_nodes(adding *sum, uint64_t nodes, uint64_t tasks, uint64_t gpus)
{
    gp_size *total = &sum->allocation.total;
    if (!nodes)
        return;
    claim asked = claim_on_node(sum, tasks, gpus);
    gp_size each = size_of_node(sum, asked.cpus, gpus);
    total->cpus = gp_plus(total->cpus, gp_times(nodes, each.cpus));
    total->memory_mib = gp_plus(total->memory_mib, gp_times(nodes, each.memory_mib));
    if (!sum->allocation.busiest.nodes) {
        sum->allocation.busiest = each;
        sum->allocation.cpu_option = asked.option;
    }
}

/* The busiest nodes come first. */
static void add_evenly(adding *sum, uint64_t nodes, uint64_t tasks, uint64_t gpus)
{
    uint64_t few_tasks = tasks / nodes, odd_tasks = tasks % nodes;
    uint64_t each_task = sum->request->gres[0].per[GP_PER_TASK];
    if (gp_times(tasks, each_task) == gpus) {
        sum->fullest_gpus = gp_times(gp_over_up(tasks, nodes), each_task);
        add_nodes(sum, odd_tasks, few_tasks + 1, sum->fullest_gpus);
        add_nodes(sum, nodes - odd_tasks, few_tasks, gp_times(few_tasks, each_task));
        return;
    }
    uint64_t few_gpus = gpus / nodes, odd_gpus = gpus % nodes;
    uint64_t both = gp_min(odd_tasks, odd_gpus), either = gp_max(odd_tasks, odd_gpus);
    sum->fullest_gpus = gp_over_up(gpus, nodes);
    add_nodes(sum, both, few_tasks + 1, few_gpus + 1);
    add_nodes(sum, either - both, few_tasks + (odd_tasks > both), few_gpus + (odd_gpus > both));
    add_nodes(sum, nodes - either, few_tasks, few_gpus);
}

/* Only the API and `scontrol update NumCPUs` can ask for more CPUs than the tasks do. */
static void add_spare_cpus(adding *sum)
{
    const gp_node_type *node = sum->where->node;
    gp_size *total = &sum->allocation.total;
    uint64_t cores = gp_over_up(sum->job->min_cpus, gp_usable_threads(sum->job, node));
    uint64_t cpus = cores * node->threads_per_core;
    total->memory_mib = gp_max(total->memory_mib, memory_for(sum, sum->job->min_cpus, cores));
    if (cpus <= total->cpus)
        return;
    sum->allocation.spare_cpus = cpus - total->cpus;
    sum->allocation.cpu_option = blamed_for_tasks(sum->job, GP_OPT_NTASKS);
    total->cpus = cpus;
}

static gp_option task_option(const gp_job *job)
{
    if (job->tasks_per_gpu)
        return GP_OPT_NTASKS_PER_GPU;
    bool on_all_nodes = job->tasks <= job->tasks_per_node * gp_max(job->min_nodes, 1);
    return job->tasks_per_node && on_all_nodes ? GP_OPT_NTASKS_PER_NODE : GP_OPT_NTASKS;
}

/* An update can give a job two of them. */
static gp_option memory_option(const gp_request *request, uint64_t gpus, uint64_t nodes)
{
    const gp_job *job = &request->job;
    if (job->mem_per_cpu_mib)
        return GP_OPT_MEM_PER_CPU;
    uint64_t by_node = gp_times(job->mem_per_node_mib, nodes);
    if (by_node && by_node >= gp_times(request->memory_per_gpu_mib, gpus))
        return GP_OPT_MEM;
    return GP_OPT_MEM_PER_GPU;
}

static adding add_up(const gp_request *request, const gp_job *job, const gp_candidate *where,
                     uint64_t nodes)
{
    uint64_t gpus = gp_request_gpus(request, nodes), tasks = gp_request_tasks(request, nodes);
    adding sum = {request, job, where,
                  .allocation = {.total = {.nodes = nodes, .gpus = gpus},
                                 .tasks = tasks,
                                 .task_option = task_option(job),
                                 .memory_option = memory_option(request, gpus, nodes)}};
    add_evenly(&sum, nodes, tasks, gpus);
    add_spare_cpus(&sum);
    return sum;
}

gp_allocation gp_allocation_at(const gp_request *request, const gp_candidate *where, uint64_t nodes)
{
    gp_allocation as_asked = add_up(request, &request->job, where, nodes).allocation;
    if (!where->live->max_mem_per_cpu)
        return as_asked;
    gp_job raised = request->job;
    gp_option cause =
        gp_add_cpus_for_memory(request, where, request->quirks->memory_cpus_go_by_task, &raised);
    gp_allocation allocation = add_up(request, &raised, where, nodes).allocation;
    if (allocation.total.cpus > as_asked.total.cpus)
        allocation.cpu_option = cause;
    return allocation;
}

gp_allocation gp_allocation_beside(const gp_request *request, const gp_candidate *where,
                                   gp_split split, uint64_t gpus)
{
    const gp_node_type *node = where->node;
    gp_job raised = request->job;
    gp_add_cpus_for_memory(request, where, request->quirks->memory_cpus_go_by_task, &raised);
    adding sum = add_up(request, &raised, where, split.nodes);
    sum.fullest_gpus = split.most_gpus;

    uint64_t tasks = gp_tighter(split.most_tasks, node->cpus / gp_task_cpus(&raised));
    if (request->gres[0].per[GP_PER_TASK])
        tasks = gp_min(tasks, gpus / split.step);
    claim asked = claim_on_node(&sum, tasks, gpus);
    asked.cpus = gp_plus(asked.cpus, sum.allocation.spare_cpus + deals_cpus_by_task(&sum));
    /* Slurm heaps no more on a node than it has. */
    gp_size *most = &sum.allocation.busiest;
    *most = size_of_node(&sum, asked.cpus, gpus);
    most->cpus = gp_tighter(most->cpus, node->cpus);
    if (node->memory_mib)
        most->memory_mib = gp_min(most->memory_mib, node->memory_mib);
    sum.allocation.cpu_option = asked.option;
    return sum.allocation;
}

/* The CPUs that MaxMemPerCPU calls for on a node may replace --cpus-per-task, even with fewer. */
static uint64_t sure_task_cpus(const gp_request *request, const gp_candidate *where)
{
    const gp_job *job = &request->job;
    gp_job raised = *job;
    if (!request->quirks->memory_cpus_go_by_task || !job->tasks || job->tasks_per_node)
        return gp_task_cpus(job);
    if (gp_add_cpus_for_memory(request, where, false, &raised) != GP_OPT_MEM)
        return gp_task_cpus(job);
    uint64_t cpus = gp_times(raised.min_cpus_per_node, gp_max(job->min_nodes, 1));
    return gp_min(gp_task_cpus(job), gp_over_up(cpus, job->tasks));
}

uint64_t gp_sure_cpus(const gp_request *request, const gp_candidate *where, uint64_t nodes)
{
    const gp_job *job = &request->job;
    uint64_t tasks = job->flags & GP_JOB_OVERCOMMIT ? nodes : gp_request_tasks(request, nodes);
    uint64_t cpus = gp_max(gp_times(tasks, sure_task_cpus(request, where)),
                           gp_times(request->cpus_per_gpu, gp_request_gpus(request, nodes)));
    if (!gp_counts_its_tasks(job))
        cpus = gp_max(cpus, gp_times(job->min_cpus_per_node, nodes));
    /* Tasks may be dealt out over the nodes so that no core has a thread to spare. */
    uint64_t parts = tasks == nodes || job->tasks_per_node ? nodes : 1;
    uint64_t cores = gp_over_up(cpus / parts, gp_usable_threads(job, where->node));
    return gp_max(cpus, gp_times(gp_times(cores, parts), where->node->threads_per_core));
}
