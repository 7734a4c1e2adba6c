/* Live nodes that are alike, and so could be one node type. */
#ifndef CLI_NODE_GROUP_H
#define CLI_NODE_GROUP_H

#include "cluster.h"
#include "policy/slurm/host_ranges.h"

typedef struct {
    const slurm_node *like;   /* the first of them */
    const char *hardware;     /* the same for groups that differ only in features or memory */
    const gp_node_type *type; /* the policy's for them, or NULL */
    gp_names hosts;
    gp_names features; /* those that count */
    uint64_t least_mib, most_mib;
    bool has_cores, lacks_cores; /* a slurmd has reported GPUs with Cores=, or without */
} node_group;

typedef struct {
    node_group *items;
    size_t count;
} node_groups;

/*
 * Groups the nodes that have GPUs or that the `hosts` of `policy` name, which also sets `type`.
 * Of their features, only those in `counted` matter. `policy` may be NULL.
 */
node_groups node_groups_of(const slurm_cluster *cluster, const gp_policy *policy,
                           const gp_map *counted, gp_arena *arena);

/* Like nodes report a little more or less memory, by firmware and kernel. */
bool memory_is_alike(uint64_t least_mib, uint64_t most_mib);

#define host_list_of gp_host_ranges

/* Adds a name to a map that serves as a set. Returns whether it is new. */
bool name_set_add(gp_map *set, const char *name, gp_arena *arena);

#endif
