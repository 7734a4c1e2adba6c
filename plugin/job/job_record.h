/* A job as slurmctld holds it, read from memory alone. */
#ifndef GP_JOB_RECORD_H
#define GP_JOB_RECORD_H

#include "plugin/common/slurmctld.h"

typedef struct {
    job_info_msg_t *shown; /* it holds the strings of the rest */
    const slurm_job_info_t *info;
    job_desc_msg_t description; /* the fields that job_read and job_site_start look at */
    gp_job job;
} job_record;

/* False where this Slurm's answer could not be read, which leaves nothing to free. */
bool job_record_read(struct job_record *job, job_record *record);

void job_record_free(job_record *record); /* takes a zeroed one too */

static inline bool job_is_waiting(const slurm_job_info_t *info)
{
    return (info->job_state & JOB_STATE_BASE) == JOB_PENDING;
}

#endif
