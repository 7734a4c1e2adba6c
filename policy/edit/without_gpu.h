/* Keeping a job without GPUs off the GPU nodes that are closed to it. */
#ifndef GP_EDIT_WITHOUT_GPU_H
#define GP_EDIT_WITHOUT_GPU_H

#include "policy/fit/partitions.h"

/* Edits `job` for `lead` and the partitions that agree with it, and returns those. */
gp_partitions gp_keep_off_gpu_nodes(const gp_eval *eval, gp_partitions partitions,
                                    const gp_partition *lead, gp_job *job);

#endif
