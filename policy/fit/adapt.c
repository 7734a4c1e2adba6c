/* The edits without which a job could not be held to a candidate's limits. */
#include "adapt.h"

#include "binding.h"
#include "defaults.h"
#include "limits.h"
#include "policy/util/arithmetic.h"

/* Slurm may drop --mincpus beside a count of tasks, so then the GPUs must carry those CPUs. */
static bool has_only_unsure_mincpus(const gp_request *request)
{
    const gp_job *job = &request->job;
    bool has_other =
        job->flags & GP_JOB_CPUS_SET || job->cpus_per_task > 1 || request->cpus_per_gpu;
    bool has_tasks =
        job->tasks || job->tasks_per_node || job->tasks_per_socket || job->tasks_per_gpu;
    return job->min_cpus_per_node > 1 && !has_other && has_tasks;
}

/* A default that is too much is lowered later, and then must still come to the least. */
static bool default_will_do(const gp_slurm_quirks *quirks, const gp_request *request,
                            const gp_candidate *where, uint64_t least)
{
    gp_request lowered = *request;
    lowered.cpus_per_gpu = least;
    return gp_default_cpus(request, where) >= least &&
           gp_always_fits(&lowered, quirks, where, gp_fewest_nodes(&lowered, where));
}

static void raise_cpus(const gp_slurm_quirks *quirks, gp_request *request,
                       const gp_candidate *where)
{
    uint64_t least = gp_setting_number(where->settings, GP_SET_MIN_CPUS_PER_GPU);
    bool is_unsure = has_only_unsure_mincpus(request);
    if (!least || (request->cpus_said && !is_unsure) || request->job.flags & GP_JOB_EXCLUSIVE)
        return;
    if (gp_is_shard_job(request) || default_will_do(quirks, request, where, least))
        return;
    gp_allocation allocation =
        gp_allocation_at(request, quirks, where, gp_fewest_nodes(request, where), GP_EVEN);
    /*
     * Over several nodes, tasks may be dealt out so that no core has a thread to spare. And in a
     * list of partitions, 22.05 may not add the CPUs that MaxMemPerCPU calls for.
     */
    uint64_t sure = gp_sure_cpus(request, quirks, where, allocation.total.nodes);
    if (allocation.total.nodes > 1 ||
        (where->live->max_mem_per_cpu && request->job.mem_per_node_mib))
        sure = gp_min(sure, allocation.tasks);
    if (is_unsure) {
        request->cpus_per_gpu =
            gp_max(least, gp_over(request->job.min_cpus_per_node, allocation.busiest.gpus));
        request->job.min_cpus_per_node = 0;
    } else if (sure < gp_times(least, allocation.total.gpus)) {
        request->cpus_per_gpu = least;
    } else if (request->job.tasks_per_gpu && gp_most_nodes(request) > 1) {
        /* Or 22.05 may give a node only one task's CPUs. */
        request->cpus_per_gpu = gp_max(least, request->job.tasks_per_gpu);
    }
}

bool gp_pin_gpus(gp_request *request, uint64_t nodes)
{
    gp_job *job = &request->job;
    gp_gres_request *gres = &request->gres[0];
    uint64_t gpus = gp_gres_gpus(request, gres, nodes);
    if (nodes > 1) {
        if (request->gres_count > 1 || gpus % nodes)
            return false;
        /* GPUs for each task follow the tasks, so those are what is pinned. */
        if (!gres->per[GP_PER_TASK])
            gres->per[GP_PER_NODE] = gpus / nodes;
        else if (!job->tasks_per_node && job->tasks % nodes == 0)
            gp_pin_tasks(job, nodes);
        else
            return false;
    }
    gp_pin_nodes(job, nodes);
    return true;
}

static bool fits_pinned(const gp_slurm_quirks *quirks, gp_request *request,
                        const gp_request *pinned, const gp_candidate *where, uint64_t nodes)
{
    if (gp_fewest_nodes(pinned, where) != nodes || !gp_always_fits(pinned, quirks, where, nodes))
        return false;
    *request = *pinned;
    return true;
}

/*
 * Tries the largest allowed count first, since that takes the fewest nodes. Where the job fits with
 * none, it keeps the first, so that it is not told of a split that we could have made.
 */
