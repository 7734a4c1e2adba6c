/* Counts GPUs, to rank Try: lines and to tell a job what its size shuts it out of. */
#include "size.h"

uint64_t gp_count_gpus(const gp_policy *policy, gp_candidates candidates, gp_arena *arena,
                       bool *is_exact)
{
    bool *is_counted = GP_NEW(arena, bool, policy->index->all_gpus.count + 1);
    uint64_t gpus = 0;
    if (!is_counted)
        return 0;
    GP_EACH (each, candidates) {
        uint64_t hosts = gp_facts_of(policy, each->node)->hosts;
        *is_exact &= hosts != 0;
        GP_EACH_OF (part, each->parts, each->part_count) {
            if (!is_counted[part->node_gpus->id])
                gpus += gp_max(hosts, 1) * part->node_gpus->count;
            is_counted[part->node_gpus->id] = true;
        }
    }
    return gpus;
}

bool gp_misses_by_size(const gp_candidate *where)
{
    const uint64_t of_size =
        GP_BIT(GP_TOO_MANY_CPUS) | GP_BIT(GP_TOO_MUCH_MEMORY) | GP_BIT(GP_TOO_LONG);
    if (gp_codes_in(where->faults) & ~of_size)
        return false;
    return where->faults && !where->extra;
}
