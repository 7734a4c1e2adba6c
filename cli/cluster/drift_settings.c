/*
 * Slurm applies some settings after the plugin has judged a job, and they can make it larger than
 * its share. They are the admin's choice, so each gets one warning, at the first place it bites.
 */
#include "drift.h"

#include "cli/common/output.h"

/* 0 where unset. */
typedef struct {
    uint64_t mem_per_cpu, mem_per_node, mem_per_gpu, cpus_per_gpu, max_mem_per_cpu;
} job_defaults;

/* One GPU of one node type in one partition. */
typedef struct {
    const drift_check *check;
    const slurm_partition *partition;
    const gp_node_gpus *node_gpus;
    gp_size share;
    uint64_t fill; /* bit (1 << gp_resource) */
    gp_map *warned;
} gpu_place;

static bool selects(const slurm_cluster *cluster, const slurm_partition *partition,
                    const char *parameter)
{
    return gp_list_has(scontrol_setting(cluster->config, "SelectTypeParameters"), parameter) ||
           (partition &&
            gp_list_has(scontrol_field(partition->fields, "SelectTypeParameters"), parameter));
}

static bool tracks_memory(const slurm_cluster *cluster, const slurm_partition *partition)
{
    return selects(cluster, partition, "CR_CORE_MEMORY") ||
           selects(cluster, partition, "CR_CPU_MEMORY") ||
           selects(cluster, partition, "CR_SOCKET_MEMORY") ||
           selects(cluster, partition, "CR_MEMORY");
}

static uint64_t number_in(gp_span value)
{
    uint64_t number;
    return gp_read_count(value, &number) && number <= UINT32_MAX ? number : 0;
}

/* From a list such as "DefCpuPerGPU=4,DefMemPerGPU=1000". */
static uint64_t job_default(gp_span list, const char *key, uint64_t otherwise)
{
    for (gp_span item; gp_span_next(&list, ',', &item);)
        if (gp_span_skip(&item, key) && gp_span_skip(&item, "="))
            return number_in(item);
    return otherwise;
}

/* A partition's own figure replaces the cluster's. */
static job_defaults defaults_in(const slurm_cluster *cluster, const slurm_partition *partition)
{
    gp_span config = cluster->config, own = partition ? partition->fields : gp_span_of("");
    gp_span shared_list = scontrol_setting(config, "JobDefaults");
    gp_span own_list = scontrol_field(own, "JobDefaults");
    job_defaults defaults = {
        .mem_per_cpu = scontrol_number(own, "DefMemPerCPU"),
        .mem_per_node = scontrol_number(own, "DefMemPerNode"),
        .mem_per_gpu =
            job_default(own_list, "DefMemPerGPU", job_default(shared_list, "DefMemPerGPU", 0)),
        .cpus_per_gpu =
            job_default(own_list, "DefCpuPerGPU", job_default(shared_list, "DefCpuPerGPU", 0)),
        .max_mem_per_cpu = scontrol_number(own, "MaxMemPerCPU"),
    };
    if (!defaults.mem_per_cpu && !defaults.mem_per_node) {
        defaults.mem_per_cpu = number_in(scontrol_setting(config, "DefMemPerCPU"));
        defaults.mem_per_node = number_in(scontrol_setting(config, "DefMemPerNode"));
    }
    if (!defaults.max_mem_per_cpu && !scontrol_number(own, "MaxMemPerNode"))
        defaults.max_mem_per_cpu = number_in(scontrol_setting(config, "MaxMemPerCPU"));
    return defaults;
}

bool default_memory_is_whole_node(const slurm_cluster *cluster, const slurm_partition *partition)
{
    job_defaults defaults = defaults_in(cluster, partition);
    return tracks_memory(cluster, partition) && !defaults.mem_per_cpu && !defaults.mem_per_node &&
           !defaults.mem_per_gpu;
}

static void warn(const gpu_place *place, const char *setting, const char *effect,
                 const char *advice)
{
    if (name_set_add(place->warned, setting, place->check->arena))
        drift_warning(place->check, place->node_gpus->node, NULL, "in the partition %s, %s %s; %s",
                      GP_ESCAPED(place->partition->name), setting, effect, advice);
}

static const char *setting_text(const gpu_place *place, const char *key, uint64_t value)
{
    return gp_format(place->check->arena, "%s=%ju", key, value);
}

static const char *over_share(const gpu_place *place, gp_resource resource, uint64_t given)
{
    gp_arena *arena = place->check->arena;
    return gp_format(
        arena, "can give a job with one %s %s, where its share is %s", place->node_gpus->model->key,
        resource == GP_CPUS ? cli_counted(arena, given, "CPU") : cli_size(arena, given),
        resource == GP_CPUS ? gp_format(arena, "%ju", place->share.cpus)
                            : cli_size(arena, place->share.memory_mib));
}

