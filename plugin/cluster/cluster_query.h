/*
 * Asks slurmctld about its own cluster, through Slurm's public API. Each call is an RPC that takes
 * slurmctld's locks, so it is only for a thread of ours: from a hook or from init it would hang.
 */
#ifndef GP_CLUSTER_QUERY_H
#define GP_CLUSTER_QUERY_H

#include "policy/util/text.h"

/* Each adds its lines of cluster_text.h. False where Slurm gave no answer. */
bool cluster_query_nodes(gp_text *text);
bool cluster_query_partitions(gp_text *text);
bool cluster_query_reservations(gp_text *text);

#endif
