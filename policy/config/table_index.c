/* Builds the index of GPU names, features, hosts and partitions. */
#include "index.h"

#include "policy/slurm/notation.h"

typedef struct {
    gp_gpu_name **items;
    size_t count;
} model_names;

static void name_model(gp_policy *policy, gp_index *index, model_names *names,
                       const gp_model *model, const char *text)
{
    gp_gpu_name *name = gp_map_entry_for(&index->gpu_names, &policy->arena, text, sizeof(*name));
    if (!name)
        return;
    if (!name->model)
        name->model = model;
    model_names *own = &names[model - policy->models];
    if (!GP_HOLDS(*own, name))
        GP_APPEND(&policy->arena, own, name);
}

static void add_gpus_to_name(gp_arena *arena, gp_gpu_name *name, const gp_node_gpus *node_gpus)
{
    if (!name->found_on.count)
        name->gres_type = node_gpus->gres_type;
    else if (name->gres_type && !gp_same_text(name->gres_type, node_gpus->gres_type))
        name->gres_type = NULL;
    GP_APPEND(arena, &name->found_on, node_gpus);
}

static void index_gpu_names(gp_policy *policy, gp_index *index)
{
    model_names *names = GP_NEW(&policy->arena, model_names, policy->model_count + 1);
    if (!names)
        return;
    GP_EACH_OF (model, policy->models, policy->model_count) {
        name_model(policy, index, names, model, model->key);
        for (size_t i = 0; i < model->aliases.count; i++)
            name_model(policy, index, names, model, model->aliases.items[i]);
    }
    GP_EACH (gpus, index->all_gpus)
        if (*gpus->gres_type)
            name_model(policy, index, names, gpus->model, gpus->gres_type);
    GP_EACH (gpus, index->all_gpus)
        GP_EACH (name, names[gpus->model - policy->models])
            add_gpus_to_name(&policy->arena, name, gpus);
}

static void index_node_gpus(gp_arena *arena, gp_index *index, const gp_node_type *node)
{
    GP_EACH_OF (node_gpus, node->models, node->model_count) {
        node_gpus->id = (uint32_t)index->all_gpus.count;
        GP_APPEND(arena, &index->all_gpus, node_gpus);
        gp_node_gpus_list *typed =
            gp_map_entry_for(&index->gres_types, arena, node_gpus->gres_type, sizeof(*typed));
        if (typed)
            GP_APPEND(arena, typed, node_gpus);
    }
}

static void index_features(gp_arena *arena, gp_index *index, const gp_node_type *node,
                           gp_node_facts *facts)
{
    GP_EACH (name, node->features) {
        gp_feature *feature = gp_map_entry_for(&index->features, arena, name, sizeof(*feature));
        if (feature && !feature->name)
            *feature = (gp_feature){.name = name, .id = (uint32_t)index->features.count - 1};
        GP_APPEND(arena, &facts->features, feature);
    }
}

static void set_steers(gp_index *index, const char *name, bool steers)
{
    gp_feature *feature = gp_map_find(&index->features, gp_span_of(name));
    if (feature)
        feature->steers = steers;
}

/*
 * A site renames its racks and fabrics without a thought for the queue, so we steer only by what
 * the policy lists, or by a model's name. A job that asks for a changing feature may reboot a node.
 */
static void choose_steering_features(const gp_policy *policy, gp_index *index)
{
    for (size_t i = 0; i < policy->node_type_count; i++)
        GP_EACH (name, policy->node_types[i].features)
            set_steers(index, name, gp_policy_model(policy, gp_span_of(name)));
    for (size_t i = 0; i < policy->table.count; i++)
        GP_EACH (name, policy->table.items[i].features)
            set_steers(index, name, true);
    if (!policy->cluster)
        return;
    GP_EACH (node, policy->cluster->nodes)
        GP_EACH (name, node->changing_features)
            set_steers(index, name, false);
}

static void index_hosts(gp_arena *arena, gp_map *hosts, const gp_node_type *node,
                        gp_node_facts *facts)
{
    gp_host *last = NULL;
    GP_EACH_HOST (each, gp_span_of(node->hosts)) {
        const char *name = gp_span_copy(arena, each->name);
        gp_host *host = gp_map_entry_for(hosts, arena, name, sizeof(*host));
        if (!host || host->node)
            continue;
        *host = (gp_host){name, node, NULL, (uint32_t)hosts->count - 1};
        if (last)
            last->next = host;
        last = host;
        facts->hosts++;
    }
}

