/*
 * Asks scontrol, so that the command needs neither libslurm nor its structs. It does not ask sinfo,
 * whose time grows with the square of the nodes.
 */
#include "live.h"

/* A node that is shown alone is the first of its text, and so certain. */
static slurm_node ask_for_node(const char *name)
{
    gp_span text;
    cli_must(SLURM_ASK(&text, "scontrol", "--all", "--future", "--details", "show", "node", name));
    slurm_nodes shown = scontrol_read_nodes(text);
    if (!shown.count)
        cli_fail("cannot read what scontrol shows of node %s", GP_ESCAPED(name));
    return shown.items[0];
}

/* scontrol has the words of a cluster's text already; but it also has "No reservations". */
static const char *add_shown(gp_text *text, const char *what, const char *first_key)
{
    gp_span shown;
    const char *why = SLURM_ASK(&shown, "scontrol", "--all", "--local", "--oneliner", "show", what);
    for (gp_span line; !why && gp_span_next(&shown, '\n', &line);)
        if (gp_span_skip(&line, first_key))
            gp_text_printf(text, "%s%.*s\n", first_key, (int)line.length, line.start);
    return why;
}

/* A node's free text can look like another node. `partitions` has none, so it vouches for names. */
static const char *ask_for_nodes(gp_span partitions, slurm_cluster *cluster)
{
    gp_span text;
    const char *why =
        SLURM_ASK(&text, "scontrol", "--all", "--local", "--future", "--details", "show", "node");
    if (why)
        return why;
    gp_map real = {0}, seen = {0}, doubtful = {0}, taken = {0};
    for (gp_span line; gp_span_next(&partitions, '\n', &line);)
        cli_add_hosts(&real, gp_word_value(line, "Nodes"));
    slurm_nodes shown = scontrol_read_nodes(text);
    GP_EACH_OF (node, shown.items, shown.count)
        if (!cli_is_new(&seen, node->name))
            cli_is_new(&doubtful, node->name);

    GP_EACH_OF (node, shown.items, shown.count) {
        bool is_real = gp_map_find(&real, gp_span_of(node->name));
        if (!cli_is_new(&taken, node->name))
            continue;
        if (is_real && gp_map_find(&doubtful, gp_span_of(node->name)))
            *node = ask_for_node(node->name);
        if (is_real && !node->is_future)
            CLI_APPEND(&cluster->nodes, *node);
        else
            CLI_APPEND(&cluster->others, node->name);
    }
    GP_EACH_OF (node, cluster->nodes.items, cluster->nodes.count)
        gp_map_claim(&cluster->by_name, &cli_arena, node->name, node);
    return NULL;
}

/* Those that node_features/helpers can change. It shows each as "Feature = NAME Helper=PATH". */
static gp_names helpers_features(gp_span config)
{
    gp_names features = {0};
    for (gp_span line; gp_span_next(&config, '\n', &line);) {
        gp_span value = scontrol_setting(line, "Feature");
        if (value.length)
            CLI_APPEND(&features, cli_copy(gp_span_until(&value, " ")));
    }
    return features;
}

/* Of a node that gets no jobs, only the name is taken, and only a plain one. */
static void add_nodes(gp_text *text, const slurm_cluster *cluster)
{
    gp_names changeable = helpers_features(cluster->config);
    GP_EACH_OF (node, cluster->nodes.items, cluster->nodes.count) {
        gp_text_printf(text, "NodeName=%s CPUs=%u Sockets=%u ThreadsPerCore=%u RealMemory=%ju",
                       node->name, node->cpus, node->sockets, node->threads_per_core,
                       node->memory_mib);
        gp_text_printf(text,
                       " CpuSpecList=%s Gres=%s Features=%s ChangingFeatures=", node->spec_cpus,
                       node->gres, gp_names_joined(&cli_arena, node->features, ","));
        GP_EACH (name, node->features)
            if (gp_names_hold(&changeable, gp_span_of(name)) ||
                !gp_names_hold(&node->active_features, gp_span_of(name)))
                gp_text_printf(text, "%s,", name);
        gp_text_add(text, "\n");
    }
    GP_EACH (name, cluster->others)
        if (*name && !strpbrk(name, "[],"))
            gp_text_printf(text, "NodeName=%s\n", name);
}

static void add_settings(gp_text *text, gp_span config)
{
    static const char *const keys[] = {"SelectTypeParameters", "JobDefaults",  "DefMemPerCPU",
                                       "DefMemPerNode",        "MaxMemPerCPU", "MaxMemPerNode",
                                       "PrivateData"};
    gp_text_add(text, "PartitionName=DEFAULT");
    for (size_t i = 0; i < GP_COUNT_OF(keys); i++) {
        gp_span value = scontrol_setting(config, keys[i]);
        if (value.length)
            gp_text_printf(text, " %s=%.*s", keys[i], (int)value.length, value.start);
    }
    gp_text_add(text, "\n");
}

const char *cluster_ask_facts(slurm_cluster *cluster)
{
    gp_text partitions = cli_text(), text = cli_text();
    const char *why = add_shown(&partitions, "partition", "PartitionName=");
    if (why)
        return why;
    const char *why_no_nodes = ask_for_nodes(gp_span_of(partitions.bytes), cluster);
    if (!why_no_nodes)
        add_nodes(&text, cluster);
    add_settings(&text, cluster->config);
    gp_text_add(&text, gp_text_string(&partitions));
    why = add_shown(&text, "reservation", "ReservationName=");
    if (why)
        return why;
    cluster->facts = gp_cluster_read(gp_span_of(text.bytes), &cli_arena, &why);
    return why ? cli_format("cannot read what scontrol shows: %s", why) : why_no_nodes;
}

const char *cluster_try(slurm_cluster *cluster)
{
    *cluster = (slurm_cluster){0};
    const char *why = SLURM_ASK(&cluster->config, "scontrol", "show", "config");
    gp_span version = scontrol_setting(cluster->config, "SLURM_VERSION");
    if (gp_span_skip(&version, "22.") &&
        scontrol_setting(cluster->config, "SuspendProgram").length &&
        !gp_list_has(scontrol_setting(cluster->config, "PrivateData"), "cloud"))
        cli_note("without PrivateData=cloud, Slurm 22.05 hides cloud nodes that are powered down");
    return why ? why : cluster_ask_facts(cluster);
}

slurm_cluster cluster_ask(void)
{
    slurm_cluster cluster;
    cli_must(cluster_try(&cluster));
    return cluster;
}
