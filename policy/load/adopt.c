/* Builds a node type for each group of live nodes, from Slurm's facts and the table's entry. */

#include "adoption.h"
#include "policy/config/index.h"
#include "policy/slurm/notation.h"

typedef struct {
    gp_policy *policy; /* its index is the table's until the very end */
    gp_arena *arena;   /* the policy's */
    gp_node_groups groups;
    struct {
        const gp_model **items;
        size_t count;
    } models;          /* the written ones, and then the new */
    gp_map new_models; /* by Slurm's type */
    gp_map names;      /* of node types; to the group that a new one was made for */

    /* Nodes that may have GPUs but no node type: the table stands for them as it always has. */
    bool has_strangers;
    gp_names strangers_partitions;
} adoption;

static const gp_model *model_of(adoption *work, const gp_node_type *written, const char *gres_type)
{
    for (size_t i = 0; written->gpus && i < written->model_count; i++)
        if (gp_same_text(written->models[i].gres_type, gres_type))
            return written->models[i].model;
    const char *key = *gres_type ? gres_type : GP_UNTYPED_MODEL;
    const gp_model *known = gp_policy_model(work->policy, gp_span_of(key));
    if (known)
        return known;
    gp_model *model = gp_map_entry_for(&work->new_models, work->arena, key, sizeof(*model));
    if (model && !model->key) {
        model->key = key;
        GP_APPEND(work->arena, &work->models, model);
    }
    return model;
}

/* A copy of `written`, with the GPUs of `live` in place of its own unless that is NULL. */
static gp_node_type *new_node_type(adoption *work, const gp_node_type *written,
                                   const gp_live_gres *live)
{
    size_t count = live ? live->count : written->model_count;
    gp_node_gpus *models = GP_NEW(work->arena, gp_node_gpus, count);
    gp_node_type *node = &work->policy->node_types[work->policy->node_type_count];
    for (size_t i = 0; models && i < count; i++) {
        if (live)
            models[i] = (gp_node_gpus){.model = model_of(work, written, live->items[i].type),
                                       .gres_type = live->items[i].type,
                                       .count = live->items[i].count};
        else
            models[i] = written->models[i];
        models[i].node = node;
    }
    if (work->arena->failed)
        return NULL;
    work->policy->node_type_count++;
    *node = *written;
    node->models = models;
    node->model_count = count;
    node->gpus = live ? live->total : written->gpus;
    return node;
}

/* Without `discover`, a type of GPU that the entry does not have stays unknown. */
static bool takes_live_gpus(const adoption *work, const gp_node_type *written,
                            const gp_live_gres *gres)
{
    if (!gres->total || gp_has_gpus(written, gres))
        return false;
    for (size_t i = 0; i < gres->count && !work->policy->discover; i++)
        if (!gp_gpus_of_type(written, gres->items[i].type))
            return false;
    return true;
}

/* Linked groups go by the GPUs' indices, which shift when one is lost. */
static void fit_links(const gp_node_type *written, const gp_node_group *group, gp_node_type *node)
{
    uint32_t needed = 0;
    GP_EACH_OF (link, node->links, node->link_count)
        GP_EACH_OF (gpu, link->gpus, link->gpu_count)
            needed = (uint32_t)gp_max(needed, *gpu + 1);
    bool has_other_count = written->gpus && node->gpus != written->gpus;
    bool has_shifted = node->link_count && (has_other_count || node->gpus < needed);
    bool lacks_sockets = node->nvlink == GP_NVLINK_PER_SOCKET && node->link_count > node->sockets;
    bool is_misplaced = gp_links_are_misplaced(written, node->gpus, group->gpu_sockets);
    bool has_unlisted = node->link_count && needed < node->gpus;
    if (has_shifted || node->gpus < 2) {
        node->has_lost_links = node->nvlink != GP_NVLINK_NONE;
        node->nvlink = GP_NVLINK_NONE;
        node->link_count = 0;
    } else if (node->nvlink && (lacks_sockets || is_misplaced || has_unlisted)) {
        node->nvlink = GP_NVLINK_PARTIAL;
    }
}

