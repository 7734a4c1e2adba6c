/* The cluster wins where it is smaller, and fills in where the table leaves that to it. */
#include "adoption.h"

enum { THOUSANDTHS = 1000 };

/* One resource of one node type. Amounts are in the units of gp_resource; 0 is unknown. */
typedef struct {
    gp_resource resource;
    gp_node_type *node;
    uint64_t *by_gpu_count;
    uint64_t live, written; /* the node's total */
    uint32_t gpus_if_whole; /* by the table */
} fitting;

/* An entry without `gpus` holds a share for all of its models under no model. */
static uint64_t written_share(const gp_node_type *written, const gp_model *model,
                              gp_resource resource)
{
    uint64_t for_all = 0;
    GP_EACH_OF (gpus, written->models, written->model_count) {
        if (!gpus->per_gpu[resource])
            continue;
        if (!gpus->model)
            for_all = gpus->per_gpu[resource];
        else if (gp_same_text(gpus->model->key, model->key))
            return gpus->per_gpu[resource];
    }
    return for_all;
}

/* A list that is too short for the live node is of no use. */
static uint64_t *written_list(const gp_node_type *written, const fitting *fit, gp_arena *arena)
{
    const uint64_t *list = written->by_gpu_count[fit->resource];
    uint64_t *copy =
        list && fit->node->model_count == 1 ? GP_NEW(arena, uint64_t, fit->node->gpus + 1) : NULL;
    for (uint32_t i = 0; copy && i < fit->node->gpus; i++)
        if (!(copy[i] = list[i]))
            return NULL;
    return copy;
}

/* What all of the node's GPUs have together, by the shares that are stated. */
static uint64_t sum_of_shares(const fitting *fit)
{
    const gp_node_type *node = fit->node;
    uint64_t sum = fit->by_gpu_count ? fit->by_gpu_count[node->gpus - 1] : 0;
    for (size_t i = 0; i < node->model_count; i++)
        sum += node->models[i].per_gpu[fit->resource] * node->models[i].count;
    return sum;
}

static void shrink(uint64_t *share, uint64_t live, uint64_t sum)
{
    if (*share)
        *share = gp_max(gp_times(*share, live) / sum, 1);
}

/*
 * Shares that were meant to fill the node must still fit it, or its last GPU is stranded. Those
 * that pass the table's own total, or the node's by far, were meant to overlap.
 */
static void shrink_to_node(const fitting *fit, uint64_t sum)
{
    bool was_to_fit = fit->written ? sum <= fit->written : gp_is_nearly(sum, fit->live);
    if (!fit->live || sum <= fit->live || !was_to_fit)
        return;
    for (size_t i = 0; i < fit->node->model_count; i++)
        shrink(&fit->node->models[i].per_gpu[fit->resource], fit->live, sum);
    for (uint32_t i = 0; fit->by_gpu_count && i < fit->node->gpus; i++)
        shrink(&fit->by_gpu_count[i], fit->live, sum);
}

/* Equal shares would give the smallest MIG slice as much as a whole GPU beside it. */
static void share_by_size(const fitting *fit, uint64_t total)
{
    gp_node_type *node = fit->node;
    uint64_t weights[GP_MAX_MODELS_PER_NODE], sum = 0;
    bool is_uneven = false;
    for (size_t i = 0; i < node->model_count; i++) {
        weights[i] = gp_weight_of(&node->models[i]);
        if (!weights[i])
            return;
        sum += weights[i] * node->models[i].count;
        is_uneven |= weights[i] != weights[0];
    }
    for (size_t i = 0; is_uneven && total && i < node->model_count; i++)
        if (!node->models[i].per_gpu[fit->resource])
            node->models[i].per_gpu[fit->resource] = gp_max(gp_over(total * weights[i], sum), 1);
}

/* Left to divide the total by the GPUs that are left, the engine would give each of them more. */
static void keep_share_of_whole(const fitting *fit, uint64_t total)
{
    gp_node_type *node = fit->node;
    if (node->gpus >= fit->gpus_if_whole || !total || fit->by_gpu_count)
        return;
    uint64_t whole = fit->written ? fit->written : total;
    uint64_t share = gp_max(gp_min(whole / fit->gpus_if_whole, total / node->gpus), 1);
    for (size_t i = 0; i < node->model_count; i++)
        if (!node->models[i].per_gpu[fit->resource])
            node->models[i].per_gpu[fit->resource] = share;
}

/* Returns the node's total. */
static uint64_t fit_resource(gp_policy *policy, const gp_node_type *written, fitting fit)
{
    gp_node_type *node = fit.node;
    fit.gpus_if_whole = written->gpus ? written->gpus : node->gpus;
    fit.written = gp_node_total(written, fit.resource);
    /* More GPUs than the table has may keep the table's share, if the node has that much. */
    if (node->gpus > fit.gpus_if_whole)
        fit.written = gp_over(fit.written * node->gpus, fit.gpus_if_whole);
    node->by_gpu_count[fit.resource] = fit.by_gpu_count =
        written_list(written, &fit, &policy->arena);
    for (size_t i = 0; i < node->model_count; i++)
        node->models[i].per_gpu[fit.resource] =
            written_share(written, node->models[i].model, fit.resource);

    uint64_t sum = sum_of_shares(&fit);
    bool has_limit = fit.written || sum || written->by_gpu_count[fit.resource] || policy->discover;
    uint64_t total = has_limit ? gp_tighter(fit.live, fit.written) : 0;
    shrink_to_node(&fit, sum);
    if (!written->gpus)
        share_by_size(&fit, total);
    keep_share_of_whole(&fit, total);
    return total;
}

void gp_fit_shares(gp_policy *policy, const gp_node_type *written, const gp_node_group *group,
                   gp_node_type *node)
{
    /* 1 MiB is Slurm's figure for a node whose RealMemory nobody gave. */
    fitting memory = {GP_MEMORY, node, .live = group->least_mib > 1 ? group->least_mib : 0};
    fitting cpus = {GP_CPUS, node, .live = (uint64_t)group->like->cpus * THOUSANDTHS};
    node->cpus = (uint32_t)(fit_resource(policy, written, cpus) / THOUSANDTHS);
    node->memory_mib = fit_resource(policy, written, memory);
}
