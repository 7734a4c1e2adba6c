/* Jobs whose GPUs are bound to sockets, and the counts that keep their CPUs as asked. */
#ifndef GP_BINDING_H
#define GP_BINDING_H

#include "eval.h"

void gp_pin_nodes(gp_job *job, uint64_t nodes);

/* Lays the job's tasks evenly over this many nodes. */
void gp_pin_tasks(gp_job *job, uint64_t nodes);

/* Lays the tasks of a job whose GPUs are bound to sockets so that its CPUs stay as asked. */
void gp_count_bound_tasks(gp_request *request, const gp_slurm_quirks *quirks, uint64_t nodes);

/*
 * The last edit, once nothing will change the job's CPUs or GPUs any more: the counts that Slurm
 * needs beside those. They leave the allocation as it was asked for.
 */
void gp_finish_counts(const gp_eval *eval, gp_request *request, gp_candidates kept);

/* Whether the job's CPUs fit one socket of each node. */
bool gp_fits_a_socket(const gp_request *request, const gp_slurm_quirks *quirks,
                      const gp_candidate *where);

#endif
