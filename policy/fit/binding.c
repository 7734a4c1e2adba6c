/* Under --gres-flags=enforce-binding, Slurm hands out whole sockets unless it has a task count. */
#include "binding.h"

#include "allocation.h"
#include "defaults.h"

void gp_pin_nodes(gp_job *job, uint64_t nodes)
{
    job->min_nodes = job->max_nodes = (uint32_t)nodes;
    job->flags &= ~(uint32_t)GP_JOB_SPREAD;
}

/* Slurm takes --ntasks-per-node as CPUs to hold on each node, so an odd task is rounded up. */
void gp_pin_tasks(gp_job *job, uint64_t nodes)
{
    job->tasks_per_node =
        (uint32_t)gp_min(gp_over_up(gp_max(job->tasks, 1), nodes), UINT16_MAX - 2);
    if (job->tasks)
        gp_pin_nodes(job, nodes);
}

void gp_count_bound_tasks(gp_request *request, const gp_slurm_quirks *quirks, uint64_t nodes)
{
    gp_job *job = &request->job;
    if (!job->tasks || job->tasks_per_node)
        return;
    /* On one node the task count is the bound, unless one for each core or socket outranks it. */
    bool is_outranked = job->tasks_per_core || job->tasks_per_socket;
    if (nodes > 1 || (quirks->binding_needs_tasks && is_outranked))
        gp_pin_tasks(job, nodes);
    else if (quirks->binding_needs_tasks || gp_most_nodes(request) > 1)
        gp_pin_nodes(job, 1);
}

static bool is_on_one_socket(const gp_request *request)
{
    return request->job.sockets_per_node == 1 && request->gres[0].per[GP_PER_SOCKET];
}

