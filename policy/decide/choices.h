/* Jobs that list several QOS or reservations, of which Slurm picks one later. */
#ifndef GP_CHOICES_H
#define GP_CHOICES_H

#include "stages.h"

/* As gp_run_stages, for any job. It must pass under each choice, with one set of edits. */
gp_decision gp_decide_choices(const gp_policy *policy, const gp_site *site, const gp_job *job,
                              gp_pass pass, gp_arena *arena);

#endif
