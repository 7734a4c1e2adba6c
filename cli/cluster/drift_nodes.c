/*
 * The engine's list of drift as sentences, and a place in the table for each node that lacks one.
 */
#include <string.h>

#include "drift_check.h"
#include "policy/load/adoption.h"

/* To be read as "Slurm gives HOSTS <has>, but the policy <says>". */
typedef struct {
    const char *has, *says;
} difference;

static const char *counted(const char *number, const char *noun, gp_arena *arena)
{
    return gp_format(arena, "%s %s%s", number, noun, strcmp(number, "1") ? "s" : "");
}

static difference gpus_differ(const drift_check *check, const gp_drift *drift)
{
    const char *says = *drift->policy ? drift->policy : "that they have some";
    bool may_be_misspelt =
        *drift->cluster && gp_same_text(strrchr(drift->cluster, ':'), strrchr(says, ':'));
    return (difference){
        *drift->cluster ? drift->cluster : "no GPUs",
        gp_format(check->arena, "says %s%s", says,
                  may_be_misspelt ? "; gres_type sets the name that Slurm uses" : "")};
}

static difference difference_of(const drift_check *check, const gp_drift *drift)
{
    gp_arena *arena = check->arena;
    const char *key = drift->key, *live = drift->cluster;
    const char *says = gp_format(arena, "says %s", drift->policy);
    if (!strcmp(key, "gpus"))
        return gpus_differ(check, drift);
    if (!strcmp(key, "cpus"))
        return (difference){counted(live, "usable CPU", arena), says};
    if (!strcmp(key, "memory"))
        return (difference){gp_format(arena, "%s for jobs", live), says};
    if (!strcmp(key, "sockets"))
        return (difference){counted(live, "socket", arena), says};
    if (!strcmp(key, "threads_per_core"))
        return (difference){gp_format(arena, "%s a core", counted(live, "CPU", arena)),
                            gp_format(arena, "counts %s", drift->policy)};
    if (!strcmp(key, "shards_per_gpu"))
        return (difference){
            gp_format(arena, "%s a GPU", counted(*live ? live : "0", "shard", arena)),
            *drift->policy ? says : "gives them no share, so a shard may take the whole node"};
    if (!strcmp(key, "partitions"))
        return (difference){gp_format(arena, "a place in the partition %s", GP_ESCAPED(live)),
                            "does not list it"};
    if (*live)
        return (difference){gp_format(arena, "the feature %s", GP_ESCAPED(live)),
                            "lists it only for other node types"};
    return (difference){gp_format(arena, "no feature %s", drift->policy), "lists it"};
}

static const char *sentence_for(const drift_check *check, const gp_drift *drift)
{
    gp_arena *arena = check->arena;
    bool lists_partition = !strcmp(drift->key, "partitions") && *drift->policy;
    if (!strcmp(drift->key, "node_types"))
        return "Slurm has no node like this; remove it, or give its hosts";
    if (!strcmp(drift->key, "hosts"))
        return gp_format(arena, "Slurm does not know %s; remove them", drift->hosts);
    if (!strcmp(drift->key, "nvlink"))
        return gp_format(arena,
                         "Slurm has the GPUs of %s on %s, but these groups are on %s, so no job is "
                         "bound to one; give each group the Cores= of one socket, as `gpu-policy "
                         "topology` writes them, with any config_overrides, and restart slurmd",
                         drift->hosts, counted(drift->cluster, "socket", arena), drift->policy);
    if (lists_partition && gp_cluster_partition(check->cluster->facts, drift->policy))
        return gp_format(arena, "the partition %s holds none of these nodes", drift->policy);
    if (lists_partition)
        return drift_no_such(check, "partition", drift->policy, drift_partitions(check));
    difference found = difference_of(check, drift);
    return gp_format(arena, "Slurm gives %s %s, but the policy %s", drift->hosts, found.has,
                     found.says);
}

/* Less than half of what the node has, as with "506M" for "506G". The controller would obey it. */
static bool is_a_slip(const gp_drift *drift)
{
    uint64_t live = 0;
    if (!strcmp(drift->key, "memory") && gp_read_size(gp_span_of(drift->cluster), &live))
        return drift->type->memory_mib < live / 2;
    if (!strcmp(drift->key, "cpus") && gp_read_count(gp_span_of(drift->cluster), &live))
        return drift->type->cpus < live / 2;
    return false;
}

