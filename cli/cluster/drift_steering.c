/*
 * Node types that a job is kept off only by a list of their hosts. Such a list goes stale while the
 * job waits: it lacks the nodes that join, and from 24.11 one that leaves stops every update.
 */
#include "cli/common/output.h"
#include "drift_check.h"
#include "policy/config/index.h"
#include "policy/lint/steering.h"
#include "policy/slurm/host_ranges.h"

/* A node type whose jobs only hosts keep off `other`; NULL for none. */
static const gp_node_type *home_that_excludes(const gp_policy *policy, const gp_node_type *other)
{
    for (size_t i = 0; i < policy->node_type_count; i++)
        if (gp_only_hosts_steer(policy, &policy->node_types[i], other))
            return &policy->node_types[i];
    return NULL;
}

static void warn_if_dynamic(const drift_check *check, const gp_node_type *home,
                            const gp_node_type *other)
{
    gp_names dynamic = {0};
    for (size_t i = 0; i < check->cluster->nodes.count; i++) {
        const slurm_node *node = &check->cluster->nodes.items[i];
        if (node->is_dynamic && gp_policy_host(check->policy, gp_span_of(node->name)) == other)
            cli_names_add(&dynamic, node->name, check->arena);
    }
    if (dynamic.count)
        drift_warning(check, other, NULL,
                      "jobs are kept off the dynamic nodes %s by name, which misses those that "
                      "join later; give %s a feature that they lack, and list it in the policy",
                      gp_host_ranges(dynamic, check->arena), home->hosts);
}

void drift_in_steering(const drift_check *check)
{
    const gp_policy *policy = check->policy;
    for (size_t i = 0; i < policy->node_type_count; i++) {
        const gp_node_type *other = &policy->node_types[i];
        const gp_node_type *home = home_that_excludes(policy, other);
        if (home)
            warn_if_dynamic(check, home, other);
    }
}

void drift_suggest_a_feature(const gp_policy *policy)
{
    for (size_t i = 0; i < policy->node_type_count; i++) {
        const gp_node_type *other = &policy->node_types[i];
        const gp_node_type *home = home_that_excludes(policy, other);
        if (home)
            cli_note("only their hosts keep a job for %s off %s; give %s a feature, and list it in "
                     "the policy",
                     home->hosts, other->hosts, home->hosts);
    }
}
