/* What Slurm would really allocate for a request, which is often more than it reads. */
#ifndef GP_ALLOCATION_H
#define GP_ALLOCATION_H

#include "candidate.h"

/* How Slurm lays tasks and GPUs over several nodes, where the request leaves it free to. */
typedef enum { GP_EVEN, GP_LOPSIDED } gp_layout;

typedef struct {
    gp_size total;
    gp_size busiest; /* node */
    uint64_t tasks;
    uint64_t
        most_gpus; /* that Slurm might give; only those of `total` are sure, and have a share */
    gp_option cpu_option, memory_option, task_option; /* which of them made each figure */
} gp_allocation;

/* Slurm's defaults are left out, since they can always be lowered; its other settings count. */
gp_allocation gp_allocation_at(const gp_request *request, const gp_slurm_quirks *quirks,
                               const gp_candidate *where, uint64_t nodes, gp_layout layout);

/* Its CPUs without those that Slurm gives only at times, or only on some releases. */
uint64_t gp_sure_cpus(const gp_request *request, const gp_slurm_quirks *quirks,
                      const gp_candidate *where, uint64_t nodes);

/* Whether the job runs on only some threads of each core that it is given. */
bool gp_idles_threads(const gp_job *job, const gp_node_type *node);

/* Whether a fault of this release leaves the job waiting here, with or without us. */
bool gp_never_starts(const gp_request *request, const gp_slurm_quirks *quirks,
                     const gp_candidate *where);

/* The tasks of a job of this many nodes, less any that --ntasks-per-gpu adds. */
uint64_t gp_asked_tasks(const gp_request *request, uint64_t nodes);

/* The GPUs of one type, and of all, in a job of this many nodes. */
uint64_t gp_gres_gpus(const gp_request *request, const gp_gres_request *gres, uint64_t nodes);
uint64_t gp_request_gpus(const gp_request *request, uint64_t nodes);

/* One type's GPUs on each node, or 0 where Slurm may split them as it likes. */
uint64_t gp_gpus_each(const gp_request *request, const gp_gres_request *gres, uint64_t nodes);

/* Whether its GPUs are counted for the job, and neither for each node nor for each task. */
bool gp_has_free_total(const gp_request *request);

/* Whether --ntasks-per-node contradicts the task count. */
static inline bool gp_has_too_few_tasks(const gp_job *job)
{
    return job->tasks && job->tasks < job->tasks_per_node;
}

/* Whether it leaves the job's nodes too little room for them. */
static inline bool gp_has_tasks_left_over(const gp_job *job)
{
    uint64_t room = (uint64_t)job->tasks_per_node * job->max_nodes;
    return room && job->tasks > room;
}

/* Whether --cpus-per-gpu contradicts the task count, which each release settles in its own way. */
bool gp_has_more_tasks_than_cpus(const gp_request *request);

/* How many GPUs a node of this candidate has for one of the request's types. */
uint32_t gp_capacity(const gp_candidate *where, const gp_request *request, size_t gres);

/* The fewest nodes of this candidate that hold the job; failing any, the most that it may have. */
uint64_t gp_fewest_nodes(const gp_request *request, const gp_candidate *where);

/* The most nodes that Slurm might give the job on a busy cluster. */
uint64_t gp_most_nodes(const gp_request *request);

#endif
