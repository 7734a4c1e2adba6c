/*
 * A cluster as text, in the words of slurm.conf:
 *
 *     NodeName=gpu[01-04] CPUs=32 Sockets=2 ThreadsPerCore=1 RealMemory=262144 Gres=gpu:a100:4
 *     PartitionName=DEFAULT SelectTypeParameters=CR_CORE_MEMORY DefMemPerCPU=1000
 *     PartitionName=gpu Nodes=gpu[01-04] Default=YES MaxTime=2-00:00:00 DefCpuPerGPU=4
 *     ReservationName=course Nodes=gpu01 PartitionName=gpu Flags=MAGNETIC
 *
 * CPUs and RealMemory are what jobs can have; a node without CPUs gets no jobs. DEFAULT holds the
 * cluster's own settings. Other keys are skipped, so a line from `scontrol --oneliner show` will do
 * for a partition or a reservation, and a later release may add keys.
 */
#ifndef GP_CLUSTER_TEXT_H
#define GP_CLUSTER_TEXT_H

#include "cluster.h"

/* The cluster, all in `arena`. Or NULL, with `*why` set to "line 3: ..." or "out of memory". */
const gp_cluster *gp_cluster_read(gp_span text, gp_arena *arena, const char **why);

/* Adds the shortest text that reads back as the same. */
void gp_text_add_cluster(gp_text *text, const gp_cluster *cluster);

/* Adds "gpu:a100:4,gpu:1g.10gb:7". */
void gp_text_add_gres(gp_text *text, const gp_live_gres *gres);

#endif
