/* Slurm's arithmetic of nodes, tasks, CPUs and memory. The oracle holds it to the real thing. */
#include "allocation.h"

#include "defaults.h"
#include "policy/util/arithmetic.h"

static uint64_t task_cpus(const gp_job *job)
{
    return gp_max(job->cpus_per_task, 1);
}

uint64_t gp_asked_tasks(const gp_request *request, uint64_t nodes)
{
    const gp_job *job = &request->job;
    const uint64_t *per = request->gres[0].per;
    if (job->tasks)
        return gp_max(job->tasks, nodes);
    return gp_max(gp_times(nodes, gp_max(job->tasks_per_node, 1)),
                  gp_over(per[GP_PER_JOB], per[GP_PER_TASK]));
}

static uint64_t least_each(const gp_request *request, const gp_gres_request *gres)
{
    uint64_t sockets = gp_max(request->job.sockets_per_node, 1);
    return gp_max(gres->per[GP_PER_NODE], gp_times(gres->per[GP_PER_SOCKET], sockets));
}

uint64_t gp_gres_gpus(const gp_request *request, const gp_gres_request *gres, uint64_t nodes)
{
    /* A count for each node is what Slurm gives, whatever the others come to. */
    if (gres->per[GP_PER_NODE])
        return gp_times(gres->per[GP_PER_NODE], nodes);
    uint64_t each_task = gres->per[GP_PER_TASK];
    uint64_t for_tasks = each_task ? gp_times(each_task, gp_asked_tasks(request, nodes)) : 0;
    return gp_max(gp_max(gres->per[GP_PER_JOB], for_tasks),
                  gp_times(gp_max(least_each(request, gres), 1), nodes));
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
    uint64_t gpus = gp_gres_gpus(request, gres, nodes);
    uint64_t least = gp_max(gp_max(least_each(request, gres), gres->per[GP_PER_TASK]), 1);
    uint64_t most = gp_times(gres->per[GP_PER_TASK], request->job.tasks_per_node);
    if (nodes == 1)
        return gpus;
    if (gp_times(least, nodes) == gpus)
        return least;
    return gp_times(most, nodes) == gpus ? most : 0;
}

bool gp_has_free_total(const gp_request *request)
{
    const uint64_t *per = request->gres[0].per;
    return per[GP_PER_JOB] && !per[GP_PER_NODE] && !per[GP_PER_TASK];
}

uint32_t gp_capacity(const gp_candidate *where, const gp_request *request, size_t gres)
{
    return request->gres_count > 1 ? where->parts[gres].node_gpus->count : where->gpus;
}

/* The threads of a core that the job may run on. It is given the others too. */
static uint64_t usable_threads(const gp_job *job, const gp_node_type *node)
{
    return gp_tighter(gp_tighter(node->threads_per_core, job->threads_per_core),
                      job->tasks_per_core * task_cpus(job));
}

typedef struct {
    const gp_request *request;
    const gp_slurm_quirks *quirks;
    const gp_node_type *node;
    bool whole_sockets;     /* CR_Socket */
    bool passes_one_socket; /* on the nodes so far */
    bool has_gpu_cpus;      /* --cpus-per-gpu, or a default that we could lower but not take away */
    gp_allocation allocation;
} adding;

typedef struct {
    uint64_t cpus;
    gp_option option;
} claim;

static void raise_claim(claim *to, uint64_t cpus, gp_option option)
{
    if (cpus > to->cpus)
        *to = (claim){cpus, option};
}

/* Whether each node holds CPUs for all of --ntasks-per-node, though the job has fewer tasks. */
static bool holds_tasks_per_node(const adding *sum)
{
    const gp_job *job = &sum->request->job;
    if (job->flags & GP_JOB_ENFORCE_BINDING || sum->has_gpu_cpus)
        return true;
    return job->tasks != 1 || sum->quirks->updates_recount_tasks;
}

/*
 * From 23.02, a job that is bound or has CPUs for each GPU holds those of --ntasks-per-socket, or
 * else of --ntasks-per-core.
 */
