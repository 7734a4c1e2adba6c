/* Counts and picks out GPUs in the lists that scontrol prints. */
#include "gpu_sets.h"

#include <string.h>

uint32_t gpus_of_type(const slurm_gres *some, const slurm_node *node, const char *type)
{
    if (node->gpus.count == 1)
        return some->total;
    uint64_t of_type = 0;
    for (size_t i = 0; i < node->used_gpus.count; i++)
        if (!strcmp(node->used_gpus.items[i].type, type))
            of_type = node->used_gpus.items[i].indexes;
    uint32_t count = 0;
    for (const slurm_gpus *gpus = some->items; gpus < some->items + some->count; gpus++)
        if (!strcmp(gpus->type, type))
            count += gpus->count;
        else if (!*gpus->type)
            count += gpu_count(gpus->indexes & of_type);
    return count;
}

uint64_t gpus_of_group(const gp_link_group *group)
{
    uint64_t gpus = 0;
    for (size_t i = 0; i < group->gpu_count; i++)
        gpus |= group->gpus[i] < 64 ? UINT64_C(1) << group->gpus[i] : 0;
    return gpus;
}
