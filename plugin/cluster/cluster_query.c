/* Slurm's structs as text, in the words that scontrol has for them. */
#include <string.h>

#include "cluster.h"

/* Bits of SelectTypeParameters. Slurm's names for them changed in 25.11, but not their values. */
enum {
    UNIT_CPU = 1 << 0,
    UNIT_SOCKET = 1 << 1,
    UNIT_CORE = 1 << 2,
    COUNTS_MEMORY = 1 << 4,
    TASK_FOR_CORE = 1 << 8,
    LEAST_LOADED = 1 << 14,
};

/* Slurm takes blanks in some names, but then neither scontrol's text nor ours can hold them. */
static bool is_one_word(const char *text)
{
    return !gp_is_empty(text) && !strpbrk(text, " \t\r\n");
}

static void add_name(gp_text *text, const char *key, const char *name)
{
    if (is_one_word(name))
        gp_text_printf(text, " %s=%s", key, name);
}

static void add_if(gp_text *text, bool holds, const char *setting)
{
    if (holds)
        gp_text_printf(text, " %s", setting);
}

static void add_changing_features(gp_text *text, const node_info_t *node)
{
    const char *mark = " ChangingFeatures=";
    gp_span rest = gp_span_of(is_one_word(node->features) ? node->features : NULL);
    for (gp_span each; gp_span_next(&rest, ',', &each);) {
        char *name = gp_arena_copy(text->arena, each.start, each.length);
        if (!name)
            return;
        bool is_active = gp_list_has(gp_span_of(node->features_act), name);
        if (is_active && !node_features_g_changeable_feature(name))
            continue;
        gp_text_printf(text, "%s%s", mark, name);
        mark = ",";
    }
}

static void add_node(gp_text *text, const node_info_t *node)
{
    gp_text_printf(text, "NodeName=%s", node->name);
    if ((node->node_state & NODE_STATE_BASE) != NODE_STATE_FUTURE) {
        /* Not `threads`: a site may have Slurm count each core with its threads as one CPU. */
        uint64_t threads = gp_over(node->cpus, (uint64_t)node->sockets * node->cores);
        uint64_t mib = node->real_memory - gp_min(node->mem_spec_limit, node->real_memory);
        gp_text_printf(text, " CPUs=%u Sockets=%u ThreadsPerCore=%ju RealMemory=%ju",
                       node->cpus_efctv, node->sockets, threads, mib);
        add_name(text, "CpuSpecList", node->cpu_spec_list);
        add_name(text, "Gres", node->gres);
        add_name(text, "Features", node->features);
        add_changing_features(text, node);
    }
    gp_text_add(text, "\n");
}

bool cluster_query_nodes(gp_text *text)
{
    node_info_msg_t *answer = NULL;
    if (slurm_load_node(0, &answer, SHOW_ALL | SHOW_FUTURE | SHOW_LOCAL) != SLURM_SUCCESS ||
        !answer)
        return false;
    /* A slot without a name is a node that was deleted, or is hidden. */
    for (uint32_t i = 0; i < answer->record_count; i++)
        if (is_one_word(answer->node_array[i].name))
            add_node(text, &answer->node_array[i]);
    slurm_free_node_info_msg(answer);
    return true;
}

static void add_memory(gp_text *text, const char *prefix, uint64_t field)
{
    if (field & MEM_PER_CPU)
        gp_text_printf(text, " %sMemPerCPU=%ju", prefix, (uint64_t)(field & ~MEM_PER_CPU));
    else
        gp_text_printf(text, " %sMemPerNode=%ju", prefix, field);
}

static int add_gpu_default(void *item, void *text)
{
    const job_defaults_t *setting = item;
    if (setting->type == JOB_DEF_CPU_PER_GPU)
        gp_text_printf(text, " DefCpuPerGPU=%ju", setting->value);
    if (setting->type == JOB_DEF_MEM_PER_GPU)
        gp_text_printf(text, " DefMemPerGPU=%ju", setting->value);
    return 0;
}

/* The settings that a partition and the cluster both have. */
static void add_settings(gp_text *text, uint64_t default_memory, uint64_t most_memory,
                         void *gpu_defaults, uint16_t selection)
{
    add_memory(text, "Def", default_memory);
    add_memory(text, "Max", most_memory);
    if (gpu_defaults)
        slurm_list_for_each(gpu_defaults, add_gpu_default, text);
    add_if(text, selection & LEAST_LOADED, "LLN=YES");
    if (!(selection & (UNIT_CPU | UNIT_SOCKET | UNIT_CORE | COUNTS_MEMORY)))
        return;
    const char *unit = selection & UNIT_CPU ? "CPU" : "CORE";
    gp_text_printf(text, " SelectTypeParameters=CR_%s", selection & UNIT_SOCKET ? "SOCKET" : unit);
    if (selection & COUNTS_MEMORY)
        gp_text_add(text, "_MEMORY");
    if (selection & TASK_FOR_CORE)
        gp_text_add(text, ",CR_ONE_TASK_PER_CORE");
}

