/* What differs for users between two policies, however their files are laid out. */
#ifndef CLI_CHANGES_H
#define CLI_CHANGES_H

#include "cli/job/job.h"

enum { OLD, NEW, SIDES };

/* Each is "" where the change is not tied to one. */
typedef struct {
    const char *model, *node_type, *partition;
} change_place;

typedef struct {
    change_place place;
    const char *audience;       /* "account physics"; "" for anyone whom no rule singles out */
    const char *what;           /* "cpus_per_gpu", or a key of the policy */
    const char *before, *after; /* "" for unset */
    size_t places; /* how many places have such a thing, whether or not it changed there */
} change;

typedef CLI_LIST(change) changes;

/* The changes for anyone, and then what is otherwise for those whom a rule of either names. */
changes changes_between(const gp_policy *old, const gp_policy *new);

/* A kind of job that may have fewer GPUs of a model than before. */
typedef struct {
    const char *request, *partition, *model; /* the partition is NULL for any */
    uint64_t before, after;
} loss;

typedef CLI_LIST(loss) losses;

/* For anyone whom no rule singles out. Under `audit` and `off`, a job has lost nothing yet. */
losses losses_between(const gp_policy *old, const gp_policy *new);

#endif
