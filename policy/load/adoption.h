/* What the parts of gp_policy_adopt_cluster share. */
#ifndef GP_ADOPTION_H
#define GP_ADOPTION_H

#include "loading.h"

/* Live nodes that are alike. A cluster of ten thousand nodes has a few dozen such groups. */
typedef struct gp_node_group {
    const gp_live_node *like; /* the first of them */
    gp_names hosts;
    gp_names features; /* those that count */
    uint64_t least_mib, most_mib;
    uint64_t gpu_sockets; /* of the one whose GPUs are on the most */
    const char *kind; /* the same for groups that differ only in partitions, memory or other GRES */
    const gp_node_type *type; /* the table's for them, or NULL */
    bool is_ambiguous;        /* several node types without `hosts` are as like them */
    struct gp_node_group *next_by_memory;
} gp_node_group;

typedef struct {
    gp_node_group **items;
    size_t count;
} gp_node_groups;

/*
 * Groups the nodes of the policy's cluster that get jobs and may have GPUs, or that the table
 * lists. Sets `type` where `hosts` name them.
 */
gp_node_groups gp_group_nodes(const gp_policy *policy, gp_arena *arena);

/*
 * Whether a type's linked groups cannot lie as it says, where Slurm has `gpus` on `sockets`. Slurm
 * shows only which sockets have some GPU, and may number them another way, so they are counted.
 */
bool gp_links_are_misplaced(const gp_node_type *type, uint32_t gpus, uint64_t sockets);

/* How many sockets the type's linked groups are on. */
uint32_t gp_sockets_of_links(const gp_node_type *type);

/* 0 for a node with no shards. */
uint32_t gp_shards_per_gpu(const gp_live_node *node);

/* Like nodes report a little more or less memory, by firmware and kernel. */
static inline bool gp_is_nearly(uint64_t a, uint64_t b)
{
    enum { ALIKE_PERCENT = 98 };
    return gp_min(a, b) * 100 >= gp_max(a, b) * ALIKE_PERCENT;
}

/*
 * Sets the totals and shares of `node`, which has its GPUs, from the live `group` and from its
 * entry in the table, `written`, which is blank for a discovered one.
 */
void gp_fit_shares(gp_policy *policy, const gp_node_type *written, const gp_node_group *group,
                   gp_node_type *node);

/* Gives the groups that no `hosts` name the node type without `hosts` that they are, if any. */
void gp_match_groups(const gp_policy *policy, gp_node_groups groups, gp_arena *scratch);

/* Lists every difference, in `arena`. */
gp_drifts gp_find_drift(const gp_policy *policy, gp_node_groups groups, gp_arena *arena);

/* Whether a node type has these very GPUs, under Slurm's names for them. */
bool gp_has_gpus(const gp_node_type *type, const gp_live_gres *gres);

/* Gives each model that a node type holds the facts that its entry leaves out. */
void gp_complete_models(gp_policy *policy);

/*
 * The GPU memory by which these GPUs share their node with the others there. 0 where that is
 * unknown, and on a node with no slices.
 */
uint64_t gp_weight_of(const gp_node_gpus *gpus);

#endif
