/* Finding a job's faults on each candidate, and the candidate that decides for each partition. */
#ifndef GP_CHECK_H
#define GP_CHECK_H

#include "partitions.h"

/*
 * Gives each candidate of an open partition its faults. The partition gets those of its nearest
 * miss, and the edits without which the job could not be held to its limits there.
 */
void gp_check_candidates(gp_eval *eval, gp_partitions partitions);

/* Whether a job misses by less with `faults` than with `than`. */
bool gp_is_nearer(const gp_diagnostic *faults, const gp_diagnostic *than);

#endif
