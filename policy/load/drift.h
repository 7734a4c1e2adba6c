/* The table beside the live nodes: which node type each group is, and where the two differ. */
#ifndef GP_DRIFT_H
#define GP_DRIFT_H

#include "node_groups.h"

/* Gives the groups that no `hosts` name the node type without `hosts` that they are, if any. */
void gp_match_groups(const gp_policy *policy, gp_node_groups groups, gp_arena *scratch);

/* Lists every difference, in `arena`. */
gp_drifts gp_find_drift(const gp_policy *policy, gp_node_groups groups, gp_arena *arena);

/* Whether a node type has these very GPUs, under Slurm's names for them. */
bool gp_has_gpus(const gp_node_type *type, const gp_live_gres *gres);

/* Adds `node=gpu09 node_type=big key=memory policy=256G cluster=250G`, safe for a log. */
void gp_text_add_drift(gp_text *text, const gp_drift *drift);

#endif
