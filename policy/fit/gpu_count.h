/* How many GPUs of the cluster are open to a job. */
#ifndef GP_GPU_COUNT_H
#define GP_GPU_COUNT_H

#include "candidate.h"

/*
 * Those of these candidates; a node type counts once, however many partitions hold it. One whose
 * `hosts` are unknown counts as one node, and clears `*is_exact`.
 */
uint64_t gp_count_gpus(const gp_policy *policy, gp_candidates candidates, gp_arena *arena,
                       bool *is_exact);

/*
 * Whether a job misses a candidate only by figures that it could lower and still be the same job.
 */
bool gp_misses_by_size(const gp_candidate *where);

#endif
