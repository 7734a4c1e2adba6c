/* What init, topology and check --cluster all write: node types. */
#include "live.h"

enum { LINE_COLUMNS = 96, INDENT = 2, THOUSANDTHS = 1000 };

entry_list entry_list_of(const gp_cluster *cluster, const gp_map *only)
{
    gp_policy *discovered = cli_policy_of_discovery();
    entry_list list = {0};
    cli_policy_adopt(discovered, cluster);

    gp_map by_name = {0};
    GP_EACH (node, cluster->nodes) {
        const gp_node_type *type = gp_policy_host(discovered, gp_span_of(node->name));
        if (!type || (only && !gp_map_find(only, gp_span_of(node->name))))
            continue;
        entry_nodes *nodes = cli_entry(&by_name, gp_span_of(type->name), sizeof(*nodes));
        if (!nodes->like)
            CLI_APPEND(&list, nodes);
        if (!nodes->like || type->memory_mib < nodes->like->memory_mib)
            nodes->like = type;
        nodes->discovered = discovered;
        CLI_APPEND(&nodes->hosts, node->name);
    }
    return list;
}

/* Lower case, since a policy's names match in any case and Slurm's do not. */
const char *entry_model_key(const char *gres_type, const gp_policy *policy)
{
    if (!*gres_type)
        return GP_UNTYPED_MODEL;
    const gp_model *known = policy ? gp_policy_model(policy, gp_span_of(gres_type)) : NULL;
    if (known)
        return known->key;
    char *key = cli_copy(gp_span_of(gres_type));
    for (char *letter = key; *letter; letter++)
        *letter = gp_lower(*letter);
    return key;
}

static void set_gpus(json_t *entry, const gp_node_type *type, const gp_policy *policy)
{
    json_t *counts = json_object(), *names = json_object();
    bool is_renamed = false;
    GP_EACH_OF (gpus, type->models, type->model_count) {
        const char *key = entry_model_key(gpus->gres_type, policy);
        cli_json_set(counts, key, json_integer(gpus->count));
        cli_json_set(names, key, JSON(gpus->gres_type));
        is_renamed |= strcmp(key, gpus->gres_type) != 0;
    }
    cli_json_set(entry, "gpus", counts);
    if (is_renamed && type->model_count == 1)
        cli_json_set(entry, "gres_type", JSON(type->models[0].gres_type));
    else if (is_renamed)
        cli_json_set(entry, "gres_type", json_incref(names));
    json_decref(names);
}

static json_t *amount_of(uint64_t amount, gp_resource resource)
{
    if (resource == GP_MEMORY)
        return json_string(cli_size(amount));
    if (amount % THOUSANDTHS)
        return json_real((double)amount / THOUSANDTHS);
    return json_integer((json_int_t)(amount / THOUSANDTHS));
}

/* A node has shares of its own where its GPUs are of several sizes. */
static void set_shares(json_t *entry, const char *key, gp_resource resource,
                       const gp_node_type *type, const gp_policy *policy)
{
    if (!type->models[0].per_gpu[resource])
        return;
    json_t *shares = json_object();
    GP_EACH_OF (gpus, type->models, type->model_count)
        cli_json_set(shares, entry_model_key(gpus->gres_type, policy),
                     amount_of(gpus->per_gpu[resource], resource));
    cli_json_set(entry, key, shares);
}

/* To list a feature is to have jobs steered by it, so a first policy lists only those that do. */
static bool is_worth_listing(const entry_nodes *nodes, const gp_policy *policy, const char *name)
{
    if (policy)
        return gp_map_find(&policy->index->features, gp_span_of(name));
    if (!nodes->discovered)
        return true;
    const gp_feature *feature = gp_map_find(&nodes->discovered->index->features, gp_span_of(name));
    return feature->steers;
}

/* It has no `partitions`: Slurm knows those, and they change too often to be worth a copy. */
json_t *entry_of_nodes(const entry_nodes *nodes, const gp_policy *policy)
{
    const gp_node_type *type = nodes->like;
    json_t *entry = CLI_OBJECT("hosts", JSON(cli_ranges(nodes->hosts)));
    set_gpus(entry, type, policy);
    cli_json_set(entry, "cpus", json_integer(type->cpus));
    if (type->memory_mib)
        cli_json_set(entry, "memory", amount_of(type->memory_mib, GP_MEMORY));
    set_shares(entry, "cpus_per_gpu", GP_CPUS, type, policy);
    set_shares(entry, "memory_per_gpu", GP_MEMORY, type, policy);
    cli_json_set(entry, "sockets", json_integer(type->sockets));
    if (type->threads_per_core > 1)
        cli_json_set(entry, "threads_per_core", json_integer(type->threads_per_core));
    if (type->shards_per_gpu)
        cli_json_set(entry, "shards_per_gpu", json_integer(type->shards_per_gpu));

    gp_names features = {0};
    GP_EACH (name, type->features)
        if (is_worth_listing(nodes, policy, name))
            CLI_APPEND(&features, name);
    if (features.count)
        cli_json_set(entry, "features", JSON(features));
    return entry;
}

json_t *entry_of_group(uint64_t gpus, uint32_t socket)
{
    json_t *indexes = json_array();
    for (uint64_t rest = gpus; rest; rest &= rest - 1)
        cli_json_append(indexes, json_integer(__builtin_ctzll(rest)));
    return json_pack("{so si}", "gpus", indexes, "socket", (int)socket);
}

const char *entry_unused_name(const char *name, gp_map *taken)
{
    const char *unused = name;
    for (unsigned number = 2; !cli_is_new(taken, unused); number++)
        unused = cli_format("%s-%u", name, number);
    return unused;
}

const char *entry_on_one_line(json_t *value)
{
    char *dumped = cli_need(json_dumps(value, JSON_ENCODE_ANY | JSON_REAL_PRECISION(9)));
    const char *line = cli_copy(gp_span_of(dumped));
    free(dumped);
    json_decref(value);
    return line;
}

static void lay_out(gp_text *text, json_t *value, int indent)
{
    const char *whole = entry_on_one_line(json_incref(value));
    const char *line = strrchr(gp_text_string(text), '\n');
    size_t count = json_object_size(value) + json_array_size(value);
    if (!count || (line && strlen(line) + strlen(whole) < LINE_COLUMNS)) {
        gp_text_add(text, whole);
        return;
    }
    void *member = json_object_iter(value); /* NULL for an array */
    for (size_t i = 0; i < count; i++, member = json_object_iter_next(value, member)) {
        gp_text_printf(text, "%c\n%*s", i ? ',' : whole[0], indent + INDENT, "");
        if (member)
            gp_text_printf(text, "%s: ", entry_on_one_line(JSON(json_object_iter_key(member))));
        lay_out(text, member ? json_object_iter_value(member) : json_array_get(value, i),
                indent + INDENT);
    }
    gp_text_printf(text, "\n%*s%c", indent, "", json_is_object(value) ? '}' : ']');
}

const char *entry_laid_out(json_t *value)
{
    gp_text text = cli_text();
    lay_out(&text, value, 0);
    json_decref(value);
    return gp_text_string(&text);
}
