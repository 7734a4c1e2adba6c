/* Holds a job's CPUs and memory to its share, on each node that Slurm could give it. */
#include "size.h"

static bool may_have_whole_nodes(const gp_measuring *job)
{
    const gp_size *total = &job->allocation.total;
    uint64_t choice = gp_limit_of(job, GP_SET_WHOLE_NODE);
    if (choice != GP_WHOLE_ALL_GPUS)
        return choice == GP_WHOLE_ALLOW;
    return job->where->live->is_exclusive ||
           total->gpus >= gp_times(total->nodes, job->where->node->gpus);
}

/* No share binds a job that asks for whole nodes, and may have them. */
static bool has_no_share(const gp_measuring *job)
{
    return job->request->job.flags & GP_JOB_WHOLE_NODE && may_have_whole_nodes(job);
}

static void check_whole_node(gp_measuring *job)
{
    const gp_size *total = &job->allocation.total;
    uint32_t flags = job->request->job.flags & GP_JOB_WHOLE_NODE;
    uint64_t choice = gp_limit_of(job, GP_SET_WHOLE_NODE), all = job->where->node->gpus;
    if (!flags || may_have_whole_nodes(job))
        return;
    gp_add_fault(job, (gp_diagnostic){.code = GP_WHOLE_NODE,
                                      .variant = choice == GP_WHOLE_REJECT ? GP_NEVER_WHOLE
                                                                           : GP_NEEDS_ALL_GPUS,
                                      .option = gp_whole_node_option(flags),
                                      .asked = total->gpus / total->nodes,
                                      .allowed = all,
                                      .rule = gp_rule_behind(job, GP_SET_WHOLE_NODE)});
}

/* Checks a total against its share, and then the busiest node against the hardware. */
static void check_amount(gp_measuring *job, gp_diagnostic fault, uint64_t busiest,
                         uint64_t on_a_node)
{
    if (fault.asked <= fault.allowed)
        fault = (gp_diagnostic){.code = fault.code,
                                .variant = GP_ON_A_NODE,
                                .option = fault.option,
                                .asked = busiest,
                                .allowed = on_a_node ? on_a_node : GP_NO_LIMIT};
    if (fault.asked > fault.allowed)
        gp_add_fault(job, fault);
}

/* A whole node is charged for all of its CPUs or GPUs. MaxMemPerCPU first cuts a CPU's down. */
static uint64_t memory_of_whole_node(const gp_request *request, const gp_candidate *where)
{
    const gp_node_type *node = where->node;
    gp_job job = request->job;
    gp_add_cpus_for_memory(request, where, false, &job);
    uint64_t threads = gp_tighter(node->threads_per_core, job.threads_per_core);
    return gp_max(gp_times(job.mem_per_cpu_mib, node->cpus / node->threads_per_core * threads),
                  gp_times(request->memory_per_gpu_mib, where->gpus));
}

static void check_least_cpus(gp_measuring *job)
{
    const gp_size *total = &job->allocation.total;
    uint64_t least = gp_times(gp_limit_of(job, GP_SET_MIN_CPUS_PER_GPU), total->gpus);
    if (!least || gp_gets_whole_nodes(job->request, job->where) || gp_is_shard_job(job->request))
        return;
    uint64_t by_default = gp_times(gp_default_cpus(job->request, job->where), total->gpus);
    uint64_t sure = gp_sure_cpus(job->request, job->where, total->nodes);
    if (gp_max(sure, by_default) < least)
        gp_add_fault(job, (gp_diagnostic){.code = GP_TOO_FEW_CPUS,
                                          .option = job->allocation.cpu_option,
                                          .asked = sure,
                                          .allowed = least,
                                          .rule = gp_rule_behind(job, GP_SET_MIN_CPUS_PER_GPU)});
}

static gp_diagnostic cpu_fault(const gp_measuring *job, gp_share share, uint64_t asked,
                               gp_option option)
{
    bool is_raised = share.allowed.cpus > share.fair.cpus;
    return (gp_diagnostic){.code = GP_TOO_MANY_CPUS,
                           .option = option,
                           .asked = asked,
                           .allowed = has_no_share(job) ? GP_NO_LIMIT : share.allowed.cpus,
                           .rule = gp_rule_behind(job, is_raised ? GP_SET_ALLOW_CPUS_PER_GPU
                                                                 : GP_SET_MAX_CPUS_PER_GPU)};
}

static gp_diagnostic memory_fault(const gp_measuring *job, gp_share share, uint64_t asked)
{
    bool is_raised = share.allowed.memory_mib > share.fair.memory_mib;
    return (gp_diagnostic){.code = GP_TOO_MUCH_MEMORY,
                           .option = job->allocation.memory_option,
                           .asked = asked,
                           .allowed = has_no_share(job) ? GP_NO_LIMIT : share.allowed.memory_mib,
                           .rule = gp_rule_behind(job, is_raised ? GP_SET_ALLOW_MEMORY_PER_GPU
                                                                 : GP_SET_MAX_MEMORY_PER_GPU)};
}

