/* More nodes can mean more CPUs and memory, so a job that fits on few may not fit on many. */
#include "steps.h"

/* The most nodes on which a job fits, given that it does on `fewest`. 0: all that it could get. */
static uint64_t most_that_fit(const gp_plan *plan, const gp_candidate *where, uint64_t most)
{
    uint64_t fits = where->asked.nodes;
    if (most <= fits || !gp_faults_up_to(&plan->request, where, most))
        return 0;
    while (most - fits > 1 && gp_spend(plan->eval->pass.effort, GP_SIZE_CHECK_STEPS)) {
        uint64_t middle = fits + (most - fits) / 2;
        if (gp_faults_up_to(&plan->request, where, middle))
            most = middle;
        else
            fits = middle;
    }
    return fits;
}

/* What Slurm gives a job that names no count: the least MinNodes among its partitions. */
static uint32_t default_min_nodes(const gp_plan *plan)
{
    uint64_t least = UINT32_MAX;
    GP_EACH (each, plan->kept)
        least = gp_min(least, gp_max(each->live->min_nodes, 1));
    return (uint32_t)least;
}

/* Given a range, Slurm aims for its top, unless told not to; and no update can tell it. */
void gp_cap_nodes(gp_plan *plan, uint64_t cap)
{
    gp_job *job = &plan->request.job;
    if (!job->min_nodes)
        job->min_nodes = default_min_nodes(plan);
    if (!job->max_nodes && !(job->flags & GP_JOB_USE_MIN_NODES)) {
        if (plan->eval->pass.kind != GP_SUBMISSION)
            cap = gp_min(cap, plan->kept.items[0]->asked.nodes);
        else if (cap > job->min_nodes)
            job->flags |= GP_JOB_USE_MIN_NODES;
    }
    job->max_nodes = (uint32_t)cap;
}

static bool has_count_limits(const gp_plan *plan)
{
    static const gp_setting limits[] = {GP_SET_MAX_NODES, GP_SET_MULTI_NODE,
                                        GP_SET_MAX_GPUS_PER_JOB, GP_SET_ALLOWED_GPUS_PER_NODE};
    GP_EACH (each, plan->kept)
        for (size_t i = 0; i < GP_COUNT_OF(limits); i++)
            if (gp_setting_number(each->settings, limits[i]))
                return true;
    return false;
}

/* Whether Slurm must be told that a job has no more nodes than its tasks or GPUs call for. */
static bool may_outgrow_counts(const gp_plan *plan)
{
    const gp_job *job = &plan->request.job;
    const uint64_t *per = plan->request.gres[0].per;
    /* The clients end a range of nodes at --ntasks, but an update does not. */
    if (job->max_nodes)
        return job->tasks && job->max_nodes > job->tasks;
    /* 22.05 may take one more than --ntasks-per-node needs, with GPUs. Only a rule minds that. */
    if (job->tasks && job->tasks_per_node && has_count_limits(plan))
        return true;
    if (per[GP_PER_NODE])
        return false;
    /* Where a named host is short of CPUs, Slurm adds a node, even one that gives no GPU. */
    if (!gp_is_empty(job->nodelist))
        return plan->eval->pass.kind == GP_SUBMISSION;
    if (!plan->request.quirks->gpus_outnumber_tasks || !gp_has_free_total(&plan->request))
        return false;
    return job->tasks && per[GP_PER_JOB] > job->tasks;
}

/*
 * Slurm may give one job nodes of several types. Beside larger nodes than its own, a node may be
 * left with fewer GPUs, or in a job of fewer nodes with more tasks.
 */
static bool fits_any_mix(const gp_plan *plan)
{
    uint64_t room = 0, nodes = UINT64_MAX;
    GP_EACH (each, plan->kept) {
        room = gp_max(room, each->gpus);
        nodes = gp_min(nodes, gp_max(each->asked.nodes, 2));
    }
    gp_split split = gp_split_of(&plan->request, nodes, room);
    GP_EACH (each, plan->kept) {
        bool is_judged_so = each->gpus == room && each->asked.nodes <= nodes;
        if (!is_judged_so && !gp_fits_split(&plan->request, each, split))
            return false;
    }
    return true;
}

/* Keeps the node types that are the size of the first, or failing that the others. */
static void keep_one_size(gp_plan *plan)
{
    const gp_candidate *first = plan->kept.items[0];
    gp_candidates like = {0}, unlike = {0};
    GP_EACH (each, plan->kept) {
        bool is_like = each->gpus == first->gpus && each->asked.nodes == first->asked.nodes;
        GP_APPEND(plan->eval->arena, is_like ? &like : &unlike, each);
    }
    if (!gp_keep_if_viable(plan, like))
        gp_keep_if_viable(plan, unlike);
}

void gp_hold_to_nodes_that_fit(gp_plan *plan)
{
    uint64_t most = gp_most_nodes(&plan->request), cap = 0;
    GP_EACH (each, plan->kept)
        cap = gp_tighter(cap, most_that_fit(plan, each, most));
    if (gp_tighter(most, cap) > 1 && !fits_any_mix(plan))
        keep_one_size(plan);
    if (!cap && may_outgrow_counts(plan))
        cap = gp_max(most, gp_nodes_for_any(plan->kept));
    if (!cap)
        return;
    gp_candidates within = {0};
    GP_EACH (each, plan->kept)
        if (each->asked.nodes <= cap)
            GP_APPEND(plan->eval->arena, &within, each);
    gp_keep_if_viable(plan, within);
    gp_cap_nodes(plan, cap);
}
