/* Edits a job in a fixed order: pair, node count, placement, and last what it left unsaid. */
#include "edit.h"

#include "steps.h"

/* Whether the job would be put on a pair here, but for a rule. */
static bool turns_pairs_off(const gp_partition *partition)
{
    GP_EACH (each, partition->candidates) {
        bool is_usable = !each->faults || partition->faults;
        bool is_off = gp_setting_number(each->settings, GP_SET_PAIRS) == GP_PAIRS_OFF;
        if (is_usable && is_off && each->node->nvlink && gp_is_pair_job(partition->request, each))
            return true;
    }
    return false;
}

/* Whether one plan can be made for both. */
static bool agrees(const gp_partition *partition, const gp_partition *lead)
{
    if (partition == lead)
        return true;
    if (!partition->nearest || !gp_partition_lets_in(partition, lead))
        return false;
    if (partition->routed != lead->routed ||
        gp_mode_edits(partition->mode) != gp_mode_edits(lead->mode))
        return false;
    return gp_request_same(partition->request, lead->request) &&
           turns_pairs_off(partition) == turns_pairs_off(lead);
}

static gp_plan start_plan(const gp_eval *eval, gp_partitions partitions, const gp_partition *lead)
{
    gp_plan plan = {eval, *lead->request, .partition_count = partitions.count,
                    .has_faults = lead->faults};
    GP_EACH (partition, partitions) {
        if (!agrees(partition, lead))
            continue;
        GP_EACH (each, partition->candidates)
            if (plan.has_faults || !each->faults)
                GP_APPEND(eval->arena, &plan.kept, each);
    }
    return plan;
}

/* A job with faults is not held to a size, but is not put where it could never start. */
static void keep_possible(gp_plan *plan)
{
    gp_candidates possible = {0};
    GP_EACH (each, plan->kept)
        if (gp_could_hold(each))
            GP_APPEND(plan->eval->arena, &possible, each);
    gp_keep_if_viable(plan, possible);
}

static gp_steering hold_and_steer(gp_plan *plan)
{
    if (!plan->has_faults)
        gp_hold_to_nodes_that_fit(plan);
    return gp_steer(plan);
}

/* A pair is given up where the job cannot be kept to it, or where it would break srun's step. */
static gp_steering place(gp_plan *plan)
{
    if (plan->has_faults)
        keep_possible(plan);
    if (plan->eval->pass.kind == GP_RECHECK)
        return hold_and_steer(plan);

    gp_plan unpaired = *plan;
    bool pair_needs_steering = gp_place_on_pairs(plan);
    gp_steering steering = hold_and_steer(plan);
    bool pair_is_loose = pair_needs_steering && steering != GP_STEERED;
    bool pair_breaks_srun = plan->notices && steering == GP_BREAKS_SRUN;
    if (!pair_is_loose && !pair_breaks_srun)
        return steering;
    *plan = unpaired;
    gp_tell(plan, (gp_diagnostic){.code = GP_NO_PAIR, .variant = GP_UNSTEERED});
    return hold_and_steer(plan);
}

static gp_diagnostic *steering_fault(const gp_eval *eval, const gp_partition *lead,
                                     gp_steering steering)
{
    if (steering == GP_BREAKS_SRUN)
        return gp_diagnostic_new(eval->arena, (gp_diagnostic){.code = GP_MODEL_REQUIRED,
                                                              .variant = GP_FOR_SRUN,
                                                              .subject = lead->name});
    if (steering != GP_BLOCKED)
        return NULL;
    const char *uncounted = gp_constraint_write(&eval->filter.constraint, false, eval->arena);
    return gp_diagnostic_new(
        eval->arena,
        (gp_diagnostic){.code = GP_CANNOT_STEER, .option = GP_OPT_CONSTRAINT, .other = uncounted});
}

static gp_partitions partitions_of(const gp_plan *plan, gp_partitions partitions)
{
    gp_partitions left = {0};
    size_t next = 0;
    GP_EACH (partition, partitions) {
        size_t first = next;
        while (next < plan->kept.count && plan->kept.items[next]->partition == partition->name)
            next++;
        if (next > first)
            GP_APPEND(plan->eval->arena, &left, partition);
    }
    return left;
}

/* Where any two GPUs are linked, a pair needs no edit and so has no notice. */
static bool is_linked(const gp_plan *plan)
{
    const gp_candidate *first = plan->kept.items[0];
    return gp_diagnostic_find(plan->notices, GP_PAIR) ||
           (first->node->nvlink == GP_NVLINK_ALL && gp_is_pair_job(&plan->request, first));
}

static gp_edits edit_gpu_job(const gp_eval *eval, gp_partitions partitions,
                             const gp_partition *lead)
{
    gp_plan plan = start_plan(eval, partitions, lead);
    if (!plan.kept.count) /* for want of memory */
        return (gp_edits){.job = eval->request.job};
    gp_steering steering = place(&plan);
    gp_fill(&plan);
    gp_finish_counts(&plan);
    gp_partitions left = partitions_of(&plan, partitions);
    gp_add_notices(&plan, left);
    bool retypes = false;
    for (size_t i = 0; i < eval->request.gres_count; i++) {
        gp_span typed = eval->request.gres[i].type;
        retypes |= typed.length && !gp_span_equals(typed, plan.request.gres[i].type);
    }
    gp_partitions set_aside = {0};
    GP_EACH (each, partitions)
        if (!agrees(each, lead) && each->routed == lead->routed)
            GP_APPEND(eval->arena, &set_aside, each);
    /* Where a job could end up that cannot be steered at all. */
    const gp_candidate *miss = steering == GP_NO_CHOICE ? gp_nearest_miss(lead->candidates) : NULL;
    return (gp_edits){.job = gp_request_write(&plan.request, eval->arena),
                      .partitions = left,
                      .set_aside = set_aside,
                      .kept = plan.kept,
                      .notices = plan.notices,
                      .fault = miss ? miss->faults : steering_fault(eval, lead, steering),
                      .miss = miss,
                      .is_linked = is_linked(&plan),
                      .retypes = retypes};
}

gp_edits gp_edit_job(const gp_eval *eval, gp_partitions partitions, const gp_partition *lead)
{
    if (lead->nearest)
        return edit_gpu_job(eval, partitions, lead);
    gp_edits edits = {.job = eval->request.job};
    if (!lead->request->gres_count) {
        edits.partitions = gp_keep_off_gpu_nodes(eval, partitions, lead, &edits.job);
        return edits;
    }
    /* There is no candidate to edit for, so all stay that let the job in. */
    GP_EACH (each, partitions)
        if (each->mode != GP_MODE_ENFORCE && each->routed == lead->routed)
            GP_APPEND(eval->arena, &edits.partitions, each);
    return edits;
}
