/* Warnings about rules that can never apply, or cannot do what they say. */
#include "linter.h"

/* The settings that have a use in a partition without GPUs. */
#define FOR_CPU_JOBS                                                             \
    (GP_BIT(GP_SET_MODE) | GP_BIT(GP_SET_WITHOUT_GPU) | GP_BIT(GP_SET_MESSAGE) | \
     GP_BIT(GP_SET_NOTICES) | GP_BIT(GP_SET_PARTITION_LIST) | GP_BIT(GP_SET_ADJUST))

static const char *why_it_never_applies(const gp_policy *policy, const gp_rule *rule)
{
    if (rule->until && rule->until <= time(NULL))
        return "it has ended; delete it, or move its 'until'";
    if (rule->unless.named && gp_condition_covers(&rule->unless, &rule->when, GP_ALL_MATCHES))
        return "its 'unless' matches every job that its 'when' does; narrow the 'unless'";
    bool needs_gpus = gp_names_hardware(rule) || rule->named & ~FOR_CPU_JOBS ||
                      rule->values[GP_SET_WITHOUT_GPU].number == GP_CPU_ADD;
    if (!needs_gpus || !gp_knows_all_nodes(policy))
        return NULL;
    GP_EACH (gpus, policy->index->all_gpus)
        if (gp_rule_reaches(rule, gpus))
            return NULL;
    return gp_names_hardware(rule)
               ? "no node type's GPUs meet all of its conditions; correct them, or delete the rule"
               : "no node type is in such a partition; correct it, or the node types' 'partitions'";
}

static bool outlasts(const gp_rule *later, const gp_rule *rule)
{
    bool ends_sooner = later->until && (!rule->until || later->until < rule->until);
    return !later->trial && later->from <= rule->from && !ends_sooner;
}

static void check_overridden(gp_linter *linter, const gp_rule *rule)
{
    const gp_rule *end = linter->policy->rules + linter->policy->rule_count;
    uint64_t alive = rule->named;
    for (const gp_rule *later = rule + 1; alive && later < end; later++) {
        uint64_t lost = alive & later->named;
        if (!lost || later->unless.named || !outlasts(later, rule) ||
            !gp_condition_covers(&later->when, &rule->when, GP_ALL_MATCHES))
            continue;
        alive &= ~lost;
        for (; lost; lost &= lost - 1)
            gp_warn(linter, gp_setting_key((gp_setting)__builtin_ctzll(lost)),
                    "this never applies, because the rule at line %u always overrides it; move "
                    "this rule below that one",
                    later->place.line);
    }
}

/* A larger share for some people only is taken to be meant. */
static void check_share(gp_linter *linter, const gp_rule *rule, gp_setting setting,
                        gp_resource resource)
{
    uint64_t share = rule->values[setting].number;
    if (!share || rule->when.named & ~(GP_MATCHES_HARDWARE | 1U << GP_MATCH_PARTITION))
        return;
    GP_EACH (node_gpus, linter->policy->index->all_gpus) {
        uint64_t total = gp_node_total(node_gpus->node, resource);
        if (!total || share * node_gpus->count <= total || !gp_rule_reaches(rule, node_gpus))
            continue;
        gp_warn(linter, gp_setting_key(setting),
                "on '%s' the shares add up to %s, but the node has %s, so jobs within their share "
                "can leave GPUs unusable; lower this",
                GP_ESCAPED(node_gpus->node->name),
                gp_lint_amount(linter, resource, share * node_gpus->count),
                gp_lint_amount(linter, resource, total));
        return;
    }
}

static void check_settings(gp_linter *linter, const gp_rule *rule)
{
    const gp_value *values = rule->values;
    if (!rule->named && (rule->when.named || rule->unless.named))
        gp_warn(linter, "", "this rule sets nothing; add a setting, or delete it");
    if (values[GP_SET_NOTICE].text && values[GP_SET_NOTICES].number == GP_NOTICES_NONE)
        gp_warn(linter, "notice", "\"notices\": false hides this notice; remove one of the two");
    if (values[GP_SET_DENY].text && values[GP_SET_WITHOUT_GPU].number == GP_CPU_ADD)
        gp_warn(linter, "without_gpu",
                "'deny' refuses the jobs that this gives a GPU; use \"reject\"");
    bool lacks_route = values[GP_SET_ROUTE].number && gp_knows_all_nodes(linter->policy);
    GP_EACH (partition, linter->policy->index->partitions)
        lacks_route =
            lacks_route && !gp_condition_matches(&rule->when, GP_MATCH_PARTITION, partition);
    if (lacks_route)
        gp_warn(linter, "route",
                "the policy spells out no partition to route to; name one in 'when', or in a node "
                "type's 'partitions'");
    check_share(linter, rule, GP_SET_MAX_CPUS_PER_GPU, GP_CPUS);
    check_share(linter, rule, GP_SET_MAX_MEMORY_PER_GPU, GP_MEMORY);
}

void gp_lint_rules(gp_linter *linter)
{
    const gp_policy *policy = linter->policy;
    for (size_t i = 0; i < policy->rule_count && !gp_findings_are_full(linter->findings); i++) {
        const gp_rule *rule = &policy->rules[i];
        linter->place = rule->place;
        linter->entry = gp_format(&linter->arena, "rules[%zu]", i);
        if (!gp_lint_patterns(linter, rule))
            continue;
        const char *why = why_it_never_applies(policy, rule);
        if (why) {
            gp_warn(linter, "", "this rule never applies: %s", why);
            continue;
        }
        check_overridden(linter, rule);
        check_settings(linter, rule);
        if (gp_knows_all_nodes(policy))
            gp_lint_limits(linter, rule);
        gp_lint_surprises(linter, rule);
    }
}
