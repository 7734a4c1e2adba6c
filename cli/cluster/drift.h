/* check --cluster: where the policy and the live cluster disagree. */
#ifndef CLI_DRIFT_H
#define CLI_DRIFT_H

#include "policy/gpu_policy.h"

/*
 * Fits a policy that has just been loaded to the cluster. Adds an error for each drift (with
 * `discover`, a warning), and a warning for each setting or name of Slurm's that works against the
 * policy. Where the cluster cannot be asked, it says why and returns false.
 */
bool drift_find(gp_policy *policy, gp_findings *findings, gp_arena *arena);

#endif
