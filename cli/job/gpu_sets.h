/* Sets of a node's GPUs, with bit (1 << index) for each of its first 64. */
#ifndef CLI_GPU_SETS_H
#define CLI_GPU_SETS_H

#include "cli/cluster/scontrol.h"

static inline uint32_t gpu_count(uint64_t set)
{
    return (uint32_t)__builtin_popcountll(set);
}

uint64_t gpus_of_group(const gp_link_group *group);

/* How many of a node's GPUs of one type are among `some`. Slurm may name them by index alone. */
uint32_t gpus_of_type(const slurm_gres *some, const slurm_node *node, const char *type);

#endif
