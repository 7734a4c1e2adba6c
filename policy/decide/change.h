/* `scontrol update` of a job that is still waiting. */
#ifndef GP_CHANGE_H
#define GP_CHANGE_H

#include "policy/slurm/job.h"

typedef struct {
    gp_job current;         /* the job now, with the edits that it was given */
    gp_job requested;       /* the same, were all of the update applied */
    bool may_stop_anywhere; /* it has a field that Slurm may refuse, and that `requested` cannot
                               show */
    bool by_admin;          /* so it is edited where it fits, and otherwise only logged */
} gp_update;

#endif
