/* Compares node types with live nodes. `hosts` is optional, so that also tells which is which. */
#include "adoption.h"

#include <string.h>

#include "policy/config/index.h"
#include "policy/slurm/notation.h"

/* How far a difference sets a node from a node type. */
enum { COST_OF_A_LABEL = 1, COST_OF_HARDWARE = 1000, COST_OF_OTHER_GPUS = 100000 };

typedef struct {
    const gp_policy *policy;
    const gp_node_type *type;
    gp_arena *arena;
    gp_drifts found; /* with no hosts yet */
    size_t cost;
} comparison;

static void differ(comparison *with, const char *key, const char *policy, const char *cluster,
                   size_t cost)
{
    GP_APPEND(with->arena, &with->found, ((gp_drift){with->type, "", key, policy, cluster}));
    with->cost += cost;
}

bool gp_has_gpus(const gp_node_type *type, const gp_live_gres *gres)
{
    for (size_t i = 0; i < gres->count; i++)
        if (gp_gpus_of_type(type, gres->items[i].type) != gres->items[i].count)
            return false;
    return gres->total == type->gpus;
}

static const char *figure_text(uint32_t figure, gp_arena *arena)
{
    return figure ? gp_format(arena, "%u", figure) : "";
}

static void compare_gpus(comparison *with, const gp_live_gres *live)
{
    const gp_node_type *type = with->type;
    bool agrees = type->gpus ? gp_has_gpus(type, live) : live->total > 0;
    if (agrees)
        return;
    gp_live_gpus items[GP_MAX_MODELS_PER_NODE];
    gp_live_gres written = {.items = items, .count = type->gpus ? type->model_count : 0};
    for (size_t i = 0; i < written.count; i++)
        items[i] = (gp_live_gpus){type->models[i].gres_type, type->models[i].count};
    differ(with, "gpus", gp_gres_text(&written, with->arena), gp_gres_text(live, with->arena),
           COST_OF_OTHER_GPUS);
}

static void compare_count(comparison *with, const char *key, uint32_t written, uint32_t live)
{
    if (written && written != live)
        differ(with, key, figure_text(written, with->arena), gp_format(with->arena, "%u", live),
               COST_OF_HARDWARE);
}

/* A table may well round memory down a little. */
static void compare_memory(comparison *with, const gp_node_group *group)
{
    uint64_t written = with->type->memory_mib;
    bool is_near =
        gp_is_nearly(written, group->least_mib) && gp_is_nearly(written, group->most_mib);
    if (written && (written > group->least_mib || !is_near))
        differ(with, "memory", gp_size_text(with->arena, written),
               gp_size_text(with->arena, group->least_mib),
               is_near ? COST_OF_A_LABEL : COST_OF_HARDWARE);
}

static void compare_labels(comparison *with, const gp_node_group *group)
{
    const gp_node_type *type = with->type;
    const gp_names *features = &group->features, *partitions = &group->like->partitions;
    for (size_t i = 0; i < type->features.count; i++)
        if (!gp_names_hold(features, gp_span_of(type->features.items[i])))
            differ(with, "features", type->features.items[i], "", COST_OF_A_LABEL);

    bool leaves_features_to_slurm = with->policy->discover && !type->features.count;
    for (size_t i = 0; i < features->count && !leaves_features_to_slurm; i++) {
        gp_span name = gp_span_of(features->items[i]);
        if (gp_map_find(&with->policy->index->features, name) &&
            !gp_names_hold(&type->features, name))
            differ(with, "features", "", features->items[i], COST_OF_A_LABEL);
    }
    for (size_t i = 0; i < partitions->count; i++)
        if (!gp_node_in_partition(type, partitions->items[i]))
            differ(with, "partitions", "", partitions->items[i], COST_OF_A_LABEL);
}

