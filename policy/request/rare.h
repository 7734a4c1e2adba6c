/*
 * Slurm's choice is predicted only for plain requests. Any other is rare: it is held to its fewest
 * nodes, with the same GPUs and tasks on each, and counts the most CPUs that any option asks.
 */
#ifndef GP_RARE_H
#define GP_RARE_H

#include "request.h"

typedef enum {
    GP_RARE = 1 << 0,
    GP_NO_PAIR_EDIT = 1 << 1,   /* Slurm would refuse or change the job once it is put on a pair */
    GP_CPUS_BY_TASK = 1 << 2,   /* Slurm refuses or miscounts --cpus-per-gpu beside it */
    GP_NO_OVERCOMMIT = 1 << 3,  /* beside --overcommit, Slurm loses GPUs, or 24.11 crashes */
    GP_CANNOT_BE_EVEN = 1 << 4, /* Slurm deals out its tasks or GPUs as it likes */
    GP_EVEN_TASKS = 1 << 5,     /* Slurm may never start it if one node has a task fewer */
} gp_trait;

/* Those of all that makes the request rare; 0 for a plain one. */
unsigned gp_rare_traits(const gp_request *request);

/* The first option that gives the request this trait, or GP_OPTION_COUNT. */
gp_option gp_option_with(const gp_request *request, gp_trait trait);

#endif
