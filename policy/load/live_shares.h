/* The totals and shares of a node type, once its live nodes are known. */
#ifndef GP_LIVE_SHARES_H
#define GP_LIVE_SHARES_H

#include "node_groups.h"

/*
 * Sets those of `node`, which has its GPUs, from the live `group` and from its entry in the table,
 * `written`, which is blank for a discovered one.
 */
void gp_fit_shares(gp_policy *policy, const gp_node_type *written, const gp_node_group *group,
                   gp_node_type *node);

#endif
