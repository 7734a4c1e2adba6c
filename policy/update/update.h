/* Judging `scontrol update` of a job. */
#ifndef GP_UPDATE_H
#define GP_UPDATE_H

#include "change.h"
#include "policy/decide/decide.h"

/* As gp_decide. The decision's `asked` is `requested`, and its edits are to join the update. */
void gp_decide_update(const gp_policy *policy, const gp_site *site, const gp_update *update,
                      gp_arena *arena, gp_decision *decision);

#endif
