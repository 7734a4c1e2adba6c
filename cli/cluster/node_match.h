/* Which node type each live node is, and where the two differ. */
#ifndef CLI_NODE_MATCH_H
#define CLI_NODE_MATCH_H

#include "node_group.h"

/* To be read as "Slurm gives HOSTS <slurm>, but the policy <policy>". */
typedef struct node_difference {
    struct node_difference *next;
    const char *key;            /* of the node type */
    const char *slurm, *policy; /* "2 sockets", "says 4" */
} node_difference;

/*
 * The cluster's nodes, each group with its `type`: the one that names its hosts; else one without
 * `hosts` that it equals; else the nearest such with its GPUs that no other nodes equal.
 */
node_groups node_groups_matched(const slurm_cluster *cluster, const gp_policy *policy,
                                gp_arena *arena);

/* NULL where the type describes the group. */
node_difference *node_differences(const gp_node_type *type, const node_group *group,
                                  gp_arena *arena);

#endif
