/* The `adjust` setting: fixing a job instead of refusing it. */
#ifndef GP_ADJUST_H
#define GP_ADJUST_H

#include "stages.h"

/* As gp_decide_with_qos, but fixes the job where a rule allows that for every one of its faults. */
gp_decision gp_decide_adjusted(const gp_policy *policy, const gp_site *site, const gp_job *job,
                               gp_pass pass, gp_arena *arena);

#endif
