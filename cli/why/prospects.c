/* Counts the idle GPUs on a job's candidates, and the nodes on which it could start. */
#include "prospects.h"

static bool has_idle_group(const gp_node_type *type, const slurm_node *node, uint64_t gpus)
{
    for (size_t i = 0; i < type->link_count; i++)
        if (gpu_count(gpus_of_group(&type->links[i]) & ~node->used_gpus.indexes) >= gpus)
            return true;
    return type->nvlink == GP_NVLINK_ALL;
}

static uint64_t idle_of(const slurm_node *node, const gp_candidate *where)
{
    uint64_t idle = 0;
    for (size_t i = 0; i < where->part_count; i++) {
        const gp_node_gpus *gpus = where->parts[i].node_gpus;
        idle += gpus->count -
                gp_min(gpus->count, gpus_of_type(&node->used_gpus, node, gpus->gres_type));
    }
    return idle;
}

prospects prospects_on(const gp_policy *policy, const slurm_cluster *cluster,
                       const gp_candidate *where)
{
    prospects found = {0};
    const gp_size *asked = &where->asked;
    uint64_t nodes = gp_max(asked->nodes, 1), gpus = gp_over_up(asked->gpus, nodes);
    for (const slurm_node *node = cluster->nodes.items;
         node < cluster->nodes.items + cluster->nodes.count; node++) {
        bool in_partition =
            !where->partition || gp_names_hold(&node->partitions, gp_span_of(where->partition));
        if (!node->takes_jobs || !in_partition ||
            gp_policy_host(policy, gp_span_of(node->name)) != where->node)
            continue;
        uint64_t idle = idle_of(node, where);
        bool has_room = idle >= gpus && node->used_cpus + asked->cpus / nodes <= node->cpus &&
                        node->used_memory_mib + asked->memory_mib / nodes <= node->memory_mib;
        found.idle_gpus += idle;
        found.with_room += has_room;
        found.with_links += has_room && has_idle_group(where->node, node, gpus);
    }
    return found;
}

bool prospects_wait_for_links(const gp_decision *decision, const slurm_cluster *cluster)
{
    bool is_linked = false, has_unlinked = false;
    for (const gp_diagnostic *notice = decision->notices; notice; notice = notice->next)
        is_linked |= notice->code == GP_PAIR;
    GP_EACH (each, decision->candidates) {
        if (each->faults)
            continue;
        prospects found = prospects_on(decision->policy, cluster, each);
        if (found.with_links >= each->asked.nodes && gp_candidates_hold(decision->kept, each))
            return false;
        has_unlinked |= found.with_room >= each->asked.nodes;
    }
    return is_linked && has_unlinked;
}
