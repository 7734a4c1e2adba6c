/* The checks of a job's size, in the order in which a user reads their faults. */
#include "limits.h"

#include "defaults.h"
#include "policy/request/diagnostic.h"
#include "policy/util/arithmetic.h"
#include "share.h"

typedef struct {
    const gp_request *request;
    const gp_candidate *where;
    gp_allocation allocation;
    gp_size share, fair_share;
    gp_arena *arena;
    gp_diagnostic **faults;
    uint64_t codes;
} trial;

static void fail(trial *job, gp_diagnostic fault)
{
    job->codes |= GP_BIT(fault.code);
    if (job->faults)
        gp_diagnostic_add(job->arena, job->faults, fault);
}

static uint64_t setting(const trial *job, gp_setting name)
{
    return gp_setting_number(job->where->settings, name);
}

static const gp_rule *rule_behind(const trial *job, gp_setting name)
{
    return setting(job, name) ? job->where->settings->source[name] : NULL;
}

/* Checks against a rule's limit for each of `units`. */
static void limit(trial *job, gp_setting name, uint64_t units, gp_diagnostic fault)
{
    fault.allowed = gp_times(setting(job, name), units);
    fault.rule = rule_behind(job, name);
    if (fault.rule && fault.asked > fault.allowed)
        fail(job, fault);
}

bool gp_count_is_allowed(const gp_settings *settings, uint64_t gpus)
{
    uint64_t counts = gp_setting_number(settings, GP_SET_ALLOWED_GPUS_PER_NODE);
    return !counts || (gpus && gpus <= GP_MAX_ALLOWED_COUNT && counts >> (gpus - 1) & 1);
}

/* The most GPUs of an ask that one node must hold. Tasks do not straddle nodes. */
static uint64_t busiest_gpus(const gp_request *request, const gp_gres_request *gres, uint64_t nodes)
{
    uint64_t unit = gp_max(gres->per[GP_PER_TASK], 1);
    return gp_times(gp_over_up(gp_over_up(gp_gres_gpus(request, gres, nodes), unit), nodes), unit);
}

static void check_gpus_on_a_node(trial *job)
{
    const gp_request *request = job->request;
    for (size_t i = 0; i < request->gres_count; i++) {
        uint64_t asked = busiest_gpus(request, &request->gres[i], job->allocation.total.nodes);
        uint64_t capacity = gp_capacity(job->where, request, i);
        bool one_model = job->where->kind != GP_ANY_MIX;
        if (asked > capacity)
            fail(job,
                 (gp_diagnostic){.code = GP_TOO_MANY_GPUS,
                                 .variant = GP_ON_A_NODE,
                                 .asked = asked,
                                 .allowed = capacity,
                                 .subject = one_model ? job->where->parts[i].node_gpus->model->key
                                                      : NULL});
    }
}

/* Only the NVLink groups say which socket a GPU is on; one in no group may be on any. */
static uint64_t most_on_a_socket(const gp_node_type *node)
{
    uint64_t most = node->link_count ? 0 : node->gpus;
    for (size_t i = 0; i < node->link_count; i++) {
        uint64_t gpus = node->gpus;
        for (const gp_link_group *other = node->links; other < node->links + node->link_count;
             other++)
            gpus -= other->socket == node->links[i].socket ? 0 : other->gpu_count;
        most = gp_max(most, gpus);
    }
    return most;
}

static void check_gpus_on_a_socket(trial *job)
{
    uint64_t asked = job->request->gres[0].per[GP_PER_SOCKET];
    uint64_t most = asked && !job->codes ? most_on_a_socket(job->where->node) : asked;
    if (asked > most)
        fail(job, (gp_diagnostic){.code = GP_TOO_MANY_GPUS,
                                  .variant = GP_ON_A_SOCKET,
                                  .asked = asked,
                                  .allowed = most});
}

/* Where Slurm is free to split the GPUs, every split that it could choose must be allowed. */
static void check_gpu_count(trial *job)
{
    const gp_request *request = job->request;
    const gp_size *total = &job->allocation.total;
    const gp_rule *rule = rule_behind(job, GP_SET_ALLOWED_GPUS_PER_NODE);
    if (!rule || job->codes)
        return;
    bool fixed = true;
    for (size_t i = 0; i < request->gres_count; i++)
        fixed &= gp_gpus_each(request, &request->gres[i], total->nodes) != 0;
    uint64_t on_the_others = gp_times(total->nodes - 1, job->where->gpus);
    uint64_t least = total->gpus > on_the_others ? total->gpus - on_the_others : 1;
    uint64_t most = gp_min(job->where->gpus, total->gpus - (total->nodes - 1));
    if (fixed)
        least = most = total->gpus / total->nodes;
    while (least <= most && gp_count_is_allowed(job->where->settings, least))
        least++;
    if (least <= most)
        fail(job, (gp_diagnostic){.code = GP_GPU_COUNT,
                                  .variant = fixed ? GP_ON_A_NODE : GP_IN_ALL,
                                  .asked = fixed ? least : total->gpus,
                                  .rule = rule});
}

