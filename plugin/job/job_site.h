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

#endif
