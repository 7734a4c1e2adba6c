/* The checks of counts, in the order in which a user reads their faults. */
#include "size.h"

/* Checks against a rule's limit for each of `units`. */
static void limit(gp_measuring *job, gp_setting name, uint64_t units, gp_diagnostic fault)
{
    fault.allowed = gp_times(gp_limit_of(job, name), units);
    fault.rule = gp_rule_behind(job, name);
    if (fault.rule && fault.asked > fault.allowed)
        gp_add_fault(job, fault);
}

bool gp_count_is_allowed(const gp_settings *settings, uint64_t gpus)
{
    uint64_t counts = gp_setting_number(settings, GP_SET_ALLOWED_GPUS_PER_NODE);
    if (!counts)
        return true;
    if (!gpus || gpus > GP_MAX_ALLOWED_COUNT)
        return false;
    return counts & GP_BIT(gpus - 1);
}

/* The most GPUs of one type that one node must hold. Tasks do not straddle nodes. */
static uint64_t busiest_gpus(const gp_request *request, const gp_gres_request *gres, uint64_t nodes)
{
    uint64_t unit = gp_max(gres->per[GP_PER_TASK], 1);
    return gp_times(gp_over_up(gp_over_up(gp_gres_gpus(request, gres, nodes), unit), nodes), unit);
}

static void check_gpus_on_a_node(gp_measuring *job)
{
    const gp_request *request = job->request;
    for (size_t i = 0; i < request->gres_count; i++) {
        uint64_t asked = busiest_gpus(request, &request->gres[i], job->allocation.total.nodes);
        uint64_t capacity = gp_capacity(job->where, request, i);
        bool one_model = job->where->kind != GP_ANY_MIX;
        if (asked > capacity)
            gp_add_fault(
                job, (gp_diagnostic){
                         .code = GP_TOO_MANY_GPUS,
                         .variant = GP_ON_A_NODE,
                         .asked = asked,
                         .allowed = capacity,
                         .subject = one_model ? job->where->parts[i].node_gpus->model->key : NULL});
    }
}

/* Only the NVLink groups say which socket a GPU is on; one in no group may be on any. */
static uint64_t most_on_a_socket(const gp_node_type *node)
{
    uint64_t most = node->link_count ? 0 : node->gpus;
    for (size_t i = 0; i < node->link_count; i++) {
        uint64_t gpus = node->gpus;
        GP_EACH_OF (other, node->links, node->link_count)
            gpus -= other->socket == node->links[i].socket ? 0 : other->gpu_count;
        most = gp_max(most, gpus);
    }
    return most;
}

static void check_gpus_on_a_socket(gp_measuring *job)
{
    uint64_t asked = job->request->gres[0].per[GP_PER_SOCKET];
    uint64_t most = asked && !job->codes ? most_on_a_socket(job->where->node) : asked;
    if (asked > most)
        gp_add_fault(job, (gp_diagnostic){.code = GP_TOO_MANY_GPUS,
                                          .variant = GP_ON_A_SOCKET,
                                          .asked = asked,
                                          .allowed = most});
}

/* Where Slurm is free to split the GPUs, every split that it could choose must be allowed. */
static void check_gpu_count(gp_measuring *job)
{
    const gp_request *request = job->request;
    const gp_size *total = &job->allocation.total;
    const gp_rule *rule = gp_rule_behind(job, GP_SET_ALLOWED_GPUS_PER_NODE);
    if (!rule || job->codes)
        return;
    gp_split split = gp_split_of(request, total->nodes, job->where->gpus);
    for (uint64_t gpus = split.fewest_gpus; gpus <= split.most_gpus; gpus += split.step) {
        if (gp_count_is_allowed(job->where->settings, gpus))
            continue;
        gp_diagnostic fault = {.code = GP_GPU_COUNT, .asked = total->gpus, .rule = rule};
        if (split.fewest_gpus == split.most_gpus) {
            fault.variant = GP_ON_A_NODE;
            fault.asked = gpus;
        }
        gp_add_fault(job, fault);
        return;
    }
}

static void check_least_gpus(gp_measuring *job)
{
    uint64_t least = gp_limit_of(job, GP_SET_MIN_GPUS_PER_JOB), gpus = job->allocation.total.gpus;
    if (gpus < least)
        gp_add_fault(job, (gp_diagnostic){.code = GP_TOO_FEW_GPUS,
                                          .asked = gpus,
                                          .allowed = least,
                                          .rule = gp_rule_behind(job, GP_SET_MIN_GPUS_PER_JOB)});
}

static void check_multi_node(gp_measuring *job)
{
    const gp_size *total = &job->allocation.total;
    uint64_t choice = gp_limit_of(job, GP_SET_MULTI_NODE);
    if (choice == GP_MULTI_ALLOW || total->nodes == 1)
        return;
    uint64_t all = job->where->node->gpus;
    uint64_t needed = gp_over_up(total->gpus, job->request->gres[0].name ? job->where->gpus : all);
    bool leaves_gpus = total->gpus < gp_times(total->nodes, all);
    if (needed < total->nodes || (choice == GP_MULTI_ALL_GPUS && leaves_gpus))
        gp_add_fault(job, (gp_diagnostic){.code = GP_TOO_MANY_NODES,
                                          .variant = choice == GP_MULTI_FEWEST ? GP_PAST_NEEDED
                                                                               : GP_NOT_FULL,
                                          .asked = total->nodes,
                                          .allowed = needed,
                                          .gpus = choice == GP_MULTI_FEWEST ? total->gpus : all,
                                          .rule = gp_rule_behind(job, GP_SET_MULTI_NODE)});
}

void gp_check_counts(gp_measuring *job)
{
    const gp_size *total = &job->allocation.total;
    check_gpus_on_a_node(job);
    check_gpus_on_a_socket(job);
    check_gpu_count(job);
    if (total->gpus > GP_MAX_JOB_GPUS && !job->codes)
        gp_add_fault(job, (gp_diagnostic){.code = GP_TOO_MANY_GPUS,
                                          .asked = total->gpus,
                                          .allowed = GP_MAX_JOB_GPUS});
    limit(job, GP_SET_MAX_GPUS_PER_JOB, 1,
          (gp_diagnostic){.code = GP_TOO_MANY_GPUS, .asked = total->gpus});
    check_least_gpus(job);
    limit(job, GP_SET_MAX_NODES, 1,
          (gp_diagnostic){.code = GP_TOO_MANY_NODES, .asked = total->nodes});
    if (!(job->codes & GP_BIT(GP_TOO_MANY_NODES)))
        check_multi_node(job);
    /* Some releases go by --ntasks-per-node where it disagrees with --ntasks. */
    uint64_t for_nodes = gp_times(job->request->job.tasks_per_node, total->nodes);
    limit(job, GP_SET_MAX_TASKS_PER_GPU, total->gpus,
          (gp_diagnostic){.code = GP_TOO_MANY_TASKS,
                          .option = job->allocation.task_option,
                          .asked = gp_max(job->allocation.tasks, for_nodes)});
}