static void pin_allowed_count(const gp_slurm_quirks *quirks, gp_request *request,
                              const gp_candidate *where, uint64_t fewest)
{
    const gp_request asked = *request;
    uint64_t gpus = gp_request_gpus(&asked, fewest), most = gp_most_nodes(&asked);
    bool has_first = false;
    for (uint64_t each = gp_min(where->gpus, GP_MAX_ALLOWED_COUNT); each; each--) {
        uint64_t nodes = gpus / each;
        bool keeps_gpus = gpus % each == 0 && gp_request_gpus(&asked, nodes) == gpus;
        bool is_in_range = nodes >= fewest && nodes <= most;
        if (!keeps_gpus || !is_in_range || !gp_count_is_allowed(where->settings, each))
            continue;
        gp_request pinned = asked;
        if (!gp_pin_gpus(&pinned, nodes))
            continue;
        if (fits_pinned(quirks, request, &pinned, where, nodes))
            return;
        if (!has_first)
            *request = pinned;
        has_first = true;
    }
}

/* A job may fit when laid out evenly, and not when Slurm heaps its tasks or GPUs on one node. */
static void pin_even_layout(const gp_slurm_quirks *quirks, gp_request *request,
                            const gp_candidate *where, uint64_t nodes)
{
    gp_request pinned = *request;
    if (!pinned.gres[0].per[GP_PER_NODE] && gp_pin_gpus(&pinned, nodes) &&
        fits_pinned(quirks, request, &pinned, where, nodes))
        return;
    if (pinned.job.tasks_per_node || !pinned.job.tasks)
        return;
    gp_pin_tasks(&pinned.job, nodes);
    fits_pinned(quirks, request, &pinned, where, nodes);
}

static uint64_t on_all_sockets(const gp_job *job, const gp_gres_request *gres)
{
    return gp_times(gres->per[GP_PER_SOCKET], gp_max(job->sockets_per_node, 1));
}

static bool has_total(const gp_gres_request *gres)
{
    return gres->per[GP_PER_JOB] || gres->per[GP_PER_TASK];
}

/* The nodes on which GPUs for each socket come to those for the job or its tasks; 0 for none. */
static uint64_t nodes_that_agree(const gp_job *job, const gp_gres_request *gres)
{
    uint64_t each_node = on_all_sockets(job, gres), each_task = gres->per[GP_PER_TASK];
    uint64_t total = gp_max(gres->per[GP_PER_JOB], gp_times(each_task, job->tasks));
    uint64_t nodes = total / each_node;
    if (total % each_node || nodes < job->min_nodes ||
        nodes > gp_tighter(job->max_nodes, GP_MAX_JOB_GPUS))
        return 0;
    if (each_task && each_node % each_task)
        return 0;
    if (each_task && job->tasks_per_node && job->tasks_per_node != each_node / each_task)
        return 0;
    return nodes;
}

/*
 * Slurm gives --gpus-per-socket on each socket that it happens to use, which may be more or fewer
 * than --sockets-per-node, and whatever --gpus says. A count for the node holds it, but lets the
 * GPUs be on any socket. For a job that takes all sockets, a total on so many nodes is enough.
 */
static void pin_sockets(gp_request *request, const gp_candidate *where)
{
    gp_job *job = &request->job;
    bool takes_all = job->sockets_per_node > 1 && job->sockets_per_node == where->node->sockets;
    for (gp_gres_request *gres = request->gres; gres < request->gres + request->gres_count;
         gres++) {
        if (!gres->per[GP_PER_SOCKET] || gres->per[GP_PER_NODE])
            continue;
        uint64_t nodes = gp_fewest_nodes(request, where);
        if (has_total(gres))
            nodes = nodes_that_agree(job, gres);
        if (!nodes)
            continue;
        bool by_total = takes_all && (has_total(gres) || gp_most_nodes(request) == nodes);
        if (by_total || has_total(gres))
            gp_pin_nodes(job, nodes);
        if (by_total)
            gres->per[GP_PER_JOB] = gp_times(on_all_sockets(job, gres), nodes);
        else
            gres->per[GP_PER_NODE] = on_all_sockets(job, gres);
    }
}

