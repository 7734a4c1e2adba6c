/* Warnings about a rule that does something other than it seems to. */
#include "linter.h"

#define LIMITS                                                                                   \
    (GP_BIT(GP_SET_DENY) | GP_BIT(GP_SET_MAX_CPUS_PER_GPU) | GP_BIT(GP_SET_MAX_MEMORY_PER_GPU) | \
     GP_BIT(GP_SET_MIN_CPUS_PER_GPU) | GP_BIT(GP_SET_MAX_TASKS_PER_GPU) |                        \
     GP_BIT(GP_SET_MAX_GPUS_PER_JOB) | GP_BIT(GP_SET_MIN_GPUS_PER_JOB) |                         \
     GP_BIT(GP_SET_MAX_NODES) | GP_BIT(GP_SET_MULTI_NODE) | GP_BIT(GP_SET_MAX_TIME) |            \
     GP_BIT(GP_SET_MIN_TIME) | GP_BIT(GP_SET_ALLOWED_GPUS_PER_NODE) | GP_BIT(GP_SET_FORBID) |    \
     GP_BIT(GP_SET_REQUIRE))

enum { FOR_PEOPLE = GP_MATCHES_PERSON | 1U << GP_MATCH_ACCOUNT };

static void check_mode(gp_linter *linter, const gp_rule *rule)
{
    uint64_t mode = rule->values[GP_SET_MODE].number;
    const char *name = gp_rule_keys[GP_SET_MODE].choices[mode];
    if ((mode == GP_MODE_WARN || mode == GP_MODE_AUDIT) && rule->named & LIMITS)
        gp_warn(linter, "mode",
                "this stops enforcing every share and rule, not just this rule's limits; to try "
                "those, write \"trial\": \"%s\", or else give 'mode' a rule of its own",
                name);
}

/* A list replaces an earlier one whole. An empty one is taken to be meant. */
static void check_lifted_options(gp_linter *linter, const gp_rule *rule)
{
    uint64_t options = rule->values[GP_SET_FORBID].number;
    for (const gp_rule *earlier = linter->policy->rules; options && earlier < rule; earlier++) {
        uint64_t before = earlier->values[GP_SET_FORBID].number, lifted = before & ~options;
        if (!lifted || earlier->trial)
            continue;
        if (earlier->unless.named &&
            gp_condition_covers(&earlier->unless, &rule->when, GP_ALL_MATCHES))
            continue;
        /* On each key that both name, one must take in the other for a job to meet both. */
        unsigned shared = earlier->when.named & rule->when.named;
        if (!gp_condition_covers(&earlier->when, &rule->when, shared) &&
            !gp_condition_covers(&rule->when, &earlier->when, shared))
            continue;
        gp_warn(linter, "forbid",
                "this replaces the list at line %u, and so allows %s again; repeat that here, or "
                "give that rule an 'unless' if it is meant",
                earlier->place.line, gp_rule_option_name((uint64_t)__builtin_ctzll(lifted)));
        return;
    }
}

/* A share that is raised for some people is an exception, for which the `allow_` settings are. */
static void check_exception(gp_linter *linter, const gp_rule *rule, gp_setting setting,
                            gp_resource resource)
{
    uint64_t share = rule->values[setting].number;
    const gp_node_gpus *smallest = NULL, *larger = NULL;
    if (!share || !(rule->when.named & FOR_PEOPLE))
        return;
    GP_EACH (each, linter->policy->index->all_gpus) {
        uint64_t own = gp_lint_share(each, resource);
        if (!own || !gp_rule_reaches(rule, each))
            continue;
        if (own > share)
            larger = each;
        if (own < share && (!smallest || own < gp_lint_share(smallest, resource)))
            smallest = each;
    }
    const char *key = gp_setting_key(setting),
               *instead = resource == GP_CPUS ? "allow_cpus_per_gpu" : "allow_memory_per_gpu";
    uint64_t filled = 0;
    GP_EACH_OF (each, linter->policy->rules, linter->policy->rule_count)
        filled |= each->values[GP_SET_FILL].number;
    if (smallest && filled & GP_BIT(resource))
        gp_warn(linter, key,
                "'fill' then gives %s unasked, even for %s, whose share is %s; for an exception "
                "use '%s'",
                gp_lint_amount(linter, resource, share), smallest->model->key,
                gp_lint_amount(linter, resource, gp_lint_share(smallest, resource)), instead);
    if (smallest && larger)
        gp_warn(linter, key,
                "this also lowers the limit for %s, from %s; for an exception use '%s'",
                larger->model->key,
                gp_lint_amount(linter, resource, gp_lint_share(larger, resource)), instead);
}

static void check_idle_settings(gp_linter *linter, const gp_rule *rule)
{
    const gp_rule_file *all = &linter->policy->index->rules;
    const gp_value *values = rule->values;
    bool limits_time = all->all_settings & (GP_BIT(GP_SET_MAX_TIME) | GP_BIT(GP_SET_MIN_TIME));
    if (values[GP_SET_ADJUST].number & 1U << GP_ADJUST_TIME && !limits_time)
        gp_warn(linter, "adjust",
                "no rule limits the time, so there is none to adjust; set 'max_time', or leave "
                "\"time\" out");
    const char *list = values[GP_SET_DEFAULT_QOS].text;
    if (list && strchr(list, ',') && !(all->all_matches & 1U << GP_MATCH_QOS))
        gp_warn(linter, "default_qos",
                "no rule matches on 'qos', so every job fits the first that its owner may use; "
                "give each QOS its limits");
    if (list && rule->when.named & 1U << GP_MATCH_QOS)
        gp_warn(linter, "default_qos",
                "this is for jobs that name no QOS, so 'when' sees only Slurm's default; leave "
                "'qos' out of it");
}

void gp_lint_surprises(gp_linter *linter, const gp_rule *rule)
{
    check_mode(linter, rule);
    check_lifted_options(linter, rule);
    check_exception(linter, rule, GP_SET_MAX_CPUS_PER_GPU, GP_CPUS);
    check_exception(linter, rule, GP_SET_MAX_MEMORY_PER_GPU, GP_MEMORY);
    check_idle_settings(linter, rule);
}
