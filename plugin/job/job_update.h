/* The hook for `scontrol update`. Slurm's lock on its jobs lets in one call at a time. */
#ifndef GP_JOB_UPDATE_H
#define GP_JOB_UPDATE_H

#include "plugin/common/slurmctld.h"
#include "plugin/state/policy_lease.h"

/* Judges `change` for one job, and adds the policy's edits to it. Returns the hook's status. */
int job_update_judge(const policy_lease *lease, job_desc_msg_t *change, struct job_record *job,
                     uint32_t sender, char **message);

/* Frees what is kept of the last update. */
void job_update_forget(void);

#endif