static bool holds_tasks_per_socket(const adding *sum)
{
    bool is_bound = sum->request->job.flags & GP_JOB_ENFORCE_BINDING;
    return sum->quirks->binding_needs_tasks && (is_bound || sum->has_gpu_cpus);
}

/*
 * Under --overcommit, tasks share the CPUs of one. From 23.02 they do not with a CPU count or with
 * binding; and before, not with both on several nodes.
 */
static bool tasks_share_cpus(const adding *sum)
{
    const gp_job *job = &sum->request->job;
    bool has_cpu_count = job->cpus_per_task || sum->has_gpu_cpus;
    if (!(job->flags & GP_JOB_OVERCOMMIT))
        return false;
    bool is_bound = job->flags & GP_JOB_ENFORCE_BINDING;
    if (sum->quirks->overcommit_counts_tasks)
        return !has_cpu_count && !is_bound;
    return !sum->has_gpu_cpus || !is_bound || sum->allocation.total.nodes == 1;
}

static uint64_t cpus_of_a_task(const adding *sum)
{
    const gp_job *job = &sum->request->job;
    if (job->tasks_per_core != 1)
        return task_cpus(job);
    /* A task that shares no core is rounded up by itself. */
    uint64_t threads = usable_threads(job, sum->node);
    return gp_over_up(task_cpus(job), threads) * threads;
}

/* The GPUs that --cpus-per-gpu is taken for, on a node that gives `gpus`. */
static uint64_t gpus_with_cpus(const adding *sum, uint64_t gpus)
{
    if (!sum->quirks->levels_gpu_cpus)
        return gpus;
    return gp_max(gpus, gp_min(sum->allocation.busiest.gpus, sum->node->gpus));
}

/* From 23.11, Slurm gives a bound total's tasks their CPUs by the GPU, where those divide. */
static uint64_t bound_cpus_per_gpu(const adding *sum)
{
    const gp_job *job = &sum->request->job;
    uint64_t gpus = sum->allocation.total.gpus, cpus = gp_times(job->tasks, task_cpus(job));
    if (!sum->quirks->levels_gpu_cpus || !(job->flags & GP_JOB_ENFORCE_BINDING) ||
        !gp_has_free_total(sum->request) || sum->has_gpu_cpus || !job->tasks)
        return 0;
    return cpus % gpus || (job->tasks % gpus && gpus % job->tasks) ? 0 : cpus / gpus;
}

/* What to blame for the CPUs of tasks: their size, or else the option that gave their number. */
static gp_option blamed_for_tasks(const gp_job *job, gp_option of_count)
{
    return job->cpus_per_task > 1 ? GP_OPT_CPUS_PER_TASK : of_count;
}

/*
 * Whether a node gets the CPUs of all the GPUs that it might have given. It does where tasks are
 * left over, and before 23.11 where the job is bound.
 */
static bool pays_for_any_split(const adding *sum)
{
    const gp_job *job = &sum->request->job;
    bool is_bound = job->flags & GP_JOB_ENFORCE_BINDING && !sum->quirks->levels_gpu_cpus;
    return sum->allocation.total.nodes > 1 && gp_has_free_total(sum->request) &&
           (is_bound || gp_has_tasks_left_over(job));
}

