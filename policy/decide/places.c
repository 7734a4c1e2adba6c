/* Asks where a job could run in a partition that does not hold it to the rules. */
#include "layers.h"

#include "policy/fit/size.h"

static bool could_start_on(const gp_candidate *where)
{
    const gp_request *request = where->request;
    if (where->extra || !gp_could_hold(where))
        return false;
    bool is_bound =
        request->job.sockets_per_node == 1 && request->job.flags & GP_JOB_ENFORCE_BINDING;
    if (!is_bound)
        return true;
    if (request->gres[0].per[GP_PER_SOCKET] > gp_gpus_on_a_socket(where->node))
        return false;
    return gp_fits_a_socket(request, where);
}

/* Of the candidates that this job has in the partition alone. None where that is too much work. */
static gp_candidates places_in(const gp_eval *eval, const gp_partition *partition, gp_job job)
{
    gp_candidates places = {0};
    job.partition = partition->name;
    uint64_t steps = GP_PARTITION_STEPS + gp_host_list_steps(eval->policy, job.exclude);
    if (!gp_spend(eval->pass.effort, steps))
        return places;
    gp_eval *alone = gp_eval_start(gp_recheck_after(&eval->pass), &job);
    if (!alone)
        return places;
    gp_partitions only = gp_list_partitions(alone);
    gp_list_candidates(alone, only);
    gp_propose_and_check(alone, only);
    GP_EACH (there, only)
        GP_EACH (each, there->candidates)
            if (could_start_on(each))
                GP_APPEND(eval->arena, &places, each);
    return places;
}

bool gp_has_place_in(const gp_eval *eval, const gp_partition *partition, const gp_job *job)
{
    return places_in(eval, partition, *job).count;
}

/* A site may turn a partition off just because its table lacks those nodes. */
static bool knows_all_gpus(const gp_policy *policy)
{
    for (size_t i = 0; i < policy->drift.count; i++)
        if (!policy->drift.items[i].type)
            return false;
    return policy->cluster;
}

bool gp_lets_in_for_nothing(const gp_eval *eval, const gp_partition *partition)
{
    if (partition->mode == GP_MODE_ENFORCE || !eval->request.gres_count || eval->faults)
        return false;
    return knows_all_gpus(eval->policy) && !gp_has_place_in(eval, partition, &eval->request.job);
}

gp_partitions gp_usable_partitions(gp_eval *eval, gp_partitions partitions)
{
    gp_partitions usable = {0};
    GP_EACH (each, partitions) {
        /* Only a partition's own QOS sets it apart from the job's others by a count of GPUs. */
        const gp_candidate *counted = each->live->qos ? each->nearest : NULL;
        if (!gp_bars_in(&eval->sender, each->name, counted) && !gp_lets_in_for_nothing(eval, each))
            GP_APPEND(eval->arena, &usable, each);
    }
    return usable;
}

static bool holds_same_gpus(gp_candidates places, const gp_candidate *like)
{
    GP_EACH (each, places)
        if (each->node == like->node && each->node_gpus == like->node_gpus)
            return true;
    return false;
}

bool gp_edits_cost(const gp_eval *eval, const gp_partition *lenient, const gp_edits *edits)
{
    const gp_job *asked = &eval->request.job;
    if (gp_job_same(&edits->job, asked))
        return false;
    if (!eval->request.gres_count)
        return !GP_HOLDS(edits->partitions, lenient);
    gp_candidates before = places_in(eval, lenient, *asked);
    uint32_t minutes = edits->job.minutes;
    if (minutes && minutes < gp_minutes_in(&eval->pass, asked, lenient->name))
        return before.count;
    gp_candidates after = places_in(eval, lenient, edits->job);
    GP_EACH (each, before)
        if (!holds_same_gpus(after, each))
            return true;
    return false;
}

const gp_partition *gp_overruling_partition(const gp_eval *eval, gp_partitions partitions,
                                            const gp_partition *lead, const gp_edits *edits)
{
    /* Slurm knows neither an old name nor our terms, so such a job runs nowhere unedited. */
    if (edits->retypes || eval->filter.ours.count)
        return NULL;
    GP_EACH (each, partitions) {
        if (gp_mode_edits(each->mode))
            continue;
        if (edits->fault && gp_has_place_in(eval, each, &eval->request.job))
            return each;
        if (each->live->tier > lead->live->tier && gp_edits_cost(eval, each, edits))
            return each;
    }
    return NULL;
}
