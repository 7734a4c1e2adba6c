/* A waiting or running job as Slurm holds it: with its defaults, and with the policy's edits. */
#ifndef CLI_HELD_JOB_H
#define CLI_HELD_JOB_H

#include "cli/common/command.h"

typedef struct {
    const char *id; /* of the record: "1240" */
    const char *user, *state, *reason;
    time_t submitted;
    bool has_siblings; /* an array or a heterogeneous job, of which this is the first record */
    gp_job job;
} held_job;

/* Reads the first record of `scontrol show job`, with times in seconds. It takes any bytes. */
held_job held_job_read(gp_span text, gp_arena *arena);

/* The job as it most likely came: less each value that the policy would give it again. */
gp_job held_job_unedited(const gp_policy *policy, const gp_site *site, const gp_job *held,
                         gp_pass pass, gp_arena *arena);

#endif
