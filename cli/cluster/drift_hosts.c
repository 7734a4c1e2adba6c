/* What some hosts of a node type have or lack, so that jobs cannot be kept to pairs or off them. */
#include "drift.h"
#include "policy/load/adoption.h"

/* Whether gres.conf has Cores= where a node type's linked groups need them, and only there. */
static void check_cores(const drift_check *check, const gp_node_type *type, gp_names with,
                        gp_names without)
{
    uint64_t linked = 0;
    GP_EACH_OF (group, type->links, type->link_count)
        linked += group->gpu_count;
    bool has_socket_without_pair =
        linked + 2 <= type->gpus && gp_sockets_of_links(type) < type->sockets;
    if (without.count && type->nvlink == GP_NVLINK_PER_SOCKET)
        drift_error(check, type, "nvlink",
                    "gres.conf gives the GPUs of %s no Cores=, so Slurm cannot keep a job on a "
                    "pair; `gpu-policy topology` writes the lines",
                    cli_ranges(without));
    if (with.count && has_socket_without_pair)
        drift_warning(check, type, "nvlink",
                      "gres.conf gives the GPUs of %s Cores=, so a job whose CPUs are on a socket "
                      "without a bridge gets no pair, even on an idle node; leave Cores= out",
                      cli_ranges(with));
}

/*
 * Whether only hosts keep the jobs of some node type off `other`. Such a list goes stale while a
 * job waits: it lacks the nodes that join, and from 24.11 one that leaves stops every update.
 */
static void check_steering(const drift_check *check, const gp_node_type *other, gp_names dynamic)
{
    GP_EACH_OF (home, check->policy->node_types, check->policy->node_type_count) {
        if (!gp_only_hosts_steer(check->policy, home, other))
            continue;
        if (!cli_flag("--json"))
            cli_note("only their hosts keep a job for %s off %s; give %s a feature, and list it in "
                     "the policy",
                     home->hosts, other->hosts, home->hosts);
        if (dynamic.count)
            drift_warning(check, other, NULL,
                          "jobs are kept off the dynamic nodes %s by name, which misses those that "
                          "join later; give %s a feature that they lack, and list it in the policy",
                          cli_ranges(dynamic), home->hosts);
        return;
    }
}

void drift_in_hosts(const drift_check *check)
{
    GP_EACH_OF (type, check->policy->node_types, check->policy->node_type_count) {
        gp_names with_cores = {0}, without_cores = {0}, dynamic = {0};
        GP_EACH_HOST (host, gp_span_of(type->hosts)) {
            const slurm_node *node = gp_map_find(&check->cluster->by_name, host->name);
            if (node && node->gpus.with_cores)
                CLI_APPEND(&with_cores, node->name);
            if (node && node->gpus.with_cores < node->gpus.total && node->has_registered)
                CLI_APPEND(&without_cores, node->name);
            if (node && node->is_dynamic)
                CLI_APPEND(&dynamic, node->name);
        }
        if (type->link_count)
            check_cores(check, type, with_cores, without_cores);
        check_steering(check, type, dynamic);
    }
}
