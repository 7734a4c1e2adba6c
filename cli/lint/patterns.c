/* Warnings about single patterns that match nothing, or not what they seem to. */
#include "linter.h"

/* The loader has checked the names of hardware that hold no wildcard. */
static const char *fault_of_hardware(const gp_policy *policy, bool by_model, const char *pattern)
{
    if (gp_pattern_is_literal(pattern) || !gp_knows_all_nodes(policy))
        return NULL;
    for (size_t i = 0; i < (by_model ? policy->model_count : policy->node_type_count); i++)
        if (gp_pattern_matches(
                pattern, by_model ? policy->models[i].key : policy->node_types[i].name, by_model))
            return NULL;
    return by_model ? "matches no model's key" : "matches no node type";
}

/* What is wrong with a pattern, or NULL. */
static const char *fault_of(gp_linter *linter, gp_match key, const char *pattern)
{
    if (key == GP_MATCH_JOB_TYPE) {
        bool matches = gp_pattern_matches(pattern, "batch", false) ||
                       gp_pattern_matches(pattern, "interactive", false);
        return matches ? NULL : "matches neither batch nor interactive";
    }
    if (1U << key & GP_MATCHES_HARDWARE)
        return fault_of_hardware(linter->policy, key == GP_MATCH_MODEL, pattern);
    if (gp_span_trim(gp_span_of(pattern)).length != strlen(pattern))
        return "starts or ends with a blank";
    if (key != GP_MATCH_PARTITION)
        return NULL;
    for (const char *byte = pattern; *byte; byte++)
        if (*byte & 0x80)
            return "holds a character that is not ASCII";
    const char *other = NULL;
    GP_EACH_OF (node, linter->policy->node_types, linter->policy->node_type_count)
        GP_EACH (name, node->partitions) {
            if (!strcmp(pattern, name))
                return NULL;
            if (gp_span_is_any_case(gp_span_of(pattern), name))
                other = gp_format(&linter->arena, "does not match '%s', because letter case counts",
                                  name);
        }
    return other;
}

static bool check_list(gp_linter *linter, const gp_rule *rule, const gp_condition *condition,
                       gp_match key)
{
    if (!(condition->named & 1U << key))
        return true;
    const gp_names *patterns = &condition->patterns[key];
    const char *path =
        gp_format(&linter->arena, "%s.%s", condition == &rule->when ? "when" : "unless",
                  gp_match_keys[key].name);
    bool good = patterns->count > 0;
    if (!good)
        gp_warn(linter, path, "an empty list never matches; fill it, or leave the key out");
    GP_EACH (pattern, *patterns) {
        const char *fault = fault_of(linter, key, pattern);
        if (fault)
            gp_warn(linter, path, "'%s' %s; correct it", GP_ESCAPED(pattern), fault);
        good &= !fault;
    }
    return good;
}

bool gp_lint_patterns(gp_linter *linter, const gp_rule *rule)
{
    bool good = true;
    for (gp_match key = 0; key < GP_MATCH_COUNT; key++) {
        good &= check_list(linter, rule, &rule->when, key);
        good &= check_list(linter, rule, &rule->unless, key);
    }
    return good;
}