static void check_least_gpus(trial *job)
{
    uint64_t least = setting(job, GP_SET_MIN_GPUS_PER_JOB), gpus = job->allocation.total.gpus;
    if (gpus < least)
        fail(job, (gp_diagnostic){.code = GP_TOO_FEW_GPUS,
                                  .asked = gpus,
                                  .allowed = least,
                                  .rule = rule_behind(job, GP_SET_MIN_GPUS_PER_JOB)});
}

static void check_multi_node(trial *job)
{
    const gp_size *total = &job->allocation.total;
    uint64_t choice = setting(job, GP_SET_MULTI_NODE);
    if (choice == GP_MULTI_ALLOW || total->nodes == 1)
        return;
    uint64_t all = job->where->node->gpus;
    uint64_t needed = gp_over_up(total->gpus, job->request->gres[0].name ? job->where->gpus : all);
    bool leaves_gpus = total->gpus < gp_times(total->nodes, all);
    if (needed < total->nodes || (choice == GP_MULTI_ALL_GPUS && leaves_gpus))
        fail(job,
             (gp_diagnostic){.code = GP_TOO_MANY_NODES,
                             .variant = choice == GP_MULTI_FEWEST ? GP_PAST_NEEDED : GP_NOT_FULL,
                             .asked = total->nodes,
                             .allowed = needed,
                             .rule = rule_behind(job, GP_SET_MULTI_NODE)});
}

static void check_counts(trial *job)
{
    const gp_size *total = &job->allocation.total;
    check_gpus_on_a_node(job);
    check_gpus_on_a_socket(job);
    check_gpu_count(job);
    if (total->gpus > GP_MAX_JOB_GPUS && !job->codes)
        fail(job, (gp_diagnostic){
                      .code = GP_TOO_MANY_GPUS, .asked = total->gpus, .allowed = GP_MAX_JOB_GPUS});
    limit(job, GP_SET_MAX_GPUS_PER_JOB, 1,
          (gp_diagnostic){.code = GP_TOO_MANY_GPUS, .asked = job->allocation.most_gpus});
    check_least_gpus(job);
    limit(job, GP_SET_MAX_NODES, 1,
          (gp_diagnostic){.code = GP_TOO_MANY_NODES, .asked = total->nodes});
    if (!(job->codes & GP_BIT(GP_TOO_MANY_NODES)))
        check_multi_node(job);
    limit(job, GP_SET_MAX_TASKS_PER_GPU, total->gpus,
          (gp_diagnostic){.code = GP_TOO_MANY_TASKS,
                          .option = job->allocation.task_option,
                          .asked = job->allocation.tasks});
}

/* Returns whether the job asks for whole nodes, and may have them. */
static bool check_whole_node(trial *job)
{
    const gp_size *total = &job->allocation.total;
    uint32_t flags = job->request->job.flags & GP_JOB_WHOLE_NODE;
    uint64_t choice = setting(job, GP_SET_WHOLE_NODE), all = job->where->node->gpus;
    if (!flags)
        return false;
    bool has_all_gpus =
        job->where->live->is_exclusive || total->gpus >= gp_times(total->nodes, all);
    if (choice == GP_WHOLE_ALLOW || (choice == GP_WHOLE_ALL_GPUS && has_all_gpus))
        return true;
    fail(job,
         (gp_diagnostic){.code = GP_WHOLE_NODE,
                         .variant = choice == GP_WHOLE_REJECT ? GP_NEVER_WHOLE : GP_NEEDS_ALL_GPUS,
                         .option = gp_whole_node_option(flags),
                         .asked = total->gpus / total->nodes,
                         .allowed = all,
                         .rule = rule_behind(job, GP_SET_WHOLE_NODE)});
    return false;
}