/* A node gives the most CPUs that any one option asks of it. */
static claim claim_on_node(const adding *sum, uint64_t tasks, uint64_t gpus)
{
    const gp_job *job = &sum->request->job;
    bool shares_cpus = tasks_share_cpus(sum);
    if (pays_for_any_split(sum)) {
        gpus = gp_min(sum->allocation.total.gpus, sum->node->gpus);
        tasks = gp_max(tasks, gpus * job->tasks_per_gpu);
    }
    claim most = {0};
    raise_claim(&most, gp_times(sum->request->cpus_per_gpu, gpus_with_cpus(sum, gpus)),
                GP_OPT_CPUS_PER_GPU);
    raise_claim(&most, gp_times(shares_cpus ? 1 : tasks, cpus_of_a_task(sum)),
                blamed_for_tasks(job, sum->allocation.task_option));
    raise_claim(&most, gp_times(bound_cpus_per_gpu(sum), gpus_with_cpus(sum, gpus)),
                blamed_for_tasks(job, sum->allocation.task_option));
    if (!shares_cpus && holds_tasks_per_node(sum))
        raise_claim(&most, job->tasks_per_node * cpus_of_a_task(sum),
                    blamed_for_tasks(job, GP_OPT_NTASKS_PER_NODE));
    if (!shares_cpus && holds_tasks_per_socket(sum))
        raise_claim(&most, job->tasks_per_socket * cpus_of_a_task(sum), GP_OPT_NTASKS_PER_SOCKET);
    if (!shares_cpus && holds_tasks_per_socket(sum) && !job->tasks_per_node &&
        !job->tasks_per_socket)
        raise_claim(&most, job->tasks_per_core * cpus_of_a_task(sum), GP_OPT_NTASKS_PER_CORE);
    /* With --overcommit and a CPU count, the least cores that a socket must have are all given. */
    if (job->flags & GP_JOB_OVERCOMMIT && !shares_cpus)
        raise_claim(&most,
                    job->cores_per_socket * gp_max(job->sockets_per_node, 1) *
                        usable_threads(job, sum->node),
                    GP_OPT_CORES_PER_SOCKET);
    raise_claim(&most, job->min_cpus_per_node, GP_OPT_MINCPUS);
    /* Where nothing counts the tasks, --mincpus does, and each of those is rounded up. */
    if (!job->tasks && !job->tasks_per_node)
        raise_claim(&most, job->min_cpus_per_node / task_cpus(job) * cpus_of_a_task(sum),
                    GP_OPT_MINCPUS);
    return most;
}

/* Slurm charges --mem-per-cpu for whole cores, less the threads that --threads-per-core idles. */
static uint64_t memory_for_cores(const adding *sum, uint64_t cores)
{
    const gp_job *job = &sum->request->job;
    uint64_t threads = gp_tighter(sum->node->threads_per_core, job->threads_per_core);
    return gp_times(job->mem_per_cpu_mib, gp_times(cores, threads));
}

/* The sockets of a node that the job's options call for, however few cores it has. */
static uint64_t least_sockets(const adding *sum, uint64_t cpus, uint64_t gpus)
{
    const gp_job *job = &sum->request->job;
    uint64_t of_total = gp_over(job->min_cpus, sum->allocation.total.nodes);
    uint64_t tasks = gp_over_up(gp_max(cpus, of_total), task_cpus(job)); /* Slurm sees room for */
    uint64_t sockets = gp_max(job->sockets_per_node, gp_over_up(tasks, job->tasks_per_socket));
    if (job->flags & GP_JOB_ENFORCE_BINDING && !job->sockets_per_node)
        sockets = gp_max(sockets, gpus); /* each of which may be on another */
    /* --distribution=arbitrary repeats a host for each task, and cannot be told to fill sockets. */
    size_t named = sum->request->listed_hosts;
    const gp_size *total = &sum->allocation.total;
    if (named == job->tasks && named > job->min_nodes && total->gpus > total->nodes &&
        !sum->quirks->spreads_over_sockets)
        sockets = gp_max(sockets, tasks);
    return gp_min(sockets, sum->node->sockets);
}

/* Under CR_Socket, a job holds all the cores of each socket that it uses. */
static uint64_t cores_held(const adding *sum, uint64_t cores, uint64_t sockets)
{
    const gp_node_type *node = sum->node;
    uint64_t on_a_socket = gp_over(node->cpus / node->threads_per_core, node->sockets);
    if (!sum->whole_sockets || !on_a_socket)
        return cores;
    return gp_times(gp_max(gp_over_up(cores, on_a_socket), sockets), on_a_socket);
}

