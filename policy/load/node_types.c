/* The node types: their GPUs, Slurm's names for those, and their hosts. */
#include "loader.h"

#include "policy/config/index.h"
#include "policy/slurm/notation.h"

static bool add_node_gpus(gp_loader *loader, const gp_json *member, gp_node_type *node)
{
    const gp_model *model = member->valid ? gp_load_held_model(loader, member) : NULL;
    if (!model)
        return false;
    if (gp_node_gpus_of(node, model))
        return gp_key_error(&loader->document, member, "the model '%s' is listed twice",
                            model->key);
    node->models[node->model_count++] = (gp_node_gpus){
        .node = node, .model = model, .gres_type = model->key, .count = (uint32_t)member->number};
    node->gpus += (uint32_t)member->number;
    return true;
}

/* False where the node's GPUs are not all known. */
static bool read_node_gpus(gp_loader *loader, const gp_json *gpus, gp_node_type *node)
{
    if (!gpus || !(node->models = GP_NEW(&loader->policy->arena, gp_node_gpus, gpus->count)))
        return false;
    for (const gp_json *member = gpus->first; member; member = member->next)
        add_node_gpus(loader, member, node);
    if (node->gpus > GP_MAX_GPUS_PER_NODE)
        return gp_key_error(&loader->document, gpus, "these are %u GPUs; the limit is %u on a node",
                            node->gpus, (unsigned)GP_MAX_GPUS_PER_NODE);
    return node->model_count == gpus->count;
}

static void note_gres_type(gp_loader *loader, const gp_json *type, const gp_model *model)
{
    gp_arena *scratch = &loader->document.arena;
    gp_names *known = &loader->uses[model - loader->policy->models].gres_types;
    for (size_t i = 0; i < known->count; i++)
        if (gp_span_is_any_case(gp_span_of(type->text), known->items[i]))
            return;
    if (known->count == GP_MAX_ALIASES) {
        gp_value_error(&loader->document, type, "this passes the limit of %u types for '%s'",
                       (unsigned)GP_MAX_ALIASES, model->key);
        return;
    }
    GP_APPEND(scratch, known, type->text);
    void **first = gp_map_place(&loader->gres_types, scratch, type->text);
    gp_type_holder *holder = GP_NEW(scratch, gp_type_holder, 1);
    if (first && holder) {
        *holder = (gp_type_holder){model, *first};
        *first = holder;
    }
}

static void read_gres_types(gp_loader *loader, const gp_json *entry, gp_node_type *node)
{
    const gp_json *types[GP_MAX_MODELS_PER_NODE] = {0};
    gp_load_per_model(loader, gp_json_get(entry, "gres_type"), node, types);
    for (size_t i = 0; i < node->model_count; i++) {
        if (!types[i])
            continue;
        node->models[i].gres_type = gp_load_text(loader, types[i]);
        note_gres_type(loader, types[i], node->models[i].model);
    }
}

static bool count_hosts(gp_loader *loader, const gp_json *list)
{
    size_t count;
    gp_hosts_status status = gp_hostlist_count(gp_span_of(list->text), &count);
    if (status == GP_HOSTS_MALFORMED || (status == GP_HOSTS_OK && !count))
        return gp_value_error(&loader->document, list,
                              "expected a host list such as \"gpu[01-04,07]\", with names of up to "
                              "%u bytes, not \"%s\"",
                              (unsigned)GP_MAX_HOST_NAME, GP_ESCAPED(list->text));
    if (status == GP_HOSTS_TOO_MANY || loader->host_count + count > GP_MAX_HOSTS)
        return gp_value_error(&loader->document, list,
                              "this passes the limit of %u hosts in a policy",
                              (unsigned)GP_MAX_HOSTS);
    loader->host_count += count;
    return true;
}

static void claim_hosts(gp_loader *loader, const gp_json *list, const gp_node_type *node)
{
    gp_arena *scratch = &loader->document.arena;
    bool has_clashed = false;
    GP_EACH_HOST (host, gp_span_of(list->text)) {
        const char *name = gp_span_copy(scratch, host->name);
        const gp_node_type *owner = gp_map_claim(&loader->hosts, scratch, name, node);
        if (!owner || owner == node || has_clashed)
            continue;
        has_clashed = true;
        gp_value_error(&loader->document, list,
                       "%s is already a host of the node type '%s' of line %u", name, owner->name,
                       owner->place.line);
    }
}

static void read_hosts(gp_loader *loader, const gp_json *lists, gp_node_type *node)
{
    gp_text joined = gp_text_in(&loader->document.arena);
    GP_EACH_ITEM (list, lists) {
        if (!count_hosts(loader, list))
            continue;
        claim_hosts(loader, list, node);
        gp_text_add_item(&joined, ",", gp_span_trim(gp_span_of(list->text)));
    }
    if (joined.length)
        node->hosts = gp_load_copy(loader, gp_text_string(&joined));
}

