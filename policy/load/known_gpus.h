/* What a GPU's name tells: its memory, its compute capability, and whether it is a MIG slice. */
#ifndef GP_KNOWN_GPUS_H
#define GP_KNOWN_GPUS_H

#include "policy/config/policy.h"

/* Gives each model that a node type holds the facts that its entry leaves out. */
void gp_complete_models(gp_policy *policy);

/*
 * The GPU memory by which these GPUs share their node with the others there. 0 where that is
 * unknown, and on a node with no slices.
 */
uint64_t gp_weight_of(const gp_node_gpus *gpus);

#endif
