/* Warnings about a rule whose settings the hardware cannot meet. */
#include "linter.h"

/* What is true of some of the GPUs that a rule reaches. */
typedef struct {
    bool has_default_model, has_allowed_count, has_least_gpus, may_be_filled;
    const gp_node_gpus *without_hosts, *below_min_cpus; /* the first such; or NULL */
    uint64_t most[GP_RESOURCE_COUNT];                   /* of a node; UINT64_MAX for unknown */
} reached;

static void add_reached(const gp_value *values, const gp_node_gpus *gpus, reached *some)
{
    const gp_node_type *node = gpus->node;
    uint64_t counts = values[GP_SET_ALLOWED_GPUS_PER_NODE].number,
             nodes = values[GP_SET_MAX_NODES].number;
    some->has_default_model |= gp_same_text(gpus->model->key, values[GP_SET_DEFAULT_MODEL].text);
    some->has_allowed_count |= counts && (uint32_t)__builtin_ctzll(counts) < node->gpus;
    some->has_least_gpus |= !nodes || nodes * node->gpus >= values[GP_SET_MIN_GPUS_PER_JOB].number;
    some->may_be_filled |=
        !counts || (node->gpus <= GP_MAX_ALLOWED_COUNT && counts & GP_BIT(node->gpus - 1));

    uint64_t share = gp_lint_share(gpus, GP_CPUS), least = values[GP_SET_MIN_CPUS_PER_GPU].number;
    if (!some->below_min_cpus && share && share < least * 1000 && node->threads_per_core < least)
        some->below_min_cpus = gpus;
    if (!some->without_hosts && !node->hosts)
        some->without_hosts = gpus;
    for (gp_resource resource = 0; resource < GP_RESOURCE_COUNT; resource++)
        some->most[resource] =
            gp_max(some->most[resource], gp_tighter(gp_node_total(node, resource), UINT64_MAX));
}

/* Only a whole partition can be closed to a job without naming its hosts. */
static void check_hosts(gp_linter *linter, const gp_rule *rule, const gp_node_type *without_hosts)
{
    for (gp_setting setting = 0; setting < GP_SETTING_COUNT; setting++)
        if (GP_BIT(setting) & GP_WITHOUT_GPU_SETTINGS && rule->values[setting].number &&
            (setting != GP_SET_WITHOUT_GPU || gp_names_hardware(rule)))
            gp_warn(linter, gp_setting_key(setting),
                    "jobs cannot be kept off '%s'; give that node type its 'hosts'",
                    GP_ESCAPED(without_hosts->name));
}

static void check_counts(gp_linter *linter, const gp_value *values, const reached *some)
{
    if (values[GP_SET_DEFAULT_MODEL].text && !some->has_default_model)
        gp_warn(linter, "default_model",
                "no partition of this rule has %s, so requests without a model are refused; name a "
                "model that is there",
                values[GP_SET_DEFAULT_MODEL].text);
    if (values[GP_SET_ALLOWED_GPUS_PER_NODE].number && !some->has_allowed_count)
        gp_warn(linter, "allowed_gpus_per_node",
                "no node has so many GPUs, so every GPU job is refused; add a lower count");
    bool sets_shares = linter->policy->index->rules.all_settings & GP_BIT(GP_SET_MAX_CPUS_PER_GPU);
    if (some->below_min_cpus && !sets_shares)
        gp_warn(
            linter, "min_cpus_per_gpu",
            "the share on '%s' is only %s, so no job fits there; lower this, or raise the share",
            GP_ESCAPED(some->below_min_cpus->node->name),
            gp_lint_amount(linter, GP_CPUS, gp_lint_share(some->below_min_cpus, GP_CPUS)));
    if (values[GP_SET_MIN_GPUS_PER_JOB].number && !some->has_least_gpus)
        gp_warn(linter, "min_gpus_per_job",
                "max_nodes nodes hold fewer GPUs than this, so every GPU job is refused; lower it");
    if (values[GP_SET_MULTI_NODE].number == GP_MULTI_ALL_GPUS && !some->may_be_filled)
        gp_warn(linter, "multi_node",
                "allowed_gpus_per_node lets no job take all of a node's GPUs, so none can have "
                "several nodes; add that count");
}

/* A limit does nothing if every node that it reaches has less, or already gives more. */
static void check_amounts(gp_linter *linter, const gp_rule *rule, gp_resource resource,
                          uint64_t most)
{
    bool cpus = resource == GP_CPUS;
    gp_setting allow = cpus ? GP_SET_ALLOW_CPUS_PER_GPU : GP_SET_ALLOW_MEMORY_PER_GPU;
    gp_setting cap = cpus ? GP_SET_MAX_CPUS_WITHOUT_GPU : GP_SET_MAX_MEMORY_WITHOUT_GPU;
    if (rule->values[allow].number > most)
        gp_warn(linter, gp_setting_key(allow), "no node has %s, so no job can have it; lower this",
                gp_lint_amount(linter, resource, rule->values[allow].number));
    if (rule->values[cap].number && rule->values[cap].number * (cpus ? 1000 : 1) >= most)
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
    reached some = {0};
    GP_EACH (gpus, linter->policy->index->all_gpus)
        if (gp_rule_reaches(rule, gpus))
            add_reached(rule->values, gpus, &some);
    if (some.without_hosts)
        check_hosts(linter, rule, some.without_hosts->node);
    check_counts(linter, rule->values, &some);
    check_amounts(linter, rule, GP_CPUS, some.most[GP_CPUS]);
    check_amounts(linter, rule, GP_MEMORY, some.most[GP_MEMORY]);
    check_least_time(linter, rule);
}