static bool may_hold_every_socket(const adding *sum)
{
    return sum->quirks->spreads_over_sockets && sum->allocation.total.gpus > 1 &&
           !(sum->request->job.flags & GP_JOB_ENFORCE_BINDING);
}

static void add_nodes(adding *sum, uint64_t nodes, uint64_t tasks, uint64_t gpus)
{
    const gp_request *request = sum->request;
    gp_allocation *allocation = &sum->allocation;
    if (!nodes)
        return;
    claim asked = claim_on_node(sum, tasks, gpus);
    uint64_t cores = gp_over_up(asked.cpus, usable_threads(&request->job, sum->node));
    uint64_t sockets = least_sockets(sum, asked.cpus, gpus);
    /* A bound job gets a core beside each of its GPUs. */
    if (request->job.flags & GP_JOB_ENFORCE_BINDING)
        cores = gp_max(cores, gp_min(sockets, gpus));
    uint64_t held = cores_held(sum, cores, sockets);
    /* No job can have less than one socket a node. That counts only once a node gives more. */
    sum->passes_one_socket |= sum->whole_sockets && held > cores_held(sum, 1, 1);
    if (sum->passes_one_socket)
        cores = held;
    /* The CPUs of sockets that Slurm spreads a job over cannot be helped, but their memory can. */
    if (may_hold_every_socket(sum))
        held = cores_held(sum, held, sum->node->sockets);
    uint64_t cpus = gp_times(cores, sum->node->threads_per_core);
    uint64_t memory_mib = gp_max(gp_max(request->job.mem_per_node_mib, memory_for_cores(sum, held)),
                                 gp_times(request->memory_per_gpu_mib, gpus));
    allocation->total.cpus = gp_plus(allocation->total.cpus, gp_times(nodes, cpus));
    allocation->total.memory_mib =
        gp_plus(allocation->total.memory_mib, gp_times(nodes, memory_mib));
    if (!allocation->busiest.nodes) {
        allocation->busiest = (gp_size){1, gpus, cpus, memory_mib};
        allocation->cpu_option = asked.option;
    }
}

/* Both of these add the busiest nodes first. */
static void add_evenly(adding *sum, uint64_t nodes, uint64_t tasks, uint64_t gpus)
{
    uint64_t odd_tasks = tasks % nodes, odd_gpus = gpus % nodes;
    uint64_t each_task = sum->request->gres[0].per[GP_PER_TASK];
    if (gp_times(tasks, each_task) == gpus) {
        add_nodes(sum, odd_tasks, tasks / nodes + 1, gp_times(tasks / nodes + 1, each_task));
        add_nodes(sum, nodes - odd_tasks, tasks / nodes, gp_times(tasks / nodes, each_task));
        return;
    }
    uint64_t both = gp_min(odd_tasks, odd_gpus), either = gp_max(odd_tasks, odd_gpus);
    add_nodes(sum, both, tasks / nodes + 1, gpus / nodes + 1);
    add_nodes(sum, either - both, tasks / nodes + (odd_tasks > both),
              gpus / nodes + (odd_gpus > both));
    add_nodes(sum, nodes - either, tasks / nodes, gpus / nodes);
}

/* Before 23.11, those of --ntasks-per-gpu stray from a GPU total, and onto spare CPUs. */
static bool tasks_follow_gpus(const adding *sum)
{
    const gp_job *job = &sum->request->job;
    bool may_stray = gp_has_free_total(sum->request) || job->min_cpus_per_node > task_cpus(job);
    return job->tasks_per_gpu && (!sum->quirks->tasks_stray || sum->has_gpu_cpus || !may_stray);
}

