/* Jobs that ask for no GPU: the `without_gpu` setting. */
#ifndef GP_WITHOUT_GPU_H
#define GP_WITHOUT_GPU_H

#include "partitions.h"

/*
 * Gives each partition its faults or the node types that it keeps such a job off, or else a request
 * with the GPU that a rule adds. It leaves a GPU job alone.
 */
void gp_check_without_gpu(gp_eval *eval, gp_partitions partitions);

#endif
