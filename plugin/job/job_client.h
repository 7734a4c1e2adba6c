/* What a job's description shows of the client that sent it, and of its environment. */
#ifndef GP_JOB_CLIENT_H
#define GP_JOB_CLIENT_H

#include "plugin/common/slurmctld.h"

/*
 * The gp_job_flag bits that tell of the client. Only the first part of a heterogeneous job has a
 * script and a submit line, so that part must be passed, on this thread, before the others.
 */
uint32_t job_client_flags(const job_desc_msg_t *description);

/* Whether a batch job came with --gpus-per-node. It reads the environment, so ask only at need. */
bool job_exports_gpus_per_node(const job_desc_msg_t *description);

/* The variables of a batch job's environment that its steps take their GPUs from. */
typedef struct job_variable {
    struct job_variable *next;
    uint32_t index;
    const char *text;
} job_variable;

/* Lists those that name a GPU by another name than Slurm's, as they should read. */
job_variable *job_renamed_variables(const job_desc_msg_t *description, const gp_policy *policy,
                                    gp_arena *arena);
void job_write_variables(job_desc_msg_t *description, const job_variable *variables);

/* The fields that job_export_edits follows. */
#define JOB_EXPORTED_FIELDS                                                                     \
    (GP_BIT(GP_FIELD_CPUS_PER_TASK) | GP_BIT(GP_FIELD_TASKS) | GP_BIT(GP_FIELD_CPUS_PER_TRES) | \
     GP_BIT(GP_FIELD_MEM_PER_TRES))

/* Gives the steps of a batch job the counts of CPUs, memory and tasks that our edits gave it. */
void job_export_edits(job_desc_msg_t *description, const gp_job *before, const gp_job *after);

#endif
