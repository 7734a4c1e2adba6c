/* Answers the engine's questions from slurmctld's own memory. None of it waits for a disk. */
#ifndef GP_JOB_SITE_H
#define GP_JOB_SITE_H

#include "plugin/common/slurmctld.h"

typedef struct {
    gp_site engine;
    uint32_t uid, gid;
    gp_arena *arena;
} job_site;

/* Sets up `site` in place for one job, under the locks that the hooks run with. */
void job_site_start(job_site *site, const job_desc_msg_t *description, time_t now, gp_arena *arena);

/*
 * A host list without the names that slurmctld does not know this moment; NULL where none is left.
 * The policy hears of a deleted node only at the next poll, and Slurm refuses a job that names one.
 */
const char *job_known_hosts(const char *list, gp_arena *arena);

#endif
