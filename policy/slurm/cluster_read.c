/* Reads a cluster's text, and settles what each partition inherits and which nodes it holds. */
#include <stdlib.h>
#include <string.h>

#include "cluster.h"
#include "notation.h"
#include "policy/util/arithmetic.h"

/* Slurm's own fields hold no more, or no machine does. */
enum { MOST_GPUS = 1024, MOST_GPU_TYPES = 32, MOST_CPUS = 65533, MOST_MIB = 1 << 30 };

typedef struct {
    gp_cluster *cluster;
    gp_arena *arena;
    gp_span line;
    unsigned line_number;
    const char *error; /* the first */
    gp_live_partition inherited;
} reader;

static void fail(reader *in, const char *complaint, gp_span text)
{
    if (!in->error)
        in->error = gp_format(in->arena, "line %u: %s \"%s\"", in->line_number, complaint,
                              GP_ESCAPED(gp_span_copy(in->arena, text)));
}

/* NULL where the key is absent or empty. */
static const char *read_name(reader *in, const char *key)
{
    gp_span name = gp_word_value(in->line, key);
    return name.length ? gp_span_copy(in->arena, name) : NULL;
}

static bool says(const reader *in, const char *key, const char *word)
{
    return gp_list_has(gp_word_value(in->line, key), word);
}

static uint64_t number_in(reader *in, const char *key, gp_span value, uint64_t most)
{
    uint64_t number = 0;
    if (!value.start || gp_span_is_any_case(value, "UNLIMITED"))
        return 0;
    if (!gp_read_count(value, &number))
        fail(in, gp_format(in->arena, "%s needs a whole number, not", key), value);
    return number < most ? number : most;
}

static uint64_t read_number(reader *in, const char *key, uint64_t most)
{
    return number_in(in, key, gp_word_value(in->line, key), most);
}

static uint32_t read_time(reader *in, const char *key, uint32_t otherwise)
{
    gp_span value = gp_word_value(in->line, key);
    uint32_t minutes = otherwise;
    if (value.start && !gp_span_is(value, "NONE") && !gp_read_minutes(value, &minutes))
        fail(in, gp_format(in->arena, "%s needs a time, not", key), value);
    return minutes;
}

static const char *read_hosts(reader *in, const char *key)
{
    gp_span hosts = gp_word_value(in->line, key);
    size_t count;
    if (!hosts.length)
        return "";
    if (gp_hostlist_count(hosts, &count) != GP_HOSTS_OK)
        fail(in, gp_format(in->arena, "%s needs a host list, not", key), hosts);
    return gp_span_copy(in->arena, hosts);
}

static gp_live_gres read_gres(reader *in)
{
    gp_live_gres gres = {0};
    gp_span rest = gp_word_value(in->line, "Gres"), detail;
    for (gp_tres gpus; gp_gres_next_gpus(&rest, &gpus, &detail);) {
        size_t at = 0;
        while (at < gres.count && !gp_span_is(gpus.type, gres.items[at].type))
            at++;
        if (at == MOST_GPU_TYPES || gpus.count > MOST_GPUS - gres.total)
            continue;
        if (at == gres.count)
            GP_APPEND(in->arena, &gres, ((gp_live_gpus){gp_span_copy(in->arena, gpus.type), 0}));
        if (at == gres.count)
            break;
        gres.items[at].count += (uint32_t)gpus.count;
        gres.total += (uint32_t)gpus.count;
        if (gp_span_skip(&detail, "S:"))
            gres.sockets |= gp_list_bits(detail);
    }
    return gres;
}

/* To a job, it is all one whether a resource is "no_consume". */
static const char *read_other_gres(reader *in)
{
    gp_text list = gp_text_in(in->arena);
    gp_span rest = gp_word_value(in->line, "Gres"), detail;
    for (gp_tres item; gp_gres_next(&rest, &item, &detail);) {
        const char *separator = ",";
        for (gp_span word; !gp_span_is(item.name, "gpu") && gp_span_next(&item.whole, ':', &word);
             separator = ":")
            if (!gp_span_is(word, "no_consume"))
                gp_text_add_item(&list, separator, word);
    }
    return list.bytes;
}

