/* The edits that keep an accepted job where it fits. */
#ifndef GP_EDIT_H
#define GP_EDIT_H

#include "policy/fit/partitions.h"

typedef struct {
    gp_job job;
    gp_partitions partitions; /* those that the edited job is for */
    gp_candidates kept;       /* and where in them it may run */
    gp_diagnostic *notices;
    gp_diagnostic *fault; /* where the job fits, but cannot be kept there */
    bool retypes;         /* they change a GPU type that the user typed */
} gp_edits;

/* Edits the job for `lead`, and for those other partitions that would edit it in the same way. */
gp_edits gp_edit_job(const gp_eval *eval, gp_partitions partitions, const gp_partition *lead);

/* Writes the partitions of `edits` into its job, where Slurm would not pick just those. */
void gp_write_partitions(const gp_eval *eval, gp_partitions partitions, const gp_partition *lead,
                         gp_edits *edits);

#endif
