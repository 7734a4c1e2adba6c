/* What is valid in a policy, but probably not what the admin meant. */
#ifndef GP_LINT_H
#define GP_LINT_H

#include "policy/load/findings.h"

/* Adds warnings to `findings`, each with what to change. */
void gp_policy_lint(const gp_policy *policy, gp_findings *findings);

/* Whether a job that fits only `home` would be kept off `other` by a list of hosts alone. */
bool gp_only_hosts_steer(const gp_policy *policy, const gp_node_type *home,
                         const gp_node_type *other);

#endif
