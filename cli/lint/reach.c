/* Which jobs a condition can match, worked out with no job at hand. */
#include "linter.h"

/* Whether the key's patterns match every name that `pattern` does. It errs towards false. */
static bool covers_pattern(const gp_condition *outer, gp_match key, const char *pattern)
{
    if (gp_pattern_is_literal(pattern))
        return gp_condition_matches(outer, key, pattern);
    GP_EACH (wider, outer->patterns[key]) {
        bool only_stars = !strpbrk(wider, "?[") && (!strchr(pattern, '[') || !strcmp(wider, "*"));
        if (only_stars ? gp_pattern_matches(wider, pattern, false) : !strcmp(wider, pattern))
            return true;
    }
    return false;
}

static bool covers_key(const gp_condition *outer, const gp_condition *inner, gp_match key)
{
    static const char *job_types[] = {"batch", "interactive"}, *anything[] = {"*"};
    gp_names patterns = inner->patterns[key];
    if (!(inner->named & 1U << key)) {
        /* A job can be without these, and then not even "*" matches it. */
        if (key == GP_MATCH_RESERVATION || key == GP_MATCH_ACCOUNT || key == GP_MATCH_QOS)
            return false;
        patterns = key == GP_MATCH_JOB_TYPE ? (gp_names){job_types, 2} : (gp_names){anything, 1};
    }
    for (size_t i = 0; i < patterns.count; i++)
        if (!covers_pattern(outer, key, patterns.items[i]))
            return false;
    return true;
}

bool gp_condition_covers(const gp_condition *outer, const gp_condition *inner, unsigned keys)
{
    for (unsigned rest = outer->named & keys; rest; rest &= rest - 1)
        if (!covers_key(outer, inner, (gp_match)__builtin_ctz(rest)))
            return false;
    return true;
}

bool gp_condition_matches_gpus(const gp_condition *condition, const gp_node_gpus *node_gpus)
{
    return gp_condition_matches(condition, GP_MATCH_MODEL, node_gpus->model->key) &&
           gp_condition_matches(condition, GP_MATCH_NODE_TYPE, node_gpus->node->name);
}

bool gp_rule_reaches(const gp_rule *rule, const gp_node_gpus *node_gpus)
{
    if (!gp_condition_matches_gpus(&rule->when, node_gpus))
        return false;
    if (rule->unless.named && gp_condition_matches_gpus(&rule->unless, node_gpus) &&
        gp_condition_covers(&rule->unless, &rule->when, ~(unsigned)GP_MATCHES_HARDWARE))
        return false;
    GP_EACH (partition, node_gpus->node->partitions)
        if (gp_condition_matches(&rule->when, GP_MATCH_PARTITION, partition))
            return true;
    return !node_gpus->node->partitions.count;
}
