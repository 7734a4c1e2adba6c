/* What init, topology and check --cluster all write: node types. */
#include <stdlib.h>
#include <string.h>

#include "live.h"

enum { LINE_COLUMNS = 96, INDENT = 2, THOUSANDTHS = 1000 };

entry_list entry_list_of(const gp_cluster *cluster, const gp_map *only, gp_arena *arena)
{
    gp_policy *discovered = cli_policy_of_discovery();
    entry_list list = {0};
    cli_policy_adopt(discovered, cluster);

    gp_map by_name = {0};
    GP_EACH (node, cluster->nodes) {
        const gp_node_type *type = gp_policy_host(discovered, gp_span_of(node->name));
        if (!type || (only && !gp_map_find(only, gp_span_of(node->name))))
            continue;
        entry_nodes *nodes =
            cli_need(gp_map_entry_for(&by_name, arena, type->name, sizeof(*nodes)));
        if (!nodes->like)
            GP_APPEND(arena, &list, nodes);
        if (!nodes->like || type->memory_mib < nodes->like->memory_mib)
            nodes->like = type;
        nodes->discovered = discovered;
        cli_names_add(&nodes->hosts, node->name, arena);
    }
    return list;
}

/* Lower case, since a policy's names match in any case and Slurm's do not. */
const char *entry_model_key(const char *gres_type, const gp_policy *policy, gp_arena *arena)
{
    if (!*gres_type)
        return GP_UNTYPED_MODEL;
    const gp_model *known = policy ? gp_policy_model(policy, gp_span_of(gres_type)) : NULL;
    if (known)
        return known->key;
    char *key = cli_copy(arena, gp_span_of(gres_type));
    for (char *letter = key; *letter; letter++)
        *letter = gp_lower(*letter);
    return key;
}

static void set_gpus(json_t *entry, const gp_node_type *type, const gp_policy *policy,
                     gp_arena *arena)
{
    json_t *counts = cli_need(json_object()), *names = cli_need(json_object());
    bool is_renamed = false;
    for (size_t i = 0; i < type->model_count; i++) {
        const gp_node_gpus *gpus = &type->models[i];
        const char *key = entry_model_key(gpus->gres_type, policy, arena);
        cli_json_set(counts, key, json_integer(gpus->count));
        cli_json_set(names, key, cli_json_string(gpus->gres_type));
        is_renamed |= strcmp(key, gpus->gres_type) != 0;
    }
    cli_json_set(entry, "gpus", counts);
    if (is_renamed && type->model_count == 1)
        cli_json_set(entry, "gres_type", cli_json_string(type->models[0].gres_type));
    else if (is_renamed)
        cli_json_set(entry, "gres_type", json_incref(names));
    json_decref(names);
}

static json_t *amount_of(uint64_t amount, gp_resource resource, gp_arena *arena)
{
    if (resource == GP_MEMORY)
        return json_string(cli_size(arena, amount));
    if (amount % THOUSANDTHS)
        return json_real((double)amount / THOUSANDTHS);
    return json_integer((json_int_t)(amount / THOUSANDTHS));
}

/* A node has shares of its own where its GPUs are of several sizes. */
static void set_shares(json_t *entry, const char *key, gp_resource resource,
                       const gp_node_type *type, const gp_policy *policy, gp_arena *arena)
{
    if (!type->models[0].per_gpu[resource])
        return;
    json_t *shares = cli_need(json_object());
    for (size_t i = 0; i < type->model_count; i++)
        cli_json_set(shares, entry_model_key(type->models[i].gres_type, policy, arena),
                     amount_of(type->models[i].per_gpu[resource], resource, arena));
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
json_t *entry_of_nodes(const entry_nodes *nodes, const gp_policy *policy, gp_arena *arena)
{
    const gp_node_type *type = nodes->like;
    json_t *entry = cli_need(json_object());
    cli_json_set(entry, "hosts", cli_json_string(gp_host_ranges(nodes->hosts, arena)));
    set_gpus(entry, type, policy, arena);
    cli_json_set(entry, "cpus", json_integer(type->cpus));
    if (type->memory_mib)
        cli_json_set(entry, "memory", amount_of(type->memory_mib, GP_MEMORY, arena));
    set_shares(entry, "cpus_per_gpu", GP_CPUS, type, policy, arena);
    set_shares(entry, "memory_per_gpu", GP_MEMORY, type, policy, arena);
    cli_json_set(entry, "sockets", json_integer(type->sockets));
    if (type->threads_per_core > 1)
        cli_json_set(entry, "threads_per_core", json_integer(type->threads_per_core));
    if (type->shards_per_gpu)
        cli_json_set(entry, "shards_per_gpu", json_integer(type->shards_per_gpu));

    gp_names features = {0};
    GP_EACH (name, type->features)
        if (is_worth_listing(nodes, policy, name))
            cli_names_add(&features, name, arena);
    if (features.count)
        cli_json_set(entry, "features", cli_json_names(features));
    return entry;
}

json_t *entry_of_group(uint64_t gpus, uint32_t socket)
{
    json_t *indexes = cli_need(json_array());
    for (uint64_t rest = gpus; rest; rest &= rest - 1)
        cli_json_append(indexes, json_integer(__builtin_ctzll(rest)));
    return json_pack("{so si}", "gpus", indexes, "socket", (int)socket);
}

const char *entry_unused_name(const char *name, gp_map *taken, gp_arena *arena)
{
    const char *unused = name;
    for (unsigned number = 2; !cli_is_new(taken, arena, unused); number++)
        unused = gp_format(arena, "%s-%u", name, number);
    return unused;
}

const char *entry_on_one_line(const json_t *value, gp_arena *arena)
{
    char *dumped = cli_need(json_dumps(value, JSON_ENCODE_ANY | JSON_REAL_PRECISION(9)));
    const char *line = cli_copy(arena, gp_span_of(dumped));
    free(dumped);
    return line;
}

static void start_line(gp_text *text, size_t depth)
{
    gp_text_add(text, "\n");
    for (size_t i = 0; i < depth * INDENT; i++)
        gp_text_add(text, " ");
}

static void lay_out(gp_text *text, const json_t *value, size_t depth)
{
    const char *whole = entry_on_one_line(value, text->arena);
    const char *line = strrchr(gp_text_string(text), '\n');
    bool is_object = json_is_object(value);
    if (!(is_object || json_is_array(value)) ||
        (line && strlen(line) + strlen(whole) < LINE_COLUMNS)) {
        gp_text_add(text, whole);
        return;
    }
    gp_text_add(text, is_object ? "{" : "[");
    void *member = json_object_iter((json_t *)value);
    for (size_t i = 0; i < json_object_size(value) + json_array_size(value); i++) {
        gp_text_add(text, i ? "," : "");
        start_line(text, depth + 1);
        if (!is_object) {
            lay_out(text, json_array_get(value, i), depth + 1);
            continue;
        }
        json_t *key = cli_json_string(json_object_iter_key(member));
        gp_text_printf(text, "%s: ", entry_on_one_line(key, text->arena));
        json_decref(key);
        lay_out(text, json_object_iter_value(member), depth + 1);
        member = json_object_iter_next((json_t *)value, member);
    }
    start_line(text, depth);
    gp_text_add(text, is_object ? "}" : "]");
}

const char *entry_laid_out(const json_t *value, gp_arena *arena)
{
    gp_text text = gp_text_in(arena);
    lay_out(&text, value, 0);
    return gp_text_string(&text);
}
