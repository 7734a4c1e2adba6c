/* Warnings about node types that a job cannot be steered between. */
#include "linter.h"

static bool share_a_partition(const gp_node_type *a, const gp_node_type *b)
{
    for (size_t i = 0; i < a->partitions.count; i++)
        if (gp_node_in_partition(b, a->partitions.items[i]))
            return true;
    return !a->partitions.count;
}

/* Whether a job for `home` may still land on `other`, if its GPU type does not prevent it. */
static bool can_stray(const gp_node_type *home, const gp_node_type *other)
{
    if (home == other || other->hosts || !share_a_partition(home, other))
        return false;
    for (size_t i = 0; i < home->features.count; i++)
        if (!gp_names_hold(&other->features, gp_span_of(home->features.items[i])))
            return false;
    return true;
}

static bool tells_apart(const gp_condition *condition, const gp_node_gpus *a, const gp_node_gpus *b)
{
    return gp_condition_matches_gpus(condition, a) != gp_condition_matches_gpus(condition, b);
}

static bool has_larger_share(const gp_node_gpus *a, const gp_node_gpus *b, gp_resource resource)
{
    uint64_t first = gp_lint_share(a, resource), second = gp_lint_share(b, resource);
    const uint64_t *firsts = a->node->by_gpu_count[resource];
    const uint64_t *seconds = b->node->by_gpu_count[resource];
    for (uint32_t i = 0; second && i < gp_min(a->count, b->count); i++)
        if (!first ||
            (firsts ? firsts[i] : first * (i + 1)) > (seconds ? seconds[i] : second * (i + 1)))
            return true;
    return false;
}

/* What a job for the first GPUs would be wrongly given or denied on the other, models aside. */
static const char *lesser_terms(const gp_policy *policy, const gp_node_gpus *home,
                                const gp_node_gpus *other)
{
    const gp_node_type *a = home->node, *b = other->node;
    if (has_larger_share(home, other, GP_CPUS) || has_larger_share(home, other, GP_MEMORY))
        return "a smaller share";
    if (a->nvlink && (!b->nvlink || a->nvlink < b->nvlink))
        return b->nvlink ? "other links" : "no links";
    if (a->driver.number > b->driver.number || a->max_cuda.number > b->max_cuda.number)
        return "an older driver";
    GP_EACH_OF (rule, policy->rules, policy->rule_count)
        if (tells_apart(&rule->when, home, other) || tells_apart(&rule->unless, home, other))
            return "other rules";
    return a->gpus < b->gpus ? "more GPUs for --exclusive to hold" : NULL;
}

/* Types of one name are one machine that differs in a partition, a label or a lost GPU. */
bool gp_only_hosts_steer(const gp_policy *policy, const gp_node_type *home,
                         const gp_node_type *other)
{
    if (!home->hosts || !other->hosts || gp_same_text(home->name, other->name))
        return false;
    const gp_feature **features = gp_facts_of(policy, home)->features.items;
    for (size_t i = 0; i < home->features.count; i++)
        if (features[i]->steers && !GP_HOLDS(gp_facts_of(policy, other)->features, features[i]))
            return false;
    return share_a_partition(home, other) && lesser_terms(policy, home->models, other->models);
}

/* Returns whether it warned. */
static bool check_pair(gp_linter *linter, const gp_node_gpus *home, const gp_node_gpus *other)
{
    const gp_node_type *a = home->node, *b = other->node;
    if (!can_stray(a, b))
        return false;
    const char *what =
        home->model != other->model ? "another model" : lesser_terms(linter->policy, home, other);
    if (what)
        gp_warn(linter, "",
                "nothing tells it apart from '%s', so a job that is meant for it may run there, "
                "with %s; give it a feature that '%s' lacks, or give that one 'hosts'",
                GP_ESCAPED(b->name), what, GP_ESCAPED(b->name));
    else if (b < a && can_stray(b, a) && !lesser_terms(linter->policy, other, home))
        gp_warn(linter, "",
                "nothing tells it apart from '%s'; merge the two, or give each its 'hosts' or a "
                "feature of its own",
                GP_ESCAPED(b->name));
    else
        return false;
    return true;
}

/* A job can go wherever its GPU type is found; without a type, it can go anywhere. */
static void check_node(gp_linter *linter, const gp_node_type *node)
{
    const gp_index *index = linter->policy->index;
    gp_lint_enter(linter, node->place, "node_types", node->name);
    GP_EACH_OF (gpus, node->models, node->model_count) {
        const gp_node_gpus_list *rivals = &index->all_gpus;
        if (*gpus->gres_type)
            rivals = gp_map_find(&index->gres_types, gp_span_of(gpus->gres_type));
        GP_EACH (rival, *rivals)
            if (check_pair(linter, gpus, rival))
                return;
    }
}

/* A node type without the model that a job for it could land on, once it has lost its type. */
static const gp_node_type *stranger(const gp_policy *policy, const gp_node_gpus_list *models)
{
    GP_EACH_OF (node, policy->node_types, policy->node_type_count) {
        bool holds = false, strays = false;
        GP_EACH (gpus, *models) {
            holds |= gpus->node == node;
            strays |= can_stray(gpus->node, node);
        }
        if (strays && !holds)
            return node;
    }
    return NULL;
}

static void check_types_of_model(gp_linter *linter, const gp_model *model)
{
    const gp_gpu_name *name =
        gp_map_find(&linter->policy->index->gpu_names, gp_span_of(model->key));
    const gp_node_gpus *first = NULL, *second = NULL;
    GP_EACH (gpus, name->found_on) {
        if (gpus->model != model || second)
            continue;
        if (!first)
            first = gpus;
        else if (!gp_same_text(gpus->gres_type, first->gres_type))
            second = gpus;
    }
    if (!second)
        return;
    gp_lint_enter(linter, model->place, "models", model->key);
    gp_warn(linter, "",
            "Slurm knows it as \"%s\" and as \"%s\", so a job that may run on both has no type, "
            "and Slurm's own limits on typed GPUs do not bind it; this ends when all its nodes "
            "have one 'gres_type'",
            first->gres_type, second->gres_type);
    const gp_node_type *other = stranger(linter->policy, &name->found_on);
    if (other)
        gp_warn(linter, "",
                "without a type, nothing keeps its jobs off '%s', so each is held to one of its "
                "types; give its node types a feature that '%s' lacks, or give that one 'hosts'",
                GP_ESCAPED(other->name), GP_ESCAPED(other->name));
}

void gp_lint_steering(gp_linter *linter)
{
    const gp_policy *policy = linter->policy;
    for (size_t i = 0; i < policy->node_type_count && !gp_findings_are_full(linter->findings); i++)
        check_node(linter, &policy->node_types[i]);
    for (size_t i = 0; i < policy->model_count; i++)
        check_types_of_model(linter, &policy->models[i]);
}
