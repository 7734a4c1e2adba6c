/*
 * Gives a job its share of what it left unsaid. It is given for each GPU: amounts for each node or
 * task would change how the job's steps run.
 */
#include "fill.h"

#include "node_count.h"
#include "policy/fit/binding.h"
#include "policy/fit/limits.h"
#include "policy/util/arithmetic.h"

unsigned gp_fills(const gp_request *request, const gp_candidate *where)
{
    unsigned wanted = (unsigned)gp_setting_number(where->settings, GP_SET_FILL);
    if (request->cpus_said || request->job.flags & (GP_JOB_EXCLUSIVE | GP_JOB_OVERCOMMIT))
        wanted &= ~(1U << GP_CPUS);
    if (request->memory_said)
        wanted &= ~(1U << GP_MEMORY);
    return wanted;
}

static uint64_t *amount_in(gp_request *request, gp_resource resource)
{
    return resource == GP_CPUS ? &request->cpus_per_gpu : &request->memory_per_gpu_mib;
}

static bool does_no_harm(const gp_plan *plan, gp_resource resource, uint64_t amount)
{
    const gp_slurm_quirks *quirks = &plan->eval->site->quirks;
    gp_request filled = plan->request;
    *amount_in(&filled, resource) = amount;
    bool is_bound = filled.job.flags & GP_JOB_ENFORCE_BINDING && filled.job.sockets_per_node == 1;
    uint64_t most = gp_most_nodes(&plan->request);
    GP_EACH (each, plan->kept) {
        uint64_t faults = gp_faults_up_to(&filled, quirks, each, most);
        if (gp_fewest_nodes(&filled, each) > each->asked.nodes ||
            (faults && faults & ~gp_faults_up_to(&plan->request, quirks, each, most)) ||
            (resource == GP_CPUS && is_bound && !gp_fits_a_socket(&filled, quirks, each)))
            return false;
    }
    return true;
}

/* 0 where even the least would do harm. */
static uint64_t most_that_is_harmless(const gp_plan *plan, gp_resource resource, uint64_t least,
                                      uint64_t most)
{
    if (does_no_harm(plan, resource, most))
        return most;
    if (!does_no_harm(plan, resource, least))
        return 0;
    while (most - least > 1) {
        uint64_t middle = least + (most - least) / 2;
        *(does_no_harm(plan, resource, middle) ? &least : &most) = middle;
    }
    return least;
}

static void fill(gp_plan *plan, gp_resource resource)
{
    const gp_job *job = &plan->request.job;
    uint64_t share = GP_NO_LIMIT, least = gp_max(*amount_in(&plan->request, resource), 1),
             nodes = 0;
    GP_EACH (each, plan->kept) {
        uint64_t total = resource == GP_CPUS ? each->share.cpus : each->share.memory_mib;
        uint64_t tasks = gp_max(job->tasks, job->tasks_per_node * each->asked.nodes);
        if (total != GP_NO_LIMIT)
            share = gp_min(share, total / each->asked.gpus);
        if (resource == GP_CPUS)
            least = gp_max(least, gp_over_up(tasks, each->asked.gpus));
        nodes = gp_max(nodes, each->asked.nodes);
    }
    if (share == GP_NO_LIMIT || share < least)
        return;
    uint64_t amount = most_that_is_harmless(plan, resource, least, share);
    /* As with a figure of the user's own, a share that holds only on few nodes caps them. */
    if (amount < share && gp_most_nodes(&plan->request) > nodes) {
        gp_plan capped = *plan;
        gp_cap_nodes(&capped, nodes);
        uint64_t on_few = most_that_is_harmless(&capped, resource, least, share);
        if (on_few > amount) {
            *plan = capped;
            amount = on_few;
        }
    }
    if (amount)
        *amount_in(&plan->request, resource) = amount;
}

void gp_fill(gp_plan *plan)
{
    unsigned wanted = 0;
    GP_EACH (each, plan->kept) {
        wanted |= gp_fills(&plan->request, each);
        /* More CPUs would multiply memory that is already too much. */
        if (plan->request.job.mem_per_cpu_mib && each->asked.memory_mib > each->share.memory_mib)
            return;
    }
    for (gp_resource resource = 0; resource < GP_RESOURCE_COUNT; resource++)
        if (wanted & 1U << resource)
            fill(plan, resource);
}
