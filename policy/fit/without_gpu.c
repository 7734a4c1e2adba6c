/* Judges a job that asks for no GPU, in each of its partitions. */
#include "fit.h"

#include "size.h"

/* The key by which a rule picked this job out, where that is not its partition. */
static gp_match blamed_key(const gp_rule *rule)
{
    static const gp_match keys[] = {GP_MATCH_QOS, GP_MATCH_ACCOUNT, GP_MATCH_RESERVATION};
    for (size_t i = 0; i < GP_COUNT_OF(keys); i++)
        if (rule->when.named & 1U << keys[i])
            return keys[i];
    return rule->when.named & 1U << GP_MATCH_PARTITION ? GP_MATCH_PARTITION : GP_MATCH_COUNT;
}

static gp_diagnostic whole_node_fault(const gp_job *job, const gp_rule *rule)
{
    return (gp_diagnostic){.code = GP_WHOLE_NODE,
                           .variant = GP_NEEDS_A_GPU,
                           .option = gp_whole_node_option(job->flags),
                           .rule = rule};
}

/* Like those below, it returns a fault with no `rule` where there is none. */
static gp_diagnostic fault_by_choice(const gp_eval *eval, gp_partition *partition,
                                     const gp_settings *settings)
{
    const gp_rule *rule = settings->source[GP_SET_WITHOUT_GPU];
    uint64_t choice = gp_setting_number(settings, GP_SET_WITHOUT_GPU);
    if (choice == GP_CPU_NO_WHOLE_NODE &&
        eval->request.job.flags & (GP_JOB_CLOSES_NODES | GP_JOB_ALL_MEMORY))
        return whole_node_fault(&eval->request.job, rule);
    if (choice != GP_CPU_REJECT)
        return (gp_diagnostic){0};
    gp_match key = blamed_key(rule);
    const char *name = key == GP_MATCH_COUNT ? NULL : gp_name_matched(&partition->subject, key);
    return (gp_diagnostic){.code = GP_GPU_REQUIRED,
                           .variant = name ? key : GP_MATCH_COUNT,
                           .subject = name,
                           .rule = rule};
}

static gp_diagnostic fault_by_size(const gp_eval *eval, const gp_settings *settings,
                                   const gp_candidate *where)
{
    const gp_job *job = &eval->request.job;
    uint64_t cpus = gp_setting_number(settings, GP_SET_MAX_CPUS_WITHOUT_GPU);
    uint64_t memory_mib = gp_setting_number(settings, GP_SET_MAX_MEMORY_WITHOUT_GPU);
    const gp_rule *cpu_rule = settings->source[GP_SET_MAX_CPUS_WITHOUT_GPU];
    const gp_rule *memory_rule = settings->source[GP_SET_MAX_MEMORY_WITHOUT_GPU];
    if (!cpus && !memory_mib)
        return (gp_diagnostic){0};
    if (cpus && job->flags & GP_JOB_WHOLE_NODE & ~(uint32_t)GP_JOB_ALL_MEMORY)
        return whole_node_fault(job, cpu_rule);
    if (memory_mib && job->flags & GP_JOB_ALL_MEMORY)
        return whole_node_fault(job, memory_rule);

    uint64_t ceiling = where->live->max_mem_per_cpu; /* which makes CPUs of memory */
    if (job->flags & GP_JOB_ALL_MEMORY && gp_over_up(where->node->memory_mib, ceiling) > cpus)
        return whole_node_fault(job, cpu_rule);

    /* Slurm aims for the top of a range. If it spreads another job, no node gives more. */
    uint64_t nodes = job->max_nodes ? eval->filter.most_nodes : gp_max(job->min_nodes, 1);
    gp_allocation taken = gp_allocation_at(&eval->request, where, nodes);
    if (cpus && taken.total.cpus > cpus)
        return (gp_diagnostic){.code = GP_TOO_MANY_CPUS,
                               .variant = GP_WITHOUT_GPUS,
                               .option = taken.cpu_option,
                               .asked = taken.total.cpus,
                               .allowed = cpus,
                               .rule = cpu_rule};
    if (memory_mib && taken.total.memory_mib > memory_mib)
        return (gp_diagnostic){.code = GP_TOO_MUCH_MEMORY,
                               .variant = GP_WITHOUT_GPUS,
                               .option = taken.memory_option,
                               .asked = taken.total.memory_mib,
                               .allowed = memory_mib,
                               .rule = memory_rule};
    return (gp_diagnostic){0};
}

