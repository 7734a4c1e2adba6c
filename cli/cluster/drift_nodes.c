/* The engine's list of drift as sentences, and a place in the table for each node without one. */
#include "drift.h"
#include "policy/load/adoption.h"

static const char *counted(const char *number, const char *noun)
{
    return cli_format("%s %s%s", number, noun, strcmp(number, "1") ? "s" : "");
}

/* To be read as "Slurm gives HOSTS <this>". */
static const char *difference_of(const gp_drift *drift)
{
    const char *key = drift->key, *live = drift->cluster, *says = drift->policy;
    if (!strcmp(key, "gpus")) {
        bool may_be_misspelt =
            *live && *says && gp_same_text(strrchr(live, ':'), strrchr(says, ':'));
        return cli_format("%s, but the policy says %s%s", *live ? live : "no GPUs",
                          *says ? says : "that they have some",
                          may_be_misspelt ? "; gres_type sets the name that Slurm uses" : "");
    }
    if (!strcmp(key, "cpus"))
        return cli_format("%s, but the policy says %s", counted(live, "usable CPU"), says);
    if (!strcmp(key, "memory"))
        return cli_format("%s for jobs, but the policy says %s", live, says);
    if (!strcmp(key, "sockets"))
        return cli_format("%s, but the policy says %s", counted(live, "socket"), says);
    if (!strcmp(key, "threads_per_core"))
        return cli_format("%s a core, but the policy counts %s", counted(live, "CPU"), says);
    if (!strcmp(key, "shards_per_gpu"))
        return cli_format(
            "%s a GPU, but the policy %s%s", counted(*live ? live : "0", "shard"),
            *says ? "says " : "gives them no share, so a shard may take the whole node", says);
    if (!strcmp(key, "partitions"))
        return cli_format("a place in the partition %s, but the policy does not list it",
                          GP_ESCAPED(live));
    if (*live)
        return cli_format("the feature %s, but the policy lists it only for other node types",
                          GP_ESCAPED(live));
    return cli_format("no feature %s, but the policy lists it", says);
}

static const char *sentence_for(const drift_check *check, const gp_drift *drift)
{
    bool lists_partition = !strcmp(drift->key, "partitions") && *drift->policy;
    if (!strcmp(drift->key, "node_types"))
        return "Slurm has no node like this; remove it, or give its hosts";
    if (!strcmp(drift->key, "hosts"))
        return cli_format("Slurm does not know %s; remove them", drift->hosts);
    if (!strcmp(drift->key, "nvlink"))
        return cli_format(
            "Slurm has the GPUs of %s on %s, but these groups are on %s, so no job is bound to "
            "one; give each group the Cores= of one socket, as `gpu-policy topology` writes them, "
            "with any config_overrides, and restart slurmd",
            drift->hosts, counted(drift->cluster, "socket"), drift->policy);
    if (lists_partition && gp_cluster_partition(check->cluster->facts, drift->policy))
        return cli_format("the partition %s holds none of these nodes", drift->policy);
    if (lists_partition)
        return drift_no_such("partition", drift->policy, check->partitions);
    return cli_format("Slurm gives %s %s", drift->hosts, difference_of(drift));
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
    drift_report(check, leaves_shards_open || is_coped_with, drift->type, key,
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

/* The written node type of a node that is the same machine, in whatever partitions and features. */
static const gp_node_type *twin_of(const drift_check *check, const char *host)
{
    const gp_cluster *facts = check->cluster->facts;
    const gp_live_node *node = gp_cluster_node(facts, host);
    GP_EACH (other, facts->nodes) {
        const gp_node_type *type = gp_policy_host(check->policy, gp_span_of(other->name));
        if (type && type->place.line && is_same_machine(node, other))
            return type;
    }
    return NULL;
}

static void report_unlisted(const drift_check *check, const entry_nodes *nodes, gp_map *names)
{
    const char *hosts = cli_ranges(nodes->hosts);
    const gp_node_type *twin = twin_of(check, nodes->hosts.items[0]);
    if (twin && check->policy->discover)
        drift_warning(check, twin, "hosts",
                      "%s would fit here; without a place, they have only their natural share",
                      hosts);
    else if (twin)
        drift_error(check, twin, "hosts", "%s would fit here, but no node type lists them", hosts);
    else if (!check->policy->discover)
        drift_error(check, NULL, NULL,
                    "the policy lacks the GPUs of %s; set \"discover\": true, or add to "
                    "node_types: \"%s\": %s",
                    hosts, entry_unused_name(nodes->like->name, names),
                    entry_on_one_line(entry_of_nodes(nodes, check->policy)));
}

void drift_in_nodes(const drift_check *check)
{
    const gp_policy *policy = check->policy;
    gp_map unlisted = {0}; /* the hosts that were discovered, or would be */
    GP_EACH_OF (drift, policy->drift.items, policy->drift.count) {
        if (drift->type)
            report_drift(check, drift);
        else
            cli_add_hosts(&unlisted, gp_span_of(drift->hosts));
    }
    GP_EACH_OF (type, policy->node_types, policy->node_type_count)
        if (!type->place.line)
            cli_add_hosts(&unlisted, gp_span_of(type->hosts));

    gp_map names = {0};
    GP_EACH_OF (type, policy->table.items, policy->table.count)
        cli_is_new(&names, type->name);
    entry_list entries = entry_list_of(check->cluster->facts, &unlisted);
    GP_EACH (nodes, entries)
        report_unlisted(check, nodes, &names);
}
