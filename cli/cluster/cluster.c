/* Asks scontrol and sinfo, so that the command needs neither libslurm nor its structs. */
#include "cluster.h"

#include <string.h>

#include "cli/common/output.h"
#include "policy/slurm/cluster_text.h"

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
    cluster->shown = scontrol_read_nodes(text, arena);
    gp_map shown_by_name = index_nodes(cluster->shown, arena);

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
        const slurm_node *shown = gp_map_find(&shown_by_name, gp_span_of(name));
        if (shown && shown != &DOUBTFUL)
            nodes->items[nodes->count] = *shown;
        else
            why = ask_for_node(name, arena, &nodes->items[nodes->count]);
        nodes->count += !why;
    }
    cluster->by_name = index_nodes(*nodes, arena);
    return why;
}

static bool may_hide_cloud_nodes(gp_span config, gp_arena *arena)
{
    gp_span version = scontrol_setting(config, "SLURM_VERSION");
    return gp_span_skip(&version, "22.") && scontrol_setting(config, "SuspendProgram").length &&
           !strstr(cli_copy(arena, scontrol_setting(config, "PrivateData")), "cloud");
}

static void add_node(gp_text *text, const slurm_node *node)
{
    gp_text_printf(text, "NodeName=%s CPUs=%u Sockets=%u ThreadsPerCore=%u RealMemory=%ju Gres=",
                   node->name, node->cpus, node->sockets, node->threads_per_core, node->memory_mib);
    for (size_t i = 0; i < node->gpus.count; i++) {
        const slurm_gpus *gpus = &node->gpus.items[i];
        gp_text_printf(text, "gpu:%s%s%u,", gpus->type, *gpus->type ? ":" : "", gpus->count);
    }
    for (size_t i = 0; i < node->features.count; i++)
        gp_text_printf(text, "%s%s", i ? "," : " Features=", node->features.items[i]);
    gp_text_add(text, "\n");
}

/* Of a node that sinfo does not vouch for, only the name is taken, and only a plain one. */
static void add_nodes(gp_text *text, const slurm_cluster *cluster)
{
    for (size_t i = 0; i < cluster->nodes.count; i++)
        add_node(text, &cluster->nodes.items[i]);
    gp_map added = {0};
    for (size_t i = 0; i < cluster->shown.count; i++) {
        const char *name = cluster->shown.items[i].name;
        if (!*name || strpbrk(name, "[],") || gp_map_find(&cluster->by_name, gp_span_of(name)) ||
            gp_map_find(&added, gp_span_of(name)))
            continue;
        gp_map_entry_for(&added, text->arena, name, 1);
        gp_text_printf(text, "NodeName=%s\n", name);
    }
}

static void add_settings(gp_text *text, gp_span config)
{
    static const char *const keys[] = {"SelectTypeParameters", "JobDefaults",  "DefMemPerCPU",
                                       "DefMemPerNode",        "MaxMemPerCPU", "MaxMemPerNode"};
    gp_text_add(text, "PartitionName=DEFAULT");
    for (size_t i = 0; i < GP_COUNT_OF(keys); i++) {
        gp_span value = scontrol_setting(config, keys[i]);
        if (value.length)
            gp_text_printf(text, " %s=%.*s", keys[i], (int)value.length, value.start);
    }
    gp_text_add(text, "\n");
}

/* scontrol has the words of a cluster's text already; but it also has "No reservations". */
static const char *add_shown(gp_text *text, const char *what, const char *first_key)
{
    gp_span shown;
    const char *why =
        SLURM_ASK(text->arena, &shown, "scontrol", "--all", "--oneliner", "show", what);
    for (gp_span line; !why && gp_span_next(&shown, '\n', &line);)
        if (gp_span_skip(&line, first_key))
            gp_text_printf(text, "%s%.*s\n", first_key, (int)line.length, line.start);
    return why;
}

/* The nodes are those in `cluster`. */
static const char *ask_for_facts(gp_arena *arena, slurm_cluster *cluster)
{
    gp_text text = gp_text_in(arena);
    add_nodes(&text, cluster);
    add_settings(&text, cluster->config);
    const char *why = add_shown(&text, "partition", "PartitionName=");
    if (!why)
        why = add_shown(&text, "reservation", "ReservationName=");
    if (why)
        return why;
    cluster->facts = gp_cluster_read(gp_span_of(text.bytes), arena, &why);
    return why ? gp_format(arena, "cannot read what scontrol shows: %s", why) : NULL;
}

const gp_cluster *cluster_ask_facts(gp_span config, gp_arena *arena, const char **why)
{
    slurm_cluster cluster = {.config = config};
    const char *why_no_nodes = ask_for_nodes(arena, &cluster);
    if (why_no_nodes)
        cluster = (slurm_cluster){.config = config};
    const char *why_nothing = ask_for_facts(arena, &cluster);
    *why = why_nothing ? why_nothing : why_no_nodes;
    return cluster.facts;
}

const char *cluster_ask(gp_arena *arena, slurm_cluster *cluster)
{
    *cluster = (slurm_cluster){0};
    const char *why = SLURM_ASK(arena, &cluster->config, "scontrol", "show", "config");
    if (why)
        return why;
    if (may_hide_cloud_nodes(cluster->config, arena))
        cli_note("without PrivateData=cloud, Slurm 22.05 hides cloud nodes that are powered down");
    why = ask_for_nodes(arena, cluster);
    return why ? why : ask_for_facts(arena, cluster);
}
