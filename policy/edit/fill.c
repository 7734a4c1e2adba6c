/*
 * Gives a job the tasks, CPUs and memory that it left unsaid. Amounts are given for each GPU where
 * they can be: those for each node or task would change how the job's steps run.
 */
#include "fill.h"

#include "amount.h"
#include "node_count.h"
#include "policy/fit/adapt.h"
#include "policy/fit/allocation.h"
#include "policy/fit/defaults.h"
#include "policy/util/arithmetic.h"

enum { FILL_CPUS = 1 << GP_CPUS, FILL_MEMORY = 1 << GP_MEMORY };

/* salloc and srun export their own counts to their steps, whatever the job was given. */
static bool takes_tasks(const gp_job *job)
{
    bool has_count = job->tasks || job->tasks_per_node || job->tasks_per_socket ||
                     job->tasks_per_gpu || job->flags & GP_JOB_OVERCOMMIT;
    return !has_count && !(job->flags & (GP_JOB_INTERACTIVE | GP_JOB_COMPONENT));
}

/* What any candidate's `fill` names and the job leaves open, a bit each. */
static unsigned wanted_by(const gp_plan *plan)
{
    const gp_request *request = &plan->request;
    unsigned wanted = request->wants_share;
    GP_EACH (each, plan->kept) {
        wanted |= (unsigned)gp_setting_number(each->settings, GP_SET_FILL);
        /* More CPUs would multiply memory that is already too much. */
        if (request->job.mem_per_cpu_mib && each->asked.memory_mib > each->share.memory_mib)
            return 0;
    }
    if (!takes_tasks(&request->job) || gp_is_shard_job(request))
        wanted &= ~(unsigned)GP_FILL_TASKS;
    if (request->cpus_said || request->job.flags & (GP_JOB_EXCLUSIVE | GP_JOB_OVERCOMMIT))
        wanted &= ~(unsigned)FILL_CPUS;
    if (request->memory_said)
        wanted &= ~(unsigned)FILL_MEMORY;
    return wanted;
}

static bool takes_same_nodes_everywhere(const gp_plan *plan)
{
    GP_EACH (each, plan->kept)
        if (each->asked.nodes != plan->kept.items[0]->asked.nodes)
            return false;
    return true;
}

/*
 * Puts each task on the node of its GPU, wherever the GPUs can be split evenly. False where a range
 * of nodes leaves their number open: some releases would then give only the least nodes.
 */
static bool count_tasks(const gp_plan *plan, gp_request *request)
{
    gp_job *job = &request->job;
    uint64_t nodes = plan->kept.items[0]->asked.nodes, gpus = gp_request_gpus(request, nodes);
    uint64_t each_node = gp_min(gp_over_up(gpus, nodes), INT16_MAX);
    if (!request->gres[0].per[GP_PER_JOB] && gp_most_nodes(request) > nodes)
        return false;
    if (takes_same_nodes_everywhere(plan) && gp_pin_gpus(request, nodes) && nodes > 1)
        job->tasks_per_node = (uint32_t)each_node;
    job->tasks = (uint32_t)gpus;
    job->flags |= GP_JOB_TASKS_SET;
    /* Beside a task count Slurm drops --mincpus, so the tasks must carry it. */
    if (job->min_cpus_per_node > each_node * gp_max(job->cpus_per_task, 1))
        job->cpus_per_task = (uint32_t)gp_over_up(job->min_cpus_per_node, each_node);
    uint64_t cpus = gp_times(gpus, gp_max(job->cpus_per_task, 1));
    job->min_cpus = (uint32_t)gp_min(gp_max(job->min_cpus, cpus), INT32_MAX);
    return true;
}

/* Returns whether it did: not where the user's CPUs or memory, once for each task, are too many. */
static bool fill_tasks(gp_plan *plan)
{
    gp_request counted = plan->request;
    if (!count_tasks(plan, &counted) || !gp_does_no_harm(plan, &counted))
        return false;
    /* An owner's update fails if it sets a count for each node. */
    if (counted.job.tasks_per_node && plan->eval->pass.kind != GP_SUBMISSION)
        return false;
    plan->request = counted;
    return true;
}

/*
 * Before 24.05, Slurm sets aside too few cores for --cpus-per-gpu if the job has a task count and
 * leaves threads idle, and then never starts it. It counts those of --cpus-per-task rightly.
 */