static comparison compare(const gp_policy *policy, const gp_node_type *type,
                          const gp_node_group *group, gp_arena *arena)
{
    const gp_live_node *node = group->like;
    comparison with = {.policy = policy, .type = type, .arena = arena};
    compare_gpus(&with, &node->gpus);
    compare_count(&with, "cpus", type->cpus, node->cpus);
    compare_memory(&with, group);
    compare_count(&with, "sockets", type->sockets, node->sockets);
    /* One thread is also what a node type has that is silent. */
    if (type->threads_per_core > 1 || !policy->discover)
        compare_count(&with, "threads_per_core", type->threads_per_core, node->threads_per_core);
    if (gp_links_are_misplaced(type, node->gpus.total, group->gpu_sockets))
        differ(&with, "nvlink", gp_format(arena, "%u", gp_sockets_of_links(type)),
               gp_format(arena, "%d", __builtin_popcountll(group->gpu_sockets)), COST_OF_A_LABEL);
    uint32_t shards = gp_shards_per_gpu(node);
    if (type->shards_per_gpu != shards && (type->shards_per_gpu || !policy->discover))
        differ(&with, "shards_per_gpu", figure_text(type->shards_per_gpu, arena),
               figure_text(shards, arena), COST_OF_A_LABEL);
    compare_labels(&with, group);
    return with;
}

/* Whether the node could be of this type after a change of count, or of the type's spelling. */
static bool is_related(const gp_policy *policy, const gp_node_type *type, const gp_live_node *node)
{
    for (size_t i = 0; i < node->gpus.count; i++) {
        const char *gres_type = node->gpus.items[i].type;
        const gp_model *model = gp_policy_model(policy, gp_span_of(gres_type));
        if (gp_gpus_of_type(type, gres_type) || (model && gp_node_gpus_of(type, model)))
            return true;
    }
    return false;
}

/*
 * Takes the nearest node type that costs less than `too_far`. One in `taken` has found its nodes
 * already; but a site that discovers nothing has always had it stand for all nodes with its GPUs,
 * and for the same machine with fewer.
 */
static void match_nearest(const gp_policy *policy, gp_node_group *group, size_t too_far,
                          const bool *taken, gp_arena *scratch)
{
    size_t least = too_far;
    for (size_t i = 0; i < policy->table.count; i++) {
        const gp_node_type *type = &policy->table.items[i];
        if (type->hosts || !is_related(policy, type, group->like))
            continue;
        size_t cost = compare(policy, type, group, scratch).cost;
        bool has_its_gpus = cost < COST_OF_OTHER_GPUS;
        bool has_lost_gpus =
            group->like->gpus.total < type->gpus && cost < COST_OF_OTHER_GPUS + COST_OF_HARDWARE;
        if (taken && taken[i] && (policy->discover || !(has_its_gpus || has_lost_gpus)))
            continue;
        if (cost == least && group->type)
            group->is_ambiguous = true;
        if (cost < least) {
            least = cost;
            group->type = type;
            group->is_ambiguous = false;
        }
    }
}

void gp_match_groups(const gp_policy *policy, gp_node_groups groups, gp_arena *scratch)
{
    bool *taken = GP_NEW(scratch, bool, policy->table.count + 1);
    if (!taken)
        return;
    GP_EACH (group, groups) {
        if (!group->type)
            match_nearest(policy, group, COST_OF_HARDWARE, NULL, scratch);
        if (group->type)
            taken[group->type - policy->table.items] = true;
    }
    GP_EACH (group, groups)
        if (!group->type)
            match_nearest(policy, group, SIZE_MAX, taken, scratch);
}

/* Groups that differ from the table in the same way make one drift. */
typedef struct {
    gp_drift drift;
    gp_names hosts;
} drift_entry;

typedef struct {
    const gp_policy *policy;
    gp_arena *arena;
    gp_map by_text;
    drift_entry **items;
    size_t count;
} drift_list;