/* As many nodes as can be are filled, and the others get the least that a node may have. */
static void add_lopsidedly(adding *sum, uint64_t nodes, uint64_t tasks, uint64_t gpus)
{
    const gp_request *request = sum->request;
    const gp_job *job = &request->job;
    const gp_gres_request *gres = &request->gres[0];
    uint64_t few_gpus = gpus / nodes, few_tasks = tasks / nodes, full = 0;
    uint64_t unit = gp_max(gres->per[GP_PER_TASK], 1), room = sum->node->gpus / unit * unit;
    if (request->gres_count == 1 && !gp_gpus_each(request, gres, nodes)) {
        few_gpus = gp_min(unit, few_gpus);
        if (room > few_gpus)
            full = gp_min((gpus - few_gpus * nodes) / (room - few_gpus), nodes - 1);
    }
    uint64_t full_tasks = few_tasks;
    if (tasks_follow_gpus(sum)) {
        few_tasks = tasks / gpus * few_gpus;
        full_tasks = tasks / gpus * room;
    } else if (gres->per[GP_PER_TASK] && tasks <= gpus) {
        few_tasks = gp_min(few_gpus / gres->per[GP_PER_TASK], few_tasks);
        full_tasks = room / gres->per[GP_PER_TASK];
    } else if (!job->tasks_per_node) {
        few_tasks = full_tasks = 1;
    }
    uint64_t sparse = nodes - full - 1;
    uint64_t placed = gp_plus(gp_times(full, full_tasks), sparse * few_tasks);
    add_nodes(sum, full, full_tasks, room);
    add_nodes(sum, 1, tasks - gp_min(placed, tasks), gpus - full * room - sparse * few_gpus);
    add_nodes(sum, sparse, few_tasks, few_gpus);
}

/*
 * Before 23.11, the CPUs of a GPU total are dealt out one by one beside --ntasks-per-node. The
 * first node may so get an odd one, and with it a whole core.
 */
static void add_odd_core(adding *sum)
{
    const gp_request *request = sum->request;
    if (!sum->quirks->tasks_stray || sum->node->threads_per_core == 1 ||
        !gp_has_free_total(request))
        return;
    if (request->cpus_per_gpu && request->job.tasks_per_node)
        sum->allocation.total.cpus =
            gp_plus(sum->allocation.total.cpus, sum->node->threads_per_core);
}

/* Before 23.11, --cores-per-socket has the tasks of --ntasks-per-gpu dealt out unevenly. */
static void add_cores_of_odd_tasks(adding *sum)
{
    const gp_job *job = &sum->request->job;
    gp_size *total = &sum->allocation.total;
    if (!sum->quirks->tasks_stray || !job->tasks_per_gpu || !job->cores_per_socket ||
        task_cpus(job) % usable_threads(job, sum->node) == 0)
        return;
    uint64_t cores = total->nodes - 1;
    total->cpus = gp_plus(total->cpus, gp_times(cores, sum->node->threads_per_core));
    total->memory_mib = gp_plus(total->memory_mib, memory_for_cores(sum, cores));
}

/* Only the API and `scontrol update NumCPUs` can ask for more CPUs than the tasks do. */
static void add_spare_cpus(adding *sum)
{
    const gp_job *job = &sum->request->job;
    gp_size *total = &sum->allocation.total;
    uint64_t cores = gp_over_up(job->min_cpus, usable_threads(job, sum->node));
    if (cores * sum->node->threads_per_core <= total->cpus)
        return;
    total->cpus = cores * sum->node->threads_per_core;
    total->memory_mib = gp_max(total->memory_mib, memory_for_cores(sum, cores));
    sum->allocation.cpu_option = blamed_for_tasks(job, GP_OPT_NTASKS);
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
    return by_node && by_node >= gp_times(request->memory_per_gpu_mib, gpus) ? GP_OPT_MEM
                                                                             : GP_OPT_MEM_PER_GPU;
}

/*
 * Up to 24.11, Slurm gives GPUs for all the tasks that --ntasks-per-node makes room for, though the
 * job has fewer; and for those that --mincpus does, unless it has just one CPU by its tasks.
 */
