/* The one decision that the controller plugin and the command share. */
#ifndef GP_DECIDE_H
#define GP_DECIDE_H

#include "decision.h"

/* Judges a submission. Where `arena->failed` is then set, the decision is void. */
void gp_decide(const gp_policy *policy, const gp_site *site, const gp_job *job, gp_arena *arena,
               gp_decision *decision);

/* The same, for any kind of pass. */
gp_decision gp_decide_on(gp_pass pass, const gp_job *job);

/* Whether the policy could have anything to say of this job. It is much quicker than deciding. */
bool gp_policy_concerns(const gp_policy *policy, const gp_job *job);

#endif
