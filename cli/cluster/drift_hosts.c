/* What some hosts of a node type have or lack, so that jobs cannot be kept to pairs or off them. */
#include "drift.h"
#include "policy/load/adoption.h"

/* Those live nodes of a type that pass `test`, as ranges; "" for none. */
static const char *hosts_that(bool (*test)(const slurm_node *), const drift_check *check,
                              const gp_node_type *type)
{
    gp_names hosts = {0};
    GP_EACH_OF (node, check->cluster->nodes.items, check->cluster->nodes.count)
        if (test(node) && gp_policy_host(check->policy, gp_span_of(node->name)) == type)
            CLI_APPEND(&hosts, node->name);
    return cli_ranges(hosts);
}

static bool has_cores(const slurm_node *node)
{
    GP_EACH_OF (gpus, node->gpus.items, node->gpus.count)
        if (gpus->sockets)
            return true;
    return false;
}

static bool lacks_cores(const slurm_node *node)
{
    GP_EACH_OF (gpus, node->gpus.items, node->gpus.count)
        if (!gpus->sockets)
            return node->has_registered;
    return false;
}

static bool is_dynamic(const slurm_node *node)
{
    return node->is_dynamic;
}

/* Whether gres.conf has Cores= where a node type's linked groups need them, and only there. */
static void check_type(const drift_check *check, const gp_node_type *type)
{
    uint64_t linked = 0;
    for (size_t i = 0; i < type->link_count; i++)
        linked += type->links[i].gpu_count;
    bool has_socket_without_pair =
        linked + 2 <= type->gpus && gp_sockets_of_links(type) < type->sockets;

    const char *without = hosts_that(lacks_cores, check, type),
               *with = hosts_that(has_cores, check, type);
    if (type->nvlink == GP_NVLINK_PER_SOCKET && *without)
        drift_error(check, type, "nvlink",
                    "gres.conf gives the GPUs of %s no Cores=, so Slurm cannot keep a job on a "
                    "pair; `gpu-policy topology` writes the lines",
                    without);
    if (*with && has_socket_without_pair)
        drift_warning(check, type, "nvlink",
                      "gres.conf gives the GPUs of %s Cores=, so a job whose CPUs are on a socket "
                      "without a bridge gets no pair, even on an idle node; leave Cores= out",
                      with);
}

void drift_in_links(const drift_check *check)
{
    for (size_t i = 0; i < check->policy->node_type_count; i++)
        if (check->policy->node_types[i].link_count)
            check_type(check, &check->policy->node_types[i]);
}

/*
 * A node type whose jobs only hosts keep off `other`; NULL for none. Such a list goes stale while a
 * job waits: it lacks the nodes that join, and from 24.11 one that leaves stops every update.
 */
static const gp_node_type *home_that_excludes(const gp_policy *policy, const gp_node_type *other)
{
    for (size_t i = 0; i < policy->node_type_count; i++)
        if (gp_only_hosts_steer(policy, &policy->node_types[i], other))
            return &policy->node_types[i];
    return NULL;
}

void drift_in_steering(const drift_check *check)
{
    GP_EACH_OF (other, check->policy->node_types, check->policy->node_type_count) {
        const gp_node_type *home = home_that_excludes(check->policy, other);
        const char *dynamic = home ? hosts_that(is_dynamic, check, other) : "";
        if (*dynamic)
            drift_warning(check, other, NULL,
                          "jobs are kept off the dynamic nodes %s by name, which misses those that "
                          "join later; give %s a feature that they lack, and list it in the policy",
                          dynamic, home->hosts);
    }
}

void drift_suggest_a_feature(const gp_policy *policy)
{
    GP_EACH_OF (other, policy->node_types, policy->node_type_count) {
        const gp_node_type *home = home_that_excludes(policy, other);
        if (home)
            cli_note("only their hosts keep a job for %s off %s; give %s a feature, and list it in "
                     "the policy",
                     home->hosts, other->hosts, home->hosts);
    }
}
