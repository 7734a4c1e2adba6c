/* Edits a job in a fixed order: pair, node count, placement, and last what it left unsaid. */
#include "plan.h"

#include "policy/fit/limits.h"
#include "policy/request/diagnostic.h"
#include "policy/util/arithmetic.h"

/* What a venue would do beyond the edits in its request, as a number to compare. */
static unsigned further_edits(const gp_eval *eval, const gp_venue *venue)
{
    unsigned edits = 0;
    for (const gp_candidate *each = eval->candidates; each; each = each->next) {
        if (each->venue != venue || (each->faults && !venue->faults))
            continue;
        edits |= gp_fills(venue->request, each);
        if (gp_setting_number(each->settings, GP_SET_PAIRS) && each->node->nvlink &&
            gp_is_pair_job(venue->request, each))
            edits |= 1U << GP_RESOURCE_COUNT;
    }
    return edits;
}

static bool agrees(const gp_eval *eval, const gp_venue *venue, const gp_venue *lead)
{
    if (venue == lead)
        return true;
    if (venue->routed != lead->routed || !venue->nearest ||
        (venue->faults && (!lead->faults || venue->mode == GP_MODE_ENFORCE)))
        return false;
    return gp_mode_edits(venue->mode) == gp_mode_edits(lead->mode) &&
           gp_request_same(venue->request, lead->request) &&
           further_edits(eval, venue) == further_edits(eval, lead);
}

static bool is_chosen(const gp_eval *eval, const gp_node_type *node)
{
    for (const gp_candidate *each = eval->candidates; each; each = each->next)
        if (each->chosen && each->node == node)
            return true;
    return false;
}

/* Some one partition must have enough hosts among them. */
static bool has_enough_hosts(const gp_plan *plan, bool only_chosen)
{
    const gp_eval *eval = plan->eval;
    const gp_candidate *previous = NULL;
    uint64_t hosts = 0;
    GP_EACH_KEPT (each, plan) {
        if (only_chosen && !each->chosen)
            continue;
        if (previous && previous->venue != each->venue)
            hosts = 0;
        if (!hosts || previous->node != each->node)
            hosts = gp_plus(hosts, gp_hosts_open(eval->policy, &eval->filter, each->node));
        if (hosts >= each->asked.nodes)
            return true;
        previous = each;
    }
    return false;
}

bool gp_choice_is_viable(const gp_plan *plan)
{
    const gp_eval *eval = plan->eval;
    bool meets_request = false;
    GP_EACH_KEPT (each, plan) {
        meets_request |= each->chosen && !each->extra;
        if (!each->chosen && gp_is_required(eval->policy, &eval->filter, each->node) &&
            !is_chosen(eval, each->node))
            return false;
    }
    return meets_request && (has_enough_hosts(plan, true) || !has_enough_hosts(plan, false));
}

bool gp_keep_chosen(gp_plan *plan)
{
    bool dropped = false;
    GP_EACH_KEPT (each, plan) {
        dropped |= !each->chosen;
        each->kept = each->chosen;
    }
    return dropped;
}

/* Whether a node could hold the job at all, whatever its share. */
static bool could_run(const gp_candidate *where)
{
    const gp_node_type *node = where->node;
    const gp_size *asked = &where->asked;
    return asked->gpus <= gp_times(asked->nodes, where->gpus) &&
           (!node->cpus || asked->cpus <= gp_times(asked->nodes, node->cpus)) &&
           (!node->memory_mib || asked->memory_mib <= gp_times(asked->nodes, node->memory_mib));
}

static gp_plan start_plan(gp_eval *eval, const gp_venue *lead)
{
    for (gp_venue *venue = eval->venues; venue; venue = venue->next)
        venue->kept = agrees(eval, venue, lead);
    for (gp_candidate *each = eval->candidates; each; each = each->next)
        each->kept = each->chosen = each->venue->kept && (lead->faults || !each->faults);
    return (gp_plan){eval, *lead->request, lead->faults != NULL, NULL};
}

/* The most nodes on which a job fits, given that it does on `fewest`. 0: all that it could get. */
static uint64_t most_that_fit(const gp_plan *plan, const gp_candidate *where, uint64_t most)
{
    const gp_slurm_quirks *quirks = &plan->eval->site->quirks;
    uint64_t fits = where->asked.nodes;
    if (most <= fits || !gp_faults_up_to(&plan->request, quirks, where, most))
        return 0;
    while (most - fits > 1) {
        uint64_t middle = fits + (most - fits) / 2;
        *(gp_faults_up_to(&plan->request, quirks, where, middle) ? &most : &fits) = middle;
    }
    return fits;
}

