/* Keeping a job on the candidates that it fits. */
#ifndef GP_STEER_H
#define GP_STEER_H

#include "plan.h"

typedef enum {
    GP_STEERED,
    GP_LOOSE,      /* the policy gives nothing to tell some node types apart */
    GP_NO_CHOICE,  /* no one GPU type leaves it the nodes that it needs */
    GP_BLOCKED,    /* features would, but for the user's counted constraint */
    GP_BREAKS_SRUN /* a type would, but for srun's own step */
} gp_steering;

/* Sets the GPU types, constraint and host lists that keep the job on the kept candidates. */
gp_steering gp_steer(gp_plan *plan);

#endif