static void add_partitions(gp_arena *arena, gp_map *seen, gp_names *list, const gp_names *names)
{
    GP_EACH (name, *names)
        if (gp_pattern_is_literal(name) && !gp_map_claim(seen, arena, name, list))
            GP_APPEND(arena, list, name);
}

/* Partitions come in the order of the rules that route to them; a wildcard takes the table's. */
static void index_partitions(gp_policy *policy, gp_index *index)
{
    gp_arena *arena = &policy->arena;
    gp_map seen = {0}, ordered = {0};
    gp_names known = {0};
    for (size_t i = 0; i < policy->table.count; i++)
        add_partitions(arena, &seen, &known, &policy->table.items[i].partitions);
    for (size_t i = 0; i < policy->rule_count; i++)
        add_partitions(arena, &seen, &known, &policy->rules[i].when.patterns[GP_MATCH_PARTITION]);
    for (size_t i = 0; policy->discover && i < policy->node_type_count; i++)
        add_partitions(arena, &seen, &known, &policy->node_types[i].partitions);

    GP_EACH_OF (rule, policy->rules, policy->rule_count) {
        if (!rule->values[GP_SET_ROUTE].number)
            continue;
        add_partitions(arena, &ordered, &index->partitions,
                       &rule->when.patterns[GP_MATCH_PARTITION]);
        for (size_t i = 0; i < known.count; i++)
            if (gp_condition_matches(&rule->when, GP_MATCH_PARTITION, known.items[i]))
                add_partitions(arena, &ordered, &index->partitions,
                               &(gp_names){&known.items[i], 1});
    }
    add_partitions(arena, &ordered, &index->partitions, &known);
}

/* One that holds a node that may have GPUs, but has no node type, is left out. */
static void index_reservation(gp_policy *policy, gp_index *index,
                              const gp_live_reservation *reservation)
{
    if (reservation->is_flexible || !*reservation->hosts)
        return;
    uint32_t *by_node = GP_NEW(&policy->arena, uint32_t, policy->node_type_count + 1);
    if (!by_node)
        return;
    GP_EACH_HOST (host, gp_span_of(reservation->hosts)) {
        const gp_node_type *node = gp_policy_host(policy, host->name);
        const gp_live_node *live = gp_map_find(&policy->cluster->nodes_by_name, host->name);
        if (node)
            by_node[gp_node_id(policy, node)]++;
        else if (!live || live->is_hidden || live->gpus.total)
            return;
    }
    gp_map_claim(&index->reservations, &policy->arena, reservation->name, by_node);
}

bool gp_policy_index(gp_policy *policy)
{
    gp_arena *arena = &policy->arena;
    gp_index *index = GP_NEW(arena, gp_index, 1);
    gp_node_facts *facts = GP_NEW(arena, gp_node_facts, policy->node_type_count + 1);
    if (!index || !facts)
        return false;
    policy->index = index;
    index->nodes = facts;
    index->gpu_names.any_case = true;
    index->knows_all_hosts = true;
    for (size_t i = 0; i < policy->node_type_count; i++) {
        const gp_node_type *node = &policy->node_types[i];
        index->knows_all_hosts &= node->hosts && !node->may_have_more_hosts;
        index->has_shards |= node->shards_per_gpu > 0;
        index_node_gpus(arena, index, node);
        index_features(arena, index, node, &facts[i]);
        index_hosts(arena, &index->hosts, node, &facts[i]);
    }
    index_gpu_names(policy, index);
    choose_steering_features(policy, index);
    index_partitions(policy, index);
    for (size_t i = 0; policy->cluster && i < policy->cluster->reservations.count; i++)
        index_reservation(policy, index, policy->cluster->reservations.items[i]);
    return gp_file_rules(policy, &index->rules);
}

const gp_model *gp_policy_model(const gp_policy *policy, gp_span name)
{
    const gp_gpu_name *found = gp_map_find(&policy->index->gpu_names, name);
    return found ? found->model : NULL;
}

const gp_node_type *gp_policy_host(const gp_policy *policy, gp_span host)
{
    const gp_host *found = gp_map_find(&policy->index->hosts, host);
    return found ? found->node : NULL;
}

/* Lists mostly run as the file does, and a map of many hosts outgrows the processor's caches. */
const gp_host *gp_listed_host(const gp_policy *policy, const gp_host *before, gp_span name)
{
    if (before && before->next && gp_span_is(name, before->next->name))
        return before->next;
    return gp_map_find(&policy->index->hosts, name);
}
