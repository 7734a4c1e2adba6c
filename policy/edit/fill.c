/*
 * Gives a job the tasks, CPUs and memory that it left unsaid. Amounts are given for each GPU where
 * they can be: those for each node or task would change how the job's steps run.
 */
#include "steps.h"

enum { FILL_CPUS = 1 << GP_CPUS, FILL_MEMORY = 1 << GP_MEMORY };

/* salloc and srun export their own counts to their steps, whatever the job was given. */
static bool takes_tasks(const gp_job *job)
{
    if (job->flags & (GP_JOB_INTERACTIVE | GP_JOB_COMPONENT | GP_JOB_OVERCOMMIT))
        return false;
    if (job->tasks_per_socket || job->tasks_per_gpu)
        return false;
    return !gp_counts_its_tasks(job);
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
    /* An owner's update fails if it sets a count for each node. */
    if (!takes_tasks(&request->job) || gp_is_shard_job(request) ||
        plan->eval->pass.kind != GP_SUBMISSION)
        wanted &= ~(unsigned)GP_FILL_TASKS;
    /* Beside --core-spec or --thread-spec, a whole node's share is more than Slurm has left. */
    uint32_t own_cpus =
        GP_JOB_EXCLUSIVE | GP_JOB_OVERCOMMIT | GP_JOB_CORE_SPEC | GP_JOB_THREAD_SPEC;
    if (request->cpus_said || request->job.flags & own_cpus)
        wanted &= ~(unsigned)FILL_CPUS;
    if (gp_names_memory(request))
        wanted &= ~(unsigned)FILL_MEMORY;
    return wanted;
}

/*
 * Puts each task on the node of its GPU, wherever the GPUs can be split evenly. False where a range
 * of nodes leaves their number open, as some releases would then give only the least nodes; and
 * where the user's CPUs or memory, once for each task, are too many.
 */
static bool fill_tasks(gp_plan *plan)
{
    gp_request counted = plan->request, *request = &counted;
    gp_job *job = &request->job;
    uint64_t nodes = plan->kept.items[0]->asked.nodes, gpus = gp_request_gpus(request, nodes);
    uint64_t each_node = gp_min(gp_over_up(gpus, nodes), INT16_MAX);
    if (!request->gres[0].per[GP_PER_JOB] && gp_most_nodes(request) > nodes)
        return false;
    if (gp_all_take_nodes(plan->kept, nodes) && gp_pin_gpus(request, nodes) && nodes > 1)
        job->tasks_per_node = (uint32_t)each_node;
    job->tasks = (uint32_t)gpus;
    job->flags |= GP_JOB_TASKS_SET;
    /* Beside a task count Slurm drops --mincpus, so the tasks must carry it. */
    if (job->min_cpus_per_node > each_node * gp_task_cpus(job))
        job->cpus_per_task = (uint32_t)gp_over_up(job->min_cpus_per_node, each_node);
    uint64_t cpus = gp_times(gpus, gp_task_cpus(job));
    job->min_cpus = (uint32_t)gp_min(gp_max(job->min_cpus, cpus), INT32_MAX);
    if (!gp_does_no_harm(plan, request))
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
        idles_threads |= gp_usable_threads(job, each->node) < each->node->threads_per_core;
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

void gp_fill(gp_plan *plan)
{
    unsigned wanted = plan->eval->pass.kind == GP_RECHECK ? 0 : wanted_by(plan);
    bool has_our_tasks = wanted & GP_FILL_TASKS && fill_tasks(plan);
    if (wanted & FILL_CPUS)
        gp_give_share(plan, has_our_tasks ? GP_OPT_CPUS_PER_TASK : GP_OPT_CPUS_PER_GPU);
    gp_lower_default(plan, GP_CPUS);
    if (plan->request.cpus_per_gpu && plan->request.quirks->gpu_cpus_need_threads)
        move_cpus_to_tasks(plan);
    if (wanted & FILL_MEMORY)
        gp_give_share(plan, gp_memory_option(plan));
    gp_lower_default(plan, GP_MEMORY);
}
