/* The `default_qos` setting. */
#ifndef GP_DEFAULT_QOS_H
#define GP_DEFAULT_QOS_H

#include "stages.h"

/*
 * As gp_decide_choices, but a GPU job that names no QOS gets the first of the rule's that it fits.
 */
gp_decision gp_decide_with_qos(const gp_policy *policy, const gp_site *site, const gp_job *job,
                               gp_pass pass, gp_arena *arena);

#endif
