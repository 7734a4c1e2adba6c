/* Matching names against the patterns of a rule's `when` and `unless`. */
#ifndef GP_PATTERN_H
#define GP_PATTERN_H

#include "policy.h"

/* Shell-style matching of bytes: `*`, `?` and `[...]`. */
bool gp_pattern_matches(const char *pattern, const char *name, bool any_case);
bool gp_pattern_is_literal(const char *pattern);

/*
 * Whether a condition lacks this key, or has a pattern for it that matches. Accounts, QOS and
 * models match in any letter case; a NULL name matches no pattern.
 */
bool gp_condition_matches(const gp_condition *condition, gp_match key, const char *name);

/* Whether a condition's `model` and `node_type` keys, where it has them, both match a node's GPUs
 * of one model. */
bool gp_condition_matches_gpus(const gp_condition *condition, const gp_node_gpus *node_gpus);

#endif
