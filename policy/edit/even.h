/* Leaving Slurm no choice in how to split a job over its nodes. */
#ifndef GP_EVEN_H
#define GP_EVEN_H

#include "policy/fit/counts.h"

void gp_pin_nodes(gp_job *job, uint64_t nodes);

/* Lays the job's tasks evenly over this many nodes, where nothing else says where they go. */
void gp_pin_tasks(gp_request *request, uint64_t nodes);

/* Puts the same number of GPUs on each of this many nodes. False where they do not divide. */
bool gp_pin_gpus(gp_request *request, uint64_t nodes);

/* The one rule for a rare request. Where its GPUs do not divide, only its nodes are fixed. */
void gp_make_even(gp_request *request, uint64_t nodes);

/* Gives the job so many CPUs for each GPU, as --cpus-per-gpu unless Slurm would miscount that. */
void gp_set_gpu_cpus(gp_request *request, const gp_slurm_quirks *quirks, uint64_t cpus);

/* Gives it --cpus-per-task, with the fields that the clients derive from that. */
void gp_set_task_cpus(gp_request *request, uint64_t cpus);

#endif
