/* `hosts` is optional in a policy, so a node may have to be recognised by what it has. */
#include "node_match.h"

#include <string.h>

#include "cli/common/output.h"

enum { COST_OF_OTHER_GPUS = 100 };

typedef struct {
    gp_arena *arena;
    node_difference *first, **end;
} difference_list;

static void differ(difference_list *list, const char *key, const char *slurm, const char *policy)
{
    node_difference *difference = cli_need(GP_NEW(list->arena, node_difference, 1));
    *difference = (node_difference){NULL, key, slurm, policy};
    *list->end = difference;
    list->end = &difference->next;
}

static void add_gres(gp_text *list, const char *type, uint32_t count)
{
    gp_tres_add_gpu(list, gp_span_of(""), gp_span_of(type), count);
}

static void compare_gpus(difference_list *list, const gp_node_type *type, const slurm_gres *gres)
{
    gp_text slurm = gp_text_in(list->arena), policy = gp_text_in(list->arena);
    bool same = gres->total == type->gpus;
    for (const slurm_gpus *gpus = gres->items; gpus < gres->items + gres->count; gpus++) {
        uint32_t listed = 0;
        for (size_t i = 0; i < type->model_count; i++)
            listed += strcmp(type->models[i].gres_type, gpus->type) ? 0 : type->models[i].count;
        same &= listed == gpus->count;
        add_gres(&slurm, gpus->type, gpus->count);
    }
    for (size_t i = 0; i < type->model_count; i++)
        add_gres(&policy, type->models[i].gres_type, type->models[i].count);
    if (!same)
        differ(list, "gpus", gres->total ? gp_text_string(&slurm) : "no GPUs",
               gp_format(list->arena, "says %s%s", gp_text_string(&policy),
                         gres->total == type->gpus ? "; gres_type sets the name that Slurm uses"
                                                   : ""));
}

static void compare_count(difference_list *list, const char *key, const char *noun, uint32_t slurm,
                          uint32_t policy)
{
    if (policy && policy != slurm)
        differ(list, key, cli_counted(list->arena, slurm, noun),
               gp_format(list->arena, "says %u", policy));
}

static void compare_memory(difference_list *list, uint64_t policy_mib, const node_group *group)
{
    if (!policy_mib ||
        (policy_mib <= group->least_mib && memory_is_alike(policy_mib, group->most_mib)))
        return;
    differ(list, "memory",
           gp_format(list->arena, "%s for jobs", cli_size(list->arena, group->least_mib)),
           gp_format(list->arena, "says %s", cli_size(list->arena, policy_mib)));
}

/* Reports each of `names` that `others` lacks. */
static void compare_names(difference_list *list, const char *key, gp_names names, gp_names others,
                          const char *slurm, const char *policy)
{
    for (size_t i = 0; i < names.count; i++)
        if (!gp_names_hold(&others, gp_span_of(names.items[i])))
            differ(list, key, gp_format(list->arena, "%s %s", slurm, GP_ESCAPED(names.items[i])),
                   policy);
}

node_difference *node_differences(const gp_node_type *type, const node_group *group,
                                  gp_arena *arena)
{
    const slurm_node *node = group->like;
    difference_list list = {.arena = arena, .end = &list.first};
    compare_gpus(&list, type, &node->gpus);
    compare_count(&list, "cpus", "usable CPU", node->cpus, type->cpus);
    compare_memory(&list, type->memory_mib, group);
    compare_count(&list, "sockets", "socket", node->sockets, type->sockets);
    if (node->threads_per_core != type->threads_per_core)
        differ(&list, "threads_per_core",
               gp_format(arena, "%s a core", cli_counted(arena, node->threads_per_core, "CPU")),
               gp_format(arena, "counts %u", type->threads_per_core));
    compare_names(&list, "features", type->features, group->features, "no feature", "lists it");
    compare_names(&list, "features", group->features, type->features, "the feature",
                  "lists it only for other node types");
    if (type->partitions.count)
        compare_names(&list, "partitions", node->partitions, type->partitions,
                      "a place in the partition", "does not list it");
    return list.first;
}

/* Whether the group could be this type after a change of count, or of the type's spelling. */
static bool is_related(const gp_policy *policy, const gp_node_type *type, const node_group *group)
{
    const slurm_gres *gres = &group->like->gpus;
    for (const gp_node_gpus *node_gpus = type->models; node_gpus < type->models + type->model_count;
         node_gpus++)
        for (size_t i = 0; i < gres->count; i++)
            if (!strcmp(node_gpus->gres_type, gres->items[i].type) ||
                gp_policy_model(policy, gp_span_of(gres->items[i].type)) == node_gpus->model)
                return true;
    return false;
}

static size_t cost_of(const node_difference *difference)
{
    size_t cost = 0;
    for (; difference; difference = difference->next)
        cost += strcmp(difference->key, "gpus") ? 1 : COST_OF_OTHER_GPUS;
    return cost;
}

/* Marks in `equalled` every type that the group equals, and gives it the first. */
static void match_exactly(const gp_policy *policy, node_group *group, bool *equalled,
                          gp_arena *arena)
{
    for (size_t i = policy->node_type_count; i-- > 0;) {
        const gp_node_type *type = &policy->node_types[i];
        if (!type->hosts && is_related(policy, type, group) &&
            !node_differences(type, group, arena)) {
            group->type = type;
            equalled[i] = true;
        }
    }
}

static void match_nearest(const gp_policy *policy, node_group *group, const bool *equalled,
                          gp_arena *arena)
{
    size_t least = SIZE_MAX;
    for (size_t i = 0; i < policy->node_type_count; i++) {
        const gp_node_type *type = &policy->node_types[i];
        if (type->hosts || equalled[i] || !is_related(policy, type, group))
            continue;
        size_t cost = cost_of(node_differences(type, group, arena));
        if (cost < least) {
            least = cost;
            group->type = type;
        }
    }
}

node_groups node_groups_matched(const slurm_cluster *cluster, const gp_policy *policy,
                                gp_arena *arena)
{
    gp_map listed = {0};
    for (size_t i = 0; i < policy->node_type_count; i++)
        for (size_t j = 0; j < policy->node_types[i].features.count; j++)
            name_set_add(&listed, policy->node_types[i].features.items[j], arena);
    node_groups groups = node_groups_of(cluster, policy, &listed, arena);

    bool *equalled = cli_need(GP_NEW(arena, bool, policy->node_type_count));
    for (size_t i = 0; i < groups.count; i++)
        if (!groups.items[i].type)
            match_exactly(policy, &groups.items[i], equalled, arena);
    for (size_t i = 0; i < groups.count; i++)
        if (!groups.items[i].type)
            match_nearest(policy, &groups.items[i], equalled, arena);
    return groups;
}
