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

/* The key by which a rule picked this job out, where that is not its partition. */
static gp_match blamed_key(const gp_rule *rule)
{
    static const gp_match keys[] = {GP_MATCH_QOS, GP_MATCH_ACCOUNT, GP_MATCH_RESERVATION};
    for (size_t i = 0; i < GP_COUNT_OF(keys); i++)
        if (rule->when.named & 1U << keys[i])
            return keys[i];
    return rule->when.named & 1U << GP_MATCH_PARTITION ? GP_MATCH_PARTITION : GP_MATCH_COUNT;
}

static gp_diagnostic fault_of(gp_eval *eval, gp_partition *partition, const gp_rule *rule)
{
    if (rule->values[GP_SET_WITHOUT_GPU].number == GP_CPU_NO_WHOLE_NODE)
        return (gp_diagnostic){.code = GP_WHOLE_NODE,
                               .variant = GP_NEEDS_A_GPU,
                               .option = gp_whole_node_option(eval->request.job.flags),
                               .rule = rule};
    gp_match key = blamed_key(rule);
    return (gp_diagnostic){
        .code = GP_GPU_REQUIRED,
        .variant = key,
        .subject = key == GP_MATCH_COUNT ? NULL : gp_name_matched(&partition->subject, key),
        .rule = rule};
}

static void refuse(gp_eval *eval, gp_partition *partition, const gp_rule *rule, const char *hosts)
{
    gp_diagnostic fault = fault_of(eval, partition, rule);
    fault.other = hosts;
    partition->faults = gp_diagnostic_new(eval->arena, fault);
}

/* A partition may also hold nodes without GPUs, of which only Slurm knows. */
static bool has_room_left(const gp_eval *eval, const gp_partition *partition, bool if_unknown)
{
    const gp_live_partition *live = gp_cluster_partition(eval->policy->cluster, partition->name);
    const gp_site *site = eval->site;
    uint32_t all = live                    ? live->node_count
                   : site->partition_nodes ? site->partition_nodes(site->context, partition->name)
                                           : 0;
    uint64_t excluded = 0;
    if (!all)
        return if_unknown;
    GP_EACH (node, partition->excluded)
        if (node->partitions.count)
            excluded += gp_facts_of(eval->policy, node)->hosts;
    return excluded < all;
}

/* `everywhere` is a rule that names no hardware and is against the job, or NULL. */
static void check_node_types(gp_eval *eval, gp_partition *partition, const gp_rule *everywhere)
{
    const gp_policy *policy = eval->policy;
    const gp_rule *rule = NULL;
    bool some_are_open = false, some_lack_hosts = false;
    for (const gp_node_type *node = policy->node_types;
         node < policy->node_types + policy->node_type_count; node++) {
        if (!gp_node_in_partition(node, partition->name))
            continue;
        const gp_rule *against = rule_against(eval, partition, node);
        if (!against) {
            some_are_open = true;
        } else if (gp_is_required(policy, &eval->filter, node)) {
            refuse(eval, partition, against, node->hosts);
            return;
        } else if (node->hosts) {
            rule = against;
            GP_APPEND(eval->arena, &partition->excluded, node);
        } else {
            some_lack_hosts = true;
        }
    }
    if (some_are_open)
        return;
    /* `reject` closes the whole partition. The others guard only its GPU nodes, where they can. */
    bool is_closed =
        everywhere &&
        (everywhere->values[GP_SET_WITHOUT_GPU].number == GP_CPU_REJECT || some_lack_hosts);
    if (is_closed)
        refuse(eval, partition, everywhere, NULL);
    else if (rule && !has_room_left(eval, partition, !everywhere))
        refuse(eval, partition, rule, NULL);
}

static void add_gpu(gp_eval *eval, gp_partition *partition)
{
    gp_request request = eval->request;
    request.gres_count = 1;
    request.gres[0] = (gp_gres_request){.type = gp_span_of(""), .per[GP_PER_NODE] = 1};
    gp_partition_set_request(eval, partition, &request);
}

/* The other settings are read only if they matter, since reading may cost a look-up. */
static void check_partition(gp_eval *eval, gp_partition *partition)
{
    const gp_request *request = &eval->request;
    gp_partition_read_settings(partition, WANTED);
    const gp_rule *rule = partition->settings.source[GP_SET_WITHOUT_GPU];
    uint64_t choice = gp_setting_number(&partition->settings, GP_SET_WITHOUT_GPU);
    bool is_excluded = excludes(&partition->settings, &request->job);
    bool names_hardware = eval->policy->index->rules.hardware_settings & WANTED;
    if (choice == GP_CPU_ADD && !request->gpus_said)
        add_gpu(eval, partition);
    else if (choice == GP_CPU_REJECT && !names_hardware)
        refuse(eval, partition, rule, NULL);
    else if (is_excluded || names_hardware)
        check_node_types(eval, partition, is_excluded ? rule : NULL);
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
    if (eval->policy->index->rules.all_settings & WANTED)
        gp_node_filter_read_hosts(eval->policy, &request->job, eval->arena, &eval->filter);
    GP_EACH (partition, partitions)
        check_partition(eval, partition);
}
