/* Asks scontrol and sinfo, so that the command needs neither libslurm nor its structs. */
#include "cluster.h"

#include <string.h>

#include "cli/common/output.h"

/* In a map of nodes by name, it stands for a name that came twice. */
static const slurm_node DOUBTFUL;

static gp_map index_nodes(slurm_nodes nodes, gp_arena *arena)
{
    gp_map map = {0};
    for (size_t i = 0; i < nodes.count; i++) {
        void **place = cli_need(gp_map_place(&map, arena, nodes.items[i].name));
        *place = *place ? (void *)&DOUBTFUL : &nodes.items[i];
    }
    return map;
}

/* A node that is shown alone is the first of its text, and so certain. */
static const char *ask_for_node(const char *name, gp_arena *arena, slurm_node *node)
{
    gp_span text;
    const char *why =
        SLURM_ASK(arena, &text, "scontrol", "--all", "--details", "show", "node", name);
    if (why)
        return why;
    slurm_nodes shown = scontrol_read_nodes(text, arena);
    if (!shown.count)
        return gp_format(arena, "cannot read what scontrol shows of node %s", GP_ESCAPED(name));
    *node = shown.items[0];
    return NULL;
}

/* sinfo prints no free text here, so it can vouch for the names. */
static const char *ask_for_nodes(gp_arena *arena, slurm_cluster *cluster)
{
    gp_span names, text;
    const char *why = SLURM_ASK(arena, &names, "sinfo", "--all", "--local", "--noheader", "--Node",
                                "--sort=N", "--Format=NodeList:");
    if (!why)
        why = SLURM_ASK(arena, &text, "scontrol", "--all", "--future", "--details", "show", "node");
    if (why)
        return why;
    cluster->all_names = index_nodes(scontrol_read_nodes(text, arena), arena);

    slurm_nodes *nodes = &cluster->nodes;
    gp_map seen = {0};
    for (gp_span line; !why && gp_span_next(&names, '\n', &line);) {
        const char *name = cli_copy(arena, gp_span_trim(line));
        void **place = cli_need(gp_map_place(&seen, arena, name));
        if (*place)
            continue;
        *place = nodes;
        nodes->items =
            cli_need(gp_arena_grow(arena, nodes->items, nodes->count, sizeof(slurm_node)));
        const slurm_node *shown = gp_map_find(&cluster->all_names, gp_span_of(name));
        if (shown && shown != &DOUBTFUL)
            nodes->items[nodes->count] = *shown;
        else
            why = ask_for_node(name, arena, &nodes->items[nodes->count]);
        nodes->count += !why;
    }
    cluster->by_name = index_nodes(*nodes, arena);
    return why;
}

void cluster_read_partitions(gp_span text, gp_arena *arena, slurm_cluster *cluster)
{
    for (gp_span line; gp_span_next(&text, '\n', &line);) {
        gp_span name = scontrol_field(line, "PartitionName");
        if (!name.length)
            continue;
        cluster->partitions = cli_need(gp_arena_grow(
            arena, cluster->partitions, cluster->partition_count, sizeof(slurm_partition)));
        cluster->partitions[cluster->partition_count++] =
            (slurm_partition){cli_copy(arena, name), line};
    }
}

static bool may_hide_cloud_nodes(gp_span config, gp_arena *arena)
{
    gp_span version = scontrol_setting(config, "SLURM_VERSION");
    return gp_span_skip(&version, "22.") && scontrol_setting(config, "SuspendProgram").length &&
           !strstr(cli_copy(arena, scontrol_setting(config, "PrivateData")), "cloud");
}

const char *cluster_ask(gp_arena *arena, slurm_cluster *cluster)
{
    *cluster = (slurm_cluster){0};
    gp_span partitions;
    const char *why = SLURM_ASK(arena, &cluster->config, "scontrol", "show", "config");
    if (!why)
        why = SLURM_ASK(arena, &partitions, "scontrol", "--all", "--oneliner", "show", "partition");
    if (why)
        return why;
    if (may_hide_cloud_nodes(cluster->config, arena))
        cli_note("without PrivateData=cloud, Slurm 22.05 hides cloud nodes that are powered down");
    cluster_read_partitions(partitions, arena, cluster);
    return ask_for_nodes(arena, cluster);
}

const slurm_partition *cluster_partition(const slurm_cluster *cluster, const char *name)
{
    for (size_t i = 0; i < cluster->partition_count; i++)
        if (!strcmp(cluster->partitions[i].name, name))
            return &cluster->partitions[i];
    return NULL;
}

const char *cluster_plugins_after_ours(const slurm_cluster *cluster, const char *setting,
                                       gp_arena *arena)
{
    plugin_list plugins = scontrol_plugins(cluster->config, setting, arena);
    return plugins.has_ours ? cli_joined(arena, plugins.after_ours) : NULL;
}
