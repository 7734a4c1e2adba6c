/* Works out the notices that follow from a finished plan. */
#include "steps.h"

#include "policy/slurm/notation.h"

enum { MINUTES_AN_HOUR = 60 };

/* A model's key is its name for users, whatever type Slurm knows it by. */
static void tell_of_renaming(gp_plan *plan)
{
    const gp_request *asked = &plan->eval->request;

    for (size_t i = 0; i < asked->gres_count; i++) {
        const gp_gres_request *gres = &asked->gres[i];
        if (!gres->name || gp_span_is(gres->type, gres->name->model->key) ||
            gp_span_is(gres->type, plan->request.gres[i].type.start))
            continue;
        gp_tell(plan, (gp_diagnostic){.code = GP_RENAMED,
                                      .subject = gp_span_copy(plan->eval->arena, gres->type),
                                      .other = gres->name->model->key});
    }
}

/* Only GPUs that Slurm alone could have given the job are ours to have taken. */
static void tell_of_size(gp_plan *plan, gp_partitions partitions)
{
    const gp_eval *eval = plan->eval;
    gp_candidates all = {0};
    GP_EACH (partition, partitions)
        GP_EACH (each, partition->candidates)
            if (gp_misses_by_size(each) && gp_could_hold(each))
                GP_APPEND(eval->arena, &all, each);
    if (!all.count)
        return;
    GP_EACH (each, plan->kept)
        GP_APPEND(eval->arena, &all, each);
    bool is_exact = true;
    uint64_t left = gp_count_gpus(eval->policy, plan->kept, eval->arena, &is_exact);
    uint64_t total = gp_count_gpus(eval->policy, all, eval->arena, &is_exact);
    if (is_exact && left < total - left)
        gp_tell(plan, (gp_diagnostic){.code = GP_NARROWED, .asked = left, .allowed = total});
}

/* A job may fit a model and still be kept off it: for a pair, or as Slurm cannot be told finer. */
static void tell_of_lost_models(gp_plan *plan, gp_partitions partitions)
{
    gp_arena *arena = plan->eval->arena;
    gp_diagnostic *lost = NULL;
    const gp_model *models = plan->eval->policy->models;
    bool *is_seen = GP_NEW(arena, bool, plan->eval->policy->model_count);
    if (!is_seen)
        return;
    GP_EACH (each, plan->kept)
        for (size_t i = 0; i < each->part_count; i++)
            is_seen[each->parts[i].node_gpus->model - models] = true;
    GP_EACH (partition, partitions)
        GP_EACH (each, partition->candidates) {
            const gp_model *model = each->parts[0].node_gpus->model;
            if (each->faults || each->extra || !each->node_gpus || is_seen[model - models])
                continue;
            is_seen[model - models] = true;
            gp_diagnostic_add(arena, &lost, (gp_diagnostic){.subject = model->key});
        }
    if (lost)
        gp_tell(plan,
                (gp_diagnostic){.code = GP_NARROWED, .variant = GP_OFF_MODELS, .causes = lost});
}

/* In thousandths, on as many nodes as Slurm could give. */
static uint64_t charge_an_hour(const gp_request *request, const gp_candidate *where)
{
    uint64_t nodes = gp_max(gp_most_nodes(request), where->asked.nodes), charge = 0;
    if (request->job.flags & GP_JOB_EXCLUSIVE) {
        GP_EACH_OF (gpus, where->node->models, where->node->model_count)
            charge = gp_plus(charge, gp_times(gpus->model->charge_per_hour, gpus->count));
        return gp_times(charge, nodes);
    }
    for (size_t i = 0; i < where->part_count; i++) {
        const gp_gres_request *gres = &request->gres[request->gres_count > 1 ? i : 0];
        uint64_t part = gp_times(where->parts[i].node_gpus->model->charge_per_hour,
                                 gp_gres_gpus(request, gres, nodes));
        charge = request->gres_count > 1 ? gp_plus(charge, part) : gp_max(charge, part);
    }
    return charge;
}

static void tell_of_cost(gp_plan *plan)
{
    gp_diagnostic in_total = {.code = GP_COST}, an_hour = {.code = GP_COST, .variant = GP_AN_HOUR};
    bool has_time_limit = true;
    GP_EACH (each, plan->kept) {
        uint64_t charge = charge_an_hour(&plan->request, each);
        if (!charge)
            continue;
        uint32_t minutes = gp_minutes_in(&plan->eval->pass, &plan->request.job, each->partition);
        uint64_t total = gp_over_up(gp_times(charge, minutes), MINUTES_AN_HOUR);
        has_time_limit &= minutes && minutes != GP_FOREVER;
        an_hour.asked = gp_max(an_hour.asked, charge);
        if (total > in_total.asked)
            in_total = (gp_diagnostic){
                .code = GP_COST, .option = GP_OPT_TIME, .asked = total, .allowed = minutes};
    }
    if (an_hour.asked)
        gp_tell(plan, has_time_limit ? in_total : an_hour);
}

static void tell_site_notices(gp_plan *plan)
{
    gp_names told = {0};
    GP_EACH (each, plan->kept) {
        const char *sentence = gp_setting_text(each->settings, GP_SET_NOTICE);
        if (!sentence || GP_HOLDS(told, sentence))
            continue;
        GP_APPEND(plan->eval->arena, &told, sentence);
        gp_tell(plan, (gp_diagnostic){.code = GP_SITE_NOTICE,
                                      .other = sentence,
                                      .rule = each->settings->source[GP_SET_NOTICE]});
    }
}

void gp_add_notices(gp_plan *plan, gp_partitions partitions)
{
    gp_diagnostic *of_edits = plan->notices;
    plan->notices = NULL;
    gp_diagnostic added = {.code = GP_GPU_ADDED,
                           .asked = plan->kept.items[0]->request->gres[0].per[GP_PER_NODE]};
    added.variant = added.asked > 1 ? GP_ALL_GPUS : GP_ONE_GPU;
    if (!plan->eval->request.gres_count)
        gp_tell(plan, added);
    tell_of_renaming(plan);
    for (; of_edits; of_edits = of_edits->next)
        gp_tell(plan, *of_edits);
    if (!plan->has_faults) {
        tell_of_size(plan, partitions);
        tell_of_lost_models(plan, partitions);
    }
    tell_of_cost(plan);
    tell_site_notices(plan);
}
