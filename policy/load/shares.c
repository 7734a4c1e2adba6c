/* The shares that a node type states. Where it states none, the engine divides its totals. */
#include "loader.h"

static void report_stranger(gp_loader *loader, const gp_json *member, const gp_node_type *node)
{
    gp_speller speller = {.typed = gp_span_of(member->key)};
    for (size_t i = 0; i < node->model_count && gp_load_may_spell(loader); i++)
        gp_speller_offer(&speller, node->models[i].model->key);
    gp_key_error(&loader->document, member, "this is not among the node's 'gpus'%s",
                 gp_speller_hint(&speller, &loader->document.arena));
}

void gp_load_per_model(gp_loader *loader, const gp_json *value, const gp_node_type *node,
                       const gp_json *values[GP_MAX_MODELS_PER_NODE])
{
    bool is_object = value && value->type == GP_JSON_OBJECT;
    for (size_t i = 0; i < node->model_count; i++)
        values[i] = is_object ? NULL : value;
    if (!is_object)
        return;
    for (const gp_json *member = value->first; member; member = member->next) {
        const gp_node_gpus *node_gpus =
            gp_node_gpus_of(node, gp_map_find(&loader->models, gp_span_of(member->key)));
        if (!member->valid)
            continue;
        if (!node_gpus)
            report_stranger(loader, member, node);
        else if (values[node_gpus - node->models])
            gp_key_error(&loader->document, member, "the model '%s' is listed twice",
                         node_gpus->model->key);
        else
            values[node_gpus - node->models] = member;
    }
    /* With a member for each model, a gap is the echo of an error above. */
    for (size_t i = 0; value->count < node->model_count && i < node->model_count; i++)
        if (!values[i])
            gp_key_error(&loader->document, value, "there is no value for '%s'",
                         node->models[i].model->key);
}

static const char *const ratio_keys[] = {
    [GP_CPUS] = "cpus_per_gpu", [GP_MEMORY] = "memory_per_gpu"};
static const char *const list_keys[] = {
    [GP_CPUS] = "cpus_by_gpu_count", [GP_MEMORY] = "memory_by_gpu_count"};

static bool list_suits_node(gp_document *document, const gp_json *list, const gp_node_type *node,
                            gp_resource resource)
{
    if (gp_json_find(list->parent, ratio_keys[resource]))
        return gp_key_error(document, list, "give either this or '%s', not both",
                            ratio_keys[resource]);
    if (node->gpus && node->model_count > 1)
        return gp_key_error(document, list, "this needs a node with one model; use '%s'",
                            ratio_keys[resource]);
    if (node->gpus && gp_json_length(list) != node->gpus)
        return gp_value_error(document, list,
                              "expected a share for each count of GPUs up to %u, not %ju of them",
                              node->gpus, (uint64_t)gp_json_length(list));
    return true;
}

static void read_list(gp_loader *loader, const gp_json *list, gp_node_type *node,
                      gp_resource resource)
{
    if (!list || !list_suits_node(&loader->document, list, node, resource))
        return;
    uint64_t *shares = GP_NEW(&loader->policy->arena, uint64_t, gp_json_length(list) + 1);
    if (!shares)
        return;
    size_t count = 0;
    GP_EACH_ITEM (share, list) {
        if (count && share->number < shares[count - 1])
            gp_value_error(&loader->document, share, "more GPUs cannot have a smaller share");
        shares[count++] = share->number;
    }
    node->by_gpu_count[resource] = shares;
}

static void read_shares(gp_loader *loader, const gp_json *value, gp_node_type *node,
                        gp_resource resource)
{
    const gp_json *ratios[GP_MAX_MODELS_PER_NODE] = {0};
    gp_load_per_model(loader, value, node, ratios);
    for (size_t i = 0; i < node->model_count; i++)
        node->models[i].per_gpu[resource] = gp_load_number(ratios[i]);
}

/* Without `gpus`, each share has an item of `models` to itself, with no model if it is for all. */
static void read_loose_shares(gp_loader *loader, const gp_json *value, gp_node_type *node,
                              gp_resource resource)
{
    struct {
        gp_node_gpus *items;
        size_t count;
    } shares = {node->models, node->model_count};
    bool is_object = value && value->type == GP_JSON_OBJECT;
    for (const gp_json *each = is_object ? value->first : value; each;
         each = is_object ? each->next : NULL) {
        gp_node_gpus share = {.node = node, .gres_type = ""};
        share.per_gpu[resource] = each->number;
        if (is_object && each->valid)
            share.model = gp_load_held_model(loader, each);
        GP_APPEND(&loader->policy->arena, &shares, share);
    }
    node->models = shares.items;
    node->model_count = shares.count;
}

void gp_load_shares(gp_loader *loader, const gp_json *entry, gp_node_type *node)
{
    for (gp_resource resource = 0; resource < GP_RESOURCE_COUNT; resource++) {
        const gp_json *ratio = gp_json_get(entry, ratio_keys[resource]);
        if (node->gpus)
            read_shares(loader, ratio, node, resource);
        else
            read_loose_shares(loader, ratio, node, resource);
        read_list(loader, gp_json_get(entry, list_keys[resource]), node, resource);
    }
}