static void note(drift_list *list, gp_drift drift, gp_names hosts)
{
    const char *text = gp_format(list->arena, "%s\n%s\n%s\n%s", drift.type ? drift.type->name : "",
                                 drift.key, drift.policy, drift.cluster);
    drift_entry *entry = gp_map_entry_for(&list->by_text, list->arena, text, sizeof(*entry));
    if (!entry)
        return;
    if (!entry->drift.key)
        GP_APPEND(list->arena, list, entry);
    entry->drift = drift;
    for (size_t i = 0; i < hosts.count; i++)
        GP_APPEND(list->arena, &entry->hosts, hosts.items[i]);
}

/* Whether any live node may be of `type`, and in `partition` unless that is NULL. */
static bool has_nodes(const drift_list *list, gp_node_groups groups, const gp_node_type *type,
                      const char *partition)
{
    GP_EACH (group, groups) {
        if (partition && !gp_names_hold(&group->like->partitions, gp_span_of(partition)))
            continue;
        bool may_be =
            group->is_ambiguous && !type->hosts && is_related(list->policy, type, group->like);
        if (group->type == type || may_be)
            return true;
    }
    return false;
}

/* What the table has and the cluster lacks. */
static void note_absences(drift_list *list, gp_node_groups groups, const gp_node_type *type)
{
    gp_names unknown = {0};
    GP_EACH_HOST (host, gp_span_of(type->hosts))
        if (!gp_map_find(&list->policy->cluster->nodes_by_name, host->name))
            GP_APPEND(list->arena, &unknown, gp_span_copy(list->arena, host->name));
    if (unknown.count)
        note(list, (gp_drift){type, "", "hosts", gp_host_ranges(unknown, list->arena), ""},
             unknown);

    bool is_live = has_nodes(list, groups, type, NULL);
    if (!is_live && !type->hosts)
        note(list, (gp_drift){type, "", "node_types", type->name, ""}, (gp_names){0});
    GP_EACH (name, type->partitions) {
        if (!gp_cluster_partition(list->policy->cluster, name) ||
            (is_live && !has_nodes(list, groups, type, name)))
            note(list, (gp_drift){type, "", "partitions", name, ""}, (gp_names){0});
    }
}

static void note_differences(drift_list *list, const gp_node_group *group)
{
    if (group->like->is_hidden)
        return;
    if (group->type) {
        gp_drifts found = compare(list->policy, group->type, group, list->arena).found;
        for (size_t i = 0; i < found.count; i++)
            note(list, found.items[i], group->hosts);
    } else if (!list->policy->discover) {
        note(list, (gp_drift){NULL, "", "gpus", "", gp_gres_text(&group->like->gpus, list->arena)},
             group->hosts);
    }
}

gp_drifts gp_find_drift(const gp_policy *policy, gp_node_groups groups, gp_arena *arena)
{
    drift_list list = {.policy = policy, .arena = arena};
    for (size_t i = 0; i < groups.count; i++)
        note_differences(&list, groups.items[i]);
    for (size_t i = 0; i < policy->table.count; i++)
        note_absences(&list, groups, &policy->table.items[i]);

    gp_drifts drifts = {0};
    for (size_t i = 0; i < list.count; i++) {
        list.items[i]->drift.hosts = gp_host_ranges(list.items[i]->hosts, arena);
        GP_APPEND(arena, &drifts, list.items[i]->drift);
    }
    return drifts;
}

static void add_field(gp_text *text, const char *key, const char *value)
{
    enum { MOST_BYTES = 256 };
    const char *quote = strchr(value, ' ') ? "\"" : "";
    gp_text_printf(text, "%s=%s", key, quote);
    gp_text_add_escaped(text, gp_span_of(*value ? value : "none"), MOST_BYTES);
    gp_text_add(text, quote);
}

void gp_text_add_drift(gp_text *text, const gp_drift *drift)
{
    add_field(text, "node", drift->hosts);
    add_field(text, " node_type", drift->type ? drift->type->name : "");
    add_field(text, " key", drift->key);
    add_field(text, " policy", drift->policy);
    add_field(text, " cluster", drift->cluster);
}
