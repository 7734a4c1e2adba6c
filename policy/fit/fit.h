/* The stages that find where a job could run, and what is wrong with it there. */
#ifndef GP_FIT_H
#define GP_FIT_H

#include "eval.h"

/* --- partitions.c: a job's own partitions, those that rules route it to, or the default. */

typedef struct {
    const gp_node_type **items;
    size_t count;
} gp_node_types;

typedef struct {
    const char *name;              /* NULL where Slurm's default is unknown */
    bool routed;                   /* by a rule, not by the user or by Slurm's default */
    const gp_live_partition *live; /* Slurm's own settings; all 0 where they are unknown */
    gp_subject subject;
    gp_settings settings; /* of the rules that name no hardware */
    gp_mode mode;

    gp_candidates candidates;
    gp_node_types excluded;      /* for a job without GPUs */
    const gp_request *request;   /* with the edits without which it could not fit here */
    gp_diagnostic *faults;       /* NULL where it fits */
    const gp_candidate *nearest; /* the one that decides; NULL where there is none */
} gp_partition;

typedef struct {
    gp_partition **items;
    size_t count;
} gp_partitions;

/* In the order that Slurm tries them. For a job without GPUs, their settings are not read yet. */
gp_partitions gp_list_partitions(gp_eval *eval);

/* That of a job which names none; NULL where it is unknown. */
const char *gp_default_partition(const gp_policy *policy, const gp_site *site, const gp_job *job);

/* `wanted` has a bit for each setting to look for. */
void gp_partition_read_settings(gp_partition *partition, uint64_t wanted);

/* Gives the partition a copy of `request` as its own. */
void gp_partition_set_request(const gp_eval *eval, gp_partition *partition,
                              const gp_request *request);

static inline bool gp_mode_edits(gp_mode mode)
{
    return mode == GP_MODE_ENFORCE || mode == GP_MODE_WARN;
}

/* Whether the job has GPUs here, and nothing has yet settled how it fares. */
static inline bool gp_partition_is_open(const gp_partition *partition)
{
    return partition->request->gres_count && partition->mode != GP_MODE_OFF && !partition->faults;
}

/* Whether a job that `lead` takes may go here too. One that fits is not also warned. */
static inline bool gp_partition_lets_in(const gp_partition *partition, const gp_partition *lead)
{
    if (!partition->faults)
        return true;
    return lead->faults && partition->mode != GP_MODE_ENFORCE;
}

/* --- access.c: who may use a partition, and who may hear of it, by Slurm's own settings. Asking
 * may cost a look-up, so ask only where a job would lose a place, or a message would name one. What
 * is not known counts as open. */

/* What keeps Slurm from ever starting a job in a partition. */
enum { GP_BARRED_SENDER = 1, GP_BARRED_TIME = 2, GP_BARRED_GPUS = 4, GP_BARRED_NODES = 8 };

/* A set of those. With NULL for `where`, the job's GPUs are not counted. */
unsigned gp_bars_in(gp_sender *sender, const char *partition, const gp_candidate *where);

/* True for the job's own partitions, and for those that sinfo shows its sender. */
bool gp_may_name_partition(gp_sender *sender, const char *partition);

/* Whether any such partition has these nodes, or GPUs of this name. */
bool gp_may_name_nodes(gp_sender *sender, const gp_node_type *node);
bool gp_may_name_model(gp_sender *sender, const char *name);

/* --- candidates.c: the node types that Slurm could give a job in each of its partitions. */

/* Gives each open partition its candidates, or the fault that keeps it from having any. */
void gp_list_candidates(gp_eval *eval, gp_partitions partitions);

/* Why a partition has no candidate. It reads the whole table, so ask only of the deciding one. */
gp_diagnostic *gp_why_no_candidate(const gp_eval *eval, const gp_partition *partition);

/* --- without_gpu.c: jobs that ask for no GPU: the `without_gpu` setting. */

/*
 * Gives each partition its faults or the node types that it keeps such a job off, or else a request
 * with the GPU that a rule adds. It leaves a GPU job alone.
 */
void gp_check_without_gpu(gp_eval *eval, gp_partitions partitions);

/* --- option_rules.c: the `forbid` and `require` settings. */

/* Adds a candidate's faults for the options that the job has or lacks. */
void gp_check_options(gp_eval *eval, gp_candidate *where);

/* --- time_limit.c: the `max_time` and `min_time` settings. */

/* Its code is GP_CODE_COUNT, and its `allowed` 0, where the job's time limit fits. */
gp_diagnostic gp_time_fault(const gp_eval *eval, const gp_job *job, const gp_candidate *where);

/* --- check.c: a job's faults on a candidate, and the candidate that decides for a partition. */

/* Gives the candidate the faults that this request has there. */
void gp_check_candidate(gp_eval *eval, const gp_request *request, gp_candidate *where);

/* Of those that are checked, one that the job fits, or else its nearest miss; NULL for none. */
const gp_candidate *gp_decisive_candidate(const gp_eval *eval, gp_candidates candidates);

const gp_candidate *gp_nearest_miss(gp_candidates candidates); /* NULL where all fit */

/* Whether a job misses by less with `faults` than with `than`. */
bool gp_is_nearer(const gp_diagnostic *faults, const gp_diagnostic *than);

/* --- choose.c: choosing the partition that decides on a job. */

/*
 * The first that the job fits; else the first that lets it in; else the nearest miss. Among equals,
 * one that edits jobs comes before one that only audits.
 */
const gp_partition *gp_choose_partition(gp_partitions partitions);

#endif
