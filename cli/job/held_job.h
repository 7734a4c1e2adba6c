/* A job as Slurm holds it: with its defaults, and with the policy's edits. */
#ifndef CLI_HELD_JOB_H
#define CLI_HELD_JOB_H

#include "cli/common/command.h"
#include "job_note.h"

typedef struct {
    const char *id;        /* of the record: "1240" */
    const char *update_id; /* that names it alone to scontrol update: "1234_[6-9]" */
    const char *user, *state, *reason, *admin_comment;
    time_t submitted;
    bool has_siblings;  /* an array or a heterogeneous job, of which this is the first record */
    bool repeats_hosts; /* some text of its owner's passes for its ExcNodeList */
    gp_job job;
} held_job;

/* Reads the first record of `scontrol show job`, with times in seconds. It takes any bytes. */
held_job held_job_read(gp_span text, gp_arena *arena);

typedef struct {
    held_job **items;
    size_t count;
} held_jobs;

/* Asks the live cluster. Returns NULL, or why it could not. */
const char *held_jobs_ask_waiting(gp_arena *arena, held_jobs *jobs);

#endif