static gp_node_type *add_live_type(adoption *work, const gp_node_type *written,
                                   const gp_node_group *group)
{
    const gp_live_node *live = group->like;
    bool takes_live = takes_live_gpus(work, written, &live->gpus);
    gp_node_type *node = new_node_type(work, written, takes_live ? &live->gpus : NULL);
    if (!node)
        return NULL;
    node->hosts = gp_host_ranges(group->hosts, work->arena);
    node->may_have_more_hosts = work->has_strangers && !written->hosts;
    node->partitions = live->partitions;
    if (live->is_hidden)
        return node;
    node->features = group->features;
    node->other_gres = live->other_gres ? live->other_gres : "";
    if (work->policy->discover && !node->shards_per_gpu)
        node->shards_per_gpu = gp_shards_per_gpu(live);
    node->sockets = live->sockets;
    node->smallest_socket = live->smallest_socket;
    node->threads_per_core = live->threads_per_core;
    gp_fit_shares(work->policy, written, group, node);
    fit_links(written, group, node);
    return node;
}

/*
 * An entry's first node type also has its hosts that get no GPU jobs now, since they may later.
 * But Slurm refuses a job that is steered off a name that it does not know. `placed` has the hosts
 * of the entry's later node types.
 */
static const char *remaining_hosts(adoption *work, const gp_node_type *written,
                                   const gp_map *placed)
{
    gp_names hosts = {0};
    bool leaves_some_out = false;
    GP_EACH_HOST (host, gp_span_of(written->hosts)) {
        const gp_live_node *node = gp_map_find(&work->policy->cluster->nodes_by_name, host->name);
        if (node && !gp_map_find(placed, host->name))
            GP_APPEND(work->arena, &hosts, node->name);
        else
            leaves_some_out = true;
    }
    return leaves_some_out ? gp_host_ranges(hosts, work->arena) : written->hosts;
}

static void keep_strangers_partitions(adoption *work, const gp_node_type *written,
                                      gp_node_type *node)
{
    gp_names partitions = {0};
    GP_EACH (name, node->partitions)
        GP_APPEND(work->arena, &partitions, name);
    GP_EACH (name, work->strangers_partitions)
        if (gp_node_in_partition(written, name) && !gp_names_hold(&partitions, gp_span_of(name)))
            GP_APPEND(work->arena, &partitions, name);
    node->partitions = partitions;
}

/* An entry with no live nodes stays as it is, unless Slurm knows none of its hosts. */
static void add_written_type(adoption *work, const gp_node_type *written)
{
    const char *hosts = remaining_hosts(work, written, &(gp_map){0});
    if (!written->gpus || (hosts && !*hosts))
        return;
    gp_node_type *node = new_node_type(work, written, NULL);
    if (node)
        node->hosts = hosts;
}

static void add_entry(adoption *work, const gp_node_type *written)
{
    gp_node_type *first = NULL;
    gp_map placed = {0};
    GP_EACH (group, work->groups) {
        uint32_t gpus = group->like->is_hidden ? written->gpus : group->like->gpus.total;
        if (group->type != written || group->is_ambiguous || !gpus)
            continue;
        for (size_t j = 0; first && j < group->hosts.count; j++)
            gp_map_entry_for(&placed, work->arena, group->hosts.items[j], 1);
        gp_node_type *node = add_live_type(work, written, group);
        if (!first)
            first = node;
    }
    if (!first) {
        add_written_type(work, written);
        return;
    }
    if (written->hosts)
        first->hosts = remaining_hosts(work, written, &placed);
    keep_strangers_partitions(work, written, first);
}

