/* Between Slurm's description of a job and the engine's. */
#ifndef GP_JOB_FIELDS_H
#define GP_JOB_FIELDS_H

#include "plugin/common/slurmctld.h"

/*
 * Lays each field that `description` sets over `job`, which then borrows its strings. Returns the
 * set of those fields, but for the ones that are bits of `bitflags`.
 */
uint64_t job_read(const job_desc_msg_t *description, gp_job *job);

/*
 * Writes the set of fields that `after` has changed. It cannot fail, so a job gets all of its edits
 * or none. In an update, a field is cleared by "" or 0, since unset means "leave it".
 */
void job_write(job_desc_msg_t *description, const gp_job *before, const gp_job *after,
               uint64_t changed, bool is_update);

/* Copies every number that job_write can change, set or not, and the texts of the set `texts`. */
void job_copy_fields(job_desc_msg_t *to, const job_desc_msg_t *from, uint64_t texts);

#endif
