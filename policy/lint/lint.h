/* What is valid in a policy, but probably not what the admin meant. */
#ifndef GP_LINT_H
#define GP_LINT_H

#include "policy/load/loading.h"

/* Adds warnings to `findings`, each with what to change. */
void gp_policy_lint(const gp_policy *policy, gp_findings *findings);

#endif
