/* What an accepted job is told. */
#ifndef GP_NOTICES_H
#define GP_NOTICES_H

#include "plan.h"
#include "policy/fit/partitions.h"

/* Adds the notices of renaming, of an added GPU, of GPUs that the job is kept off in the
 * `partitions` that are left to it, of the cost, and the site's own. */
void gp_add_notices(gp_plan *plan, gp_partitions partitions);

#endif
