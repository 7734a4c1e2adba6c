/* Finds the most CPUs or memory with which a job still fits every candidate that it is kept on. */
#include "steps.h"

/* A node must hold --cpus-per-gpu in whole tasks, each with the CPUs that MaxMemPerCPU gives it. */
static bool overfills_node(const gp_request *request, const gp_candidate *where)
{
    uint64_t each_task = gp_raised_for_memory(request, where).cpus_per_task;
    uint64_t cpus = gp_times(request->cpus_per_gpu, gp_over(where->asked.gpus, where->asked.nodes));
    cpus = gp_times(gp_over_up(cpus, each_task), each_task);
    return cpus > gp_tighter(where->node->cpus, GP_NO_LIMIT);
}

/* Whether a request has a fault here that the plan's has not, or needs more nodes or sockets. */
static bool fares_worse(const gp_plan *plan, const gp_request *changed, const gp_candidate *where)
{
    const gp_request *request = &plan->request;
    uint64_t most = gp_most_nodes(request);
    uint64_t faults = gp_faults_up_to(changed, where, gp_min(most, gp_most_nodes(changed)));
    if (faults && faults & ~gp_faults_up_to(request, where, most))
        return true;
    if (gp_fewest_nodes(changed, where) > where->asked.nodes)
        return true;
    if (changed->cpus_per_gpu != request->cpus_per_gpu && overfills_node(changed, where))
        return true;
    if (!gp_is_on_one_socket(request))
        return false;
    return !gp_fits_a_socket(changed, where) && gp_fits_a_socket(request, where);
}

bool gp_does_no_harm(const gp_plan *plan, const gp_request *changed)
{
    GP_EACH (each, plan->kept)
        if (fares_worse(plan, changed, each))
            return false;
    return true;
}

static void set_amount(gp_request *request, gp_option option, uint64_t amount)
{
    if (option == GP_OPT_CPUS_PER_GPU)
        gp_set_gpu_cpus(request, amount);
    else if (option == GP_OPT_CPUS_PER_TASK)
        gp_set_task_cpus(request, amount);
    else if (option == GP_OPT_MEM_PER_GPU)
        request->memory_per_gpu_mib = amount;
    else
        request->job.mem_per_node_mib = amount;
}

static bool is_harmless(const gp_plan *plan, gp_option option, uint64_t amount)
{
    gp_request changed = plan->request;
    set_amount(&changed, option, amount);
    return gp_does_no_harm(plan, &changed);
}

/* 0 where even the least would do harm. */
static uint64_t most_that_is_harmless(const gp_plan *plan, gp_option option, uint64_t least,
                                      uint64_t most)
{
    if (is_harmless(plan, option, most))
        return most;
    if (!is_harmless(plan, option, least))
        return 0;
    while (most - least > 1) {
        uint64_t middle = least + (most - least) / 2;
        if (is_harmless(plan, option, middle))
            least = middle;
        else
            most = middle;
    }
    return least;
}

/* The smallest among the candidates, in the option's unit; GP_NO_LIMIT where none has a share. */
static uint64_t share_by(const gp_plan *plan, gp_option option)
{
    uint64_t share = GP_NO_LIMIT;
    GP_EACH (each, plan->kept) {
        const gp_size *fair = &each->fair_share;
        uint64_t total = gp_option_is_memory(option) ? fair->memory_mib : fair->cpus;
        if (total != GP_NO_LIMIT)
            share = gp_min(share, total / (option == GP_OPT_MEM ? fair->nodes : fair->gpus));
    }
    return share;
}

/* A GPU's CPUs must hold its tasks, and meet --mincpus and `min_cpus_per_gpu`. */
static uint64_t least_cpus(const gp_plan *plan)
{
    const gp_job *job = &plan->request.job;
    uint64_t least = 1;
    GP_EACH (each, plan->kept) {
        uint64_t tasks = gp_max(job->tasks, job->tasks_per_node * each->asked.nodes);
        least = gp_max(least, gp_over_up(tasks, each->asked.gpus));
        if (!tasks)
            least = gp_max(
                least, gp_over_up(job->min_cpus_per_node * each->asked.nodes, each->asked.gpus));
        least = gp_max(least, gp_setting_number(each->settings, GP_SET_MIN_CPUS_PER_GPU));
    }
    return least;
}

