/* Judging a job in each of its partitions. */
#ifndef GP_PROPOSE_H
#define GP_PROPOSE_H

#include "policy/fit/partitions.h"

/*
 * Gives each candidate of an open partition its faults. The partition gets those of its nearest
 * miss, and the edits without which the job could not be held to its limits there.
 */
void gp_propose_and_check(gp_eval *eval, gp_partitions partitions);

#endif
