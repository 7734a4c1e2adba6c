/* Updates that only a new job can stand in for. */
#ifndef GP_RESUBMIT_H
#define GP_RESUBMIT_H

#include "change.h"
#include "policy/decide/decision.h"
#include "policy/util/effort.h"

/* Gives the fault `resubmit` where Slurm would not apply all of the update, or start the job. */
void gp_refuse_unless_workable(const gp_update *update, gp_decision *decision, gp_effort *effort);

#endif