static gp_diagnostic fault_on(const gp_eval *eval, gp_partition *partition,
                              const gp_node_type *node)
{
    gp_diagnostic fault = {0};
    for (size_t i = 0; !fault.rule && i < node->model_count; i++) {
        const gp_settings *settings =
            gp_model_settings(&partition->subject, &node->models[i], GP_WITHOUT_GPU_SETTINGS,
                              &partition->settings, eval->arena);
        fault = fault_by_choice(eval, partition, settings);
        if (!fault.rule)
            fault = fault_by_size(
                eval, settings,
                &(gp_candidate){.node = node, .live = partition->live, .settings = settings});
    }
    return fault;
}

/* A partition may also hold nodes without GPUs, of which only Slurm knows. */
static bool has_room_left(const gp_eval *eval, const gp_partition *partition, bool if_unknown)
{
    const gp_live_partition *live = gp_cluster_partition(eval->policy->cluster, partition->name);
    uint64_t excluded = 0;
    if (!live)
        return if_unknown;
    GP_EACH (node, partition->excluded)
        if (node->partitions.count)
            excluded += gp_facts_of(eval->policy, node)->hosts;
    return excluded < live->node_count;
}

/* Returns the fault that leaves the job nowhere to run. `general` is the whole partition's. */
static gp_diagnostic check_node_types(const gp_eval *eval, gp_partition *partition,
                                      gp_diagnostic general)
{
    const gp_policy *policy = eval->policy;
    gp_diagnostic mildest = {0};
    bool some_are_open = false, some_lack_hosts = false;
    GP_EACH_OF (node, policy->node_types, policy->node_type_count) {
        if (!gp_spend(eval->pass.effort, node->model_count + node->partitions.count / 16))
            break;
        if (!gp_node_in_partition(node, partition->name))
            continue;
        gp_diagnostic fault = fault_on(eval, partition, node);
        if (!fault.rule) {
            some_are_open = true;
        } else if (gp_is_required(policy, &eval->filter, node)) {
            fault.other = node->hosts;
            return fault;
        } else if (node->hosts) {
            mildest = fault.allowed >= mildest.allowed ? fault : mildest;
            GP_APPEND(eval->arena, &partition->excluded, node);
        } else {
            some_lack_hosts = true;
        }
    }
    if (some_are_open)
        return (gp_diagnostic){0};
    /* `reject` closes the whole partition. The others guard only its GPU nodes, where they can. */
    if (general.rule && (general.code == GP_GPU_REQUIRED || some_lack_hosts))
        return general;
    return has_room_left(eval, partition, !general.rule) ? (gp_diagnostic){0} : mildest;
}

static void find_faults(const gp_eval *eval, gp_partition *partition)
{
    const gp_settings *settings = &partition->settings;
    gp_diagnostic fault = fault_by_choice(eval, partition, settings);
    bool differs_by_node = eval->policy->index->rules.hardware_settings & GP_WITHOUT_GPU_SETTINGS ||
                           settings->source[GP_SET_MAX_CPUS_WITHOUT_GPU] ||
                           settings->source[GP_SET_MAX_MEMORY_WITHOUT_GPU];
    if (differs_by_node || fault.code == GP_WHOLE_NODE)
        fault = check_node_types(eval, partition, fault);
    if (fault.rule)
        partition->faults = gp_diagnostic_new(eval->arena, fault);
}

/* The other settings are read only if they matter, since reading may cost a look-up. */
static void check_partition(gp_eval *eval, gp_partition *partition)
{
    const gp_request *request = &eval->request;
    gp_partition_read_settings(partition, GP_WITHOUT_GPU_SETTINGS);
    if (gp_setting_number(&partition->settings, GP_SET_WITHOUT_GPU) == GP_CPU_ADD &&
        !request->gpus_said) {
        gp_request given = *request;
        given.gres_count = 1;
        given.gres[0] = (gp_gres_request){.type = gp_span_of(""), .per[GP_PER_NODE] = 1};
        gp_partition_set_request(eval, partition, &given);
    } else {
        find_faults(eval, partition);
    }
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
    if (eval->policy->index->rules.all_settings & GP_WITHOUT_GPU_SETTINGS)
        gp_node_filter_read_hosts(eval->policy, &request->job, eval->arena, &eval->filter);
    GP_EACH (partition, partitions)
        check_partition(eval, partition);
}
