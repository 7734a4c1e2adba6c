/* Sorts the live nodes into groups. */
#include "adoption.h"

#include "policy/slurm/notation.h"

/* More sets of features than this on the same hardware come from names of racks or switches. */
enum { MOST_FEATURE_SETS = 4 };

/* What the nodes of one hardware have for features. */
typedef struct {
    size_t nodes;
    gp_map sets;
    gp_map holders; /* to the number of nodes that have a feature */
    gp_names features;
} feature_census;

typedef struct {
    const gp_policy *policy;
    gp_arena *arena;
    gp_map listed_hosts;    /* to their entry in the table */
    gp_map listed_features; /* by the table */
    gp_map local_features;  /* those that say where a node stands, not what it is */
    gp_map first_groups;    /* by all that a group has in common but memory */
    gp_node_groups groups;
} sorter;

static void read_entry(sorter *all, const gp_node_type *entry)
{
    GP_EACH_HOST (host, gp_span_of(entry->hosts)) {
        const gp_live_node *node = gp_map_find(&all->policy->cluster->nodes_by_name, host->name);
        if (node)
            gp_map_claim(&all->listed_hosts, all->arena, node->name, entry);
    }
    GP_EACH (feature, entry->features)
        gp_map_claim(&all->listed_features, all->arena, feature, entry);
}

/* Shards that have a type are all on the GPUs of that type. */
uint32_t gp_shards_per_gpu(const gp_live_node *node)
{
    const gp_span shard = gp_span_of("shard");
    uint64_t shards = gp_tres_count(node->other_gres, shard, gp_span_of("")), gpus = 0;
    for (size_t i = 0; i < node->gpus.count; i++)
        if (gp_tres_count(node->other_gres, shard, gp_span_of(node->gpus.items[i].type)))
            gpus += node->gpus.items[i].count;
    return (uint32_t)gp_min(gp_over_up(shards, gpus ? gpus : node->gpus.total),
                            GP_MAX_CPUS_PER_NODE);
}

static const char *hardware_of(const gp_live_node *node, gp_arena *arena)
{
    return gp_format(arena, "%u %u %u %u %s", node->cpus, node->sockets, node->threads_per_core,
                     gp_shards_per_gpu(node), gp_gres_text(&node->gpus, arena));
}

static void count_features(feature_census *census, const gp_live_node *node, gp_arena *arena)
{
    gp_map_place(&census->sets, arena, gp_names_joined(arena, node->features, ","));
    census->nodes++;
    GP_EACH (feature, node->features) {
        size_t *holders = gp_map_entry_for(&census->holders, arena, feature, sizeof(*holders));
        if (holders && ++*holders == 1)
            GP_APPEND(arena, &census->features, feature);
    }
}

/* A feature that no node type lists may hold anywhere, so leaving one out is always safe. */
static void find_local_features(sorter *all, const gp_cluster *cluster)
{
    gp_map by_hardware = {0};
    struct {
        feature_census **items;
        size_t count;
    } censuses = {0};
    GP_EACH (node, cluster->nodes) {
        if (!node->gpus.total || !node->partitions.count)
            continue;

        feature_census *census = gp_map_entry_for(&by_hardware, all->arena,
                                                  hardware_of(node, all->arena), sizeof(*census));
        if (!census)
            return;
        if (!census->nodes)
            GP_APPEND(all->arena, &censuses, census);
        count_features(census, node, all->arena);
    }
    GP_EACH (census, censuses)
        GP_EACH (feature, census->features) {
            const size_t *holders = gp_map_find(&census->holders, gp_span_of(feature));
            if (census->sets.count > MOST_FEATURE_SETS && *holders < census->nodes)
                gp_map_entry_for(&all->local_features, all->arena, feature, 1);
        }
}

