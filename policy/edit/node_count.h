/* Holding a job to the numbers of nodes on which it fits. */
#ifndef GP_NODE_COUNT_H
#define GP_NODE_COUNT_H

#include "plan.h"

/* Keeps the job to this many nodes, without making it take them. */
void gp_cap_nodes(gp_plan *plan, uint64_t cap);

/* Caps the nodes where Slurm could give the job more than it fits on. */
void gp_hold_to_nodes_that_fit(gp_plan *plan);

#endif
