/* Jobs whose GPUs are bound to sockets, and the counts that keep their CPUs as asked. */
#ifndef GP_BINDING_H
#define GP_BINDING_H

#include "candidate.h"

void gp_pin_nodes(gp_job *job, uint64_t nodes);

/* Lays the job's tasks evenly over this many nodes. */
void gp_pin_tasks(gp_job *job, uint64_t nodes);

/* Gives a job whose GPUs are bound to sockets the task count that keeps its CPUs as asked. */
void gp_count_bound_tasks(gp_request *request, const gp_slurm_quirks *quirks, uint64_t nodes);

/* Gives its tasks the CPUs of their GPUs, once nothing will change those any more. */
void gp_count_task_cpus(gp_request *request);

/* Whether the job's CPUs fit one socket of each node. */
bool gp_fits_a_socket(const gp_request *request, const gp_slurm_quirks *quirks,
                      const gp_candidate *where);

#endif
