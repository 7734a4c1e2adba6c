/* What is valid in a policy, but probably not what the admin meant. */
#ifndef GP_LINTER_H
#define GP_LINTER_H

#include <string.h>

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
    gp_place place;    /* of the entry in hand... */
    const char *entry; /* ...and its path: "rules[2]" */
} gp_linter;

void gp_lint_hardware(gp_linter *linter);
void gp_lint_steering(gp_linter *linter);
void gp_lint_rules(gp_linter *linter);

/* Of one rule that can apply: limits that cannot be met, and settings that surprise. */
void gp_lint_limits(gp_linter *linter, const gp_rule *rule);
void gp_lint_surprises(gp_linter *linter, const gp_rule *rule);

/* Warns of the patterns in a rule that never match. True where there are none. */
bool gp_lint_patterns(gp_linter *linter, const gp_rule *rule);

/* Takes a member of "models" or "node_types" in hand. */
void gp_lint_enter(gp_linter *linter, gp_place place, const char *section, const char *name);

/* Adds a warning. `key` is a member of the entry in hand, or "". */
void gp_warn(gp_linter *linter, const char *key, const char *format, ...) GP_PRINTF(3);

/* One GPU's share by the table alone, before rounding: MiB, or thousandths of a CPU. 0: none. */
uint64_t gp_lint_share(const gp_node_gpus *node_gpus, gp_resource resource);

/* "4.5 CPUs" or "48G". */
const char *gp_lint_amount(gp_linter *linter, gp_resource resource, uint64_t amount);

static inline bool gp_names_hardware(const gp_rule *rule)
{
    return (rule->when.named | rule->unless.named) & GP_MATCHES_HARDWARE;
}

enum { GP_ALL_MATCHES = (1U << GP_MATCH_COUNT) - 1 };

/* Whether any job that `inner` matches is sure to match `outer` in these keys, given as bits. */
bool gp_condition_covers(const gp_condition *outer, const gp_condition *inner, unsigned keys);

/* Whether its `model` and `node_type` keys, where it has them, both match these GPUs. */
bool gp_condition_matches_gpus(const gp_condition *condition, const gp_node_gpus *node_gpus);

/* Whether a rule could apply to some job on these GPUs. */
bool gp_rule_reaches(const gp_rule *rule, const gp_node_gpus *node_gpus);

/* False for a policy that discovers its nodes, until it has adopted a cluster. */
static inline bool gp_knows_all_nodes(const gp_policy *policy)
{
    return !policy->discover || policy->cluster;
}

#endif
