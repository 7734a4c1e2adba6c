/* Finding a job's faults on a candidate, and the candidate that decides for a partition. */
#ifndef GP_CHECK_H
#define GP_CHECK_H

#include "partitions.h"

/* Gives the candidate the faults that this request has there. */
void gp_check_candidate(gp_eval *eval, const gp_request *request, gp_candidate *where);

/* Of those that are checked, one that the job fits, or else its nearest miss; NULL for none. */
const gp_candidate *gp_decisive_candidate(const gp_eval *eval, gp_candidates candidates);

/* Whether a job misses by less with `faults` than with `than`. */
bool gp_is_nearer(const gp_diagnostic *faults, const gp_diagnostic *than);

#endif
