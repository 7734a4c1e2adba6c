/* Under --gres-flags=enforce-binding, Slurm hands out whole sockets unless it has a task count. */
#include "steps.h"

/* In every partition that the job may run in, whether or not the policy holds there. */
static bool has_cpus_per_gpu(const gp_eval *eval, const gp_request *request, gp_candidates kept)
{
    GP_EACH (each, kept)
        if (!gp_cpus_per_gpu_on(request, each))
            return false;
    GP_EACH (name, eval->lenient) {
        const gp_live_partition *live = gp_cluster_partition(eval->policy->cluster, name);
        if (live && !gp_cpus_per_gpu_on(request, &(gp_candidate){.live = live}))
            return false;
    }
    return true;
}

/* What --mincpus, or a bare total from the API or an update, asks of each node. */
static uint64_t least_cpus_each(const gp_job *job, uint64_t nodes)
{
    return gp_max(job->min_cpus_per_node, gp_over_up(job->min_cpus, nodes));
}

/* How many tasks a core holds, as far as the job and the cluster allow. */
static uint64_t threads_for_tasks(const gp_job *job, const gp_candidate *where)
{
    if (job->threads_per_core || job->tasks_per_core || where->live->one_task_per_core)
        return 1;
    return where->node->threads_per_core;
}

/* Under CR_Socket a job holds these whatever it asks for. It has slots for those in its share. */
static uint64_t cpus_of_its_socket(const gp_candidate *where, uint64_t threads)
{
    const gp_node_type *node = where->node;
    if (!where->live->whole_sockets || where->live->max_mem_per_cpu ||
        gp_setting_number(where->settings, GP_SET_MAX_TASKS_PER_GPU))
        return 0;
    uint64_t cpus = gp_min(gp_over(node->cpus, node->sockets),
                           where->fair_share.cpus / where->fair_share.nodes);
    return cpus / node->threads_per_core * threads;
}

/*
 * A job with no task count has a slot for as many tasks as its CPUs hold, which Open MPI reads from
 * SLURM_TASKS_PER_NODE. This is the fewest that any candidate would give it.
 */
static uint32_t slots_on_a_node(const gp_request *request, gp_candidates kept)
{
    const gp_job *job = &request->job;
    uint64_t task_cpus = gp_max(job->cpus_per_task, 1), slots = UINT16_MAX - 2;
    GP_EACH (each, kept) {
        uint64_t cpus = task_cpus;
        gp_job raised = gp_raised_for_memory(request, each);
        bool is_raised = gp_job_differences(job, &raised) &
                         (GP_BIT(GP_FIELD_CPUS_PER_TASK) | GP_BIT(GP_FIELD_MIN_CPUS_PER_NODE));
        /* MaxMemPerCPU would multiply the CPUs, or round them up, for each slot that we gave. */
        if (!request->cpus_per_gpu && !is_raised)
            cpus *= gp_max(least_cpus_each(job, each->asked.nodes) / task_cpus, 1);
        if (request->quirks->slots_follow_tasks_per_node) {
            uint64_t threads = threads_for_tasks(job, each);
            cpus = gp_max(gp_over_up(cpus, threads) * threads, cpus_of_its_socket(each, threads));
        }
        slots = gp_min(slots, cpus / task_cpus);
    }
    return (uint32_t)slots;
}

/*
 * 22.05 inflates only a job of several nodes, and would export a count for each node as
 * SLURM_NTASKS. One for each socket it does not export, but takes as a ceiling on the CPUs.
 */
static void count_tasks_per_socket(gp_request *request, gp_candidates kept)
{
    gp_job *job = &request->job;
    if (job->tasks_per_socket)
        return;
    uint64_t tasks = gp_max(slots_on_a_node(request, kept), job->tasks_per_node);
    tasks = gp_max(tasks, gp_over_up(job->tasks, kept.items[0]->asked.nodes));
    GP_EACH (each, kept) {
        gp_job raised = gp_raised_for_memory(request, each);
        uint64_t gpus = request->gres[0].per[GP_PER_SOCKET];
        uint64_t gpu_cpus = gp_times(gp_cpus_per_gpu_on(request, each), gpus);
        uint64_t task_cpus = gp_max(raised.cpus_per_task, 1);
        tasks = gp_max(tasks, gp_over_up(gpu_cpus, task_cpus));
        tasks = gp_max(tasks, raised.min_cpus_per_node / task_cpus);
    }
    job->tasks_per_socket = (uint32_t)gp_min(tasks, UINT16_MAX - 2);
}

static bool has_one_cpu_a_task(const gp_request *request, gp_candidates kept)
{
    GP_EACH (each, kept) {
        gp_job raised = gp_raised_for_memory(request, each);
        if (raised.cpus_per_task > 1 || gp_cpus_per_gpu_on(request, each))
            return false;
    }
    return true;
}

