/* One decision, stage by stage. */
#ifndef GP_STAGES_H
#define GP_STAGES_H

#include "decision.h"
#include "policy/fit/eval.h"

/* Judges a job that has at most one QOS and one reservation. */
gp_decision gp_run_stages(const gp_policy *policy, const gp_site *site, const gp_job *job,
                          gp_pass pass, gp_arena *arena);

#endif
