/* Writing a policy's entries for a person to read and edit. */
#ifndef CLI_NODE_ENTRY_H
#define CLI_NODE_ENTRY_H

#include "cli/common/output.h"
#include "cluster.h"

/* The nodes of one entry. */
typedef struct {
    const gp_node_type *like; /* the one of them with the least memory */
    gp_names hosts;
    const gp_policy *discovered; /* that holds `like`; NULL for nodes that are only planned */
} entry_nodes;

typedef struct {
    entry_nodes **items;
    size_t count;
} entry_list;

/* The cluster's GPU nodes as `discover` sorts them: those in `only`, or all where that is NULL. */
entry_list entry_list_of(const gp_cluster *cluster, const gp_map *only, gp_arena *arena);

/* The key of the model that Slurm calls `gres_type`: as `policy`, which may be NULL, has it. */
const char *entry_model_key(const char *gres_type, const gp_policy *policy, gp_arena *arena);

/* A `node_types` entry. For one that is to join a `policy`, only the features that it lists. */
json_t *entry_of_nodes(const entry_nodes *nodes, const gp_policy *policy, gp_arena *arena);

/* One of an entry's linked groups. `gpus` has a bit for each. */
json_t *entry_of_group(uint64_t gpus, uint32_t socket);

/* `name`, with a number if it is `taken` already; and then it is. */
const char *entry_unused_name(const char *name, gp_map *taken, gp_arena *arena);

/* JSON on one line; and on several, broken only where a line would be too long. */
const char *entry_on_one_line(const json_t *value, gp_arena *arena);
const char *entry_laid_out(const json_t *value, gp_arena *arena);

#endif
