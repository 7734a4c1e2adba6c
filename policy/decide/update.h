/* Judging `scontrol update` of a job that is still waiting. */
#ifndef GP_UPDATE_H
#define GP_UPDATE_H

#include "decide.h"

typedef struct {
    gp_job current;         /* the job now, with the edits that it was given */
    gp_job requested;       /* the same, were all of the update applied */
    bool may_stop_anywhere; /* it has a field that Slurm may refuse, and that `requested` cannot
                               show */
    bool by_admin;          /* so it is edited where it fits, and otherwise only logged */
} gp_update;

/* As gp_decide. The decision's `asked` is `requested`, and its edits are to join the update. */
void gp_decide_update(const gp_policy *policy, const gp_site *site, const gp_update *update,
                      gp_arena *arena, gp_decision *decision);

#endif
