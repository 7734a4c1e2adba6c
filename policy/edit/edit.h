/* The edits that keep an accepted job where it fits. */
#ifndef GP_EDIT_H
#define GP_EDIT_H

#include "policy/fit/fit.h"

/* --- layout.c: the edits without which a job could not be held to a candidate's limits. */

/* Copies `request` to `laid` with the edits that a candidate needs; false if it needs none. */
bool gp_lay_out(const gp_eval *eval, const gp_request *request, const gp_candidate *where,
                gp_request *laid);

/* --- edit.c: the edits that keep an accepted job where it fits. */

typedef struct {
    gp_job job;
    gp_partitions partitions; /* those that the edited job is for */
    gp_partitions
        set_aside;      /* those that played no part, and may take the edited job all the same */
    gp_candidates kept; /* where it may run */
    gp_diagnostic *notices;
    gp_diagnostic *fault;     /* where the job fits, but cannot be kept there */
    const gp_candidate *miss; /* one that it cannot be kept off, and whose faults those are */
    bool is_linked;           /* the job counts on the NVLinks of the kept candidates */
    bool retypes;             /* they change a GPU type that the user typed */
} gp_edits;

/* Edits the job for `lead`, and for those other partitions that would edit it in the same way. */
gp_edits gp_edit_job(const gp_eval *eval, gp_partitions partitions, const gp_partition *lead);

/* --- partition_list.c: writing the partitions that a job keeps, and why it lost the others. */

/* Writes the partitions of `edits` into its job, where Slurm would not pick just those. */
void gp_write_partitions(const gp_eval *eval, gp_partitions partitions, const gp_partition *lead,
                         gp_edits *edits);

#endif
