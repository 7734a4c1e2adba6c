/* Giving a job its share of what it left unsaid. */
#ifndef GP_FILL_H
#define GP_FILL_H

#include "plan.h"

void gp_fill(gp_plan *plan);

/* The resources that a candidate's `fill` would give this request, a bit each. */
unsigned gp_fills(const gp_request *request, const gp_candidate *where);

#endif
