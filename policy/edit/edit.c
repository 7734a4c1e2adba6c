/* Edits a job in a fixed order: pair, node count, placement, and last what it left unsaid. */
#include "edit.h"

#include "fill.h"
#include "node_count.h"
#include "notices.h"
#include "pairs.h"
#include "policy/fit/binding.h"
#include "steer.h"
#include "without_gpu.h"

/* What a partition would do beyond the edits in its request, as a number to compare. */
static unsigned further_edits(const gp_partition *partition)
{
    enum { NO_PAIR = 1U << 8 }; /* past the bits of gp_fills */
    unsigned edits = 0;
    GP_EACH (each, partition->candidates) {
        if (each->faults && !partition->faults)
            continue;
        edits |= gp_fills(partition->request, each);
        if (gp_setting_number(each->settings, GP_SET_PAIRS) && each->node->nvlink &&
            gp_is_pair_job(partition->request, each))
            edits |= NO_PAIR;
    }
    return edits;
}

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
           further_edits(partition) == further_edits(lead);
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

/* Whether a node could hold the job at all, whatever its share. */
static bool could_run(const gp_candidate *where)
{
    const gp_node_type *node = where->node;
    const gp_size *asked = &where->asked;
    return asked->gpus <= gp_times(asked->nodes, where->gpus) &&
           (!node->cpus || asked->cpus <= gp_times(asked->nodes, node->cpus)) &&
           (!node->memory_mib || asked->memory_mib <= gp_times(asked->nodes, node->memory_mib));
}

/* A job with faults is not held to a size, but is not put where it could never start. */
static void keep_possible(gp_plan *plan)
{
    gp_candidates possible = {0};
    GP_EACH (each, plan->kept)
        if (could_run(each))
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
    gp_drop_unsafe_spreading(plan);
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
    gp_diagnostic_add(plan->eval->arena, &plan->notices,
                      (gp_diagnostic){.code = GP_NO_PAIR, .variant = GP_UNSTEERED});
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

static bool retypes(const gp_plan *plan)
{
    const gp_request *asked = &plan->eval->request;
    for (size_t i = 0; i < asked->gres_count; i++)
        if (asked->gres[i].type.length &&
            !gp_span_equals(asked->gres[i].type, plan->request.gres[i].type))
            return true;
    return false;
}

static gp_edits edit_gpu_job(const gp_eval *eval, gp_partitions partitions,
                             const gp_partition *lead)
{
    gp_plan plan = start_plan(eval, partitions, lead);
    if (!plan.kept.count) /* for want of memory */
        return (gp_edits){.job = eval->request.job};
    gp_steering steering = place(&plan);
    if (eval->pass.kind != GP_RECHECK)
        gp_fill(&plan);
    gp_count_task_cpus(&plan.request);
    gp_add_notices(&plan);
    return (gp_edits){.job = gp_request_write(&plan.request, &eval->site->quirks, eval->arena),
                      .partitions = partitions_of(&plan, partitions),
                      .kept = plan.kept,
                      .notices = plan.notices,
                      .fault = steering_fault(eval, lead, steering),
                      .retypes = retypes(&plan)};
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

void gp_write_partitions(const gp_eval *eval, gp_partitions partitions, const gp_partition *lead,
                         gp_edits *edits)
{
    bool is_named = !gp_is_empty(eval->request.job.partition), drops = false;
    GP_EACH (each, partitions)
        drops |= (is_named || each->routed) && !gp_partitions_hold(edits->partitions, each);
    if (!drops && !lead->routed)
        return;
    gp_text names = gp_text_in(eval->arena);
    GP_EACH (each, partitions)
        if (gp_partitions_hold(edits->partitions, each))
            gp_text_add_item(&names, ",", gp_span_of(each->name));
    bool moves =
        is_named ||
        !gp_same_text(names.bytes, gp_default_partition(eval->policy, eval->site, &edits->job));
    if (!names.length || !(drops || moves))
        return;
    edits->job.partition = names.bytes;
    if (moves)
        gp_diagnostic_add(
            eval->arena, &edits->notices,
            (gp_diagnostic){.code = GP_MOVED, .variant = lead->routed, .other = names.bytes});
}
