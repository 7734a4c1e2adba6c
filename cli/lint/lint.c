/* Runs the parts of the lint. */
#include "linter.h"

void gp_policy_lint(const gp_policy *policy, gp_findings *findings)
{
    gp_linter linter = {.policy = policy, .findings = findings};
    if (gp_knows_all_nodes(policy)) {
        gp_lint_hardware(&linter);
        gp_lint_steering(&linter);
    }
    gp_lint_rules(&linter);
    findings->arena.failed |= linter.arena.failed;
    gp_arena_free(&linter.arena);
    gp_findings_sort(findings);
}
