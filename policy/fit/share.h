/* The CPUs and memory that go with a job's GPUs. */
#ifndef GP_SHARE_H
#define GP_SHARE_H

#include "candidate.h"

typedef struct {
    gp_size fair;    /* the most to give unasked */
    gp_size allowed; /* raised to what the candidate's `allow_` settings let a job ask for */
} gp_share;

/* Of one node in a job of `nodes`. Where Slurm may choose among its GPUs, the worst choice. */
gp_share gp_share_of_node(const gp_request *request, const gp_candidate *where, uint64_t nodes,
                          uint64_t gpus);

/* Of all those nodes, where they are split as evenly as can be. */
gp_share gp_share_on(const gp_request *request, const gp_candidate *where, uint64_t nodes);

/* GPUs of one model that a running job holds on one node. */
typedef struct {
    const gp_node_gpus *node_gpus;
    uint32_t gpus;
} gp_holding;

/* The share that these GPUs give a job in `job->partition`. */
gp_size gp_share_of(const gp_policy *policy, const gp_site *site, const gp_job *job,
                    const gp_holding *holdings, size_t count, gp_arena *arena);

#endif
