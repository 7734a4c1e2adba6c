/* What running jobs hold, beside what the policy gives them. */
#ifndef CLI_VIOLATIONS_H
#define CLI_VIOLATIONS_H

#include "cli/cluster/cluster.h"
#include "cli/cluster/running.h"

/* What the jobs on one node leave of it. */
typedef struct {
    const gp_node_type *type;
    uint32_t gpus[GP_MAX_MODELS_PER_NODE]; /* of each of its models */
    uint64_t cpus, memory_mib;
} node_room;

/* Free GPUs whose share of CPUs or memory other jobs hold. */
typedef struct {
    uint32_t total, gpus[GP_MAX_MODELS_PER_NODE];
    bool lacks[GP_RESOURCE_COUNT];
} stranded_gpus;

/* By the shares that anyone has in `partition` at the time `now`, or for 0 today. */
stranded_gpus stranded_in(const node_room *room, const gp_policy *policy, const char *partition,
                          time_t now, gp_arena *arena);

/* One running GPU job, which may well be in order. */
typedef struct violation {
    struct violation *next;
    const running_job *job;
    gp_size held, share; /* a share may be GP_NO_LIMIT */
    bool too_many_cpus, too_much_memory;
    gp_names hosts;
    gp_names split_hosts;   /* where its GPUs should be linked, and are not */
    uint64_t unusable_gpus; /* idle on its nodes, with too little left there for their shares */
    uint64_t unpaired_gpus; /* idle, and linked to none but its own or other busy GPUs */
} violation;

/* A node with idle GPUs that are unusable, and with jobs that have no GPU. */
typedef struct {
    const char *host;
    gp_names jobs;
    uint64_t unusable_gpus;
} crowded_node;

typedef struct {
    violation *first;
    size_t gpu_jobs; /* all that run */
    size_t unjudged; /* those of them on nodes that the policy does not describe */
    size_t over_share, off_pair;
    struct {
        crowded_node **items;
        size_t count;
    } crowded;
    uint64_t unusable_gpus; /* each counted once, however many jobs share its node */
} violation_report;

/* `policy` has adopted this cluster. */
violation_report violations_of(const gp_policy *policy, const slurm_cluster *cluster,
                               running_jobs jobs, gp_arena *arena);

bool violation_is_real(const violation *found);

/* Prints a line for each thing that is wrong. */
void violation_print(const violation *found, gp_arena *arena);
json_t *violation_json(const violation *found);

#endif
