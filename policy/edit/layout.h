/* The edits without which a job could not be held to a candidate's limits. */
#ifndef GP_LAYOUT_H
#define GP_LAYOUT_H

#include "policy/fit/eval.h"

/* Copies `request` to `laid` with the edits that a candidate needs; false if it needs none. */
bool gp_lay_out(const gp_eval *eval, const gp_request *request, const gp_candidate *where,
                gp_request *laid);

#endif
