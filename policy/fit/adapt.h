/* The edits without which a job could not be held to a candidate's limits. */
#ifndef GP_ADAPT_H
#define GP_ADAPT_H

#include "eval.h"

/* Copies `request` to `adapted` with the edits that a candidate needs; false if it needs none. */
bool gp_adapt(const gp_eval *eval, const gp_request *request, const gp_candidate *where,
              gp_request *adapted);

/* Puts the same number of GPUs on each of `nodes` nodes. False where the request cannot be. */
bool gp_pin_gpus(gp_request *request, uint64_t nodes);

/* The option with which Slurm could give the job any number of GPUs, or GP_OPTION_COUNT. */
gp_option gp_unclear_option(const gp_request *request);

#endif
