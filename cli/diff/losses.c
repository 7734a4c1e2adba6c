/* Sends a few plain kinds of job through both policies, and compares the GPUs that each can get. */
#include "changes.h"

typedef struct {
    const gp_policy *old, *new;
    gp_map tried;
    gp_map untyped; /* by partition: the old reach of a job that asks for any one GPU */
    losses found;
} survey;

/* A kind of job: `gpus` of `type` on one node, and 0 for a figure that it leaves to Slurm. */
typedef struct {
    const char *partition, *type;
    uint64_t gpus, cpus, memory_mib;
} probe;

/* GPUs of one model: those that Slurm alone could give a job, and those that it still can. */
typedef struct {
    uint64_t possible, open;
} reach;

static gp_options options_of(const probe *job)
{
    gp_options options = {0};
    options.values[GP_OPT_PARTITION] = job->partition;
    options.values[GP_OPT_GRES] =
        cli_format("gpu:%s%s%ju", job->type, *job->type ? ":" : "", job->gpus);
    options.values[GP_OPT_CPUS_PER_TASK] = cli_figure(job->cpus);
    options.values[GP_OPT_MEM] = job->memory_mib ? cli_size(job->memory_mib) : NULL;
    return options;
}

static bool could_run_on(const probe *job, const gp_node_gpus *gpus)
{
    const gp_node_type *node = gpus->node;
    if (gpus->count < job->gpus || !gp_node_in_partition(node, job->partition))
        return false;
    if (node->cpus && node->cpus < job->cpus)
        return false;
    return !node->memory_mib || node->memory_mib >= job->memory_mib;
}

/* To a reach for each model's key. A node type without `hosts` counts as one node. */
static gp_map reach_under(const gp_policy *policy, const probe *kind)
{
    const gp_site site = {.quirks = cli_quirks()};
    gp_options options = options_of(kind);
    gp_map by_model = {0};
    gp_decision decision;
    if (!cli_decide(policy, &site, &options, &cli_arena, &decision))
        return by_model;
    bool is_refused = gp_decision_refuses(&decision);
    bool is_steered = gp_decision_edits(&decision) && decision.kept.count;
    bool *is_kept = CLI_NEW(bool, policy->index->all_gpus.count);
    GP_EACH (each, decision.kept)
        for (size_t i = 0; i < each->part_count; i++)
            is_kept[each->parts[i].node_gpus->id] = true;
    GP_EACH (gpus, policy->index->all_gpus) {
        bool is_asked = !*kind->type || gp_same_text(kind->type, gpus->gres_type);
        if (!is_asked || !could_run_on(kind, gpus))
            continue;
        reach *of = cli_entry(&by_model, gp_span_of(gpus->model->key), sizeof(reach));
        uint64_t count = gp_max(gp_facts_of(policy, gpus->node)->hosts, 1) * gpus->count;
        of->possible += count;
        if (!is_refused && (is_kept[gpus->id] || !is_steered))
            of->open += count;
    }
    return by_model;
}

/* GPUs that leave the table are no loss of this kind: the list of changes has those. */
static void try_once(survey *all, probe kind)
{
    gp_options options = options_of(&kind);
    if (!cli_is_new(&all->tried, cli_command_line(&options)))
        return;
    options.values[GP_OPT_PARTITION] = NULL;
    const char *request = cli_command_line(&options);
    gp_arena lasting = cli_arena_swap((gp_arena){0});
    gp_map old = reach_under(all->old, &kind), new = reach_under(all->new, &kind);
    gp_arena scratch = cli_arena_swap(lasting);
    for (size_t i = 0; i < all->old->model_count; i++) {
        const char *model = all->old->models[i].key;
        const reach *before = gp_map_find(&old, gp_span_of(model));
        const reach *after = gp_map_find(&new, gp_span_of(model));
        if (!before || !after || after->open >= before->open)
            continue;
        if (after->possible - after->open > before->possible - before->open)
            CLI_APPEND(&all->found,
                       (loss){request, kind.partition, model, before->open, after->open});
    }
    cli_arena_end(scratch);
}

/* 1, 2, 4... GPUs and no more said; and one GPU with all of its old share. */
static void try_place(survey *all, const gp_node_gpus *gpus, const char *partition)
{
    gp_map *open = cli_entry(&all->untyped, gp_span_of(partition), sizeof(*open));
    if (!open->count)
        *open = reach_under(all->old, &(probe){partition, "", 1, 0, 0});
    /* Jobs name a type only where they must, or each loss would be told twice. */
    const reach *untyped = gp_map_find(open, gp_span_of(gpus->model->key));
    const char *type = untyped && untyped->open ? "" : gpus->gres_type;

    for (uint64_t count = 1; count <= gpus->count; count *= 2)
        try_once(all, (probe){.partition = partition, .type = type, .gpus = count});
    gp_site site = {.quirks = cli_quirks()};
    gp_size share = cli_share(all->old, &site, &(gp_job){.partition = partition}, gpus, 1);
    try_once(all, (probe){partition, type, 1, share.cpus == GP_NO_LIMIT ? 0 : share.cpus,
                          share.memory_mib == GP_NO_LIMIT ? 0 : share.memory_mib});
}

losses losses_between(const gp_policy *old, const gp_policy *new)
{
    survey all = {.old = old, .new = new};
    GP_EACH (gpus, old->index->all_gpus) {
        GP_EACH (partition, gpus->node->partitions)
            try_place(&all, gpus, partition);
        if (!gpus->node->partitions.count)
            try_place(&all, gpus, NULL);
    }
    return all.found;
}
