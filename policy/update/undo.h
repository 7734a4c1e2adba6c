/*
 * Telling the policy's edits from the user's choices. Slurm keeps no record of either, so a value
 * counts as ours if the job, without it, would be given it again.
 */
#ifndef GP_UNDO_H
#define GP_UNDO_H

#include "policy/decide/decide.h"

/* The job less each edit that is ours. It is decided again on `pass`. */
gp_job gp_without_our_edits(const gp_policy *policy, const gp_site *site, const gp_job *job,
                            gp_pass pass, gp_arena *arena);

#endif
