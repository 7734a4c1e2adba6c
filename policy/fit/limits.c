/* Holds a job's CPUs and memory to its share, on each number of nodes that Slurm could give it. */
#include "limits.h"

#include "defaults.h"
#include "policy/request/diagnostic.h"
#include "policy/util/arithmetic.h"
#include "share.h"

/* Returns whether the job asks for whole nodes, and may have them. */
static bool check_whole_node(gp_measuring *job)
{
    const gp_size *total = &job->allocation.total;
    uint32_t flags = job->request->job.flags & GP_JOB_WHOLE_NODE;
    uint64_t choice = gp_limit_of(job, GP_SET_WHOLE_NODE), all = job->where->node->gpus;
    if (!flags)
        return false;
    bool has_all_gpus =
        job->where->live->is_exclusive || total->gpus >= gp_times(total->nodes, all);
    if (choice == GP_WHOLE_ALLOW || (choice == GP_WHOLE_ALL_GPUS && has_all_gpus))
        return true;
    gp_add_fault(job, (gp_diagnostic){.code = GP_WHOLE_NODE,
                                      .variant = choice == GP_WHOLE_REJECT ? GP_NEVER_WHOLE
                                                                           : GP_NEEDS_ALL_GPUS,
                                      .option = gp_whole_node_option(flags),
                                      .asked = total->gpus / total->nodes,
                                      .allowed = all,
                                      .rule = gp_rule_behind(job, GP_SET_WHOLE_NODE)});
    return false;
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

static void check_least_cpus(gp_measuring *job, const gp_slurm_quirks *quirks)
{
    const gp_size *total = &job->allocation.total;
    uint64_t least = gp_times(gp_limit_of(job, GP_SET_MIN_CPUS_PER_GPU), total->gpus);
    if (!least || gp_gets_whole_nodes(job->request, job->where) || gp_is_shard_job(job->request))
        return;
    uint64_t by_default = gp_times(gp_default_cpus(job->request, job->where), total->gpus);
    uint64_t sure = gp_sure_cpus(job->request, quirks, job->where, total->nodes);
    if (gp_max(sure, by_default) < least)
        gp_add_fault(job, (gp_diagnostic){.code = GP_TOO_FEW_CPUS,
                                          .option = job->allocation.cpu_option,
                                          .asked = sure,
                                          .allowed = least,
                                          .rule = gp_rule_behind(job, GP_SET_MIN_CPUS_PER_GPU)});
}

static const gp_rule *rule_behind_share(const gp_measuring *job, gp_resource resource)
{
    if (resource == GP_CPUS && job->share.cpus > job->fair_share.cpus)
        return gp_rule_behind(job, GP_SET_ALLOW_CPUS_PER_GPU);
    if (resource == GP_CPUS)
        return gp_rule_behind(job, GP_SET_MAX_CPUS_PER_GPU);
    if (job->share.memory_mib > job->fair_share.memory_mib)
        return gp_rule_behind(job, GP_SET_ALLOW_MEMORY_PER_GPU);
    return gp_rule_behind(job, GP_SET_MAX_MEMORY_PER_GPU);
}

static void check_share(gp_measuring *job, const gp_slurm_quirks *quirks, gp_layout layout)
{
    const gp_allocation *allocation = &job->allocation;
    const gp_node_type *node = job->where->node;
    /* Slurm does not heap more on a node than it has, so only an even layout can be too much. */
    gp_size busiest = layout == GP_EVEN ? allocation->busiest : (gp_size){0};
    gp_size share = {.cpus = GP_NO_LIMIT, .memory_mib = GP_NO_LIMIT};
    if (!check_whole_node(job))
        share = job->share;
    if (gp_gets_whole_nodes(job->request, job->where) && !(job->codes & GP_BIT(GP_WHOLE_NODE)))
        busiest.memory_mib =
            gp_max(busiest.memory_mib, memory_of_whole_node(job->request, job->where));
    gp_diagnostic cpus = {.code = GP_TOO_MANY_CPUS,
                          .option = allocation->cpu_option,
                          .asked = allocation->total.cpus,
                          .allowed = share.cpus,
                          .rule = rule_behind_share(job, GP_CPUS)};
    gp_diagnostic memory = {.code = GP_TOO_MUCH_MEMORY,
                            .option = allocation->memory_option,
                            .asked = allocation->total.memory_mib,
                            .allowed = share.memory_mib,
                            .rule = rule_behind_share(job, GP_MEMORY)};
    check_amount(job, cpus, busiest.cpus, node->cpus);
    check_least_cpus(job, quirks);
    check_amount(job, memory, busiest.memory_mib, node->memory_mib);
}

static void try_on(gp_measuring *job, const gp_slurm_quirks *quirks, uint64_t nodes,
                   gp_layout layout)
{
    job->allocation = gp_allocation_at(job->request, quirks, job->where, nodes, layout);
    job->fair_share = gp_share_on(job->request, job->where, nodes);
    job->share = gp_with_allowance(job->fair_share, job->where);
    gp_check_counts(job);
    check_share(job, quirks, layout);
}

uint64_t gp_size_faults(const gp_request *request, const gp_slurm_quirks *quirks,
                        const gp_candidate *where, uint64_t nodes, gp_layout layout,
                        gp_arena *arena, gp_diagnostic **faults)
{
    gp_measuring job = {request, where, .arena = arena, .faults = faults};
    try_on(&job, quirks, nodes, layout);
    return job.codes;
}

void gp_measure(const gp_request *request, const gp_slurm_quirks *quirks, gp_candidate *where,
                gp_arena *arena)
{
    uint64_t nodes = gp_fewest_nodes(request, where);
    gp_measuring job = {request, where, .arena = arena, .faults = &where->faults};
    try_on(&job, quirks, nodes, GP_EVEN);
    where->asked = job.allocation.total;
    where->share = job.share;
    where->fair_share = job.fair_share;
    if (!job.codes && nodes > 1)
        try_on(&job, quirks, nodes, GP_LOPSIDED);
}

static uint64_t faults_on(const gp_request *request, const gp_slurm_quirks *quirks,
                          const gp_candidate *where, uint64_t nodes)
{
    uint64_t codes = gp_size_faults(request, quirks, where, nodes, GP_EVEN, NULL, NULL);
    if (nodes > 1)
        codes |= gp_size_faults(request, quirks, where, nodes, GP_LOPSIDED, NULL, NULL);
    return codes;
}

bool gp_always_fits(const gp_request *request, const gp_slurm_quirks *quirks,
                    const gp_candidate *where, uint64_t nodes)
{
    return !faults_on(request, quirks, where, nodes);
}

/*
 * Most limits only get tighter with more nodes. The exceptions show at the first extra node, or
 * where the most nodes can stand beside a crowded one.
 */
uint64_t gp_faults_up_to(const gp_request *request, const gp_slurm_quirks *quirks,
                         const gp_candidate *where, uint64_t most)
{
    uint64_t fewest = where->asked.nodes, gpus = where->asked.gpus;
    uint64_t crowded = gp_max(gpus / 2 + 1, gpus + 1 - gp_min(gpus, where->node->gpus));
    uint64_t faults = faults_on(request, quirks, where, fewest);
    if (most > fewest)
        faults |= faults_on(request, quirks, where, most);
    if (most > fewest + 1)
        faults |= faults_on(request, quirks, where, fewest + 1);
    if (request->cpus_per_gpu && most > crowded && crowded > fewest + 1)
        faults |= faults_on(request, quirks, where, crowded);
    return faults;
}
