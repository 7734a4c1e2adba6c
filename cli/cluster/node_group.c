/* A cluster of ten thousand nodes has a few dozen kinds, and people want to read about those. */
#include "node_group.h"

#include <string.h>

#include "cli/common/output.h"

enum { ALIKE_PERCENT = 98 };

bool memory_is_alike(uint64_t least_mib, uint64_t most_mib)
{
    return least_mib * 100 >= most_mib * ALIKE_PERCENT;
}

bool name_set_add(gp_map *set, const char *name, gp_arena *arena)
{
    void **place = cli_need(gp_map_place(set, arena, name));
    bool is_new = !*place;
    *place = (void *)name;
    return is_new;
}

static const char *hardware_of(const slurm_node *node, gp_arena *arena)
{
    gp_text text = gp_text_in(arena);
    gp_text_printf(&text, "%u %u %u", node->cpus, node->sockets, node->threads_per_core);
    for (size_t i = 0; i < node->gpus.count; i++)
        gp_text_printf(&text, " %s:%u", node->gpus.items[i].type, node->gpus.items[i].count);
    for (size_t i = 0; i < node->partitions.count; i++)
        gp_text_printf(&text, ",%s", node->partitions.items[i]);
    return gp_text_string(&text);
}

static node_group group_of_one(const slurm_node *node, const gp_map *counted, gp_arena *arena)
{
    node_group group = {.like = node,
                        .hardware = hardware_of(node, arena),
                        .least_mib = node->memory_mib,
                        .most_mib = node->memory_mib};
    for (size_t i = 0; i < node->features.count; i++)
        if (gp_map_find(counted, gp_span_of(node->features.items[i])))
            cli_names_add(&group.features, node->features.items[i], arena);
    for (size_t i = 0; i < node->gpus.count; i++) {
        group.has_cores |= node->gpus.items[i].sockets != 0;
        group.lacks_cores |= node->has_registered && !node->gpus.items[i].sockets;
    }
    return group;
}

static bool same_names(gp_names a, gp_names b)
{
    size_t same = 0;
    while (same < a.count && same < b.count && !strcmp(a.items[same], b.items[same]))
        same++;
    return same == a.count && same == b.count;
}

/* Takes a lone node's figures into `group`, if they are alike. */
static bool join(node_group *group, const node_group *lone)
{
    uint64_t least = lone->least_mib < group->least_mib ? lone->least_mib : group->least_mib;
    uint64_t most = lone->most_mib > group->most_mib ? lone->most_mib : group->most_mib;
    if (group->type != lone->type || !memory_is_alike(least, most) ||
        strcmp(group->hardware, lone->hardware) != 0 ||
        !same_names(group->features, lone->features))
        return false;
    group->least_mib = least;
    group->most_mib = most;
    group->has_cores |= lone->has_cores;
    group->lacks_cores |= lone->lacks_cores;
    return true;
}

node_groups node_groups_of(const slurm_cluster *cluster, const gp_policy *policy,
                           const gp_map *counted, gp_arena *arena)
{
    node_groups groups = {0};
    for (size_t i = 0; i < cluster->nodes.count; i++) {
        const slurm_node *node = &cluster->nodes.items[i];
        const gp_node_type *type = policy ? gp_policy_host(policy, gp_span_of(node->name)) : NULL;
        if (!type && !node->gpus.total)
            continue;
        node_group lone = group_of_one(node, counted, arena);
        lone.type = type;
        size_t at = 0;
        while (at < groups.count && !join(&groups.items[at], &lone))
            at++;
        if (at == groups.count) {
            groups.items = cli_need(gp_arena_grow(arena, groups.items, at, sizeof(node_group)));
            groups.items[groups.count++] = lone;
        }
        cli_names_add(&groups.items[at].hosts, node->name, arena);
    }
    return groups;
}
