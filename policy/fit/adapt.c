/* The edits without which a job could not be held to a candidate's limits. */
#include "adapt.h"

#include "binding.h"
#include "limits.h"
#include "policy/util/arithmetic.h"

static void set_time(const gp_eval *eval, gp_job *job, const gp_candidate *where)
{
    uint32_t most = (uint32_t)gp_setting_number(where->settings, GP_SET_MAX_TIME);
    if (!most || job->minutes)
        return;
    uint32_t usual = gp_minutes_in(eval, job, where->partition);
    if (!usual || usual > most)
        job->minutes = most;
}

static void raise_cpus(const gp_slurm_quirks *quirks, gp_request *request,
                       const gp_candidate *where)
{
    uint64_t least = gp_setting_number(where->settings, GP_SET_MIN_CPUS_PER_GPU);
    if (!least || request->cpus_said || request->job.flags & GP_JOB_EXCLUSIVE)
        return;
    gp_allocation allocation =
        gp_allocation_on(request, quirks, where->node, gp_fewest_nodes(request, where), GP_EVEN);
    if (allocation.total.cpus < gp_times(least, allocation.total.gpus))
        request->cpus_per_gpu = least;
}

/* Puts the same number of GPUs on each of `nodes` nodes. False where the request cannot be. */
static bool pin_gpus(gp_request *request, uint64_t nodes)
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

/* Tries the largest allowed count first, since that takes the fewest nodes. */
static void pin_allowed_count(const gp_slurm_quirks *quirks, gp_request *request,
                              const gp_candidate *where, uint64_t fewest)
{
    uint64_t gpus = gp_request_gpus(request, fewest), most = gp_most_nodes(request);
    for (uint64_t each = gp_min(where->gpus, GP_MAX_ALLOWED_COUNT); each; each--) {
        uint64_t nodes = gpus / each;
        bool keeps_gpus = gpus % each == 0 && gp_request_gpus(request, nodes) == gpus;
        bool is_in_range = nodes >= fewest && nodes <= most;
        if (!keeps_gpus || !is_in_range || !gp_count_is_allowed(where->settings, each))
            continue;
        gp_request pinned = *request;
        if (pin_gpus(&pinned, nodes) && fits_pinned(quirks, request, &pinned, where, nodes))
            return;
    }
}

/* A job may fit when laid out evenly, and not when Slurm heaps its tasks or GPUs on one node. */
static void pin_even_layout(const gp_slurm_quirks *quirks, gp_request *request,
                            const gp_candidate *where, uint64_t nodes)
{
    gp_request pinned = *request;
    if (!gp_gpus_each(&pinned, pinned.gres, nodes) && pin_gpus(&pinned, nodes) &&
        fits_pinned(quirks, request, &pinned, where, nodes))
        return;
    if (pinned.job.tasks_per_node || !pinned.job.tasks)
        return;
    gp_pin_tasks(&pinned.job, nodes);
    fits_pinned(quirks, request, &pinned, where, nodes);
}

/* Slurm reads --sockets-per-node as the least, and counts GPUs and CPUs for each that it uses. */
static void pin_sockets(gp_request *request)
{
    for (gp_gres_request *gres = request->gres; gres < request->gres + request->gres_count; gres++)
        if (gres->per[GP_PER_SOCKET] && !gres->per[GP_PER_NODE] && !gres->per[GP_PER_JOB] &&
            !gres->per[GP_PER_TASK])
            gres->per[GP_PER_NODE] =
                gp_times(gres->per[GP_PER_SOCKET], request->job.sockets_per_node);
}

static void pin_layout(const gp_slurm_quirks *quirks, gp_request *request,
                       const gp_candidate *where)
{
    uint64_t nodes = gp_fewest_nodes(request, where);
    if (request->job.flags & GP_JOB_ENFORCE_BINDING && !(request->job.flags & GP_JOB_EXCLUSIVE)) {
        /* Binding gives a node more CPUs for each socket that its GPUs are on. */
        if (!gp_gpus_each(request, request->gres, nodes))
            pin_gpus(request, nodes);
        gp_count_bound_tasks(request, quirks, nodes);
    }
    uint64_t faults = gp_size_faults(request, quirks, where, nodes, GP_EVEN, NULL, NULL);
    if (faults & GP_BIT(GP_GPU_COUNT))
        pin_allowed_count(quirks, request, where, nodes);
    else if (!faults && !gp_always_fits(request, quirks, where, nodes))
        pin_even_layout(quirks, request, where, nodes);
}

bool gp_adapt(const gp_eval *eval, const gp_request *request, const gp_candidate *where,
              gp_request *adapted)
{
    const gp_rule *const *rules = where->settings->source;
    bool counts_gpus = rules[GP_SET_ALLOWED_GPUS_PER_NODE] || rules[GP_SET_MAX_GPUS_PER_JOB];
    bool may_be_pinned =
        counts_gpus || request->job.flags & GP_JOB_ENFORCE_BINDING || gp_most_nodes(request) > 1;
    bool needs_exact_gpus =
        request->gres[0].per[GP_PER_SOCKET] &&
        (counts_gpus || request->job.tasks > 1 || request->job.tasks_per_node > 1 ||
         request->cpus_per_gpu || rules[GP_SET_FILL] || rules[GP_SET_MIN_CPUS_PER_GPU]);
    if (!may_be_pinned && !needs_exact_gpus && !rules[GP_SET_MAX_TIME] &&
        !rules[GP_SET_MIN_CPUS_PER_GPU])
        return false;
    *adapted = *request;
    set_time(eval, &adapted->job, where);
    raise_cpus(&eval->site->quirks, adapted, where);
    if (needs_exact_gpus)
        pin_sockets(adapted);
    if (may_be_pinned)
        pin_layout(&eval->site->quirks, adapted, where);
    return !gp_request_same(request, adapted);
}