static void check_default_memory(const gpu_place *place, job_defaults defaults)
{
    static const char advice[] = "add the rule {\"fill\": [\"memory\"]}";
    const gp_node_type *node = place->node_gpus->node;
    uint64_t cpus = place->share.cpus == GP_NO_LIMIT ? node->cpus : place->share.cpus;
    const char *setting = "the lack of a default such as DefMemPerCPU";
    uint64_t given = node->memory_mib;
    if (defaults.mem_per_gpu) {
        given = defaults.mem_per_gpu;
        setting = setting_text(place, "DefMemPerGPU", given);
    } else if (defaults.mem_per_cpu) {
        given = defaults.mem_per_cpu * cpus;
        setting = setting_text(place, "DefMemPerCPU", defaults.mem_per_cpu);
    } else if (defaults.mem_per_node) {
        given = defaults.mem_per_node;
        setting = setting_text(place, "DefMemPerNode", given);
    }
    if (given > place->share.memory_mib && !(place->fill & 1 << GP_MEMORY) &&
        tracks_memory(place->check->cluster, place->partition))
        warn(place, setting, over_share(place, GP_MEMORY, given), advice);
}

static void check_defaults(const gpu_place *place)
{
    job_defaults defaults = defaults_in(place->check->cluster, place->partition);
    check_default_memory(place, defaults);
    if (defaults.cpus_per_gpu > place->share.cpus && !(place->fill & 1 << GP_CPUS))
        warn(place, setting_text(place, "DefCpuPerGPU", defaults.cpus_per_gpu),
             over_share(place, GP_CPUS, defaults.cpus_per_gpu),
             "add the rule {\"fill\": [\"cpus\"]}");
    if (!defaults.max_mem_per_cpu || place->share.memory_mib == GP_NO_LIMIT)
        return;
    uint64_t cpus =
        (place->share.memory_mib + defaults.max_mem_per_cpu - 1) / defaults.max_mem_per_cpu;
    if (cpus > place->share.cpus)
        warn(place, setting_text(place, "MaxMemPerCPU", defaults.max_mem_per_cpu),
             over_share(place, GP_CPUS, cpus), "raise it, or lower the share of memory");
}

static void check_granularity(const gpu_place *place)
{
    const slurm_cluster *cluster = place->check->cluster;
    gp_span fields = place->partition->fields;
    gp_span exclusive = scontrol_field(fields, "Exclusive");
    if (place->node_gpus->node->gpus > 1 &&
        gp_span_is(scontrol_field(fields, "OverSubscribe"), "EXCLUSIVE"))
        warn(place, "OverSubscribe=EXCLUSIVE", "gives every job whole nodes",
             "no share holds there");
    if (place->node_gpus->node->gpus > 1 &&
        (gp_span_is(exclusive, "NODE") || gp_span_is(exclusive, "TOPO")))
        warn(place, "its Exclusive setting", "gives every job whole nodes", "no share holds there");
    if (scontrol_number(fields, "MinNodes") > 1)
        warn(place, setting_text(place, "MinNodes", scontrol_number(fields, "MinNodes")),
             "spreads a job over more nodes than it was judged on", "set it to 1");
    if (selects(cluster, place->partition, "CR_SOCKET") ||
        selects(cluster, place->partition, "CR_SOCKET_MEMORY"))
        warn(place, "CR_Socket", "rounds every job up to whole sockets", "use CR_Core_Memory");
    if (place->node_gpus->node->threads_per_core > 1 &&
        selects(cluster, place->partition, "CR_ONE_TASK_PER_CORE"))
        warn(place, "CR_ONE_TASK_PER_CORE", "gives each task all the threads of a core",
             "so a job of many tasks can pass its share");
    if (place->share.memory_mib != GP_NO_LIMIT && !tracks_memory(cluster, place->partition))
        warn(place, "SelectTypeParameters", "does not set memory aside for jobs",
             "for shares of memory to hold, use CR_Core_Memory");
}

static void check_place(gpu_place *place)
{
    const drift_check *check = place->check;
    gp_site site = {.quirks = cli_quirks()};
    gp_job job = {.partition = place->partition->name};
    gp_settings settings;
    gp_settings_for(check->policy, &site, &job, job.partition, place->node_gpus, check->arena,
                    &settings);
    if (gp_setting_number(&settings, GP_SET_MODE) == GP_MODE_OFF)
        return;
    place->fill = gp_setting_number(&settings, GP_SET_FILL);
    place->share = gp_share_of(check->policy, &site, &job, &(gp_holding){place->node_gpus, 1}, 1,
                               check->arena);
    check_defaults(place);
    check_granularity(place);
}

void drift_in_settings(const drift_check *check)
{
    gp_span select = scontrol_setting(check->cluster->config, "SelectType");
    if (!gp_span_is(select, "select/cons_tres"))
        drift_warning(check, NULL, NULL,
                      "shares and pairs need SelectType=select/cons_tres, not %s",
                      GP_ESCAPED(cli_copy(check->arena, select)));
    gp_map warned = {0};
    for (size_t i = 0; i < check->groups.count; i++) {
        const node_group *group = &check->groups.items[i];
        for (size_t j = 0; group->type && j < group->like->partitions.count; j++) {
            gpu_place place = {
                .check = check,
                .partition = cluster_partition(check->cluster, group->like->partitions.items[j]),
                .warned = &warned,
            };
            for (size_t node_gpus = 0; place.partition && node_gpus < group->type->model_count;
                 node_gpus++) {
                place.node_gpus = &group->type->models[node_gpus];
                check_place(&place);
            }
        }
    }
}
