/* A thread that follows the cluster, and hands each change to the policy cache. */
#ifndef GP_PLUGIN_CLUSTER_H
#define GP_PLUGIN_CLUSTER_H

#include "plugin/common/slurmctld.h"

/* False where there was no thread to be had. It may be called again without a stop. */
bool cluster_poll_start(void);

/* Soon gives up on a thread that waits for an answer, as it may for our caller's locks. */
void cluster_poll_stop(void);

/*
 * Each adds its lines of a cluster's text, and is false where Slurm gave no answer. It is an RPC
 * that takes slurmctld's locks, so it is only for that thread: from a hook or from init it would
 * hang.
 */
bool cluster_query_nodes(gp_text *text);
bool cluster_query_partitions(gp_text *text);
bool cluster_query_reservations(gp_text *text);

#endif