static gp_names features_that_count(const sorter *all, const gp_live_node *node)
{
    gp_names features = {0};
    GP_EACH (feature, node->features) {
        gp_span name = gp_span_of(feature);
        bool is_listed = gp_map_find(&all->listed_features, name);
        if (is_listed || (all->policy->discover && !gp_map_find(&all->local_features, name)))
            GP_APPEND(all->arena, &features, name.start);
    }
    return features;
}

static bool takes_memory(const gp_node_group *group, uint64_t mib)
{
    return gp_is_nearly(gp_min(group->least_mib, mib), gp_max(group->most_mib, mib));
}

uint32_t gp_sockets_of_links(const gp_node_type *type)
{
    uint64_t sockets = 0;
    for (size_t i = 0; i < type->link_count; i++)
        sockets |= UINT64_C(1) << type->links[i].socket % 64;
    return (uint32_t)__builtin_popcountll(sockets);
}

bool gp_links_are_misplaced(const gp_node_type *type, uint32_t gpus, uint64_t sockets)
{
    uint32_t listed = 0, live = (uint32_t)__builtin_popcountll(sockets);
    for (size_t i = 0; i < type->link_count; i++)
        listed += (uint32_t)type->links[i].gpu_count;
    bool has_lost_gpu = gpus < listed || gpus < type->gpus;
    bool is_one_group = type->link_count == 1 && listed == gpus;
    if (!live || !listed || has_lost_gpu || is_one_group)
        return false;
    uint32_t declared = gp_sockets_of_links(type);
    return live < declared || live > declared + gpus - listed;
}

static void sort_node(sorter *all, const gp_live_node *node, const gp_node_type *type)
{
    gp_names features = features_that_count(all, node);
    gp_text key = gp_text_in(all->arena);
    const char *kind = gp_format(all->arena, "%s,%s", hardware_of(node, all->arena),
                                 gp_names_joined(all->arena, features, ","));
    gp_text_printf(&key, "%s %s\n%u %s\n%s", kind, type ? type->name : "", node->smallest_socket,
                   node->other_gres ? node->other_gres : "",
                   gp_names_joined(all->arena, node->partitions, ","));
    if (type && gp_links_are_misplaced(type, node->gpus.total, node->gpus.sockets))
        gp_text_printf(&key, "\n%ju", node->gpus.sockets);

    gp_node_group **link =
        gp_map_entry_for(&all->first_groups, all->arena, gp_text_string(&key), sizeof(void *));
    while (link && *link && !takes_memory(*link, node->memory_mib))
        link = &(*link)->next_by_memory;
    if (link && !*link && (*link = GP_NEW(all->arena, gp_node_group, 1))) {
        **link = (gp_node_group){.like = node,
                                 .features = features,
                                 .least_mib = node->memory_mib,
                                 .kind = kind,
                                 .type = type};
        GP_APPEND(all->arena, &all->groups, *link);
    }
    if (all->arena->failed || !link || !*link)
        return;
    gp_node_group *group = *link;
    group->least_mib = gp_min(group->least_mib, node->memory_mib);
    group->most_mib = gp_max(group->most_mib, node->memory_mib);
    if (__builtin_popcountll(node->gpus.sockets) > __builtin_popcountll(group->gpu_sockets))
        group->gpu_sockets = node->gpus.sockets;
    GP_APPEND(all->arena, &group->hosts, node->name);
}

gp_node_groups gp_group_nodes(const gp_policy *policy, gp_arena *arena)
{
    const gp_cluster *cluster = policy->cluster;
    sorter all = {.policy = policy, .arena = arena};
    for (size_t i = 0; i < policy->table.count; i++)
        read_entry(&all, &policy->table.items[i]);
    if (policy->discover)
        find_local_features(&all, cluster);
    for (size_t i = 0; i < cluster->nodes.count && !arena->failed; i++) {
        const gp_live_node *node = cluster->nodes.items[i];
        const gp_node_type *type = gp_map_find(&all.listed_hosts, gp_span_of(node->name));
        if (node->partitions.count && (type || node->gpus.total || node->is_hidden))
            sort_node(&all, node, type);
    }
    return all.groups;
}