/* Slurm numbers CPUs socket by socket, and lists all the threads of a core that is set aside. */
static uint32_t smallest_socket(const gp_live_node *node)
{
    uint64_t aside = 0, most_aside = 0, here = 0, socket = 0, first, last;
    for (gp_span rest = gp_span_of(node->spec_cpus); gp_range_next(&rest, &first, &last);)
        aside += gp_min(last - first, MOST_CPUS) + 1;
    if (!aside || aside > MOST_CPUS)
        return 0;
    uint64_t each = gp_over_up(node->cpus + aside, node->sockets);
    for (gp_span rest = gp_span_of(node->spec_cpus); gp_range_next(&rest, &first, &last);)
        for (uint64_t cpu = first; cpu <= gp_min(last, MOST_CPUS); cpu++) {
            here = cpu / each == socket ? here + 1 : 1;
            socket = cpu / each;
            most_aside = gp_max(most_aside, here);
        }
    /* 0 would read as unknown. */
    return (uint32_t)(most_aside < each ? each - most_aside : 1);
}

static int by_name(const void *a, const void *b)
{
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

static gp_names read_features(reader *in, const char *key)
{
    gp_names features = {0};
    gp_span rest = gp_word_value(in->line, key);
    for (gp_span name; gp_span_next(&rest, ',', &name);)
        GP_APPEND(in->arena, &features, gp_span_copy(in->arena, name));
    if (features.count)
        qsort(features.items, features.count, sizeof(*features.items), by_name);
    return features;
}

/* Enters a name, and returns its item of `size` zeroed bytes; NULL for a name that is taken. */
static void *claim(reader *in, gp_map *map, const char *name, size_t size)
{
    if (gp_map_find(map, gp_span_of(name))) {
        fail(in, "an earlier line has the name", gp_span_of(name));
        return NULL;
    }
    return gp_map_entry_for(map, in->arena, name, size);
}

static gp_live_node *new_node(reader *in, gp_span host, gp_live_node facts)
{
    facts.name = gp_span_copy(in->arena, host);
    if (in->cluster->nodes.count == GP_MAX_HOSTS)
        fail(in, "there are too many nodes, from", host);
    gp_live_node *node =
        in->error ? NULL : claim(in, &in->cluster->nodes_by_name, facts.name, sizeof(*node));
    if (!node)
        return NULL;
    *node = facts;
    GP_APPEND(in->arena, &in->cluster->nodes, node);
    return node;
}

static void read_nodes(reader *in)
{
    uint32_t threads = (uint32_t)read_number(in, "ThreadsPerCore", MOST_CPUS);
    uint32_t sockets = (uint32_t)read_number(in, "Sockets", MOST_CPUS);
    gp_live_node node = {.cpus = (uint32_t)read_number(in, "CPUs", MOST_CPUS)};
    if (node.cpus) {
        node.gpus = read_gres(in);
        node.sockets = sockets ? sockets : 1;
        node.threads_per_core = threads ? threads : 1;
        node.memory_mib = read_number(in, "RealMemory", MOST_MIB);
        node.features = read_features(in, "Features");
        node.changing_features = read_features(in, "ChangingFeatures");
        node.other_gres = read_other_gres(in);
        node.spec_cpus = read_name(in, "CpuSpecList");
        node.smallest_socket = smallest_socket(&node);
    }
    GP_EACH_HOST (host, gp_span_of(read_hosts(in, "NodeName")))
        new_node(in, host->name, node);
}

/* scontrol puts these in a list, "JobDefaults=DefCpuPerGPU=4"; each is inherited by itself. */
static void read_gpu_default(reader *in, const char *key, uint64_t *setting)
{
    gp_span value = gp_word_value(in->line, key), list = gp_word_value(in->line, "JobDefaults");
    for (gp_span item; !value.start && gp_span_next(&list, ',', &item);)
        value = gp_word_value(item, key);
    if (value.start)
        *setting = number_in(in, key, value, MOST_MIB);
}

/* Slurm has one field for the two, and scontrol shows an unset one as UNLIMITED for each node. */
static void read_memory(reader *in, const char *cpu_key, const char *node_key, uint64_t *per_cpu,
                        uint64_t *per_node)
{
    bool is_per_cpu = gp_word_value(in->line, cpu_key).start != NULL;
    uint64_t mib = read_number(in, is_per_cpu ? cpu_key : node_key, MOST_MIB);
    if (!is_per_cpu && !mib)
        return;
    *per_cpu = is_per_cpu ? mib : 0;
    *per_node = is_per_cpu ? 0 : mib;
}

/* A partition's own unit replaces the cluster's, and with it the counting of memory. */
static void read_selection(reader *in, gp_live_partition *partition)
{
    static const char key[] = "SelectTypeParameters";
    bool memory = says(in, key, "CR_CORE_MEMORY") || says(in, key, "CR_SOCKET_MEMORY") ||
                  says(in, key, "CR_CPU_MEMORY") || says(in, key, "CR_MEMORY");
    bool sockets = says(in, key, "CR_SOCKET") || says(in, key, "CR_SOCKET_MEMORY");
    bool threads = says(in, key, "CR_CPU") || says(in, key, "CR_CPU_MEMORY");
    if (memory || sockets || threads || says(in, key, "CR_CORE")) {
        partition->single_threads = threads;
        partition->tracks_memory = memory;
        partition->whole_sockets = sockets;
    }
    partition->one_task_per_core |= says(in, key, "CR_ONE_TASK_PER_CORE");
    partition->least_loaded |= says(in, key, "CR_LLN") || says(in, "LLN", "YES");
}

/* NULL too for `unset`, which is scontrol's word for that. */
static const char *read_name_but(reader *in, const char *key, const char *unset)
{
    return gp_span_is_any_case(gp_word_value(in->line, key), unset) ? NULL : read_name(in, key);
}

static void read_access(reader *in, gp_live_partition *partition)
{
    bool has_tier = gp_word_value(in->line, "PriorityTier").start;
    partition->tier = has_tier ? (uint32_t)read_number(in, "PriorityTier", UINT16_MAX) : 1;
    partition->qos = read_name_but(in, "QoS", "N/A");
    partition->allowed_groups = read_name_but(in, "AllowGroups", "ALL");
    partition->account_door.allowed = read_name_but(in, "AllowAccounts", "ALL");
    partition->account_door.denied = read_name(in, "DenyAccounts");
    partition->qos_door.allowed = read_name_but(in, "AllowQos", "ALL");
    partition->qos_door.denied = read_name(in, "DenyQos");
    partition->is_root_only = says(in, "RootOnly", "YES");
    partition->needs_reservation = says(in, "ReqResv", "YES");
    partition->is_hidden |= says(in, "Hidden", "YES") || says(in, "PrivateData", "partitions");
}

static gp_live_partition read_settings(reader *in)
{
    gp_live_partition own = in->inherited;
    read_gpu_default(in, "DefCpuPerGPU", &own.def_cpus_per_gpu);
    read_gpu_default(in, "DefMemPerGPU", &own.def_mem_per_gpu);
    read_memory(in, "DefMemPerCPU", "DefMemPerNode", &own.def_mem_per_cpu, &own.def_mem_per_node);
    read_memory(in, "MaxMemPerCPU", "MaxMemPerNode", &own.max_mem_per_cpu, &own.max_mem_per_node);
    read_selection(in, &own);
    read_access(in, &own);
    own.max_minutes = read_time(in, "MaxTime", GP_FOREVER);
    own.default_minutes = read_time(in, "DefaultTime", own.max_minutes);
    own.min_nodes = (uint32_t)read_number(in, "MinNodes", UINT32_MAX);
    own.max_nodes = (uint32_t)read_number(in, "MaxNodes", UINT32_MAX);
    own.max_cpus_per_socket = (uint32_t)read_number(in, "MaxCPUsPerSocket", MOST_CPUS);
    /* The key Exclusive is from 26.05. */
    own.is_exclusive = says(in, "OverSubscribe", "EXCLUSIVE") || says(in, "Exclusive", "NODE") ||
                       says(in, "Exclusive", "TOPO");
    own.is_closed = says(in, "State", "DRAIN") || says(in, "State", "INACTIVE");
    own.alternate = read_name(in, "Alternate");
    return own;
}

static void read_partition(reader *in, const char *name)
{
    if (!strcmp(name, "DEFAULT")) {
        in->inherited = read_settings(in);
        return;
    }
    gp_live_partition *partition =
        claim(in, &in->cluster->partitions_by_name, name, sizeof(*partition));
    if (!partition)
        return;
    *partition = read_settings(in);
    partition->name = name;
    partition->hosts = read_hosts(in, "Nodes");
    GP_APPEND(in->arena, &in->cluster->partitions, partition);
    if (says(in, "Default", "YES"))
        in->cluster->default_partition = name;
}

static void read_reservation(reader *in, const char *name)
{
    gp_live_reservation *reservation =
        claim(in, &in->cluster->reservations_by_name, name, sizeof(*reservation));
    if (!reservation)
        return;
    *reservation = (gp_live_reservation){
        .name = name,
        .hosts = read_hosts(in, "Nodes"),
        .partition = read_name(in, "PartitionName"),
        .is_magnetic = says(in, "Flags", "MAGNETIC"),
        .is_flexible = says(in, "Flags", "FLEX") || says(in, "Flags", "ANY_NODES"),
    };
    GP_APPEND(in->arena, &in->cluster->reservations, reservation);
}

static bool opens_with(const reader *in, const char *key)
{
    gp_span line = in->line;
    return gp_span_skip(&line, key) && gp_span_skip(&line, "=") &&
           gp_word_value(in->line, key).length;
}

static void read_line(reader *in)
{
    if (!in->line.length || in->line.start[0] == '#')
        return;
    if (memchr(in->line.start, '\0', in->line.length) ||
        memchr(in->line.start, '\r', in->line.length))
        fail(in, "expected plain text, with a line feed after each line, not", in->line);
    else if (opens_with(in, "NodeName"))
        read_nodes(in);
    else if (opens_with(in, "PartitionName"))
        read_partition(in, gp_span_copy(in->arena, gp_word_value(in->line, "PartitionName")));
    else if (opens_with(in, "ReservationName"))
        read_reservation(in, gp_span_copy(in->arena, gp_word_value(in->line, "ReservationName")));
    else
        fail(in, "expected NodeName=, PartitionName= or ReservationName=, not", in->line);
}

/* Slurm 22.05 names a cloud node that is powered down only in its partitions. */
static void place_node(reader *in, gp_span host, gp_live_partition *partition)
{
    gp_live_node *node = gp_map_find(&in->cluster->nodes_by_name, host);
    if (!node)
        node = new_node(in, host, (gp_live_node){.is_hidden = true});
    if (!node)
        return;
    partition->node_count++;
    if (!node->gpus.total)
        partition->nodes_without_gpus++;
    if (node->cpus || node->is_hidden)
        GP_APPEND(in->arena, &node->partitions, partition->name);
}

static int by_node_name(const void *a, const void *b)
{
    return strverscmp((*(gp_live_node *const *)a)->name, (*(gp_live_node *const *)b)->name);
}

const gp_cluster *gp_cluster_read(gp_span text, gp_arena *arena, const char **why)
{
    reader in = {.cluster = GP_NEW(arena, gp_cluster, 1), .arena = arena};
    gp_span_skip(&text, "\xef\xbb\xbf"); /* a byte-order mark */
    while (text.length && !in.error && !arena->failed) {
        in.line =
            gp_span_trim(gp_span_until(&text, "\n")); /* an empty one too, so that it counts */
        gp_span_take(&text, 1);
        in.line_number++;
        read_line(&in);
    }
    for (size_t i = 0; !in.error && !arena->failed && i < in.cluster->partitions.count; i++) {
        gp_live_partition *partition = in.cluster->partitions.items[i];
        GP_EACH_HOST (host, gp_span_of(partition->hosts))
            place_node(&in, host->name, partition);
    }
    *why = arena->failed ? "out of memory" : in.error;
    if (*why)
        return NULL;
    if (in.cluster->nodes.count)
        qsort(in.cluster->nodes.items, in.cluster->nodes.count, sizeof(void *), by_node_name);
    return in.cluster;
}
