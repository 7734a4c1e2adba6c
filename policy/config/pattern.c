/* Names and shell-style patterns. fnmatch() would follow the locale. */
#include "policy.h"

#include <string.h>

bool gp_names_hold(const gp_names *names, gp_span name)
{
    for (size_t i = 0; i < names->count; i++)
        if (gp_span_is(name, names->items[i]))
            return true;
    return false;
}

bool gp_node_in_partition(const gp_node_type *node, const char *partition)
{
    return !partition || !node->partitions.count ||
           gp_names_hold(&node->partitions, gp_span_of(partition));
}

static bool in_range(char c, char low, char high)
{
    return (unsigned char)low <= (unsigned char)c && (unsigned char)c <= (unsigned char)high;
}

static char other_case(char c)
{
    return (char)(in_range(c, 'a', 'z') ? c - 'a' + 'A' : gp_lower(c));
}

/* Where the set that opens at `bracket` closes, or NULL. A `]` that comes first is a member. */
static const char *set_end(const char *bracket)
{
    const char *first = bracket + 1 + (bracket[1] == '!' || bracket[1] == '^');
    return *first ? strchr(first + 1, ']') : NULL;
}

static bool set_holds(const char *member, const char *end, char c, char twin)
{
    bool negated = *member == '!' || *member == '^';
    for (member += negated; member < end; member++) {
        char low = *member;
        if (member[1] == '-' && member + 2 < end)
            member += 2;
        if (in_range(c, low, *member) || in_range(twin, low, *member))
            return !negated;
    }
    return negated;
}

/* What is left of a pattern whose first element matches `c`; NULL where it does not. */
static const char *match_byte(const char *pattern, char c, bool any_case)
{
    char twin = (char)(any_case ? other_case(c) : c);
    const char *end = *pattern == '[' ? set_end(pattern) : NULL;
    if (end)
        return set_holds(pattern + 1, end, c, twin) ? end + 1 : NULL;
    return *pattern == '?' || *pattern == c || *pattern == twin ? pattern + 1 : NULL;
}

/* Only the latest star ever needs to take more, so the time is at worst the lengths' product. */
bool gp_pattern_matches(const char *pattern, const char *name, bool any_case)
{
    const char *after_star = NULL, *star_took_to = NULL;
    while (*name) {
        if (*pattern == '*') {
            after_star = ++pattern;
            star_took_to = name;
        } else if ((pattern = match_byte(pattern, *name, any_case))) {
            name++;
        } else if (after_star) {
            pattern = after_star;
            name = ++star_took_to;
        } else {
            return false;
        }
    }
    return !pattern[strspn(pattern, "*")];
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

bool gp_condition_matches_gpus(const gp_condition *condition, const gp_node_gpus *node_gpus)
{
    return gp_condition_matches(condition, GP_MATCH_MODEL, node_gpus->model->key) &&
           gp_condition_matches(condition, GP_MATCH_NODE_TYPE, node_gpus->node->name);
}
