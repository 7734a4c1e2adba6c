/*
 * A request's lists multiply with the policy's: each QOS is judged in each partition, on each node
 * type, by each rule. slurmctld waits for all of that, so the work on one job is counted and has a
 * limit. It is counted in steps and not timed, so that the command agrees with the controller.
 */
#ifndef GP_EFFORT_H
#define GP_EFFORT_H

#include <stdint.h>

#include "arena.h"

/* A step takes about as long as looking up one name: 0.1 microseconds. */
enum {
    GP_DECISION_STEPS = 250000,
    GP_ADVICE_STEPS = 100000, /* for the Try: lines of a decision */
    GP_PARTITION_STEPS = 5,
    GP_CANDIDATE_STEPS = 16,
    GP_SIZE_CHECK_STEPS = 4,
    GP_COMPARISONS_PER_STEP = 128, /* of pointers, in a search through a list */
};

typedef int64_t gp_effort; /* the steps that are left */

/* NULL when memory runs out. */
static inline gp_effort *gp_effort_new(gp_arena *arena, int64_t steps)
{
    gp_effort *effort = GP_NEW(arena, gp_effort, 1);
    if (effort)
        *effort = steps;
    return effort;
}

/*
 * Pays for work that is about to be done. Once this is false the work is to be skipped, and
 * whatever comes of the decision is thrown away. NULL pays for anything.
 */
static inline bool gp_spend(gp_effort *effort, uint64_t steps)
{
    return !effort || (*effort -= (int64_t)steps) >= 0;
}

#endif