/* Groups that differ only in their partitions share a name: "4x-a100", or then "4x-a100-2". */
static const char *name_for(adoption *work, const gp_node_group *group)
{
    const gp_live_gres *gres = &group->like->gpus;
    gp_text stem = gp_text_in(work->arena);
    for (size_t i = 0; i < gres->count; i++)
        gp_text_printf(&stem, "%s%ux-%s", i ? "-" : "", gres->items[i].count,
                       *gres->items[i].type ? gres->items[i].type : GP_UNTYPED_MODEL);
    for (size_t i = 0; i < stem.length; i++)
        stem.bytes[i] = gp_lower(stem.bytes[i]);

    const char *name = gp_text_string(&stem);
    for (unsigned number = 2; !work->arena->failed; number++) {
        const gp_node_group *owner = gp_map_claim(&work->names, work->arena, name, group);
        if (!owner)
            break;
        if (owner->kind && gp_same_text(owner->kind, group->kind) &&
            gp_is_nearly(owner->least_mib, group->least_mib))
            break;
        name = gp_format(work->arena, "%s-%u", gp_text_string(&stem), number);
    }
    return name;
}

static void discover(adoption *work)
{
    const gp_node_table *table = &work->policy->table;
    for (size_t i = 0; i < table->count; i++)
        gp_map_entry_for(&work->names, work->arena, table->items[i].name, sizeof(gp_node_group));
    GP_EACH (group, work->groups)
        if (!group->type && group->like->gpus.total)
            add_live_type(work, &(gp_node_type){.name = name_for(work, group)}, group);
}

static void note_strangers(adoption *work)
{
    GP_EACH (group, work->groups) {
        bool is_discovered = work->policy->discover && !group->type && group->like->gpus.total;
        if (is_discovered || (group->type && !group->is_ambiguous))
            continue;
        work->has_strangers = true;
        GP_EACH (name, group->like->partitions)
            if (!gp_names_hold(&work->strangers_partitions, gp_span_of(name)))
                GP_APPEND(work->arena, &work->strangers_partitions, name);
    }
}

/* To a user, a model that no node has is no model. */
static void keep_held_models(adoption *work)
{
    gp_policy *policy = work->policy;
    gp_map held = {0}; /* by key, to where the model is now */

    GP_EACH_OF (node, policy->node_types, policy->node_type_count)
        for (size_t i = 0; i < node->model_count; i++)
            gp_map_entry_for(&held, work->arena, node->models[i].model->key, sizeof(gp_model *));
    policy->models = GP_NEW(work->arena, gp_model, work->models.count + 1);
    policy->model_count = 0;
    if (work->arena->failed)
        return;
    GP_EACH (model, work->models) {
        gp_model **place = gp_map_find(&held, gp_span_of(model->key));
        if (place)
            *place = &policy->models[policy->model_count];
        if (place || model->retired)
            policy->models[policy->model_count++] = *model;
    }
    GP_EACH_OF (node, policy->node_types, policy->node_type_count)
        GP_EACH_OF (gpus, node->models, node->model_count)
            gpus->model = *(gp_model **)gp_map_find(&held, gp_span_of(gpus->model->key));
    gp_complete_models(policy);
}

bool gp_policy_adopt_cluster(gp_policy *policy, const gp_cluster *cluster)
{
    gp_arena scratch = {0};
    adoption work = {.policy = policy, .arena = &policy->arena, .new_models.any_case = true};
    policy->cluster = cluster;
    work.groups = gp_group_nodes(policy, work.arena);
    gp_match_groups(policy, work.groups, &scratch);
    work.arena->failed |= scratch.failed;
    gp_arena_free(&scratch);
    policy->drift = gp_find_drift(policy, work.groups, work.arena);
    for (size_t i = 0; i < policy->model_count; i++)
        GP_APPEND(work.arena, &work.models, &policy->models[i]);
    /* GPUs point at their node type, so this array cannot grow. */
    policy->node_types =
        GP_NEW(work.arena, gp_node_type, policy->table.count + work.groups.count + 1);
    policy->node_type_count = 0;
    if (work.arena->failed)
        return false;

    note_strangers(&work);
    for (size_t i = 0; i < policy->table.count; i++)
        add_entry(&work, &policy->table.items[i]);
    if (policy->discover)
        discover(&work);
    keep_held_models(&work);
    return !work.arena->failed && gp_policy_index(policy);
}
