/* What an accepted job is told. */
#ifndef GP_NOTICES_H
#define GP_NOTICES_H

#include "plan.h"

/* Adds the notices of renaming, of an added GPU, of the cost, and the site's own. */
void gp_add_notices(gp_plan *plan);

#endif
