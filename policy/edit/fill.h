/* Settling what a job left unsaid. */
#ifndef GP_FILL_H
#define GP_FILL_H

#include "plan.h"

/* Gives what `fill` names, and lowers those of Slurm's defaults that would pass the share. */
void gp_fill(gp_plan *plan);

#endif