/* Given a range, Slurm aims for its top, unless told not to; and no update can tell it. */
void gp_cap_nodes(gp_plan *plan, uint64_t cap)
{
    gp_job *job = &plan->request.job;
    job->min_nodes = (uint32_t)gp_max(job->min_nodes, 1);
    if (!job->max_nodes && !(job->flags & (GP_JOB_SPREAD | GP_JOB_USE_MIN_NODES))) {
        if (plan->eval->terms.is_update)
            cap = gp_min(cap, gp_next_kept(plan->eval->candidates)->asked.nodes);
        else if (cap > job->min_nodes)
            job->flags |= GP_JOB_USE_MIN_NODES;
    }
    job->max_nodes = (uint32_t)cap;
}

static void hold_to_nodes_that_fit(gp_plan *plan)
{
    uint64_t most = gp_most_nodes(&plan->request), cap = 0;
    GP_EACH_KEPT (each, plan)
        cap = gp_tighter(cap, most_that_fit(plan, each, most));
    if (!cap)
        return;
    GP_EACH_KEPT (each, plan)
        each->chosen = each->asked.nodes <= cap;
    if (gp_choice_is_viable(plan))
        gp_keep_chosen(plan);
    gp_cap_nodes(plan, cap);
}

/* A job with faults is not held to a size, but is not put where it could never start. */
static void keep_possible(gp_plan *plan)
{
    GP_EACH_KEPT (each, plan)
        each->chosen = could_run(each);
    if (gp_choice_is_viable(plan))
        gp_keep_chosen(plan);
}

static bool has_count_limits(const gp_plan *plan)
{
    GP_EACH_KEPT (each, plan)
        if (gp_setting_number(each->settings, GP_SET_MAX_NODES) ||
            gp_setting_number(each->settings, GP_SET_MAX_GPUS_PER_JOB) ||
            gp_setting_number(each->settings, GP_SET_ALLOWED_GPUS_PER_NODE))
            return true;
    return false;
}

/* --spread-job can take more nodes and GPUs than were asked for, and crashes some releases. */
static void drop_unsafe_spreading(gp_plan *plan)
{
    gp_request *request = &plan->request;
    bool has_total = false;
    if (!(request->job.flags & GP_JOB_SPREAD))
        return;
    for (size_t i = 0; i < request->gres_count; i++)
        has_total |= request->gres[i].per[GP_PER_JOB] || request->gres[i].per[GP_PER_TASK];
    if ((has_total && plan->eval->site->quirks.spreading_crashes) ||
        ((has_total || !request->job.max_nodes) && has_count_limits(plan)))
        request->job.flags &= ~(uint32_t)GP_JOB_SPREAD;
}

static gp_steering place(gp_plan *plan, bool on_pairs, bool *pair_needs_steering)
{
    drop_unsafe_spreading(plan);
    if (plan->has_faults)
        keep_possible(plan);
    *pair_needs_steering = on_pairs && gp_place_on_pairs(plan);
    if (!plan->has_faults)
        hold_to_nodes_that_fit(plan);
    return gp_steer(plan);
}

static gp_diagnostic *steering_fault(const gp_eval *eval, const gp_venue *lead,
                                     gp_steering steering)
{
    gp_diagnostic fault = {
        .code = GP_MODEL_REQUIRED, .variant = GP_FOR_SRUN, .subject = lead->subject.partition};
    if (steering == GP_BLOCKED)
        fault = (gp_diagnostic){
            .code = GP_CANNOT_STEER,
            .option = GP_OPT_CONSTRAINT,
            .other = gp_constraint_write(&eval->filter.constraint, false, eval->arena)};
    return gp_diagnostic_new(eval->arena, fault);
}

void gp_plan_job(gp_eval *eval, gp_venue *lead, gp_decision *decision)
{
    bool pair_needs_steering;
    gp_plan plan = start_plan(eval, lead);
    gp_steering steering = place(&plan, !eval->terms.limits_only, &pair_needs_steering);
    if ((steering != GP_STEERED && pair_needs_steering) ||
        (steering == GP_BREAKS_SRUN && plan.notices)) {
        plan = start_plan(eval, lead);
        steering = place(&plan, false, &pair_needs_steering);
        gp_diagnostic_add(eval->arena, &plan.notices,
                          (gp_diagnostic){.code = GP_NO_PAIR, .variant = GP_UNSTEERED});
    }
    if (steering > GP_LOOSE && !decision->faults)
        decision->faults = steering_fault(eval, lead, steering);
    if (!eval->terms.limits_only)
        gp_fill(&plan);
    gp_count_task_cpus(&plan.request);
    gp_add_notices(&plan);

    for (gp_venue *venue = eval->venues; venue; venue = venue->next)
        venue->kept = false;
    GP_EACH_KEPT (each, &plan)
        each->venue->kept = true;
    decision->edited = gp_request_write(&plan.request, &eval->site->quirks, eval->arena);
    decision->notices = plan.notices;
    for (size_t i = 0; i < eval->request.gres_count; i++) {
        gp_span typed = eval->request.gres[i].type;
        decision->retypes |= typed.length && !gp_span_is(typed, plan.request.gres[i].type.start);
    }
}
