/* Slurm applies an update field by field, and keeps what it has applied when one fails. */
#ifndef GP_PARTIAL_H
#define GP_PARTIAL_H

#include "change.h"
#include "policy/decide/decision.h"

/* Whether the job is within the policy wherever Slurm might stop, on its way to `edited`. */
bool gp_is_safe_in_part(const gp_update *update, const gp_decision *decision, gp_effort *effort);

#endif
