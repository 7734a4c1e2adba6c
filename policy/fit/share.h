/* The CPUs and memory that go with a job's GPUs. */
#ifndef GP_SHARE_H
#define GP_SHARE_H

#include "policy/request/request.h"

/* On this many nodes of a candidate. Where Slurm may choose among its GPUs, the worst choice. */
gp_size gp_share_on(const gp_request *request, const gp_candidate *where, uint64_t nodes);

#endif