static uint64_t most_gpus(const gp_request *request, const gp_candidate *where, uint64_t nodes)
{
    const gp_job *job = &request->job;
    uint64_t room = job->tasks_per_node, gpus = 0;
    bool has_more_cpus = nodes > 1 || job->min_cpus > 1 || gp_default_cpus(request, where);
    if (!room && (has_more_cpus || job->tasks_per_core || job->tasks_per_socket))
        room = job->min_cpus_per_node / task_cpus(job);
    for (const gp_gres_request *gres = request->gres; gres < request->gres + request->gres_count;
         gres++) {
        uint64_t each_node = gp_min(gp_times(room, gres->per[GP_PER_TASK]), where->node->gpus);
        gpus =
            gp_plus(gpus, gp_max(gp_gres_gpus(request, gres, nodes), gp_times(nodes, each_node)));
    }
    return gpus;
}

static uint64_t least_nodes(const gp_job *job, const gp_candidate *where)
{
    return gp_max(gp_max(job->min_nodes, where->live->min_nodes), 1);
}

/* The GPUs that a node gives where the tasks leave a job fewer nodes than its memory needs. */
static uint64_t packed_gpus(const gp_request *request, const gp_slurm_quirks *quirks,
                            const gp_candidate *where)
{
    const gp_job *job = &request->job;
    if (!quirks->tasks_per_node_pack_gpus || job->max_nodes || !job->tasks_per_node)
        return 0;
    uint64_t nodes = gp_max(gp_over_up(job->tasks, job->tasks_per_node), least_nodes(job, where));
    return gp_min(gp_over_up(gp_request_gpus(request, nodes), nodes), where->gpus);
}

static gp_allocation add_up(const gp_request *request, const gp_slurm_quirks *quirks,
                            const gp_candidate *where, uint64_t nodes, gp_layout layout)
{
    const gp_job *job = &request->job;
    uint64_t gpus = gp_request_gpus(request, nodes);
    uint64_t tasks = gp_max(gp_asked_tasks(request, nodes), gp_times(gpus, job->tasks_per_gpu));
    adding sum = {.request = request,
                  .quirks = quirks,
                  .node = where->node,
                  .whole_sockets = where->live->whole_sockets,
                  .has_gpu_cpus = gp_cpus_per_gpu_on(request, where),
                  .allocation = {.total = {.nodes = nodes, .gpus = gpus},
                                 .tasks = tasks,
                                 .most_gpus = most_gpus(request, where, nodes),
                                 .task_option = task_option(job),
                                 .memory_option = memory_option(request, gpus, nodes)}};
    if (layout == GP_EVEN)
        add_evenly(&sum, nodes, tasks, gpus);
    else
        add_lopsidedly(&sum, nodes, tasks, gpus);
    if (layout == GP_LOPSIDED) {
        add_odd_core(&sum);
        add_cores_of_odd_tasks(&sum);
    }
    add_spare_cpus(&sum);
    /* GPUs that Slurm throws in or packs bring their memory, even past what the node has. */
    gp_size *busiest = &sum.allocation.busiest;
    uint64_t each = gp_max(sum.allocation.most_gpus / nodes, packed_gpus(request, quirks, where));
    busiest->memory_mib = gp_max(busiest->memory_mib, gp_times(request->memory_per_gpu_mib, each));
    return sum.allocation;
}

gp_allocation gp_allocation_at(const gp_request *request, const gp_slurm_quirks *quirks,
                               const gp_candidate *where, uint64_t nodes, gp_layout layout)
{
    gp_allocation as_asked = add_up(request, quirks, where, nodes, layout);
    if (!where->live->max_mem_per_cpu)
        return as_asked;
    gp_request raised = *request;
    gp_option cause =
        gp_add_cpus_for_memory(request, where, quirks->memory_cpus_go_by_task, &raised.job);
    gp_allocation allocation = add_up(&raised, quirks, where, nodes, layout);
    if (allocation.total.cpus > as_asked.total.cpus)
        allocation.cpu_option = cause;
    return allocation;
}

/*
 * --ntasks-per-gpu counts the GPUs at the foot of a range, and a further node gets one task.
 * 0 without that option, and where the job's CPUs call for more nodes.
 */
