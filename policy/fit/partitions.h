/*
 * The partitions that a job could run in: its own, those that rules route it to, or the default.
 */
#ifndef GP_PARTITIONS_H
#define GP_PARTITIONS_H

#include "eval.h"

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

/* In the order in which Slurm tries them. For a job without GPUs, their settings are not read yet.
 */
gp_partitions gp_list_partitions(gp_eval *eval);

/* That of a job which names none; NULL where it is unknown. */
const char *gp_default_partition(const gp_policy *policy, const gp_site *site, const gp_job *job);

/* `wanted` has a bit for each setting to look for. */
void gp_partition_read_settings(gp_partition *partition, uint64_t wanted);

/* Gives the partition a copy of `request` as its own. */
void gp_partition_set_request(const gp_eval *eval, gp_partition *partition,
                              const gp_request *request);

bool gp_partitions_hold(gp_partitions partitions, const gp_partition *partition);
bool gp_node_types_hold(const gp_node_types *nodes, const gp_node_type *node);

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
    return !partition->faults || (lead->faults && partition->mode != GP_MODE_ENFORCE);
}

#endif