gp_option gp_unclear_option(const gp_request *request)
{
    const gp_job *job = &request->job;
    /* Overcommitted tasks all start, even on sockets and nodes that have no GPU for them. */
    bool is_on_sockets = job->sockets_per_node || job->flags & GP_JOB_ENFORCE_BINDING;
    bool may_lose_gpus = job->flags & GP_JOB_OVERCOMMIT && is_on_sockets;
    for (const gp_gres_request *gres = request->gres; gres < request->gres + request->gres_count;
         gres++) {
        if (gres->per[GP_PER_NODE])
            continue;
        if (gres->per[GP_PER_SOCKET] && has_total(gres) && !nodes_that_agree(job, gres))
            return GP_OPT_GPUS_PER_SOCKET;
        if (has_total(gres) && may_lose_gpus)
            return GP_OPT_OVERCOMMIT;
        /* Slurm refuses most of these, and gives the others the GPUs of the fewer tasks. */
        if (gres->per[GP_PER_TASK] && gp_has_tasks_left_over(job))
            return GP_OPT_NTASKS_PER_NODE;
        if (gres->per[GP_PER_TASK] && job->tasks && job->flags & GP_JOB_TASKS_SET &&
            gres->per[GP_PER_JOB] > gp_times(job->tasks, gres->per[GP_PER_TASK]))
            return GP_OPT_GPUS;
    }
    return GP_OPTION_COUNT;
}

/*
 * Before 25.05, the CPU total leaves out tasks that the GPUs imply. Slurm then counts the tasks
 * back from it, and gives the GPUs of just those; or for --ntasks-per-gpu, just their CPUs.
 */
static void count_implied_tasks(gp_request *request, const gp_candidate *where)
{
    gp_job *job = &request->job;
    uint64_t cpus = (uint64_t)job->tasks * job->cpus_per_task;
    bool has_own_cpus = job->flags & GP_JOB_CPUS_SET && !(job->flags & GP_JOB_OVERCOMMIT);
    bool has_least = gp_setting_number(where->settings, GP_SET_MIN_CPUS_PER_GPU);
    if (has_own_cpus && (request->gres[0].per[GP_PER_TASK] || (job->tasks_per_gpu && has_least)))
        job->min_cpus = (uint32_t)gp_min(gp_max(job->min_cpus, cpus), INT32_MAX);
}

/*
 * Any update, even a release, may count the tasks anew from the least nodes. With too few of those,
 * a job loses GPUs with its tasks, or ends slurmctld with a node that has no task.
 */
static void give_tasks_their_nodes(const gp_slurm_quirks *quirks, gp_request *request)
{
    gp_job *job = &request->job;
    const uint64_t *per = request->gres[0].per;
    if (!quirks->updates_recount_tasks || !per[GP_PER_TASK])
        return;
    uint64_t each_node = gp_tighter(job->tasks_per_node, per[GP_PER_NODE] / per[GP_PER_TASK]);
    uint64_t nodes = gp_tighter(gp_over_up(job->tasks, each_node), job->max_nodes);
    if (each_node && job->tasks && nodes > gp_max(job->min_nodes, 1))
        job->min_nodes = (uint32_t)nodes;
}

/* After an update of its nodes, 22.05 may give a GPU total too few, and still all of its CPUs. */
static void give_total_its_nodes(gp_request *request)
{
    gp_job *job = &request->job;
    const uint64_t *per = request->gres[0].per;
    uint64_t nodes = gp_over(per[GP_PER_JOB], per[GP_PER_NODE]);
    if (nodes > gp_max(job->min_nodes, 1) && (!job->max_nodes || nodes <= job->max_nodes))
        job->min_nodes = (uint32_t)nodes;
}

/*
 * The clients ask each node for a task's CPUs, and an update does not. Slurm then counts too few
 * tasks from the CPUs, and a node that gets none gives no GPU.
 */
static void give_each_node_a_task(gp_request *request)
{
    gp_job *job = &request->job;
    if (job->cpus_per_task > gp_max(job->min_cpus_per_node, 1) && gp_most_nodes(request) > 1 &&
        job->min_cpus < gp_times(job->cpus_per_task, gp_most_nodes(request)))
        job->min_cpus_per_node = job->cpus_per_task;
}

/*
 * GPUs for each task are given only for those that --ntasks-per-socket lets onto the job's cores.
 * CPUs asked of the node as a whole may all be on one socket, so the limit is left to the steps.
 */
static void lift_socket_limit(gp_request *request, const gp_candidate *where)
{
    const gp_gres_request *gres = &request->gres[0];
    if (!request->job.tasks_per_socket || !gres->per[GP_PER_TASK] || gres->per[GP_PER_SOCKET])
        return;
    gp_job raised = request->job;
    gp_add_cpus_for_memory(request, where, false, &raised);
    if (raised.min_cpus_per_node > gp_max(raised.cpus_per_task, 1))
        request->job.tasks_per_socket = 0;
}

