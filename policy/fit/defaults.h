/* What Slurm's own settings make of a job, once the plugin has seen it. */
#ifndef GP_DEFAULTS_H
#define GP_DEFAULTS_H

#include "candidate.h"

/* The DefCpuPerGPU that this request would get; 0 where it gets none. */
uint64_t gp_default_cpus(const gp_request *request, const gp_candidate *where);

/* The job's own figure, or else DefCpuPerGPU; 0 for neither. */
uint64_t gp_cpus_per_gpu_on(const gp_request *request, const gp_candidate *where);

/* Gives the request Slurm's default, if it would get one. Returns the setting's name, or NULL. */
const char *gp_apply_default(gp_request *request, const gp_candidate *where, gp_resource resource);

/* Gives it what a job gets where Slurm has no default for memory, and returns words for that. */
const char *gp_give_all_memory(gp_request *request, const gp_candidate *where);

/*
 * Adds the CPUs that Slurm would add for MaxMemPerCPU. Returns the option whose memory they are
 * for, or GP_OPTION_COUNT where there are none. With `by_task`, each task gets the same number.
 */
gp_option gp_add_cpus_for_memory(const gp_request *request, const gp_candidate *where, bool by_task,
                                 gp_job *job);

/* Whether MaxMemPerCPU adds CPUs for its own or default memory. Sets `raised` either way. */
bool gp_memory_adds_cpus(const gp_request *request, const gp_candidate *where, gp_job *raised);

#endif