static void move_cpus_to_tasks(gp_plan *plan)
{
    const gp_request *request = &plan->request;
    const gp_job *job = &request->job;
    const gp_size *asked = &plan->kept.items[0]->asked;
    uint64_t tasks = gp_max(job->tasks, job->tasks_per_node * asked->nodes);
    bool idles_threads = false;
    GP_EACH (each, plan->kept)
        idles_threads |= gp_idles_threads(job, each->node);
    if (!idles_threads || !tasks || job->cpus_per_task || request->gres[0].per[GP_PER_TASK])
        return;
    uint64_t cpus = gp_min(gp_times(request->cpus_per_gpu, asked->gpus), INT16_MAX);
    gp_request moved = *request;
    moved.job.cpus_per_task = (uint32_t)gp_over_up(cpus, tasks);
    /* Over several nodes, Slurm holds a job whose two figures do not agree. */
    if (asked->nodes > 1 && cpus % tasks)
        moved.cpus_per_gpu = 0;
    /* CPUs of our own giving need not be kept to the last. */
    if (!gp_does_no_harm(plan, &moved) && !request->cpus_said) {
        moved.job.cpus_per_task = (uint32_t)(cpus / tasks);
        moved.cpus_per_gpu = 0;
    }
    moved.job.min_cpus = (uint32_t)gp_max(job->min_cpus, tasks * moved.job.cpus_per_task);
    if (gp_does_no_harm(plan, &moved))
        plan->request = moved;
}

/*
 * Beside several GPU types, 22.05 may count --cpus-per-gpu for only one of them, and later releases
 * add nodes or refuse the job. From 23.11 it also deals tasks out evenly, which parts them from
 * GPUs of their own that are not.
 */
static bool gpu_cpus_do_harm(const gp_plan *plan)
{
    const gp_request *request = &plan->request;
    const gp_gres_request *gres = &request->gres[0];
    if (request->gres_count > 1)
        return true;
    if (!plan->eval->site->quirks.levels_gpu_cpus || gp_most_nodes(request) == 1 ||
        request->cpus_said || !(gres->per[GP_PER_TASK] || request->job.tasks_per_gpu))
        return false;
    return !gp_gpus_each(request, gres, gp_max(gp_nodes_for_any(plan->kept), 2));
}

/* Whether the job's CPUs for each GPU are of our giving, or a rule counts on them. */
static bool answers_for_gpu_cpus(const gp_plan *plan)
{
    bool has_least = false;
    GP_EACH (each, plan->kept)
        has_least |= gp_setting_number(each->settings, GP_SET_MIN_CPUS_PER_GPU) != 0;
    return plan->request.cpus_per_gpu && (has_least || !plan->eval->request.cpus_per_gpu);
}

static void give_cpus_by_task(gp_plan *plan)
{
    const gp_request *request = &plan->request;
    const gp_size *asked = &plan->kept.items[0]->asked;
    uint64_t for_gpus = gp_times(asked->gpus, request->job.tasks_per_gpu);
    /* But 22.05 may not give the tasks of --ntasks-per-gpu their CPUs either. */
    if (for_gpus && plan->eval->site->quirks.tasks_stray)
        return;
    uint64_t tasks = gp_max(gp_asked_tasks(request, asked->nodes), for_gpus);
    uint64_t cpus = gp_times(request->cpus_per_gpu, asked->gpus);
    if (!gp_give_task_cpus(plan, gp_over_up(cpus, tasks)))
        gp_give_task_cpus(plan, gp_max(gp_over(cpus, tasks), 1));
}

/*
 * MaxMemPerCPU multiplies a task's CPUs, but not the least that a node gives. With a task to a core
 * and --distribution=*:block, a node that falls short then gives a whole socket.
 */
static void give_each_node_its_task(gp_plan *plan)
{
    const gp_request *request = &plan->request;
    if (request->job.tasks_per_core != 1 || request->job.tasks_per_node ||
        gp_most_nodes(request) == 1)
        return;
    gp_request raised = *request;
    gp_job *job = &raised.job;
    GP_EACH (each, plan->kept) {
        gp_job split;
        if (gp_memory_adds_cpus(request, each, &split) &&
            split.cpus_per_task > gp_max(job->min_cpus_per_node, 1))
            job->min_cpus_per_node = split.cpus_per_task;
    }
    if (gp_does_no_harm(plan, &raised))
        plan->request = raised;
}

void gp_fill(gp_plan *plan)
{
    unsigned wanted = plan->eval->pass.kind == GP_RECHECK ? 0 : wanted_by(plan);
    bool has_our_tasks = wanted & GP_FILL_TASKS && fill_tasks(plan);
    if (wanted & FILL_CPUS)
        gp_give_share(plan, has_our_tasks ? GP_OPT_CPUS_PER_TASK : GP_OPT_CPUS_PER_GPU);
    gp_lower_default(plan, GP_CPUS);
    if (answers_for_gpu_cpus(plan) && gpu_cpus_do_harm(plan))
        give_cpus_by_task(plan);
    if (plan->request.cpus_per_gpu && plan->eval->site->quirks.gpu_cpus_need_threads)
        move_cpus_to_tasks(plan);
    gp_drop_unsafe_spreading(plan);
    if (wanted & FILL_MEMORY)
        gp_give_share(plan, gp_memory_option(plan));
    gp_lower_default(plan, GP_MEMORY);
    give_each_node_its_task(plan);
}
