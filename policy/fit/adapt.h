/* The edits without which a job could not be held to a candidate's limits. */
#ifndef GP_ADAPT_H
#define GP_ADAPT_H

#include "eval.h"

/* Copies `request` to `adapted` with the edits that a candidate needs; false if it needs none. */
bool gp_adapt(const gp_eval *eval, const gp_request *request, const gp_candidate *where,
              gp_request *adapted);

#endif
