/* Judges a job that asks for no GPU, in each of its partitions. */
#include "without_gpu.h"

#include "allocation.h"

#define WANTED GP_BIT(GP_SET_WITHOUT_GPU)

static bool excludes(const gp_settings *settings, const gp_job *job)
{
    uint64_t choice = gp_setting_number(settings, GP_SET_WITHOUT_GPU);
    bool blocks_node = job->flags & (GP_JOB_EXCLUSIVE | GP_JOB_EXCLUSIVE_TOPO | GP_JOB_ALL_MEMORY);
    return choice == GP_CPU_REJECT || (choice == GP_CPU_NO_WHOLE_NODE && blocks_node);
}

/* The rule that keeps the job off a node type, or NULL. */
static const gp_rule *rule_against(gp_eval *eval, gp_partition *partition, const gp_node_type *node)
{
    for (const gp_node_gpus *node_gpus = node->models; node_gpus < node->models + node->model_count;
         node_gpus++) {
        const gp_settings *settings = gp_model_settings(&partition->subject, node_gpus, WANTED,
                                                        &partition->settings, eval->arena);
        if (excludes(settings, &eval->request.job))
            return settings->source[GP_SET_WITHOUT_GPU];
    }
    return NULL;
}

static void refuse(gp_eval *eval, gp_partition *partition, const gp_rule *rule, const char *hosts)
{
    gp_diagnostic fault = {
        .code = GP_GPU_REQUIRED, .subject = partition->name, .other = hosts, .rule = rule};
    if (rule->values[GP_SET_WITHOUT_GPU].number == GP_CPU_NO_WHOLE_NODE) {
        fault.code = GP_WHOLE_NODE;
        fault.variant = GP_NEEDS_A_GPU;
        fault.option = gp_whole_node_option(eval->request.job.flags);
    }
    partition->faults = gp_diagnostic_new(eval->arena, fault);
}

/* A partition may also hold nodes without GPUs, of which only Slurm knows. */
static bool has_room_left(const gp_eval *eval, const gp_partition *partition)
{
    const gp_site *site = eval->site;
    uint32_t all =
        site->partition_nodes ? site->partition_nodes(site->context, partition->name) : 0;
    uint64_t excluded = 0;
    for (size_t i = 0; i < partition->excluded.count; i++)
        if (partition->excluded.items[i]->partitions.count)
            excluded += gp_facts_of(eval->policy, partition->excluded.items[i])->hosts;
    return !all || excluded < all;
}

static void check_node_types(gp_eval *eval, gp_partition *partition, bool partition_is_excluded)
{
    const gp_policy *policy = eval->policy;
    const gp_rule *rule =
        partition_is_excluded ? partition->settings.source[GP_SET_WITHOUT_GPU] : NULL;
    bool some_are_open = false;
    for (const gp_node_type *node = policy->node_types;
         node < policy->node_types + policy->node_type_count; node++) {
        if (!gp_node_in_partition(node, partition->name))
            continue;
        const gp_rule *against = rule_against(eval, partition, node);
        some_are_open |= !against;
        if (against && gp_is_required(policy, &eval->filter, node)) {
            refuse(eval, partition, against, node->hosts);
            return;
        }
        if (against && node->hosts) {
            rule = against;
            GP_APPEND(eval->arena, &partition->excluded, node);
        }
    }
    if (rule && !some_are_open && (partition_is_excluded || !has_room_left(eval, partition)))
        refuse(eval, partition, rule, NULL);
}

static void add_gpu(gp_eval *eval, gp_partition *partition)
{
    gp_request *request = GP_NEW(eval->arena, gp_request, 1);
    if (!request)
        return;
    *request = eval->request;
    request->gres_count = 1;
    request->gres[0] = (gp_gres_request){.type = gp_span_of(""), .per[GP_PER_NODE] = 1};
    partition->request = request;
}

/* The other settings are read only if they matter, since reading may cost a look-up. */
static void check_partition(gp_eval *eval, gp_partition *partition)
{
    const gp_request *request = &eval->request;
    gp_partition_read_settings(partition, WANTED);
    bool is_excluded = excludes(&partition->settings, &request->job);
    if (gp_setting_number(&partition->settings, GP_SET_WITHOUT_GPU) == GP_CPU_ADD &&
        !request->gpus_said)
        add_gpu(eval, partition);
    else if (eval->policy->index->rules.hardware_settings & WANTED)
        check_node_types(eval, partition, is_excluded);
    else if (is_excluded)
        refuse(eval, partition, partition->settings.source[GP_SET_WITHOUT_GPU], NULL);
    if (partition->request != request || partition->faults || partition->excluded.count)
        gp_partition_read_settings(partition, GP_ALL_SETTINGS);
    if (partition->mode == GP_MODE_OFF) {
        partition->request = request;
        partition->faults = NULL;
        partition->excluded.count = 0;
    }
}

void gp_check_without_gpu(gp_eval *eval, gp_partitions partitions)
{
    const gp_request *request = &eval->request;
    if (request->gres_count || request->gpu_part || eval->faults)
        return;
    eval->filter.most_nodes = gp_most_nodes(request);
    /* A list that we cannot read is Slurm's to refuse. */
    if (eval->policy->index->rules.hardware_settings & WANTED)
        gp_node_filter_read_hosts(eval->policy, &request->job, eval->arena, &eval->filter);
    GP_EACH (partition, partitions)
        check_partition(eval, partition);
}
