/* Warnings about a rule whose settings the hardware cannot meet. */
#include "linter.h"

static bool lacks_hosts(const gp_rule *rule, const gp_node_gpus *node_gpus)
{
    (void)rule;
    return !node_gpus->node->hosts;
}

static bool has_default_model(const gp_rule *rule, const gp_node_gpus *node_gpus)
{
    return gp_same_text(node_gpus->model->key, rule->values[GP_SET_DEFAULT_MODEL].text);
}

static bool has_an_allowed_count(const gp_rule *rule, const gp_node_gpus *node_gpus)
{
    return (uint32_t)__builtin_ctzll(rule->values[GP_SET_ALLOWED_GPUS_PER_NODE].number) <
           node_gpus->node->gpus;
}

static bool is_below_min_cpus(const gp_rule *rule, const gp_node_gpus *node_gpus)
{
    uint64_t share = gp_lint_share(node_gpus, GP_CPUS);
    uint64_t least = rule->values[GP_SET_MIN_CPUS_PER_GPU].number;
    return share && share < least * 1000 && node_gpus->node->threads_per_core < least;
}

static void check_names_and_counts(gp_linter *linter, const gp_rule *rule)
{
    const gp_policy *policy = linter->policy;
    const gp_value *values = rule->values;
    const gp_node_gpus *node_gpus;
    if (values[GP_SET_DEFAULT_MODEL].text && !gp_first_reached(policy, rule, has_default_model))
        gp_warn(linter, "default_model",
                "no partition of this rule has %s, so requests without a model are refused; name a "
                "model that is there",
                values[GP_SET_DEFAULT_MODEL].text);
    if (values[GP_SET_ALLOWED_GPUS_PER_NODE].number &&
        !gp_first_reached(policy, rule, has_an_allowed_count))
        gp_warn(linter, "allowed_gpus_per_node",
                "no node has so many GPUs, so every GPU job is refused; add a lower count");
    if (values[GP_SET_MIN_CPUS_PER_GPU].number &&
        !(policy->index->rules.all_settings & GP_BIT(GP_SET_MAX_CPUS_PER_GPU)) &&
        (node_gpus = gp_first_reached(policy, rule, is_below_min_cpus)))
        gp_warn(
            linter, "min_cpus_per_gpu",
            "the share on '%s' is only %s, so no job fits there; lower this, or raise the share",
            GP_ESCAPED(node_gpus->node->name),
            gp_lint_amount(linter, GP_CPUS, gp_lint_share(node_gpus, GP_CPUS)));
}

/* Only a whole partition can be closed to a job without naming its hosts. */
static void check_hosts(gp_linter *linter, const gp_rule *rule, gp_setting setting)
{
    if (!rule->values[setting].number ||
        (setting == GP_SET_WITHOUT_GPU && !gp_names_hardware(rule)))
        return;
    const gp_node_gpus *node_gpus = gp_first_reached(linter->policy, rule, lacks_hosts);
    if (node_gpus)
        gp_warn(linter, gp_setting_key(setting),
                "jobs cannot be kept off '%s'; give that node type its 'hosts'",
                GP_ESCAPED(node_gpus->node->name));
}

static bool reaches_least_gpus(const gp_rule *rule, const gp_node_gpus *node_gpus)
{
    uint64_t nodes = rule->values[GP_SET_MAX_NODES].number;
    return !nodes || nodes * node_gpus->node->gpus >= rule->values[GP_SET_MIN_GPUS_PER_JOB].number;
}

static bool may_be_filled(const gp_rule *rule, const gp_node_gpus *node_gpus)
{
    uint64_t counts = rule->values[GP_SET_ALLOWED_GPUS_PER_NODE].number,
             gpus = node_gpus->node->gpus;
    return !counts || (gpus <= GP_MAX_ALLOWED_COUNT && counts & GP_BIT(gpus - 1));
}

static void check_job_sizes(gp_linter *linter, const gp_rule *rule)
{
    const gp_policy *policy = linter->policy;
    if (rule->values[GP_SET_MIN_GPUS_PER_JOB].number &&
        !gp_first_reached(policy, rule, reaches_least_gpus))
        gp_warn(linter, "min_gpus_per_job",
                "max_nodes nodes hold fewer GPUs than this, so every GPU job is refused; lower it");
    if (rule->values[GP_SET_MULTI_NODE].number == GP_MULTI_ALL_GPUS &&
        !gp_first_reached(policy, rule, may_be_filled))
        gp_warn(linter, "multi_node",
                "allowed_gpus_per_node lets no job take all of a node's GPUs, so none can have "
                "several nodes; add that count");
}

/* A limit does nothing if every node that it reaches has less, or already gives more. */
static void check_amounts(gp_linter *linter, const gp_rule *rule, gp_resource resource)
{
    bool cpus = resource == GP_CPUS;
    gp_setting allow = cpus ? GP_SET_ALLOW_CPUS_PER_GPU : GP_SET_ALLOW_MEMORY_PER_GPU;
    gp_setting cap = cpus ? GP_SET_MAX_CPUS_WITHOUT_GPU : GP_SET_MAX_MEMORY_WITHOUT_GPU;
    uint64_t allowed = rule->values[allow].number;
    uint64_t capped = rule->values[cap].number * (cpus ? 1000 : 1);
    bool can_be_had = !allowed, leaves_room = !capped;
    if (can_be_had && leaves_room)
        return;
    GP_EACH (node_gpus, linter->policy->index->all_gpus) {
        uint64_t total = gp_tighter(gp_node_total(node_gpus->node, resource), UINT64_MAX);
        if (!gp_rule_reaches(rule, node_gpus))
            continue;
        can_be_had |= allowed <= total;
        leaves_room |= capped < total;
    }
    if (!can_be_had)
        gp_warn(linter, gp_setting_key(allow), "no node has %s, so no job can have it; lower this",
                gp_lint_amount(linter, resource, allowed));
    if (!leaves_room)
        gp_warn(
            linter, gp_setting_key(cap),
            "no node has more than this, so one job can still leave its GPUs unusable; lower it");
}

static void check_least_time(gp_linter *linter, const gp_rule *rule)
{
    const gp_cluster *cluster = linter->policy->cluster;
    uint64_t least = rule->values[GP_SET_MIN_TIME].number;
    if (!least || !cluster || !(rule->when.named & 1U << GP_MATCH_PARTITION))
        return;
    GP_EACH (live, cluster->partitions)
        if (live->max_minutes && live->max_minutes < least &&
            gp_condition_matches(&rule->when, GP_MATCH_PARTITION, live->name))
            gp_warn(linter, "min_time",
                    "this is more than the MaxTime of the partition %s, so no GPU job can run "
                    "there; lower it",
                    GP_ESCAPED(live->name));
}

void gp_lint_limits(gp_linter *linter, const gp_rule *rule)
{
    check_hosts(linter, rule, GP_SET_WITHOUT_GPU);
    check_hosts(linter, rule, GP_SET_MAX_CPUS_WITHOUT_GPU);
    check_hosts(linter, rule, GP_SET_MAX_MEMORY_WITHOUT_GPU);
    check_names_and_counts(linter, rule);
    check_job_sizes(linter, rule);
    check_amounts(linter, rule, GP_CPUS);
    check_amounts(linter, rule, GP_MEMORY);
    check_least_time(linter, rule);
}
