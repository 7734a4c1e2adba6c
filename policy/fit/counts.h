/* The nodes, tasks and GPUs of a request, and how Slurm may split them. */
#ifndef GP_COUNTS_H
#define GP_COUNTS_H

#include "candidate.h"

/* The tasks of a job of this many nodes. */
uint64_t gp_request_tasks(const gp_request *request, uint64_t nodes);

/* The GPUs of one type, and of all, in a job of this many nodes. */
uint64_t gp_gres_gpus(const gp_request *request, const gp_gres_request *gres, uint64_t nodes);
uint64_t gp_request_gpus(const gp_request *request, uint64_t nodes);

/* One type's GPUs on each node, or 0 where Slurm may split them as it likes. */
uint64_t gp_gpus_each(const gp_request *request, const gp_gres_request *gres, uint64_t nodes);

/* Whether its GPUs are counted for the job, and neither for each node nor for each task. */
bool gp_has_free_total(const gp_request *request);

/* Whether all of its counts of GPUs can be met with the same number on each node. */
bool gp_gpus_divide(const gp_request *request, uint64_t nodes);

/* What any one node of a job may give. */
typedef struct {
    uint64_t nodes;
    uint64_t fewest_gpus, most_gpus;
    uint64_t step; /* from one count of GPUs to the next, since a task does not straddle nodes */
    uint64_t most_tasks;
} gp_split;

/* Where no node has `room` for more GPUs. */
gp_split gp_split_of(const gp_request *request, uint64_t nodes, uint64_t room);

/* How many GPUs a node of this candidate has for one of the request's types. */
uint32_t gp_capacity(const gp_candidate *where, const gp_request *request, size_t gres);

/* The threads of a core that the job may run on. It is given the others too. */
uint64_t gp_usable_threads(const gp_job *job, const gp_node_type *node);

/* The fewest nodes of this candidate that hold the job; failing any, the most that it may have. */
uint64_t gp_fewest_nodes(const gp_request *request, const gp_candidate *where);

/* The most nodes that Slurm might give the job on a busy cluster. */
uint64_t gp_most_nodes(const gp_request *request);

#endif
