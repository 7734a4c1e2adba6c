/* check --cluster: where the policy and the live cluster disagree. */
#ifndef CLI_DRIFT_H
#define CLI_DRIFT_H

#include "node_match.h"

typedef struct {
    const gp_policy *policy;
    const slurm_cluster *cluster;
    node_groups groups;
    gp_findings *findings;
    gp_arena *arena;
} drift_check;

/*
 * Adds an error for each drift, and a warning for each setting of Slurm's that works against the
 * policy. Where the cluster cannot be asked, it says why and returns false.
 */
bool drift_find(const gp_policy *policy, gp_findings *findings, gp_arena *arena);

/* Its parts. */
void drift_in_nodes(const drift_check *check);
void drift_in_settings(const drift_check *check);
void drift_in_plugins(const drift_check *check);

/* A plugin from before an upgrade is a likely reason for a controller that is down: says so. */
void drift_hint_at_upgrade(gp_arena *arena);

/* A finding at a node type's key, or, with both NULL, of the whole file. */
void drift_error(const drift_check *check, const gp_node_type *type, const char *key,
                 const char *format, ...) GP_PRINTF(4);
void drift_warning(const drift_check *check, const gp_node_type *type, const char *key,
                   const char *format, ...) GP_PRINTF(4);

/* Whether Slurm gives all of a node's memory to a GPU job there that names no amount. */
bool default_memory_is_whole_node(const slurm_cluster *cluster, const slurm_partition *partition);

#endif
