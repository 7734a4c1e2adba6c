/*
 * A request's lists multiply: each of its QOS is judged in each of its partitions on each node
 * type. slurmctld waits for all of that, so the product has a limit as well as each list.
 */
#ifndef GP_EFFORT_H
#define GP_EFFORT_H

#include "request.h"

/* Roughly how many candidates a decision on this job looks at; at least 1. */
uint64_t gp_effort(const gp_policy *policy, const gp_job *job);

#endif