static void check_totals(gp_measuring *job)
{
    const gp_allocation *allocation = &job->allocation;
    const gp_node_type *node = job->where->node;
    gp_size total = allocation->total, busiest = allocation->busiest;
    if (gp_gets_whole_nodes(job->request, job->where) && !(job->codes & GP_BIT(GP_WHOLE_NODE)))
        busiest.memory_mib =
            gp_max(busiest.memory_mib, memory_of_whole_node(job->request, job->where));
    /* We see no count with --core-spec or --thread-spec, but each sets aside at least a CPU. */
    bool spares_one = job->request->job.flags & (GP_JOB_CORE_SPEC | GP_JOB_THREAD_SPEC);
    check_amount(job, cpu_fault(job, job->share, total.cpus, allocation->cpu_option), busiest.cpus,
                 node->cpus - gp_min(node->cpus, spares_one));
    check_least_cpus(job);
    check_amount(job, memory_fault(job, job->share, total.memory_mib), busiest.memory_mib,
                 node->memory_mib);
}

static void check_even_split(gp_measuring *job, uint64_t nodes)
{
    job->allocation = gp_allocation_at(job->request, job->where, nodes);
    job->share = gp_share_on(job->request, job->where, nodes);
    gp_check_counts(job);
    check_whole_node(job);
    check_totals(job);
}

static void check_on_one_node(gp_measuring *job, gp_diagnostic fault, uint64_t gpus)
{
    fault.variant = GP_IN_A_SPLIT;
    fault.gpus = gpus;
    if (fault.asked > fault.allowed)
        gp_add_fault(job, fault);
}

/* A node that gives more than its GPUs bring strands its other GPUs, whatever the job's total. */
static void check_any_split(gp_measuring *job, gp_split split)
{
    uint64_t most_gpus = gp_min(split.most_gpus, job->where->gpus);
    for (uint64_t gpus = split.fewest_gpus; gpus <= most_gpus && !job->codes; gpus += split.step) {
        gp_allocation node = gp_allocation_beside(job->request, job->where, split, gpus);
        gp_share share = gp_share_of_node(job->request, job->where, split.nodes, gpus);
        check_on_one_node(job, cpu_fault(job, share, node.busiest.cpus, node.cpu_option), gpus);
        check_on_one_node(job, memory_fault(job, share, node.busiest.memory_mib), gpus);
    }
}

static void check_on(gp_measuring *job, uint64_t nodes)
{
    check_even_split(job, nodes);
    if (nodes > 1)
        check_any_split(job, gp_split_of(job->request, nodes, job->where->gpus));
}

void gp_measure(const gp_request *request, gp_candidate *where, gp_arena *arena)
{
    gp_measuring job = {request, where, .arena = arena, .faults = &where->faults};
    check_on(&job, gp_fewest_nodes(request, where));
    where->asked = job.allocation.total;
    where->share = job.share.allowed;
    where->fair_share = job.share.fair;
}

uint64_t gp_faults_if_even(const gp_request *request, const gp_candidate *where, uint64_t nodes)
{
    gp_measuring job = {request, where, .faults = NULL};
    check_even_split(&job, nodes);
    return job.codes;
}

uint64_t gp_faults_on(const gp_request *request, const gp_candidate *where, uint64_t nodes)
{
    gp_measuring job = {request, where, .faults = NULL};
    check_on(&job, nodes);
    return job.codes;
}

/* Counts get only tighter with more nodes. One extra node already allows the most uneven split. */
uint64_t gp_faults_up_to(const gp_request *request, const gp_candidate *where, uint64_t most)
{
    uint64_t fewest = where->asked.nodes;
    uint64_t faults = gp_faults_on(request, where, fewest);
    if (most > fewest)
        faults |= gp_faults_on(request, where, fewest + 1);
    if (most > fewest + 1)
        faults |= gp_faults_on(request, where, most);
    return faults;
}

bool gp_fits_split(const gp_request *request, const gp_candidate *where, gp_split split)
{
    gp_measuring job = {request, where, .allocation.total = where->asked};
    check_any_split(&job, split);
    return !job.codes;
}

bool gp_fits_a_socket(const gp_request *request, const gp_candidate *where)
{
    uint64_t socket = gp_socket_cpus(where->node, where->live);
    if (!socket)
        return true;
    gp_allocation allocation = gp_allocation_at(request, where, where->asked.nodes);
    return allocation.busiest.cpus <= socket &&
           allocation.total.cpus <= gp_times(socket, where->asked.nodes);
}
