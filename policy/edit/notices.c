/* What an accepted job is told. */
#include "plan.h"

#include "policy/fit/allocation.h"
#include "policy/request/diagnostic.h"
#include "policy/slurm/units.h"
#include "policy/util/arithmetic.h"

enum { MINUTES_AN_HOUR = 60 };

/* A model's key is its name for users, whatever type Slurm knows it by. */
static void tell_of_renaming(gp_plan *plan, gp_remark **notices)
{
    const gp_request *asked = &plan->hearing->request;
    gp_arena *arena = plan->hearing->arena;
    for (size_t i = 0; i < asked->ask_count; i++) {
        const gp_ask *ask = &asked->asks[i];
        if (!ask->name || gp_span_is(ask->type, ask->name->model->key) ||
            gp_span_is(ask->type, plan->request.asks[i].type.start))
            continue;
        gp_remark_add(
            arena, notices,
            (gp_remark){.code = GP_RENAMED,
                        .subject = gp_arena_copy(arena, ask->type.start, ask->type.length),
                        .other = ask->name->model->key});
    }
}

/* In thousandths, on as many nodes as Slurm could give. */
static uint64_t charge_an_hour(const gp_request *request, const gp_candidate *where)
{
    uint64_t nodes = gp_max(gp_most_nodes(request), where->asked.nodes), charge = 0;
    const gp_node_type *node = where->node;
    if (request->job.flags & GP_JOB_EXCLUSIVE) {
        for (const gp_slot *slot = node->slots; slot < node->slots + node->slot_count; slot++)
            charge = gp_plus(charge, gp_times(slot->model->charge_per_hour, slot->count));
        return gp_times(charge, nodes);
    }
    for (size_t i = 0; i < where->part_count; i++) {
        const gp_ask *ask = &request->asks[request->ask_count > 1 ? i : 0];
        uint64_t part = gp_times(where->parts[i].slot->model->charge_per_hour,
                                 gp_ask_gpus(request, ask, nodes));
        charge = request->ask_count > 1 ? gp_plus(charge, part) : gp_max(charge, part);
    }
    return charge;
}

static void tell_of_cost(gp_plan *plan)
{
    gp_remark in_total = {.code = GP_COST}, an_hour = {.code = GP_COST, .variant = GP_AN_HOUR};
    bool has_time_limit = true;
    GP_EACH_KEPT (each, plan) {
        uint64_t charge = charge_an_hour(&plan->request, each);
        if (!charge)
            continue;
        uint32_t minutes = gp_minutes_in(plan->hearing, &plan->request.job, each->partition);
        uint64_t total = gp_over_up(gp_times(charge, minutes), MINUTES_AN_HOUR);
        has_time_limit &= minutes && minutes != GP_FOREVER;
        an_hour.asked = gp_max(an_hour.asked, charge);
        if (total > in_total.asked)
            in_total = (gp_remark){.code = GP_COST, .asked = total, .allowed = minutes};
    }
    if (an_hour.asked)
        gp_remark_add(plan->hearing->arena, &plan->notices, has_time_limit ? in_total : an_hour);
}

static void tell_site_notices(gp_plan *plan)
{
    GP_EACH_KEPT (each, plan) {
        const char *sentence = gp_setting_text(each->settings, GP_SET_NOTICE);
        const gp_remark *told = plan->notices;
        while (sentence && told && told->other != sentence)
            told = told->next;
        if (sentence && !told)
            gp_remark_add(plan->hearing->arena, &plan->notices,
                          (gp_remark){.code = GP_SITE_NOTICE,
                                      .other = sentence,
                                      .rule = each->settings->source[GP_SET_NOTICE]});
    }
}

void gp_add_notices(gp_plan *plan)
{
    gp_remark *of_pairs = plan->notices;
    plan->notices = NULL;
    if (!plan->hearing->request.ask_count)
        gp_remark_add(plan->hearing->arena, &plan->notices, (gp_remark){.code = GP_GPU_ADDED});
    tell_of_renaming(plan, &plan->notices);
    if (of_pairs)
        gp_remark_add(plan->hearing->arena, &plan->notices, *of_pairs);
    tell_of_cost(plan);
    tell_site_notices(plan);
}