/* A site that discovers has left the other differences to the controller, which copes with each. */
static void report_drift(const drift_check *check, const gp_drift *drift)
{
    const char *key = strcmp(drift->key, "node_types") ? drift->key : NULL;
    bool breaks_promise = !strcmp(drift->key, "nvlink");
    bool leaves_shards_open = !strcmp(drift->key, "shards_per_gpu");
    bool is_coped_with = check->policy->discover && !is_a_slip(drift) && !breaks_promise;
    drift_report(check, leaves_shards_open || is_coped_with, drift->type, key, "%s",
                 sentence_for(check, drift));
}

static bool is_same_machine(const gp_live_node *a, const gp_live_node *b)
{
    if (a->cpus != b->cpus || a->sockets != b->sockets || a->gpus.count != b->gpus.count ||
        !gp_is_nearly(a->memory_mib, b->memory_mib))
        return false;
    for (size_t i = 0; i < a->gpus.count; i++)
        if (a->gpus.items[i].count != b->gpus.items[i].count ||
            strcmp(a->gpus.items[i].type, b->gpus.items[i].type) != 0)
            return false;
    return true;
}

/* NULL too for one that was discovered. */
static const gp_node_type *written_type_of(const drift_check *check, const char *host)
{
    const gp_node_type *type = gp_policy_host(check->policy, gp_span_of(host));
    return type && type->place.line ? type : NULL;
}

/* The node type of a node that is the same machine, whatever its partitions and features. */
static const gp_node_type *twin_of(const drift_check *check, const char *host)
{
    const gp_cluster *facts = check->cluster->facts;
    const gp_live_node *node = gp_cluster_node(facts, host);
    for (size_t i = 0; i < facts->nodes.count; i++) {
        const gp_node_type *type = written_type_of(check, facts->nodes.items[i]->name);
        if (type && is_same_machine(node, facts->nodes.items[i]))
            return type;
    }
    return NULL;
}

static void report_unlisted(const drift_check *check, const entry_nodes *nodes, gp_map *names)
{
    const char *hosts = gp_host_ranges(nodes->hosts, check->arena);
    const gp_node_type *twin = twin_of(check, nodes->hosts.items[0]);
    if (twin && check->policy->discover) {
        drift_warning(check, twin, "hosts",
                      "%s would fit here; without a place, they have only their natural share",
                      hosts);
    } else if (twin) {
        drift_error(check, twin, "hosts", "%s would fit here, but no node type lists them", hosts);
    } else if (!check->policy->discover) {
        json_t *entry = entry_of_nodes(nodes, check->policy, check->arena);
        drift_error(check, NULL, NULL,
                    "the policy lacks the GPUs of %s; set \"discover\": true, or add to "
                    "node_types: \"%s\": %s",
                    hosts, entry_unused_name(nodes->like->name, names, check->arena),
                    entry_on_one_line(entry, check->arena));
        json_decref(entry);
    }
}

/* Those that were discovered, or would be. */
static gp_map unlisted_hosts(const drift_check *check)
{
    const gp_policy *policy = check->policy;
    gp_map unlisted = {0};
    for (size_t i = 0; i < policy->drift.count; i++)
        if (!policy->drift.items[i].type)
            cli_add_hosts(&unlisted, check->arena, gp_span_of(policy->drift.items[i].hosts));
    for (size_t i = 0; i < policy->node_type_count; i++)
        if (!policy->node_types[i].place.line)
            cli_add_hosts(&unlisted, check->arena, gp_span_of(policy->node_types[i].hosts));
    return unlisted;
}

void drift_in_nodes(const drift_check *check)
{
    const gp_policy *policy = check->policy;
    for (size_t i = 0; i < policy->drift.count; i++)
        if (policy->drift.items[i].type)
            report_drift(check, &policy->drift.items[i]);

    gp_map unlisted = unlisted_hosts(check), names = {0};
    for (size_t i = 0; i < policy->table.count; i++)
        entry_unused_name(policy->table.items[i].name, &names, check->arena);
    entry_list entries = entry_list_of(check->cluster->facts, &unlisted, check->arena);
    for (size_t i = 0; i < entries.count; i++)
        report_unlisted(check, entries.items[i], &names);
}