static bool has_cpus_per_gpu(const gp_request *request, gp_candidates kept)
{
    GP_EACH (each, kept)
        if (!gp_cpus_per_gpu_on(request, each))
            return false;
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
static uint32_t slots_on_a_node(const gp_eval *eval, const gp_request *request, gp_candidates kept)
{
    const gp_job *job = &request->job;
    uint64_t task_cpus = gp_max(job->cpus_per_task, 1), slots = UINT16_MAX - 2;
    GP_EACH (each, kept) {
        uint64_t cpus = task_cpus;
        gp_job raised;
        /* MaxMemPerCPU would multiply the CPUs, or round them up, for each slot that we gave. */
        if (!request->cpus_per_gpu && !gp_memory_adds_cpus(request, each, &raised))
            cpus *= gp_max(least_cpus_each(job, each->asked.nodes) / task_cpus, 1);
        if (eval->site->quirks.slots_follow_tasks_per_node) {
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
static void count_tasks_per_socket(const gp_eval *eval, gp_request *request, gp_candidates kept)
{
    gp_job *job = &request->job;
    uint64_t tasks = slots_on_a_node(eval, request, kept);
    GP_EACH (each, kept) {
        gp_job raised;
        gp_memory_adds_cpus(request, each, &raised);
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
        gp_job raised;
        gp_memory_adds_cpus(request, each, &raised);
        if (raised.cpus_per_task > 1 || gp_cpus_per_gpu_on(request, each))
            return false;
    }
    return true;
}

/* Whether the job's share is all of its nodes, so that Slurm can throw in nothing too much. */
static bool may_have_whole_nodes(const gp_request *request, gp_candidates kept)
{
    GP_EACH (each, kept)
        if (request->gres[0].per[GP_PER_NODE] != each->node->gpus || !gp_share_fills_nodes(each) ||
            gp_setting_number(each->settings, GP_SET_MAX_TASKS_PER_GPU))
            return false;
    return true;
}

/* Keeps the CPUs of a bound job that gave no task count, in a way that the job does not see. */
static void count_slots(const gp_eval *eval, gp_request *request, gp_candidates kept)
{
    const gp_slurm_quirks *quirks = &eval->site->quirks;
    gp_job *job = &request->job;
    if (!quirks->binding_needs_tasks && gp_most_nodes(request) == 1)
        return;
    if (!quirks->binding_needs_tasks && is_on_one_socket(request)) {
        if (!job->tasks_per_socket)
            count_tasks_per_socket(eval, request, kept);
        return;
    }
    /* What 22.05 adds is a part of a task's CPUs. */
    if (!quirks->binding_needs_tasks && has_one_cpu_a_task(request, kept))
        return;
    /* CPUs for each GPU are a ceiling already, and a count would only take slots away. */
    if (quirks->slots_follow_tasks_per_node && has_cpus_per_gpu(request, kept))
        return;
    /* An owner's update fails if it sets a count for each node, but may set one for the job. */
    if (eval->pass.kind == GP_UPDATE && job->min_nodes == job->max_nodes) {
        job->tasks = job->min_nodes;
        return;
    }
    job->tasks_per_node = slots_on_a_node(eval, request, kept);
    /* Slurm rounds --mincpus down to whole tasks, but beside a count it refuses the rest. */
    if (job->cpus_per_task && job->min_cpus_per_node > job->cpus_per_task)
        job->min_cpus_per_node -= job->min_cpus_per_node % job->cpus_per_task;
}

/* An update cannot raise the task count that we gave, so a lone task must carry the new CPUs. */
static void give_task_all_cpus(const gp_eval *eval, gp_request *request, gp_candidates kept)
{
    gp_job *job = &request->job;
    uint64_t nodes = kept.items[0]->asked.nodes, cpus = least_cpus_each(job, nodes);
    bool has_lone_task = job->tasks_per_node == 1 ||
                         (job->tasks_per_socket == 1 && is_on_one_socket(request)) ||
                         (job->tasks == nodes && eval->site->quirks.binding_needs_tasks);
    if (!has_lone_task || job->tasks > nodes || has_cpus_per_gpu(request, kept))
        return;
    if (cpus > gp_max(job->cpus_per_task, 1))
        job->cpus_per_task = (uint32_t)gp_min(cpus, INT16_MAX);
}

static bool any_has_default_cpus(gp_candidates kept)
{
    GP_EACH (each, kept)
        if (each->live->def_cpus_per_gpu)
            return true;
    return false;
}

/*
 * Slurm works out a task's CPUs from --cpus-per-gpu only for untyped GPUs; with typed ones, 22.05
 * gives all of a node's GPUs, 24.11 goes by DefCpuPerGPU, and 26.05 never starts a bound job.
 */
static void count_task_cpus(gp_request *request, const gp_slurm_quirks *quirks, gp_candidates kept)
{
    gp_job *job = &request->job;
    uint64_t gpus = 0, nodes = kept.items[0]->asked.nodes;
    for (size_t i = 0; i < request->gres_count; i++)
        gpus = gp_plus(gpus, request->gres[i].per[GP_PER_TASK]);
    if (!gpus || !request->gres[0].type.length || job->cpus_per_task)
        return;
    /* Later releases round only one of the two figures up to cores, and then hold the job. */
    bool takes_one_figure = quirks->levels_gpu_cpus && job->tasks_per_core == 1 &&
                            !(job->flags & GP_JOB_ENFORCE_BINDING);
    if (takes_one_figure && !any_has_default_cpus(kept))
        return;
    /* The tasks also carry the CPUs of a type that is not counted by the task. */
    if (request->gres_count > 1)
        gpus = gp_request_gpus(request, nodes) / gp_asked_tasks(request, nodes);
    uint64_t cpus = gp_times(request->cpus_per_gpu, gpus);
    if (!cpus || cpus >= INT16_MAX)
        return;
    job->cpus_per_task = (uint32_t)cpus;
    if (takes_one_figure)
        request->cpus_per_gpu = 0;
}

/* 23.02 gives each GPU of a bound job a task's CPUs, unless they are asked for per node alone. */
static void ask_per_node(gp_request *request, uint64_t nodes)
{
    gp_gres_request *gres = &request->gres[0];
    uint64_t each = gp_gpus_each(request, gres, nodes);
    uint64_t of_a_task = gres->per[GP_PER_TASK];
    bool has_spare_gpus = of_a_task ? of_a_task > 1 && request->job.tasks : gres->per[GP_PER_JOB];
    if (request->gres_count > 1 || !each || !has_spare_gpus)
        return;
    gp_pin_nodes(&request->job, nodes);
    gres->per[GP_PER_NODE] = each;
    gres->per[GP_PER_JOB] = gres->per[GP_PER_TASK] = 0;
}

/* Where the tasks' CPUs do not lie beside enough GPUs, only a count for the node holds those. */
static void count_gpus_of_tasks(gp_request *request, gp_candidates kept)
{
    gp_gres_request *gres = &request->gres[0];
    if (gres->per[GP_PER_TASK] && !gres->per[GP_PER_NODE] && !is_on_one_socket(request))
        gres->per[GP_PER_NODE] = gp_gpus_each(request, gres, kept.items[0]->asked.nodes);
}

/* On one node, 22.05 takes a bound total with CPUs for each GPU from one socket, or not at all. */
static bool total_may_pass_socket(const gp_request *request, const gp_slurm_quirks *quirks,
                                  gp_candidates kept)
{
    return !quirks->binding_needs_tasks && request->job.max_nodes == 1 &&
           !is_on_one_socket(request) && has_cpus_per_gpu(request, kept);
}

/*
 * Beside the count for each node that we gave for it, a total may have Slurm refuse the job under
 * LLN or with --spread-job, or with --overcommit keep it from partly full nodes.
 */
static void drop_pinned_total(const gp_eval *eval, gp_request *request, gp_candidates kept)
{
    uint64_t *per = request->gres[0].per;
    const gp_job *job = &request->job;
    if (!per[GP_PER_NODE] || eval->request.gres[0].per[GP_PER_NODE] || job->min_nodes < 2 ||
        job->min_nodes != job->max_nodes)
        return;
    bool does_harm = job->flags & (GP_JOB_OVERCOMMIT | GP_JOB_SPREAD);
    GP_EACH (each, kept)
        does_harm |= eval->site->quirks.lln_refuses_binding && each->live->least_loaded &&
                     gp_cpus_per_gpu_on(request, each);
    if (does_harm)
        per[GP_PER_JOB] = 0;
}

void gp_finish_counts(const gp_eval *eval, gp_request *request, gp_candidates kept)
{
    const gp_job *job = &request->job;
    count_task_cpus(request, &eval->site->quirks, kept);
    drop_pinned_total(eval, request, kept);
    if (!(job->flags & GP_JOB_ENFORCE_BINDING) || job->flags & GP_JOB_EXCLUSIVE)
        return;
    if (eval->site->quirks.binds_a_task_to_each_gpu ||
        total_may_pass_socket(request, &eval->site->quirks, kept))
        ask_per_node(request, kept.items[0]->asked.nodes);
    if (eval->site->quirks.bound_tasks_lose_gpus)
        count_gpus_of_tasks(request, kept);
    if (!job->tasks && !job->tasks_per_node && !may_have_whole_nodes(request, kept))
        count_slots(eval, request, kept);
    if (eval->pass.kind != GP_SUBMISSION)
        give_task_all_cpus(eval, request, kept);
}

bool gp_fits_a_socket(const gp_request *request, const gp_slurm_quirks *quirks,
                      const gp_candidate *where)
{
    const gp_node_type *node = where->node;
    gp_allocation allocation =
        gp_allocation_at(request, quirks, where, where->asked.nodes, GP_EVEN);
    uint64_t socket = gp_over(node->cpus, node->sockets);
    return !socket || (allocation.busiest.cpus <= socket &&
                       allocation.total.cpus <= gp_times(socket, where->asked.nodes));
}
