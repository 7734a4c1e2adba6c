/* A rare request is made even. A plain one is left to Slurm, unless a choice could pass a limit. */
#include "edit.h"

#include "steps.h"

/*
 * Before 25.05, the CPU total of `--gpus=4 --gpus-per-task=1 -c6` leaves out the tasks that the
 * GPUs imply. Slurm then counts the tasks back from it, and gives the GPUs of just those.
 */
static void count_implied_tasks(gp_request *request)
{
    gp_job *job = &request->job;
    if (!(job->flags & GP_JOB_CPUS_SET) || !request->gres[0].per[GP_PER_TASK])
        return;
    uint64_t cpus = (uint64_t)job->tasks * job->cpus_per_task;
    job->min_cpus = (uint32_t)gp_min(gp_max(job->min_cpus, cpus), INT32_MAX);
}

/*
 * Any update, even a release, may count the tasks anew from the least nodes. With too few of those,
 * `-n2 --gpus-per-task=1 --gpus-per-node=1` loses a GPU, or ends the slurmctld of 24.11.
 */
static void give_tasks_their_nodes(gp_request *request)
{
    gp_job *job = &request->job;
    const uint64_t *per = request->gres[0].per;
    if (!per[GP_PER_TASK])
        return;
    uint64_t each_node = gp_tighter(job->tasks_per_node, per[GP_PER_NODE] / per[GP_PER_TASK]);
    uint64_t nodes = gp_over_up(job->tasks, each_node);
    if (nodes > gp_max(job->min_nodes, 1))
        job->min_nodes = (uint32_t)gp_tighter(nodes, job->max_nodes);
}

/* 26.05 keeps `--gpus=4 --ntasks-per-node=2` on one node, even where its memory needs two. */
static void give_amounts_their_nodes(gp_request *request, const gp_candidate *where)
{
    gp_job *job = &request->job;
    if (!job->tasks_per_node || !gp_has_free_total(request))
        return;
    uint64_t nodes = gp_fewest_nodes(request, where);
    if (nodes > gp_over_up(request->gres[0].per[GP_PER_JOB], where->gpus))
        job->min_nodes = (uint32_t)nodes;
}

/* For tasks that a GPU total brings no CPU for, Slurm adds nodes, and may take no GPU from them. */
static void give_each_task_a_cpu(gp_request *request, const gp_candidate *where)
{
    const gp_job *job = &request->job;
    if (!request->gres[0].per[GP_PER_JOB] || gp_has_fixed_nodes(job))
        return;
    uint64_t each_gpu = gp_cpus_per_gpu_on(request, where);
    uint64_t needed = gp_over_up(job->tasks, gp_request_gpus(request, 1));
    if (each_gpu && each_gpu < needed)
        request->cpus_per_gpu = needed;
}

/* --ntasks-per-gpu cancels DefCpuPerGPU, but not on several nodes, nor on 24.11 after a release. */
static void cancel_default_cpus(gp_request *request, const gp_candidate *where)
{
    if (request->job.tasks_per_gpu && gp_default_cpus(request, where))
        request->job.cpus_per_task = 1;
}

/* Slurm may drop --mincpus beside a count of tasks, so then the GPUs must carry those CPUs. */
static bool has_only_unsure_mincpus(const gp_request *request)
{
    const gp_job *job = &request->job;
    if (job->cpus_per_task > 1 || request->cpus_per_gpu || job->flags & GP_JOB_CPUS_SET)
        return false;
    return job->min_cpus_per_node > gp_max(job->tasks_per_node, 1) && gp_counts_its_tasks(job);
}

/* A default that is too much is lowered later, and then must still come to the least. */
static bool default_will_do(const gp_request *request, const gp_candidate *where, uint64_t least)
{
    if (gp_default_cpus(request, where) < least)
        return false;
    gp_request lowered = *request;
    lowered.cpus_per_gpu = least;
    return !gp_faults_on(&lowered, where, gp_fewest_nodes(&lowered, where));
}

