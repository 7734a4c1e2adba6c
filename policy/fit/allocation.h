/* The CPUs and memory that Slurm would really allocate, which is often more than a request reads.
 */
#ifndef GP_ALLOCATION_H
#define GP_ALLOCATION_H

#include "counts.h"

typedef struct {
    gp_size total;
    gp_size busiest; /* node */
    uint64_t tasks;
    uint64_t spare_cpus; /* of the total, which no task takes and any node may give */
    gp_option cpu_option, memory_option, task_option; /* which of them made each figure */
} gp_allocation;

/*
 * On this many nodes, split as evenly as can be. Slurm's defaults are left out, since they can
 * always be lowered; its other settings count.
 */
gp_allocation gp_allocation_at(const gp_request *request, const gp_slurm_quirks *quirks,
                               const gp_candidate *where, uint64_t nodes);

/* The most that one node of a split could give beside this many GPUs. */
gp_allocation gp_allocation_beside(const gp_request *request, const gp_slurm_quirks *quirks,
                                   const gp_candidate *where, gp_split split, uint64_t gpus);

/* A job's CPUs without those that Slurm gives only at times, or only on some releases. */
uint64_t gp_sure_cpus(const gp_request *request, const gp_candidate *where, uint64_t nodes);

#endif