static void read_facts(gp_loader *loader, const gp_json *entry, gp_node_type *node)
{
    const gp_json *threads = gp_json_get(entry, "threads_per_core");
    node->cpus = (uint32_t)gp_load_number(gp_json_get(entry, "cpus"));
    node->memory_mib = gp_load_number(gp_json_get(entry, "memory"));
    node->partitions = gp_load_names(loader, gp_json_get(entry, "partitions"));
    gp_load_count_partitions(loader, gp_json_get(entry, "partitions"));
    node->features = gp_load_names(loader, gp_json_get(entry, "features"));
    node->driver = gp_load_version(loader, gp_json_get(entry, "driver"));
    node->max_cuda = gp_load_version(loader, gp_json_get(entry, "max_cuda"));
    node->sockets = (uint32_t)gp_load_number(gp_json_get(entry, "sockets"));
    node->shards_per_gpu = (uint32_t)gp_load_number(gp_json_get(entry, "shards_per_gpu"));
    node->threads_per_core = threads ? (uint32_t)threads->number : 1;
    uint32_t fewest_cpus = (node->sockets ? node->sockets : 1) * node->threads_per_core;
    if (node->cpus && node->cpus < fewest_cpus)
        gp_value_error(&loader->document, gp_json_get(entry, "cpus"),
                       "the node's sockets and threads_per_core need at least %u CPUs",
                       fewest_cpus);
}

static bool leaves_gpus_to_slurm(const gp_loader *loader, const gp_json *entry)
{
    return loader->policy->discover && !gp_json_find(entry, "gpus");
}

/* Until the nodes are known, the linked groups are taken to reach the last GPU. */
static uint32_t gpus_that_links_imply(const gp_json *nvlink)
{
    uint64_t gpus = 2;
    GP_EACH_ITEM (group, nvlink) {
        const gp_json *indices = gp_json_get(group, "gpus");
        GP_EACH_ITEM (index, indices)
            gpus = gp_max(gpus, index->number + 1);
    }
    return (uint32_t)gpus;
}

static void read_without_gpus(gp_loader *loader, const gp_json *entry, gp_node_type *node)
{
    const gp_json *gres_type = gp_json_get(entry, "gres_type");
    if (!gp_json_length(gp_json_find(entry, "hosts")))
        gp_key_error(&loader->document, entry, "this needs 'hosts' or 'gpus'");
    if (gres_type)
        gp_key_error(&loader->document, gres_type, "this needs the node's 'gpus' too");
    gp_load_shares(loader, entry, node);
    node->gpus = gpus_that_links_imply(gp_json_get(entry, "nvlink"));
    gp_load_nvlink(loader, entry, node);
    node->gpus = 0;
}

/* False where some of its names stay unknown. */
static bool read_node_type(gp_loader *loader, const gp_json *entry)
{
    const char *name = entry->valid ? gp_load_copy(loader, entry->key) : NULL;
    if (!name)
        return false;
    gp_node_table *table = &loader->policy->table;
    gp_node_type *node = &table->items[table->count++];
    *node = (gp_node_type){.name = name, .place = entry->key_place};
    gp_map_claim(&loader->node_types, &loader->document.arena, name, node);
    read_facts(loader, entry, node);
    read_hosts(loader, gp_json_get(entry, "hosts"), node);
    if (leaves_gpus_to_slurm(loader, entry)) {
        read_without_gpus(loader, entry, node);
        return true;
    }
    if (!read_node_gpus(loader, gp_json_get(entry, "gpus"), node))
        return false;
    read_gres_types(loader, entry, node);
    gp_load_shares(loader, entry, node);
    gp_load_nvlink(loader, entry, node);
    return true;
}

void gp_load_node_types(gp_loader *loader)
{
    gp_policy *policy = loader->policy;
    const gp_json *entries = gp_json_get(loader->document.root, "node_types");
    if (!entries || !(policy->table.items = GP_NEW(&policy->arena, gp_node_type, entries->count))) {
        loader->hardware_has_gaps |=
            !policy->discover || gp_json_find(loader->document.root, "node_types");
        return;
    }
    /* Until the cluster is known, the policy's node types are the entries that state their GPUs. */
    for (const gp_json *entry = entries->first; entry; entry = entry->next)
        if (!leaves_gpus_to_slurm(loader, entry))
            loader->hardware_has_gaps |= !read_node_type(loader, entry);
    policy->node_types = policy->table.items;
    policy->node_type_count = policy->table.count;
    for (const gp_json *entry = entries->first; entry; entry = entry->next)
        if (leaves_gpus_to_slurm(loader, entry))
            loader->hardware_has_gaps |= !read_node_type(loader, entry);
}
