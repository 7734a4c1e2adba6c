/* What is valid in a policy, but probably not what the admin meant. */
#ifndef GP_LINTER_H
#define GP_LINTER_H

#include "policy/config/keys.h"
#include "policy/config/rules.h"
#include "policy/load/loading.h"

/* Adds warnings to `findings`, each with what to change. */
void gp_policy_lint(const gp_policy *policy, gp_findings *findings);

/* Whether a job that fits only `home` would be kept off `other` by a list of hosts alone. */
bool gp_only_hosts_steer(const gp_policy *policy, const gp_node_type *home,
                         const gp_node_type *other);

/* The rest is what the parts of the lint share. */
typedef struct {
    const gp_policy *policy;
    gp_findings *findings;
    gp_arena arena;
} gp_linter;

void gp_lint_hardware(gp_linter *linter);
void gp_lint_steering(gp_linter *linter);
void gp_lint_rules(gp_linter *linter);

/* Of one rule that can apply: limits that cannot be met, and settings that do more than they seem
 * to. */
void gp_lint_limits(gp_linter *linter, const gp_rule *rule);
void gp_lint_surprises(gp_linter *linter, const gp_rule *rule);

/* Warns of the patterns in a rule that never match. True where there are none. */
bool gp_lint_patterns(gp_linter *linter, const gp_rule *rule);

/* Each adds a warning. `key` is a member of the entry, or "". */
void gp_warn_of_model(gp_linter *linter, const gp_model *model, const char *format, ...)
    GP_PRINTF(3);
void gp_warn_of_node(gp_linter *linter, const gp_node_type *node, const char *key,
                     const char *format, ...) GP_PRINTF(4);
void gp_warn_of_rule(gp_linter *linter, const gp_rule *rule, const char *key, const char *format,
                     ...) GP_PRINTF(4);

/* One GPU's share by the table alone, before rounding: MiB, or thousandths of a CPU. 0: none. */
uint64_t gp_lint_share(const gp_node_gpus *node_gpus, gp_resource resource);

/* "4.5 CPUs" or "48G". */
const char *gp_lint_amount(gp_linter *linter, gp_resource resource, uint64_t amount);

enum { GP_ALL_MATCHES = (1U << GP_MATCH_COUNT) - 1 };

/* Whether any job that `inner` matches is sure to match `outer` in these keys, given as bits. */
bool gp_condition_covers(const gp_condition *outer, const gp_condition *inner, unsigned keys);

/* Whether a rule could apply to some job on these GPUs. */
bool gp_rule_reaches(const gp_rule *rule, const gp_node_gpus *node_gpus);

/* The first GPUs that a rule reaches and that pass `test`, which may be NULL. */
const gp_node_gpus *gp_first_reached(const gp_policy *policy, const gp_rule *rule,
                                     bool (*test)(const gp_rule *rule,
                                                  const gp_node_gpus *node_gpus));

#endif