/* Whether several tasks may each end halfway through a core; see `binding_loses_odd_cpu`. */
static bool has_tasks_with_odd_cpus(const gp_request *request, gp_candidates kept)
{
    if (request->job.tasks_per_node == 1 || request->job.tasks == kept.items[0]->asked.nodes)
        return false;
    GP_EACH (each, kept) {
        gp_job raised = gp_raised_for_memory(request, each);
        if (raised.cpus_per_task > 1 &&
            raised.cpus_per_task % gp_usable_threads(&raised, each->node))
            return true;
    }
    return false;
}

/* Whether the job's share is all of its nodes, so that Slurm can throw in nothing too much. */
static bool may_have_whole_nodes(const gp_request *request, gp_candidates kept)
{
    GP_EACH (each, kept) {
        const gp_node_type *node = each->node;
        const gp_size *share = &each->share;
        bool is_all = node->cpus && share->cpus >= gp_times(share->nodes, node->cpus) &&
                      share->memory_mib >= gp_times(share->nodes, node->memory_mib);
        if (!is_all || request->gres[0].per[GP_PER_NODE] != node->gpus ||
            gp_setting_number(each->settings, GP_SET_MAX_TASKS_PER_GPU))
            return false;
    }
    return true;
}

/* Keeps the CPUs of a bound job that gave no task count, in a way that the job does not see. */
static void count_slots(const gp_eval *eval, gp_request *request, gp_candidates kept)
{
    gp_job *job = &request->job;
    if (!request->quirks->binding_needs_tasks) {
        if (gp_most_nodes(request) == 1)
            return;
        if (gp_is_on_one_socket(request)) {
            count_tasks_per_socket(request, kept);
            return;
        }
        if (has_one_cpu_a_task(request, kept)) /* what 22.05 adds is a part of a task's CPUs */
            return;
    }
    /* CPUs for each GPU are a ceiling already, and a count would only take slots away. */
    if (request->quirks->slots_follow_tasks_per_node && has_cpus_per_gpu(eval, request, kept))
        return;
    job->tasks_per_node = slots_on_a_node(request, kept);
    /* Slurm rounds --mincpus down to whole tasks, but beside a count it refuses the rest. */
    if (job->cpus_per_task && job->min_cpus_per_node > job->cpus_per_task)
        job->min_cpus_per_node -= job->min_cpus_per_node % job->cpus_per_task;
}

/*
 * Slurm works out a task's CPUs from --cpus-per-gpu only for untyped GPUs; with typed ones, 22.05
 * gives all of a node's GPUs, 24.11 goes by DefCpuPerGPU, and 26.05 never starts a bound job.
 */
static void count_task_cpus(gp_request *request, uint64_t nodes)
{
    gp_job *job = &request->job;
    const gp_gres_request *gres = &request->gres[0];
    if (!gres->per[GP_PER_TASK] || !gres->type.length || job->cpus_per_task)
        return;
    uint64_t gpus = gp_request_gpus(request, nodes) / gp_request_tasks(request, nodes);
    uint64_t cpus = gp_times(request->cpus_per_gpu, gpus);
    if (!cpus || cpus >= INT16_MAX)
        return;
    job->cpus_per_task = (uint32_t)cpus;
    /* Slurm would round only one of the two figures up to cores, and then hold the job. */
    if (gp_rare_traits(request) & GP_CPUS_BY_TASK)
        request->cpus_per_gpu = 0;
}

/* 23.02 gives each GPU of a bound job a task's CPUs, unless they are asked for per node alone. */
static void ask_per_node_alone(gp_request *request, uint64_t nodes)
{
    gp_gres_request *gres = &request->gres[0];
    uint64_t each = gp_gpus_each(request, gres, nodes);
    if (request->gres_count > 1 || !each || gres->per[GP_PER_TASK] == 1)
        return;
    gres->per[GP_PER_NODE] = each;
    gres->per[GP_PER_JOB] = gres->per[GP_PER_TASK] = 0;
}

void gp_finish_counts(gp_plan *plan)
{
    gp_request *request = &plan->request;
    const gp_job *job = &request->job;
    uint64_t nodes = plan->kept.items[0]->asked.nodes;
    count_task_cpus(request, nodes);
    if (!(job->flags & GP_JOB_ENFORCE_BINDING) || job->flags & GP_JOB_EXCLUSIVE)
        return;
    if (request->quirks->binds_a_task_to_each_gpu)
        ask_per_node_alone(request, nodes);
    if (!gp_counts_its_tasks(job)) {
        if (plan->eval->lenient.count || !may_have_whole_nodes(request, plan->kept))
            count_slots(plan->eval, request, plan->kept);
        return;
    }
    if (request->has_our_edits)
        return;
    /* On one node the task count bounds the CPUs, unless one for a core or socket outranks it. */
    bool is_outranked = job->tasks_per_core || job->tasks_per_socket;
    if (request->quirks->binding_needs_tasks && is_outranked && !job->tasks_per_node)
        request->job.tasks_per_node = (uint32_t)gp_min(gp_over_up(job->tasks, nodes), INT16_MAX);
    bool may_lose_cpu = request->quirks->binding_loses_odd_cpu && gp_is_on_one_socket(request);
    if (may_lose_cpu && has_tasks_with_odd_cpus(request, plan->kept))
        count_tasks_per_socket(request, plan->kept);
}