static uint64_t tasks_of_first_gpus(const gp_request *request, const gp_candidate *where,
                                    uint64_t nodes)
{
    const gp_job *job = &request->job;
    uint64_t tasks =
        gp_times(gp_request_gpus(request, least_nodes(job, where)), job->tasks_per_gpu);
    return tasks && job->min_cpus <= gp_times(tasks, task_cpus(job)) ? gp_max(nodes, tasks) : 0;
}

uint64_t gp_sure_cpus(const gp_request *request, const gp_slurm_quirks *quirks,
                      const gp_candidate *where, uint64_t nodes)
{
    gp_request least = *request;
    gp_job *job = &least.job;
    job->flags &= ~(uint32_t)GP_JOB_ENFORCE_BINDING;
    job->tasks_per_socket = job->cores_per_socket = 0;
    if (job->tasks && job->tasks < job->tasks_per_node * nodes)
        job->tasks_per_node = 0;
    /* The CPUs that a node's memory calls for may replace --cpus-per-task, even with fewer. */
    gp_job raised = *job;
    if (quirks->memory_cpus_go_by_task && job->tasks && !job->tasks_per_node &&
        gp_add_cpus_for_memory(request, where, false, &raised) == GP_OPT_MEM) {
        uint64_t cpus = gp_times(raised.min_cpus_per_node, gp_max(job->min_nodes, 1));
        job->cpus_per_task = (uint32_t)gp_min(job->cpus_per_task, gp_over_up(cpus, job->tasks));
    }
    if (job->tasks || job->tasks_per_node)
        job->min_cpus_per_node = 0;
    gp_allocation even = gp_allocation_at(&least, quirks, where, nodes, GP_EVEN);
    uint64_t tasks = gp_tighter(even.tasks, tasks_of_first_gpus(request, where, nodes));
    /* Over several nodes, tasks may be dealt out so that no core has a thread to spare. */
    if (nodes > 1 && (job->tasks || tasks < even.tasks) && !request->cpus_per_gpu)
        return gp_min(even.total.cpus, gp_times(tasks, task_cpus(job)));
    return even.total.cpus;
}

bool gp_idles_threads(const gp_job *job, const gp_node_type *node)
{
    return usable_threads(job, node) < node->threads_per_core;
}

bool gp_never_starts(const gp_request *request, const gp_slurm_quirks *quirks,
                     const gp_candidate *where)
{
    const gp_job *job = &request->job;
    bool has_one_thread = job->threads_per_core == 1 && where->node->threads_per_core > 1;
    return quirks->task_gpus_need_threads && has_one_thread && request->gres[0].per[GP_PER_TASK] &&
           job->tasks > gp_fewest_nodes(request, where);
}

bool gp_has_more_tasks_than_cpus(const gp_request *request)
{
    const gp_job *job = &request->job;
    uint64_t cpus =
        gp_times(request->cpus_per_gpu, gp_request_gpus(request, gp_max(job->min_nodes, 1)));
    return cpus && job->tasks > cpus;
}

/*
 * Each node takes at least a task, and a GPU of each type; but Slurm adds GPUs where those asked
 * for bring too few CPUs. 0: the request sets no bound.
 */
static uint64_t node_bound(const gp_request *request)
{
    uint64_t bound = gp_tighter(request->job.max_nodes, request->job.tasks);
    if (gp_has_more_tasks_than_cpus(request))
        return bound;
    for (const gp_gres_request *gres = request->gres; gres < request->gres + request->gres_count;
         gres++) {
        uint64_t each = gp_max(gp_max(least_each(request, gres), 1), gres->per[GP_PER_TASK]);
        bound = gp_tighter(bound, gres->per[GP_PER_JOB] / each);
    }
    return bound;
}

