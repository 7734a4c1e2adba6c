/* Holding a job to the limits on its numbers of GPUs, nodes and tasks. */
#ifndef GP_COUNT_LIMITS_H
#define GP_COUNT_LIMITS_H

#include "measuring.h"

void gp_check_counts(gp_measuring *job);

/* Whether a rule lets a job have this many GPUs on a node. */
bool gp_count_is_allowed(const gp_settings *settings, uint64_t gpus);

#endif
