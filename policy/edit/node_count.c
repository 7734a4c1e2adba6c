/* More nodes can mean more CPUs and memory, so a job that fits on few may not fit on many. */
#include "node_count.h"

#include "policy/fit/defaults.h"
#include "policy/fit/limits.h"
#include "policy/slurm/hostlist.h"

/* The most nodes on which a job fits, given that it does on `fewest`. 0: all that it could get. */
static uint64_t most_that_fit(const gp_plan *plan, const gp_candidate *where, uint64_t most)
{
    const gp_slurm_quirks *quirks = &plan->eval->site->quirks;
    uint64_t fits = where->asked.nodes;
    if (most <= fits || !gp_faults_up_to(&plan->request, quirks, where, most))
        return 0;
    while (most - fits > 1 && gp_spend(plan->eval->pass.effort, GP_SIZE_CHECK_STEPS)) {
        uint64_t middle = fits + (most - fits) / 2;
        if (gp_faults_up_to(&plan->request, quirks, where, middle))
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
    if (!job->max_nodes && !(job->flags & (GP_JOB_SPREAD | GP_JOB_USE_MIN_NODES))) {
        if (plan->eval->pass.kind != GP_SUBMISSION)
            cap = gp_min(cap, plan->kept.items[0]->asked.nodes);
        else if (cap > job->min_nodes)
            job->flags |= GP_JOB_USE_MIN_NODES;
    }
    job->max_nodes = (uint32_t)cap;
}

static bool has_count_limits(const gp_plan *plan)
{
    GP_EACH (each, plan->kept)
        if (gp_setting_number(each->settings, GP_SET_MAX_NODES) ||
            gp_setting_number(each->settings, GP_SET_MULTI_NODE) ||
            gp_setting_number(each->settings, GP_SET_MAX_GPUS_PER_JOB) ||
            gp_setting_number(each->settings, GP_SET_ALLOWED_GPUS_PER_NODE))
            return true;
    return false;
}

/*
 * Whether Slurm must be told that a job has no more nodes than tasks or GPUs. Where an option for
 * hosts, sockets, cores or the order of tasks leaves it short, it adds a node, even with no GPU.
 */
static bool may_outgrow_counts(const gp_plan *plan)
{
    const gp_job *job = &plan->request.job;
    const uint64_t *per = plan->request.gres[0].per;
    /* Clients end a range of nodes at --ntasks, but not at implied tasks; nor does an update. */
    if (job->tasks && job->max_nodes > job->tasks)
        return true;
    if (job->max_nodes)
        return false;
    const gp_slurm_quirks *quirks = &plan->eval->site->quirks;
    /* So it does for an update's CPUs, where they are more than the tasks take. */
    bool may_lack_gpus = quirks->nodes_need_tasks || !per[GP_PER_NODE];
    if (may_lack_gpus && plan->eval->pass.kind == GP_UPDATE && job->tasks &&
        !plan->request.cpus_per_gpu && job->min_cpus > job->tasks * gp_max(job->cpus_per_task, 1))
        return true;
    /* 22.05 may take one more than --ntasks-per-node needs, with GPUs. Only a rule minds that. */
    if (quirks->tasks_stray && job->tasks && job->tasks_per_node && has_count_limits(plan))
        return true;
    if (per[GP_PER_NODE])
        return false;
    if (job->flags & GP_JOB_SPREAD && !quirks->spreading_miscounts)
        return true;
    /* A job with --distribution=arbitrary, which no update shows, takes no new count of nodes. */
    if (!gp_is_empty(job->nodelist))
        return plan->eval->pass.kind == GP_SUBMISSION;
    if (job->sockets_per_node || job->cores_per_socket || job->tasks_per_socket ||
        job->tasks_per_core || job->plane_size || job->flags & GP_JOB_OVERCOMMIT)
        return true;
    if (job->tasks_per_node && job->tasks > job->tasks_per_node * gp_most_nodes(&plan->request))
        return true;
    return quirks->gpus_outnumber_tasks && job->tasks && per[GP_PER_JOB] > job->tasks &&
           gp_has_free_total(&plan->request);
}

/*
 * --distribution=arbitrary names a host for each task. Where it repeats one, Slurm may add a node,
 * which gets CPUs and no task. Returns the nodes that such a job needs, and 0 for any other.
 */
static uint64_t arbitrary_nodes(const gp_plan *plan)
{
    const gp_job *job = &plan->request.job;
    size_t named = plan->request.listed_hosts;
    if (plan->eval->pass.kind != GP_SUBMISSION || !named || named != job->tasks ||
        named > GP_MOST_HOSTS_COMPARED)
        return 0;
    size_t hosts = gp_hostlist_distinct(job->nodelist, 0, plan->eval->arena).count;
    return hosts < named ? gp_max(hosts, gp_nodes_for_any(plan->kept)) : 0;
}

/*
 * Slurm may give one job nodes of several types. What it is free to deal out may then cost as much
 * as on cores of this many threads, and yet bring only this candidate's share.
 */
static bool fits_in_a_mix(const gp_plan *plan, const gp_candidate *where, uint32_t threads,
                          uint64_t nodes)
{
    const gp_request *request = &plan->request;
    bool has_even_tasks = request->job.tasks_per_node || request->job.tasks <= nodes;
    if (where->node->threads_per_core == threads ||
        (has_even_tasks && gp_gpus_each(request, request->gres, nodes)))
        return true;
    gp_node_type node = *where->node;
    gp_candidate mixed = *where;
    node.threads_per_core = threads;
    mixed.node = &node;
    return gp_always_fits(request, &plan->eval->site->quirks, &mixed, nodes);
}

static bool may_mix(const gp_plan *plan, uint64_t most)
{
    uint32_t threads = 1;
    GP_EACH (each, plan->kept)
        threads = (uint32_t)gp_max(threads, each->node->threads_per_core);
    GP_EACH (each, plan->kept) {
        uint64_t least = gp_max(each->asked.nodes, 2);
        if (least <= most && (!fits_in_a_mix(plan, each, threads, least) ||
                              !fits_in_a_mix(plan, each, threads, most)))
            return false;
    }
    return true;
}

/* Keeps the node types whose cores are like the first's, or failing that those unlike them. */
static void keep_like_cores(gp_plan *plan)
{
    gp_candidates like = {0}, unlike = {0};
    GP_EACH (each, plan->kept) {
        bool is_like = each->node->threads_per_core == plan->kept.items[0]->node->threads_per_core;
        GP_APPEND(plan->eval->arena, is_like ? &like : &unlike, each);
    }
    if (!gp_keep_if_viable(plan, like))
        gp_keep_if_viable(plan, unlike);
}

/*
 * With GPUs on each node, a type may fit only because it takes more nodes than `compact` does.
 * Mixed with that one it takes no more, and brings too small a share.
 */
static bool thins_the_share(const gp_candidate *where, const gp_candidate *compact)
{
    const gp_size *share = &where->share, *asked = &compact->asked;
    if (share->gpus <= asked->gpus ||
        (gp_share_fills_nodes(where) && gp_share_fills_nodes(compact)))
        return false;
    return asked->cpus > share->cpus / share->nodes * asked->nodes ||
           asked->memory_mib > share->memory_mib / share->nodes * asked->nodes;
}

static void drop_thin_shares(gp_plan *plan)
{
    const gp_candidate *compact = NULL;
    GP_EACH (each, plan->kept)
        if (each->asked.nodes > 1 && (!compact || each->asked.nodes < compact->asked.nodes))
            compact = each;
    if (!compact)
        return;
    gp_candidates left = {0};
    GP_EACH (each, plan->kept)
        if (!thins_the_share(each, compact))
            GP_APPEND(plan->eval->arena, &left, each);
    gp_keep_if_viable(plan, left);
}

void gp_hold_to_nodes_that_fit(gp_plan *plan)
{
    drop_thin_shares(plan);
    uint64_t most = gp_most_nodes(&plan->request), cap = arbitrary_nodes(plan);
    GP_EACH (each, plan->kept)
        cap = gp_tighter(cap, most_that_fit(plan, each, most));
    if (most > 1 && !may_mix(plan, gp_tighter(most, cap))) {
        if (gp_nodes_for_any(plan->kept) == 1)
            cap = 1;
        else
            keep_like_cores(plan);
    }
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

static bool has_cpus_per_gpu(const gp_plan *plan)
{
    GP_EACH (each, plan->kept)
        if (gp_default_cpus(&plan->request, each))
            return true;
    return plan->request.cpus_per_gpu;
}

void gp_drop_unsafe_spreading(gp_plan *plan)
{
    gp_request *request = &plan->request;
    bool has_total = false;
    if (!(request->job.flags & GP_JOB_SPREAD))
        return;
    for (size_t i = 0; i < request->gres_count; i++)
        has_total |= request->gres[i].per[GP_PER_JOB] || request->gres[i].per[GP_PER_TASK];
    const gp_slurm_quirks *quirks = &plan->eval->site->quirks;
    bool crashes = has_total && quirks->spreading_crashes;
    /* Each node gets the CPUs of all GPUs; or more nodes are picked than tasks or --nodes allow. */
    bool has_task_gpus = request->gres[0].per[GP_PER_TASK];
    /* And a GPU total is spread past a range's top, or with --ntasks-per-node past its GPUs. */
    bool has_top =
        request->gres[0].per[GP_PER_JOB] && (request->job.max_nodes || request->job.tasks_per_node);
    bool miscounts = has_total && quirks->spreading_miscounts &&
                     (has_cpus_per_gpu(plan) || has_task_gpus || has_top);
    /* Spreading takes a GPU on each node that it can get, past a total too. */
    bool may_grow = has_total || !request->job.max_nodes;
    /* For CPUs that no task count bounds, it adds nodes of any type to those of --nodelist. */
    bool leaves_hosts =
        request->listed_hosts && !request->job.tasks && request->job.min_cpus_per_node > 1;
    if (crashes || miscounts || leaves_hosts || (may_grow && has_count_limits(plan)))
        request->job.flags &= ~(uint32_t)GP_JOB_SPREAD;
}
