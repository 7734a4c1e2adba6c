/* Whether gres.conf has Cores= where a node type's linked groups need them, and only there. */
#include "drift_check.h"

#include "cli/common/output.h"
#include "policy/load/node_groups.h"
#include "policy/slurm/host_ranges.h"

/* The hosts of one node type, by what their slurmd has reported. */
typedef struct {
    gp_names with_cores, without_cores;
} reports;

static reports reports_of(const drift_check *check, const gp_node_type *type)
{
    reports found = {0};
    gp_names hosts = drift_hosts_of(check, type);
    for (size_t i = 0; i < hosts.count; i++) {
        const slurm_node *node = gp_map_find(&check->cluster->by_name, gp_span_of(hosts.items[i]));
        uint64_t sockets = 0;
        bool lacks_cores = false;
        for (size_t j = 0; j < node->gpus.count; j++) {
            sockets |= node->gpus.items[j].sockets;
            lacks_cores |= node->has_registered && !node->gpus.items[j].sockets;
        }
        if (lacks_cores)
            cli_names_add(&found.without_cores, node->name, check->arena);
        if (sockets)
            cli_names_add(&found.with_cores, node->name, check->arena);
    }
    return found;
}

static void check_type(const drift_check *check, const gp_node_type *type)
{
    gp_arena *arena = check->arena;
    uint64_t linked = 0;
    for (size_t i = 0; i < type->link_count; i++)
        linked += type->links[i].gpu_count;
    bool has_socket_without_pair =
        linked + 2 <= type->gpus && gp_sockets_of_links(type) < type->sockets;

    reports found = reports_of(check, type);
    if (type->nvlink == GP_NVLINK_PER_SOCKET && found.without_cores.count)
        drift_error(check, type, "nvlink",
                    "gres.conf gives the GPUs of %s no Cores=, so Slurm cannot keep a job on a "
                    "pair; `gpu-policy topology` writes the lines",
                    gp_host_ranges(found.without_cores, arena));
    if (found.with_cores.count && has_socket_without_pair)
        drift_warning(check, type, "nvlink",
                      "gres.conf gives the GPUs of %s Cores=, so a job whose CPUs are on a socket "
                      "without a bridge gets no pair, even on an idle node; leave Cores= out",
                      gp_host_ranges(found.with_cores, arena));
}

void drift_in_links(const drift_check *check)
{
    for (size_t i = 0; i < check->policy->node_type_count; i++)
        if (check->policy->node_types[i].link_count)
            check_type(check, &check->policy->node_types[i]);
}
