/* The totals and shares of a node type, once its live nodes are known. */
#ifndef GP_LIVE_SHARES_H
#define GP_LIVE_SHARES_H

#include "node_groups.h"

/*
 * Sets those of `node`, which has its GPUs, from the live `group` and from its entry in the table:
 * `written`, or NULL for none.
 */
void gp_fit_shares(gp_policy *policy, const gp_node_type *written, const gp_node_group *group,
                   gp_node_type *node);

/* What a MIG profile's name says: "3g.20gb" is three sevenths of a GPU, with 20G. */
typedef struct {
    uint64_t sevenths, gib; /* 7 and 0 for a whole GPU */
} gp_mig_profile;

gp_mig_profile gp_mig_profile_of(const char *gres_type);

#endif
