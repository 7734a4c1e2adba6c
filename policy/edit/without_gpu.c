/* An exclusion holds in every partition of a job, so those that it keeps must agree on it. */
#include "steps.h"

static bool excludes_nothing_of(const gp_partition *partition, const gp_partition *other)
{
    GP_EACH (node, partition->excluded)
        if (gp_node_in_partition(node, other->name) && !GP_HOLDS(other->excluded, node))
            return false;
    return true;
}

static bool exclude_alike(const gp_partition *a, const gp_partition *b)
{
    return excludes_nothing_of(a, b) && excludes_nothing_of(b, a);
}

static bool agrees(const gp_partition *partition, const gp_partition *lead, gp_partitions kept)
{
    if (partition->request->gres_count)
        return false;
    if (gp_mode_edits(partition->mode) && !gp_partition_lets_in(partition, lead))
        return false;
    GP_EACH (other, kept)
        if (!exclude_alike(partition, other))
            return false;
    return exclude_alike(partition, lead);
}

gp_partitions gp_keep_off_gpu_nodes(const gp_eval *eval, gp_partitions partitions,
                                    const gp_partition *lead, gp_job *job)
{
    gp_partitions kept = {0};
    gp_node_types excluded = {0};
    GP_EACH (partition, partitions) {
        /* Its node types are sought among those of each partition so far, and back. */
        uint64_t types = partition->excluded.count;
        uint64_t steps =
            (kept.count + 1) * (1 + types + 2 * types * types / GP_COMPARISONS_PER_STEP);
        if (partition != lead && !gp_spend(eval->pass.effort, steps))
            continue;
        if (partition != lead && !agrees(partition, lead, kept))
            continue;
        GP_APPEND(eval->arena, &kept, partition);
        if (partition->faults)
            continue;
        GP_EACH (node, partition->excluded)
            if (!GP_HOLDS(excluded, node) &&
                gp_access_to(eval->policy, &eval->filter, node) != GP_EXCLUDED_BY_HOSTS)
                GP_APPEND(eval->arena, &excluded, node);
    }
    gp_exclude_hosts(eval, &excluded, job);
    return kept;
}