/* A limit that not even one task or GPU meets comes out as 0, and is left to the share. */
uint64_t gp_fewest_nodes(const gp_request *request, const gp_candidate *where)
{
    gp_job raised = request->job;
    gp_add_cpus_for_memory(request, where, false, &raised);
    const gp_job *job = &raised;
    const gp_node_type *node = where->node;
    uint64_t cpus = node->cpus / node->threads_per_core * usable_threads(job, node);
    cpus = gp_tighter(cpus, gp_over(node->memory_mib, job->mem_per_cpu_mib));
    uint64_t tasks_each = job->flags & GP_JOB_OVERCOMMIT ? 0 : cpus / task_cpus(job);
    tasks_each = gp_tighter(tasks_each, job->tasks_per_node);
    tasks_each = gp_tighter(tasks_each, (uint64_t)job->tasks_per_socket * node->sockets);
    uint64_t gpu_room = gp_tighter(gp_over(cpus, request->cpus_per_gpu),
                                   gp_over(node->memory_mib, request->memory_per_gpu_mib));

    /* A task cannot straddle nodes, so the CPUs of a lone one are no reason for more. */
    bool is_one_task = job->min_cpus <= task_cpus(&request->job);
    uint64_t nodes = gp_max(job->min_nodes, is_one_task ? 1 : gp_over_up(job->min_cpus, cpus));
    nodes = gp_max(nodes, 1);
    for (size_t i = 0; i < request->gres_count; i++) {
        const uint64_t *per = request->gres[i].per;
        uint64_t gpus_each = gp_tighter(gp_capacity(where, request, i), gpu_room);
        gpus_each = gp_tighter(gpus_each, least_each(request, &request->gres[i]));
        tasks_each = gp_tighter(tasks_each, gp_over(gpus_each, per[GP_PER_TASK]));
        nodes = gp_max(nodes, gp_over_up(per[GP_PER_JOB], gpus_each));
    }
    nodes = gp_max(nodes, gp_over_up(job->tasks, tasks_each));
    nodes = gp_max(gp_tighter(nodes, node_bound(request)), job->min_nodes);
    /* A job whose range stops short of MinNodes waits, or has a QOS that excuses it. */
    bool can_grow = !job->max_nodes || job->max_nodes >= where->live->min_nodes;
    return can_grow ? gp_max(nodes, where->live->min_nodes) : nodes;
}

uint64_t gp_most_nodes(const gp_request *request)
{
    const gp_job *job = &request->job;
    uint64_t most = node_bound(request);
    /* Slurm fills each node up to --ntasks-per-node, unless a range or a GPU total spreads it. */
    bool fills_nodes = job->tasks_per_node && !job->max_nodes &&
                       !request->gres[0].per[GP_PER_JOB] && !(job->flags & GP_JOB_SPREAD);
    if (!most) {
        /* With no count of tasks or nodes, it adds nodes until it has the job's CPUs. */
        uint64_t tasks_each = job->flags & GP_JOB_SPREAD ? 1 : gp_max(job->tasks_per_node, 1);
        uint64_t each = gp_max(task_cpus(job) * tasks_each,
                               gp_times(request->cpus_per_gpu, gp_request_gpus(request, 1)));
        most = gp_over_up(job->min_cpus, each);
        /* The tasks of the hosts that it names are spread too, even overcommitted ones. */
        if (job->flags & GP_JOB_SPREAD)
            most = gp_max(most, gp_times(job->tasks_per_node, request->listed_hosts));
    } else if (fills_nodes) {
        most = gp_over_up(job->tasks, job->tasks_per_node);
    }
    /* Slurm may go by --ntasks-per-node in place of fewer tasks, which then bound no GPU total. */
    if (gp_has_too_few_tasks(job) && gp_has_free_total(request))
        most = gp_tighter(job->max_nodes, request->gres[0].per[GP_PER_JOB]);
    /* Named hosts, and a total beside a count for each node, outrank the tasks too. */
    const gp_gres_request *gres = &request->gres[0];
    if (!job->max_nodes)
        most = gp_max(gp_max(most, request->listed_hosts),
                      gp_over(gres->per[GP_PER_JOB], least_each(request, gres)));
    return gp_max(gp_max(most, job->min_nodes), 1);
}