/* Copies the plan, held evenly to the fewest nodes that all candidates allow. False if it is so. */
static bool on_fewest_nodes(const gp_plan *plan, gp_plan *held)
{
    uint64_t nodes = gp_nodes_for_any(plan->kept);
    *held = *plan;
    if (nodes > 1 && gp_all_take_nodes(plan->kept, nodes) &&
        plan->eval->pass.kind == GP_SUBMISSION) {
        if (!gp_gpus_each(&held->request, held->request.gres, nodes))
            gp_pin_gpus(&held->request, nodes);
        gp_pin_tasks(&held->request, nodes);
    }
    if (gp_most_nodes(&held->request) > nodes)
        gp_cap_nodes(held, nodes);
    return !gp_request_same(&held->request, &plan->request);
}

uint64_t gp_give_share(gp_plan *plan, gp_option option)
{
    uint64_t share = share_by(plan, option);
    uint64_t least = gp_option_is_memory(option) ? 1 : least_cpus(plan);
    if (share == GP_NO_LIMIT || share < least)
        return 0;
    uint64_t amount = most_that_is_harmless(plan, option, least, share);
    /* As with a figure of the user's own, a share that holds only on few nodes caps them. */
    gp_plan capped;
    if (amount < share && on_fewest_nodes(plan, &capped)) {
        uint64_t on_few = most_that_is_harmless(&capped, option, least, share);
        if (on_few > amount) {
            *plan = capped;
            amount = on_few;
        }
    }
    if (amount)
        set_amount(&plan->request, option, amount);
    return amount;
}

gp_option gp_memory_option(const gp_plan *plan)
{
    const gp_request *request = &plan->request;
    GP_EACH (each, plan->kept) {
        const gp_node_type *node = each->node;
        if (!each->live->def_mem_per_cpu || !node->memory_mib)
            continue;
        uint64_t cpus = gp_allocation_at(request, each, each->asked.nodes).busiest.cpus;
        if (request->job.flags & GP_JOB_EXCLUSIVE)
            cpus = node->cpus;
        if (gp_times(cpus, each->live->def_mem_per_cpu) > node->memory_mib)
            return GP_OPT_MEM;
    }
    return GP_OPT_MEM_PER_GPU;
}

/* The name of the first default with which the job would fare worse, or NULL. */
static const char *harmful_default(const gp_plan *plan, gp_resource resource)
{
    bool may_be_wiped = false;
    GP_EACH (each, plan->kept)
        may_be_wiped |= resource == GP_MEMORY && each->live->def_mem_per_gpu;
    GP_EACH (each, plan->kept) {
        gp_request seen = plan->request;
        const char *name = gp_apply_default(&seen, each, resource);
        if (!name || each->live->is_exclusive)
            continue;
        gp_apply_default(&seen, each, GP_CPUS); /* which memory may go by */
        /* A try in a partition with DefMemPerGPU wipes the default that the job has elsewhere. */
        if (may_be_wiped && !each->live->def_mem_per_gpu) {
            gp_request wiped = seen;
            const char *all = gp_give_all_memory(&wiped, each);
            if (fares_worse(plan, &wiped, each))
                return all;
        }
        if (fares_worse(plan, &seen, each))
            return name;
    }
    return NULL;
}

void gp_lower_default(gp_plan *plan, gp_resource resource)
{
    const char *setting = harmful_default(plan, resource);
    if (!setting)
        return;
    gp_plan capped;
    if (on_fewest_nodes(plan, &capped) && !harmful_default(&capped, resource)) {
        *plan = capped;
        return;
    }
    gp_option option = resource == GP_CPUS ? GP_OPT_CPUS_PER_GPU : gp_memory_option(plan);
    uint64_t amount = gp_give_share(plan, option);
    /* Under MaxMemPerCPU, a default brings its CPUs until --mem replaces it. */
    if (!amount && resource == GP_MEMORY) {
        option = GP_OPT_MEM;
        amount = gp_give_share(plan, option);
    }
    /* Even one for each GPU can be too many for --mem-per-cpu. A task's figure cancels it too. */
    if (!amount && resource == GP_CPUS) {
        option = GP_OPT_CPUS_PER_TASK;
        amount = plan->request.job.cpus_per_task = 1;
    }
    if (amount)
        gp_tell(plan,
                (gp_diagnostic){
                    .code = GP_LOWERED, .option = option, .allowed = amount, .subject = setting});
}
