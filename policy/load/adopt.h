/* From the policy as it is written to the policy on one cluster. */
#ifndef GP_ADOPT_H
#define GP_ADOPT_H

#include "policy/config/policy.h"

/* The model of GPUs that Slurm knows no type for. */
#define GP_UNTYPED_MODEL "generic"

/*
 * Replaces the node types of a policy that has just been loaded by those that the cluster really
 * has, and lists the drift between the two. One entry of the table may become several node types
 * of the same name, where its nodes differ. The cluster must outlive the policy.
 *
 * False when memory runs out; the policy is then fit only to be freed.
 */
bool gp_policy_adopt_cluster(gp_policy *policy, const gp_cluster *cluster);

#endif