/*
 * The clients count CPUs by --ntasks, even where --ntasks-per-gpu then overrules it, and Slurm adds
 * nodes for the spare ones. From those 22.05 takes no GPU of a total, and 24.11 none at all. A job
 * with GPUs on each node wants them, so it gets them with their tasks.
 */
static void settle_overruled_tasks(const gp_slurm_quirks *quirks, gp_request *request,
                                   const gp_candidate *where)
{
    gp_job *job = &request->job;
    uint64_t each_task = gp_max(job->cpus_per_task, 1), cpus = job->tasks * each_task;
    if (!job->tasks_per_gpu || !cpus || job->min_cpus <= cpus || request->cpus_per_gpu)
        return;
    if (gp_has_free_total(request)) {
        job->min_cpus = (uint32_t)cpus;
        return;
    }
    /* Earlier releases lose those nodes only once `min_cpus_per_gpu` has given the job its CPUs. */
    bool is_silent = !job->max_nodes && !job->cpus_per_task && job->min_cpus_per_node <= 1;
    bool is_raised = is_silent && gp_setting_number(where->settings, GP_SET_MIN_CPUS_PER_GPU);
    uint64_t tasks_each = gp_over_up(job->tasks, gp_max(job->min_nodes, 1));
    /* Slurm takes no job with more tasks for a socket than for a node. */
    if (!is_raised && (!quirks->nodes_need_tasks || job->tasks_per_socket > tasks_each))
        return;
    gp_pin_nodes(job,
                 gp_tighter(gp_over_up(job->min_cpus, tasks_each * each_task), job->max_nodes));
    job->tasks = (uint32_t)gp_min(gp_times(tasks_each, job->min_nodes), INT32_MAX);
    job->min_cpus = (uint32_t)gp_min(gp_times(job->tasks, each_task), INT32_MAX);
    request->cpus_said &= !is_raised;
}

/*
 * --ntasks-per-gpu cancels DefCpuPerGPU, but not on several nodes, beside another count of tasks,
 * or on 24.11 once the job has been updated or released.
 */
static void cancel_default_cpus(gp_request *request, const gp_candidate *where)
{
    const gp_job *job = &request->job;
    bool names_cpus = request->cpus_per_gpu || job->cpus_per_task;
    if (where->live->def_cpus_per_gpu && !names_cpus)
        request->cpus_per_gpu = job->tasks_per_gpu;
}

/* For tasks that a GPU total brings no CPU for, Slurm adds nodes, and may take no GPU from them. */
static void give_each_task_a_cpu(gp_request *request, const gp_candidate *where)
{
    const gp_job *job = &request->job;
    bool has_fixed_nodes = job->max_nodes && job->max_nodes == job->min_nodes;
    if (!request->gres[0].per[GP_PER_JOB] || has_fixed_nodes || job->flags & GP_JOB_OVERCOMMIT)
        return;
    uint64_t each_gpu = gp_cpus_per_gpu_on(request, where);
    uint64_t needed = gp_over_up(job->tasks, gp_request_gpus(request, 1));
    if (each_gpu && each_gpu < needed)
        request->cpus_per_gpu = needed;
}

/* An update's total may be more than the GPUs bring. Slurm then adds a node, or starts no job. */
static void give_gpus_the_total(gp_request *request, const gp_candidate *where)
{
    const gp_job *job = &request->job;
    uint64_t nodes = gp_most_nodes(request);
    uint64_t for_tasks = gp_times(gp_asked_tasks(request, nodes), gp_max(job->cpus_per_task, 1));
    if (job->min_cpus <= for_tasks)
        return;
    uint64_t each_gpu = gp_cpus_per_gpu_on(request, where);
    uint64_t needed = gp_over_up(job->min_cpus, gp_request_gpus(request, nodes));
    if (each_gpu && each_gpu < needed)
        request->cpus_per_gpu = needed;
}

/*
 * Tasks are dealt out a plane at a time. A node that gets none gives no GPU, and keeps all the CPUs
 * that were set aside on it. 22.05 counts the tasks from the CPUs, which two things can make fewer.
 */
static bool may_leave_node_empty(const gp_request *request, const gp_candidate *where)
{
    const gp_job *job = &request->job;
    if (job->flags & GP_JOB_OVERCOMMIT || where->live->max_mem_per_cpu)
        return true;
    uint64_t nodes = gp_max(gp_most_nodes(request), gp_fewest_nodes(request, where));
    uint64_t tasks = job->tasks ? job->tasks : gp_times(nodes, gp_max(job->tasks_per_node, 1));
    /* On one node a plane deals nothing out, and could only do harm after an update. */
    return nodes == 1 || gp_times(nodes - 1, job->plane_size) >= tasks;
}

