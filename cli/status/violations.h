/* Running jobs that hold more than their share, or two GPUs that are not an NVLink pair. */
#ifndef CLI_VIOLATIONS_H
#define CLI_VIOLATIONS_H

#include "cli/cluster/cluster.h"
#include "cli/cluster/running.h"

typedef struct violation {
    struct violation *next;
    const running_job *job;
    gp_size held, share; /* a share may be GP_NO_LIMIT */
    bool too_many_cpus, too_much_memory;
    gp_names hosts;
    gp_names split_hosts;   /* where its two GPUs are not linked */
    uint64_t unusable_gpus; /* idle on its nodes, with too little left there for their shares */
    uint64_t unpaired_gpus; /* idle, and linked to none but its own or other busy GPUs */
} violation;

typedef struct {
    violation *first;
    size_t gpu_jobs;        /* all that run */
    size_t unjudged;        /* those of them on nodes that the policy does not describe */
    uint64_t unusable_gpus; /* each counted once, however many jobs share its node */
} violation_report;

violation_report violations_of(const gp_policy *policy, const slurm_cluster *cluster,
                               running_jobs jobs, gp_arena *arena);

#endif
