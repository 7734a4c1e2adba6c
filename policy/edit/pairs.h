/* Putting a job's GPUs on an NVLink pair, or into one larger linked group. */
#ifndef GP_PAIRS_H
#define GP_PAIRS_H

#include "plan.h"

/* Whether the job asks for two GPUs on each of this candidate's nodes, and has not opted out. */
bool gp_is_pair_job(const gp_request *request, const gp_candidate *where);

/* Returns whether the pair depends on steering the job off some candidates that it fits. */
bool gp_place_on_pairs(gp_plan *plan);

#endif
