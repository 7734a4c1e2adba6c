/* What is free just now in the places where a job could run. */
#ifndef CLI_PROSPECTS_H
#define CLI_PROSPECTS_H

#include "cli/cluster/live.h"

/* On the nodes of one candidate that take jobs. */
typedef struct {
    uint64_t idle_gpus;
    uint64_t with_room;  /* nodes with the GPUs, CPUs and memory that the job needs of each */
    uint64_t with_links; /* those of them on which enough idle GPUs are linked to each other */
} prospects;

prospects prospects_on(const gp_policy *policy, const slurm_cluster *cluster,
                       const gp_candidate *where);

/* Whether a job that is held to linked GPUs has none to start on, but could on unlinked ones. */
bool prospects_wait_for_links(const gp_decision *decision, const slurm_cluster *cluster);

#endif
