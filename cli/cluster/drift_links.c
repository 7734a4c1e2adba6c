/* Whether Slurm has each node's GPUs on the sockets that its NVLink layout counts on. */
#include "drift_check.h"

#include "cli/common/output.h"
#include "policy/slurm/host_ranges.h"

/* The hosts of one node type, by what their slurmd has reported. */
typedef struct {
    gp_names with_cores, without_cores;
    gp_names crowded; /* their GPUs are on fewer sockets than there are groups */
} reports;

/*
 * Without config_overrides, 22.05 shows the sockets of slurm.conf but puts GPUs on the real ones.
 */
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
        if (sockets && (size_t)__builtin_popcountll(sockets) < type->link_count)
            cli_names_add(&found.crowded, node->name, check->arena);
    }
    return found;
}

static void check_type(const drift_check *check, const gp_node_type *type)
{
    gp_arena *arena = check->arena;
    uint64_t socket_set = 0, linked = 0;
    for (size_t i = 0; i < type->link_count; i++) {
        socket_set |= UINT64_C(1) << type->links[i].socket % 64;
        linked += type->links[i].gpu_count;
    }
    size_t sockets = (size_t)__builtin_popcountll(socket_set);
    /* As the table has it: on a node with too few sockets, the engine has given up the promise. */
    bool has_socket_for_each_group = linked == type->gpus && sockets == type->link_count;
    bool has_socket_without_pair = linked + 2 <= type->gpus && sockets < type->sockets;

    reports found = reports_of(check, type);
    if (type->nvlink == GP_NVLINK_PER_SOCKET && found.without_cores.count)
        drift_error(check, type, "nvlink",
                    "gres.conf gives the GPUs of %s no Cores=, so Slurm cannot keep a job on a "
                    "pair; `gpu-policy topology` writes the lines",
                    gp_host_ranges(found.without_cores, arena));
    if (has_socket_for_each_group && found.crowded.count)
        drift_error(check, type, "nvlink",
                    "Slurm has the GPUs of %s on fewer than %zu sockets, so it cannot keep a job "
                    "in one group; give them the lines of `gpu-policy topology "
                    "--socket-per-group`, config_overrides too, and restart their slurmd",
                    gp_host_ranges(found.crowded, arena), type->link_count);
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