/* Checks a total against its share, and then the busiest node against the hardware. */
static void check_amount(trial *job, gp_diagnostic fault, uint64_t busiest, uint64_t on_a_node)
{
    if (fault.asked <= fault.allowed)
        fault = (gp_diagnostic){.code = fault.code,
                                .variant = GP_ON_A_NODE,
                                .option = fault.option,
                                .asked = busiest,
                                .allowed = on_a_node ? on_a_node : GP_NO_LIMIT};
    if (fault.asked > fault.allowed)
        fail(job, fault);
}

static uint64_t memory_for_all_cpus(const gp_job *job, const gp_node_type *node)
{
    uint64_t threads = gp_tighter(node->threads_per_core, job->threads_per_core);
    return gp_times(job->mem_per_cpu_mib, node->cpus / node->threads_per_core * threads);
}

static void check_share(trial *job, gp_layout layout)
{
    const gp_allocation *allocation = &job->allocation;
    const gp_node_type *node = job->where->node;
    gp_size busiest = layout == GP_EVEN ? allocation->busiest : (gp_size){0};
    gp_size share = {.cpus = GP_NO_LIMIT, .memory_mib = GP_NO_LIMIT};
    if (!check_whole_node(job))
        share = job->share;
    else if (job->request->job.flags & GP_JOB_EXCLUSIVE)
        busiest.memory_mib =
            gp_max(busiest.memory_mib, memory_for_all_cpus(&job->request->job, node));
    check_amount(job,
                 (gp_diagnostic){.code = GP_TOO_MANY_CPUS,
                                 .option = allocation->cpu_option,
                                 .asked = allocation->total.cpus,
                                 .allowed = share.cpus,
                                 .rule = rule_behind(job, job->share.cpus > job->fair_share.cpus
                                                              ? GP_SET_ALLOW_CPUS_PER_GPU
                                                              : GP_SET_MAX_CPUS_PER_GPU)},
                 busiest.cpus, node->cpus);
    uint64_t least = gp_times(setting(job, GP_SET_MIN_CPUS_PER_GPU), allocation->total.gpus);
    bool has_all_cpus =
        job->request->job.flags & GP_JOB_EXCLUSIVE || job->where->live->is_exclusive;
    uint64_t by_default =
        gp_times(gp_default_cpus(job->request, job->where), allocation->total.gpus);
    if (gp_max(allocation->total.cpus, by_default) < least && !has_all_cpus &&
        !gp_is_shard_job(job->request))
        fail(job, (gp_diagnostic){.code = GP_TOO_FEW_CPUS,
                                  .option = allocation->cpu_option,
                                  .asked = allocation->total.cpus,
                                  .allowed = least,
                                  .rule = rule_behind(job, GP_SET_MIN_CPUS_PER_GPU)});
    check_amount(
        job,
        (gp_diagnostic){.code = GP_TOO_MUCH_MEMORY,
                        .option = allocation->memory_option,
                        .asked = allocation->total.memory_mib,
                        .allowed = share.memory_mib,
                        .rule = rule_behind(job, job->share.memory_mib > job->fair_share.memory_mib
                                                     ? GP_SET_ALLOW_MEMORY_PER_GPU
                                                     : GP_SET_MAX_MEMORY_PER_GPU)},
        busiest.memory_mib, node->memory_mib);
}

static void try_on(trial *job, const gp_slurm_quirks *quirks, uint64_t nodes, gp_layout layout)
{
    job->allocation = gp_allocation_at(job->request, quirks, job->where, nodes, layout);
    job->fair_share = gp_share_on(job->request, job->where, nodes);
    job->share = gp_with_allowance(job->fair_share, job->where);
    check_counts(job);
    check_share(job, layout);
}

uint64_t gp_size_faults(const gp_request *request, const gp_slurm_quirks *quirks,
                        const gp_candidate *where, uint64_t nodes, gp_layout layout,
                        gp_arena *arena, gp_diagnostic **faults)
{
    trial job = {request, where, .arena = arena, .faults = faults};
    try_on(&job, quirks, nodes, layout);
    return job.codes;
}

void gp_measure(const gp_request *request, const gp_slurm_quirks *quirks, gp_candidate *where,
                gp_arena *arena)
{
    uint64_t nodes = gp_fewest_nodes(request, where);
    trial job = {request, where, .arena = arena, .faults = &where->faults};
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
    return gp_size_faults(request, quirks, where, nodes, GP_EVEN, NULL, NULL) |
           (nodes > 1 ? gp_size_faults(request, quirks, where, nodes, GP_LOPSIDED, NULL, NULL) : 0);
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
