/* Names and shell-style patterns. */
#include "policy.h"

#include <fnmatch.h>
#include <string.h>

bool gp_pattern_matches(const char *pattern, const char *name, bool any_case)
{
    if (!gp_pattern_is_literal(pattern))
        return fnmatch(pattern, name, FNM_NOESCAPE | (any_case ? FNM_CASEFOLD : 0)) == 0;
    return any_case ? gp_span_is_any_case(gp_span_of(name), pattern) : strcmp(pattern, name) == 0;
}

bool gp_pattern_is_literal(const char *pattern)
{
    return !strpbrk(pattern, "*?[");
}

bool gp_condition_matches(const gp_condition *condition, gp_match key, const char *name)
{
    if (!(condition->named & 1U << key))
        return true;
    bool any_case = key == GP_MATCH_ACCOUNT || key == GP_MATCH_QOS || key == GP_MATCH_MODEL;
    const gp_names *patterns = &condition->patterns[key];
    for (size_t i = 0; name && i < patterns->count; i++)
        if (gp_pattern_matches(patterns->items[i], name, any_case))
            return true;
    return false;
}
