/* Jobs whose GPUs are bound to sockets, and the counts that keep their CPUs as asked. */
#ifndef GP_BINDING_H
#define GP_BINDING_H

#include "plan.h"

/*
 * The last edit, once nothing will change the job's CPUs or GPUs any more: the counts that Slurm
 * needs beside those. They leave the allocation as it was asked for.
 */
void gp_finish_counts(gp_plan *plan);

#endif