/* No update can change a distribution. A plane fills a socket before the next, as does ours. */
static void make_distribution_safe(gp_request *request, const gp_candidate *where)
{
    gp_job *job = &request->job;
    if (job->plane_size && !may_leave_node_empty(request, where))
        return;
    /* Under CR_Socket, tasks dealt over a node's sockets hold them all, as bound GPUs may need. */
    bool is_bound = job->flags & GP_JOB_ENFORCE_BINDING;
    if (job->plane_size || (where->live->whole_sockets && !is_bound)) {
        job->plane_size = 0;
        job->flags |= GP_JOB_FILLS_SOCKETS;
    }
}

/* Binding gives a node more CPUs for each socket that its GPUs are on. */
static void pin_bound_job(const gp_slurm_quirks *quirks, gp_request *request, uint64_t nodes)
{
    bool may_spread =
        quirks->levels_gpu_cpus && request->job.tasks_per_node && gp_most_nodes(request) > 1;
    bool is_free = (nodes > 1 || may_spread) && gp_has_free_total(request);
    if (is_free || !gp_gpus_each(request, request->gres, nodes))
        gp_pin_gpus(request, nodes);
    gp_count_bound_tasks(request, quirks, nodes);
}

static void pin_layout(const gp_slurm_quirks *quirks, gp_request *request,
                       const gp_candidate *where)
{
    uint64_t nodes = gp_fewest_nodes(request, where);
    if (gp_size_faults(request, quirks, where, nodes, GP_EVEN, NULL, NULL) & GP_BIT(GP_GPU_COUNT)) {
        pin_allowed_count(quirks, request, where, nodes);
        nodes = gp_fewest_nodes(request, where);
    }
    if (request->job.flags & GP_JOB_ENFORCE_BINDING && !(request->job.flags & GP_JOB_EXCLUSIVE))
        pin_bound_job(quirks, request, nodes);
    if (!gp_size_faults(request, quirks, where, nodes, GP_EVEN, NULL, NULL) &&
        !gp_always_fits(request, quirks, where, nodes))
        pin_even_layout(quirks, request, where, nodes);
}

/* Whether Slurm has any choice in how to lay the job out, or a rule any say in it. */
static bool may_need_pins(const gp_request *request, const gp_candidate *where)
{
    const gp_rule *const *rules = where->settings->source;
    return rules[GP_SET_ALLOWED_GPUS_PER_NODE] || rules[GP_SET_MAX_GPUS_PER_JOB] ||
           request->job.flags & GP_JOB_ENFORCE_BINDING || gp_most_nodes(request) > 1;
}

bool gp_adapt(const gp_eval *eval, const gp_request *request, const gp_candidate *where,
              gp_request *adapted)
{
    const gp_slurm_quirks *quirks = &eval->site->quirks;
    bool is_plain = request->gres_count == 1 && !request->gres[0].per[GP_PER_SOCKET] &&
                    request->job.tasks <= 1 && !request->job.tasks_per_gpu &&
                    !request->job.plane_size && !where->live->whole_sockets;
    if (is_plain && !may_need_pins(request, where) && eval->pass.kind != GP_UPDATE &&
        !where->settings->source[GP_SET_MIN_CPUS_PER_GPU])
        return false;
    *adapted = *request;
    pin_sockets(adapted, where);
    count_implied_tasks(adapted, where);
    give_tasks_their_nodes(quirks, adapted);
    if (eval->pass.kind == GP_SUBMISSION) {
        settle_overruled_tasks(quirks, adapted, where);
    } else if (eval->pass.kind == GP_UPDATE) {
        give_total_its_nodes(adapted);
        give_each_node_a_task(adapted);
    }
    lift_socket_limit(adapted, where);
    raise_cpus(quirks, adapted, where);
    cancel_default_cpus(adapted, where);
    give_each_task_a_cpu(adapted, where);
    if (eval->pass.kind == GP_UPDATE)
        give_gpus_the_total(adapted, where);
    if (may_need_pins(adapted, where))
        pin_layout(quirks, adapted, where);
    if (eval->pass.kind == GP_SUBMISSION)
        make_distribution_safe(adapted, where);
    return !gp_request_same(request, adapted);
}
