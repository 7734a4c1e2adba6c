/* Node types and partitions, against the real ones. */
#include "drift.h"

#include "node_entry.h"

static const char *hosts_of(const drift_check *check, const node_group *group)
{
    return host_list_of(group->hosts, check->arena);
}

/* Whether two unlinked GPUs are left for a socket that has no linked ones. */
static bool has_socket_without_pair(const gp_node_type *type)
{
    uint64_t sockets = 0, linked = 0;
    for (size_t i = 0; i < type->link_count; i++) {
        sockets |= UINT64_C(1) << type->links[i].socket % 64;
        linked += type->links[i].gpu_count;
    }
    return linked && linked + 2 <= type->gpus &&
           (uint32_t)__builtin_popcountll(sockets) < type->sockets;
}

static void check_cores(const drift_check *check, const node_group *group)
{
    if (group->lacks_cores && group->type->nvlink == GP_NVLINK_PER_SOCKET)
        drift_error(check, group->type, "nvlink",
                    "gres.conf gives the GPUs of %s no Cores=, so Slurm cannot keep a job on a "
                    "pair; `gpu-policy topology` writes the lines",
                    hosts_of(check, group));
    if (group->has_cores && has_socket_without_pair(group->type))
        drift_warning(check, group->type, "nvlink",
                      "gres.conf gives the GPUs of %s Cores=, so a job whose CPUs are on a socket "
                      "without a bridge gets no pair, even on an idle node; leave Cores= out",
                      hosts_of(check, group));
}

static void check_group(const drift_check *check, const node_group *group)
{
    const gp_node_type *type = group->type;
    for (const node_difference *difference = node_differences(type, group, check->arena);
         difference; difference = difference->next)
        drift_error(check, type, difference->key, "Slurm gives %s %s, but the policy %s",
                    hosts_of(check, group), difference->slurm, difference->policy);
    if (type->sockets > 1)
        check_cores(check, group);
}

static void report_missing(const drift_check *check, const node_group *group, gp_map *names)
{
    const gp_policy *policy = check->policy;
    for (size_t i = 0; i < policy->node_type_count; i++) {
        const gp_node_type *type = &policy->node_types[i];
        if (!node_differences(type, group, check->arena)) {
            drift_error(check, type, "hosts", "%s would fit here, but no node type lists them",
                        hosts_of(check, group));
            return;
        }
    }
    json_t *entry = entry_of_group(group, policy, check->arena);
    drift_error(check, NULL, NULL, "the policy lacks the GPUs of %s; add to node_types: \"%s\": %s",
                hosts_of(check, group), entry_name(group, names, check->arena),
                entry_on_one_line(entry, check->arena));
    json_decref(entry);
}

typedef struct {
    const drift_check *check;
    gp_names unknown;
} host_search;

static void look_for_host(gp_span host, void *context)
{
    host_search *search = context;
    if (!gp_map_find(&search->check->cluster->all_names, host))
        cli_names_add(&search->unknown, cli_copy(search->check->arena, host), search->check->arena);
}

static void check_hosts(const drift_check *check, const gp_node_type *type)
{
    host_search search = {.check = check};
    gp_hostlist_each(gp_span_of(type->hosts), look_for_host, &search);
    if (search.unknown.count)
        drift_error(check, type, "hosts",
                    "Slurm does not know %s, and refuses a job that is steered off a node that it "
                    "does not know",
                    host_list_of(search.unknown, check->arena));
}

/* Whether any live node is of `type`, and in `partition` unless that is NULL. */
static bool has_nodes(const drift_check *check, const gp_node_type *type, const char *partition)
{
    for (size_t i = 0; i < check->groups.count; i++) {
        const node_group *group = &check->groups.items[i];
        bool is_of_type =
            group->type == type || (group->type && !group->type->hosts && !type->hosts &&
                                    !node_differences(type, group, check->arena));
        if (is_of_type &&
            (!partition || gp_names_hold(&group->like->partitions, gp_span_of(partition))))
            return true;
    }
    return false;
}

static const char *no_such_partition(const drift_check *check, const char *name)
{
    gp_speller speller = {.typed = gp_span_of(name)};
    for (size_t i = 0; i < check->cluster->partition_count; i++)
        gp_speller_offer(&speller, check->cluster->partitions[i].name);
    return gp_format(check->arena, "Slurm has no partition \"%s\"%s", GP_ESCAPED(name),
                     cli_did_you_mean(&speller, check->arena));
}

static void check_type(const drift_check *check, const gp_node_type *type)
{
    bool is_live = has_nodes(check, type, NULL);
    if (type->hosts)
        check_hosts(check, type);
    else if (!is_live)
        drift_error(check, type, NULL, "Slurm has no node like this; remove it, or give its hosts");
    for (size_t i = 0; i < type->partitions.count; i++) {
        const char *name = type->partitions.items[i];
        if (!cluster_partition(check->cluster, name))
            drift_error(check, type, "partitions", "%s", no_such_partition(check, name));
        else if (is_live && !has_nodes(check, type, name))
            drift_error(check, type, "partitions", "the partition %s holds none of these nodes",
                        GP_ESCAPED(name));
    }
}

static bool matches_a_partition(const drift_check *check, const char *pattern)
{
    for (size_t i = 0; i < check->cluster->partition_count; i++)
        if (gp_pattern_matches(pattern, check->cluster->partitions[i].name, false))
            return true;
    return false;
}

static void check_condition(const drift_check *check, const gp_rule *rule,
                            const gp_condition *condition)
{
    const gp_names *patterns = &condition->patterns[GP_MATCH_PARTITION];
    for (size_t i = 0; i < patterns->count; i++) {
        if (matches_a_partition(check, patterns->items[i]))
            continue;
        const char *key = gp_format(check->arena, "rules[%u].%s.partition",
                                    (unsigned)(rule - check->policy->rules),
                                    condition == &rule->when ? "when" : "unless");
        gp_findings_add(check->findings,
                        (gp_finding){.place = rule->place,
                                     .key = key,
                                     .text = no_such_partition(check, patterns->items[i]),
                                     .is_warning = true});
    }
}

void drift_in_nodes(const drift_check *check)
{
    const gp_policy *policy = check->policy;
    gp_map names = {0};
    for (size_t i = 0; i < policy->node_type_count; i++) {
        const gp_node_type *type = &policy->node_types[i];
        name_set_add(&names, type->name, check->arena);
        for (size_t j = 0; j < check->groups.count; j++)
            if (check->groups.items[j].type == type)
                check_group(check, &check->groups.items[j]);
        check_type(check, type);
    }
    for (size_t i = 0; i < check->groups.count; i++)
        if (!check->groups.items[i].type)
            report_missing(check, &check->groups.items[i], &names);
    for (size_t i = 0; i < policy->rule_count; i++) {
        check_condition(check, &policy->rules[i], &policy->rules[i].when);
        check_condition(check, &policy->rules[i], &policy->rules[i].unless);
    }
}