static void add_time(gp_text *text, const char *key, uint32_t minutes)
{
    if (minutes == INFINITE)
        gp_text_printf(text, " %s=UNLIMITED", key);
    else if (minutes != NO_VAL)
        gp_text_printf(text, " %s=%u", key, minutes);
}

static void add_access(gp_text *text, const partition_info_t *partition)
{
    gp_text_printf(text, " PriorityTier=%u", partition->priority_tier);
    add_name(text, "QoS", partition->qos_char);
    add_name(text, "AllowGroups", partition->allow_groups);
    add_name(text, "AllowAccounts", partition->allow_accounts);
    add_name(text, "DenyAccounts", partition->deny_accounts);
    add_name(text, "AllowQos", partition->allow_qos);
    add_name(text, "DenyQos", partition->deny_qos);
    add_if(text, partition->flags & PART_FLAG_ROOT_ONLY, "RootOnly=YES");
    add_if(text, partition->flags & PART_FLAG_REQ_RESV, "ReqResv=YES");
    add_if(text, partition->flags & PART_FLAG_HIDDEN, "Hidden=YES");
}

static void add_partition(gp_text *text, const partition_info_t *partition)
{
    gp_text_printf(text, "PartitionName=%s MinNodes=%u", partition->name, partition->min_nodes);
    add_name(text, "Nodes", partition->nodes);
    add_name(text, "Alternate", partition->alternate);
    add_access(text, partition);
    add_time(text, "MaxTime", partition->max_time);
    add_time(text, "DefaultTime", partition->default_time);
    add_settings(text, partition->def_mem_per_cpu, partition->max_mem_per_cpu,
                 partition->job_defaults_list, partition->cr_type);
    if (partition->max_nodes != INFINITE)
        gp_text_printf(text, " MaxNodes=%u", partition->max_nodes);
    if (COMPAT_MAX_CPUS_PER_SOCKET(partition) != INFINITE)
        gp_text_printf(text, " MaxCPUsPerSocket=%u", COMPAT_MAX_CPUS_PER_SOCKET(partition));
    add_if(text, partition->flags & PART_FLAG_DEFAULT, "Default=YES");
    add_if(text, partition->flags & PART_FLAG_LLN, "LLN=YES");
    add_if(text, !(partition->max_share & ~SHARED_FORCE), "OverSubscribe=EXCLUSIVE");
    add_if(text, !(partition->state_up & PARTITION_SUBMIT), "State=INACTIVE");
    gp_text_add(text, "\n");
}

bool cluster_query_partitions(gp_text *text)
{
    partition_info_msg_t *answer = NULL;
    if (slurm_load_partitions(0, &answer, SHOW_ALL | SHOW_LOCAL) != SLURM_SUCCESS || !answer)
        return false;
    /* Up to 23.02, a reconfigure frees these in the running process. */
    const slurm_conf_t *conf = slurm_conf_lock();
    gp_text_add(text, "PartitionName=DEFAULT");
    add_settings(text, conf->def_mem_per_cpu, conf->max_mem_per_cpu, conf->job_defaults_list,
                 conf->select_type_param);
    add_if(text, conf->private_data & PRIVATE_DATA_PARTITIONS, "PrivateData=partitions");
    gp_text_add(text, "\n");
    slurm_conf_unlock();
    for (uint32_t i = 0; i < answer->record_count; i++)
        if (is_one_word(answer->partition_array[i].name))
            add_partition(text, &answer->partition_array[i]);
    slurm_free_partition_info_msg(answer);
    return true;
}

static void add_reservation(gp_text *text, const reserve_info_t *reservation)
{
    gp_text_printf(text, "ReservationName=%s Flags=", reservation->name);
    if (reservation->flags & RESERVE_FLAG_MAGNETIC)
        gp_text_add(text, "MAGNETIC,");
    if (reservation->flags & (RESERVE_FLAG_FLEX | RESERVE_FLAG_ANY_NODES))
        gp_text_add(text, "FLEX");
    add_name(text, "Nodes", reservation->node_list);
    add_name(text, "PartitionName", reservation->partition);
    gp_text_add(text, "\n");
}

bool cluster_query_reservations(gp_text *text)
{
    reserve_info_msg_t *answer = NULL;
    if (slurm_load_reservations(0, &answer) != SLURM_SUCCESS || !answer)
        return false;
    for (uint32_t i = 0; i < answer->record_count; i++)
        if (is_one_word(answer->reservation_array[i].name))
            add_reservation(text, &answer->reservation_array[i]);
    slurm_free_reservation_info_msg(answer);
    return true;
}