static void raise_cpus(gp_request *request, const gp_candidate *where)
{
    uint64_t least = gp_setting_number(where->settings, GP_SET_MIN_CPUS_PER_GPU);
    if (!least || request->job.flags & GP_JOB_EXCLUSIVE || gp_is_shard_job(request))
        return;
    uint64_t nodes = gp_fewest_nodes(request, where), gpus = gp_request_gpus(request, nodes);
    if (has_only_unsure_mincpus(request)) {
        least = gp_max(least, gp_times(request->job.min_cpus_per_node, nodes) / gpus);
        request->job.min_cpus_per_node = 0;
    } else if (request->cpus_said || default_will_do(request, where, least)) {
        return;
    }
    if (gp_sure_cpus(request, where, nodes) < gp_times(least, gpus))
        gp_set_gpu_cpus(request, least);
}

/*
 * Tries the largest allowed count first, since that takes the fewest nodes. Where the job fits with
 * none, it keeps the first, so that it is not told of a split that we could have made.
 */
static void pin_allowed_count(gp_request *request, const gp_candidate *where, uint64_t fewest)
{
    const gp_request asked = *request;
    uint64_t gpus = gp_request_gpus(&asked, fewest), most = gp_most_nodes(&asked);
    if (asked.listed_hosts) /* it is for those hosts, and its type may have no others */
        most = fewest;
    bool has_first = false;
    for (uint64_t each = gp_min(where->gpus, GP_MAX_ALLOWED_COUNT); each; each--) {
        uint64_t nodes = gpus / each;
        if (gpus % each || !gp_count_is_allowed(where->settings, each))
            continue;
        if (nodes < fewest || nodes > most || gp_request_gpus(&asked, nodes) != gpus)
            continue;
        gp_request pinned = asked;
        if (!gp_pin_gpus(&pinned, nodes))
            continue;
        bool fits = !gp_faults_if_even(&pinned, where, nodes);
        if (fits || !has_first)
            *request = pinned;
        if (fits)
            return;
        has_first = true;
    }
}

/* A job may fit when split evenly, and not when Slurm heaps its GPUs or tasks on one node. */
static void pin_where_needed(gp_request *request, const gp_candidate *where)
{
    uint64_t nodes = gp_fewest_nodes(request, where);
    if (where->settings->source[GP_SET_ALLOWED_GPUS_PER_NODE] &&
        gp_faults_if_even(request, where, nodes) & GP_BIT(GP_GPU_COUNT)) {
        pin_allowed_count(request, where, nodes);
        nodes = gp_fewest_nodes(request, where);
    }
    if (nodes == 1 || !gp_faults_on(request, where, nodes))
        return;
    if (gp_faults_if_even(request, where, nodes))
        return;
    if (!request->gres[0].per[GP_PER_NODE])
        gp_pin_gpus(request, nodes);
    if (gp_faults_on(request, where, nodes))
        gp_pin_tasks(request, nodes);
}

/*
 * Under CR_Socket, tasks dealt over a node's sockets hold them all, as only bound GPUs may need.
 * A job that may have them all gets this edit too, since an update could lower its share.
 */
static void fill_sockets_in_turn(gp_request *request, const gp_candidate *where)
{
    if (where->live->whole_sockets && !(request->job.flags & GP_JOB_ENFORCE_BINDING))
        request->job.flags |= GP_JOB_FILLS_SOCKETS;
}

/* Most jobs have one task on one node, and no rule or setting that asks for more. */
static bool leaves_no_choice(const gp_request *request, const gp_candidate *where)
{
    if (where->live->whole_sockets || where->live->min_nodes > 1)
        return false;
    if (where->settings->source[GP_SET_MIN_CPUS_PER_GPU])
        return false;
    return request->job.tasks <= 1 && gp_most_nodes(request) == 1;
}

bool gp_lay_out(const gp_eval *eval, const gp_request *request, const gp_candidate *where,
                gp_request *laid)
{
    bool is_rare = gp_rare_traits(request);
    if (!is_rare && leaves_no_choice(request, where))
        return false;
    *laid = *request;
    count_implied_tasks(laid);
    give_tasks_their_nodes(laid);
    give_amounts_their_nodes(laid, where);
    cancel_default_cpus(laid, where);
    give_each_task_a_cpu(laid, where);
    if (is_rare)
        gp_make_even(laid, gp_fewest_nodes(laid, where));
    raise_cpus(laid, where);
    if (!(gp_rare_traits(laid) & GP_CANNOT_BE_EVEN))
        pin_where_needed(laid, where);
    if (eval->pass.kind == GP_SUBMISSION) /* no update can change a distribution */
        fill_sockets_in_turn(laid, where);
    return !gp_request_same(request, laid);
}
