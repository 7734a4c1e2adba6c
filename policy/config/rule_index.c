/* Files the rules, as the last step of a load. */
#include "index.h"

static bool is_literal(const gp_condition *when, gp_match key)
{
    GP_EACH (pattern, when->patterns[key])
        if (!gp_pattern_is_literal(pattern))
            return false;
    return when->named & 1U << key;
}

static void file_under(gp_filing *filing, gp_arena *arena, gp_match key, const char *name,
                       const gp_rule *rule)
{
    /* A list may hold too many rules, since each is matched in full before it counts. */
    filing->by_name[key].any_case = true;
    filing->settings[key] |= rule->named;
    gp_rules *list = gp_map_entry_for(&filing->by_name[key], arena, name, sizeof(*list));
    if (list && (!list->count || list->items[list->count - 1] != rule))
        GP_APPEND(arena, list, rule);
}

/* The table has every name that a wildcard for hardware can match, so those are matched now. */
static bool file_by_table(gp_policy *policy, gp_filing *filing, const gp_rule *rule)
{
    enum { MOST_PAIRS = 1 << 21 }; /* of a rule and a name, so that a load stays quick */
    gp_match key =
        rule->when.named & 1U << GP_MATCH_NODE_TYPE ? GP_MATCH_NODE_TYPE : GP_MATCH_MODEL;
    size_t count = key == GP_MATCH_MODEL ? policy->model_count : policy->node_type_count;
    if (!(rule->when.named & 1U << key) || policy->rule_count * count > MOST_PAIRS)
        return false;
    for (size_t i = 0; i < count; i++) {
        const char *name =
            key == GP_MATCH_MODEL ? policy->models[i].key : policy->node_types[i].name;
        if (gp_condition_matches(&rule->when, key, name))
            file_under(filing, &policy->arena, key, name, rule);
    }
    return true;
}

static void file_rule(gp_policy *policy, gp_filing *filing, const gp_rule *rule)
{
    /* Rarest first, so that each list stays short. */
    static const gp_match order[] = {GP_MATCH_NODE_TYPE, GP_MATCH_USER,     GP_MATCH_GROUP,
                                     GP_MATCH_ACCOUNT,   GP_MATCH_QOS,      GP_MATCH_RESERVATION,
                                     GP_MATCH_MODEL,     GP_MATCH_PARTITION};
    GP_EACH_OF (key, order, GP_COUNT_OF(order)) {
        if (*key == GP_MATCH_PARTITION && file_by_table(policy, filing, rule))
            return;
        if (!is_literal(&rule->when, *key))
            continue;
        GP_EACH (name, rule->when.patterns[*key])
            file_under(filing, &policy->arena, *key, name, rule);
        return;
    }
    GP_APPEND(&policy->arena, &filing->others, rule);
}

bool gp_file_rules(gp_policy *policy, gp_rule_file *file)
{
    GP_EACH_OF (rule, policy->rules, policy->rule_count) {
        unsigned matches = rule->when.named | rule->unless.named;
        file->all_matches |= matches;
        file->all_settings |= rule->named;
        file->trials |= 1U << rule->trial;
        if (matches & GP_MATCHES_HARDWARE)
            file->hardware_settings |= rule->named;
        if (matches & GP_MATCHES_PERSON)
            file->personal_settings |= rule->named;
        file_rule(policy, matches & GP_MATCHES_HARDWARE ? &file->hardware : &file->general, rule);
    }
    return !policy->arena.failed;
}
