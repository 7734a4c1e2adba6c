/* Giving a job as much as it may have of CPUs or memory that it did not ask for. */
#ifndef GP_AMOUNT_H
#define GP_AMOUNT_H

#include "plan.h"

/* Whether `changed` fits wherever the plan's request does. Slurm's defaults play no part. */
bool gp_does_no_harm(const gp_plan *plan, const gp_request *changed);

/*
 * Gives the job its share by --cpus-per-gpu, --cpus-per-task (with a task for each GPU),
 * --mem-per-gpu or --mem, or the most below that which does no harm. Returns it, or 0 for none.
 */
uint64_t gp_give_share(gp_plan *plan, gp_option option);

/* Lowers Slurm's default for a resource, and says so, where it would take the job past a limit. */
void gp_lower_default(gp_plan *plan, gp_resource resource);

/*
 * How the job is to be given memory. Slurm checks DefMemPerCPU against a node even beside
 * --mem-per-gpu, so where that would not fit, only --mem will do.
 */
gp_option gp_memory_option(const gp_plan *plan);

#endif
