/*
 * The running jobs, from squeue and scontrol. Users write part of what those print (names,
 * accounts, comments), with newlines if they like. So both are made to print a random mark, which
 * no job's text can hold, and only what stands at a mark is believed.
 */
#ifndef CLI_RUNNING_H
#define CLI_RUNNING_H

#include "scontrol.h"

/* What a job holds on each of some nodes. */
typedef struct job_part {
    struct job_part *next;
    const char *hosts;
    uint64_t memory_mib;
    slurm_gres gpus;
    bool has_shards; /* parts of a GPU, by shard or mps */
} job_part;

typedef struct {
    const char *id;      /* "1240" */
    const char *full_id; /* as users know it: "1234_6", "1239+1" */
    const char *user, *partition, *account, *qos, *reservation;
    uint64_t cpus;
    bool is_batch;
    bool has_parts; /* scontrol's word on it has been read */
    job_part *parts;
} running_job;

typedef struct {
    running_job *items;
    size_t count;
} running_jobs;

/*
 * Asks the live cluster for one job, or for all if `id` is NULL. Returns NULL, or why it could not.
 */
const char *running_jobs_ask(const char *id, gp_arena *arena, running_jobs *jobs);

/* Makes such a mark. Returns NULL, or why it could not. */
const char *random_mark(gp_arena *arena, const char **mark);

/* The two readers behind that. They take any bytes. */

/* Reads squeue's fields, each followed by `mark`. */
running_jobs running_jobs_read(gp_span text, const char *mark, gp_arena *arena);

/*
 * Reads `scontrol --details show job`, whose times are `mark`, into the jobs' parts. It leaves out
 * a job whose id some text nearby makes doubtful, unless `jobs` has just the one that was shown.
 */
void running_jobs_read_parts(gp_span text, const char *mark, running_jobs jobs, bool only_one,
                             gp_arena *arena);

#endif
