/* Puts a job's two GPUs on an NVLink pair, by whichever way the node's layout allows. */
#include "pairs.h"

#include "policy/fit/binding.h"
#include "policy/fit/limits.h"
#include "policy/request/diagnostic.h"
#include "policy/util/arithmetic.h"

typedef enum {
    NO_WAY,
    IF_FREE,   /* by link, with no guarantee */
    BY_LINK,   /* asked for per job on one node, Slurm takes the best-linked GPUs that are free */
    BY_SOCKET, /* bound to one socket, whose GPUs are all linked */
    AS_IT_IS,  /* any two are linked */
} way;

bool gp_is_pair_job(const gp_request *request, const gp_candidate *where)
{
    const gp_job *job = &request->job;
    uint64_t nodes = where->asked.nodes;
    if (request->gres_count > 1 || where->asked.gpus != 2 * nodes)
        return false;
    if (job->flags & (GP_JOB_DISABLE_BINDING | GP_JOB_EXCLUSIVE) || job->sockets_per_node ||
        job->tasks_per_socket || request->gres[0].per[GP_PER_SOCKET])
        return false;
    return job->min_nodes == nodes || gp_gpus_each(request, request->gres, nodes) == 2;
}

static bool keeps_odd_counts_off(const gp_candidate *where)
{
    const uint64_t odd_counts = UINT64_C(0x5555555555555555);
    uint64_t counts = gp_setting_number(where->settings, GP_SET_ALLOWED_GPUS_PER_NODE);
    return counts && !(counts & odd_counts);
}

static way no_way(unsigned *excuse, unsigned reason)
{
    *excuse = reason;
    return NO_WAY;
}

static way way_by_socket(const gp_plan *plan, const gp_candidate *where, unsigned *excuse)
{
    const gp_eval *eval = plan->eval;
    const gp_job *job = &plan->request.job;
    if (!gp_fits_a_socket(&plan->request, &eval->site->quirks, where))
        return no_way(excuse, GP_PAST_SOCKET);
    if (job->tasks % where->asked.nodes)
        return no_way(excuse, GP_UNEVEN_TASKS);
    if (eval->pass.kind != GP_SUBMISSION && !eval->pass.may_bind)
        return no_way(excuse, GP_UNSTEERED);
    return BY_SOCKET;
}

static bool has_pairs(const gp_request *request, const gp_candidate *where)
{
    return where->node->nvlink && !gp_setting_number(where->settings, GP_SET_PAIRS) &&
           gp_is_pair_job(request, where);
}

/* Slurm runs such a request by dropping a part of it, but not in every form that we might give it.
 */
static bool contradicts_itself(const gp_request *request, const gp_candidate *where)
{
    const gp_job *job = &request->job;
    uint64_t tasks_each = gp_over_up(job->tasks, where->asked.nodes);
    uint64_t task_cpus = gp_max(tasks_each, job->tasks_per_node) * gp_max(job->cpus_per_task, 1);
    /* Binding gives a lone task all the CPUs of its node. */
    bool is_fixed = tasks_each == 1 && where->node->nvlink == GP_NVLINK_PER_SOCKET;
    return gp_has_more_tasks_than_cpus(request) ||
           (job->tasks && job->tasks < job->tasks_per_node) ||
           (tasks_each && job->min_cpus_per_node > task_cpus && !is_fixed);
}

static way way_on(const gp_plan *plan, const gp_candidate *where, unsigned *excuse)
{
    if (!has_pairs(&plan->request, where))
        return NO_WAY;
    if (contradicts_itself(&plan->request, where))
        return no_way(excuse, GP_CONTRADICTS);
    if (where->node->nvlink == GP_NVLINK_ALL)
        return AS_IT_IS;
    if (where->node->nvlink == GP_NVLINK_PER_SOCKET)
        return way_by_socket(plan, where, excuse);
    if (where->asked.nodes > 1)
        return no_way(excuse, GP_MANY_NODES);
    return where->node->nvlink == GP_NVLINK_PAIRS && keeps_odd_counts_off(where) ? BY_LINK
                                                                                 : IF_FREE;
}

/* A guarantee beats none, and the first edit that gives one serves those that need no edit. */
static way best_way(const gp_plan *plan, unsigned *excuse, uint64_t *nodes)
{
    way best = NO_WAY;
    GP_EACH (each, plan->kept) {
        way here = way_on(plan, each, excuse);
        if (best < BY_LINK && here > best)
            *nodes = each->asked.nodes;
        if (best < BY_LINK ? here > best : best == AS_IT_IS && here >= BY_LINK)
            best = here;
    }
    return best;
}

/* Slurm leaves a bound job waiting on nodes where a socket is too small, though others are free. */
static bool takes_binding(const gp_plan *plan, const gp_candidate *where)
{
    const gp_job *job = &plan->request.job;
    return gp_fits_a_socket(&plan->request, &plan->eval->site->quirks, where) &&
           !(where->node->threads_per_core > 1 && job->tasks_per_core);
}

/* The kept candidates on which this way gives a pair. */
static gp_candidates served_by(const gp_plan *plan, way chosen, uint64_t nodes)
{
    gp_candidates served = {0};
    unsigned excuse;
    GP_EACH (each, plan->kept) {
        way here = way_on(plan, each, &excuse);
        bool serves = here == AS_IT_IS && (chosen != BY_SOCKET || takes_binding(plan, each));
        if ((here == chosen || serves) && each->asked.nodes == nodes)
            GP_APPEND(plan->eval->arena, &served, each);
    }
    return served;
}

/* Only Slurm knows which nodes a reservation holds, or what a host outside the policy is. */
static bool may_narrow(const gp_plan *plan)
{
    return gp_is_empty(plan->request.job.reservation) && !plan->eval->filter.listed.unknown;
}

static void edit_for(gp_plan *plan, way chosen, uint64_t nodes)
{
    gp_request *request = &plan->request;
    gp_job *job = &request->job;
    uint64_t *per = request->gres[0].per;
    bool keeps_range = job->max_nodes && per[GP_PER_NODE] && !per[GP_PER_JOB] && !job->tasks;
    if (chosen == AS_IT_IS ? !keeps_range && gp_most_nodes(request) > nodes
                           : !keeps_range || chosen != BY_SOCKET)
        gp_pin_nodes(job, nodes);
    if (chosen == BY_SOCKET) {
        /* Without a count for the node, Slurm may give two on each socket. */
        per[GP_PER_SOCKET] = per[GP_PER_NODE] = 2;
        job->sockets_per_node = 1;
        job->flags |= GP_JOB_ENFORCE_BINDING;
        gp_count_bound_tasks(request, &plan->eval->site->quirks, nodes);
    } else if (chosen == AS_IT_IS) {
        if (!gp_gpus_each(request, request->gres, nodes))
            per[GP_PER_NODE] = 2;
    } else {
        per[GP_PER_JOB] = 2;
        per[GP_PER_NODE] = per[GP_PER_TASK] = 0;
    }
}

static void tell(gp_plan *plan, gp_code code, unsigned variant)
{
    gp_diagnostic_add(plan->eval->arena, &plan->notices,
                      (gp_diagnostic){.code = code, .variant = variant});
}

bool gp_place_on_pairs(gp_plan *plan)
{
    bool wanted = false;
    GP_EACH (each, plan->kept)
        wanted |= has_pairs(&plan->request, each);
    if (!wanted)
        return false;

    unsigned excuse = GP_UNSTEERED;
    uint64_t nodes = 0;
    way chosen = best_way(plan, &excuse, &nodes);
    if (!chosen) {
        tell(plan, GP_NO_PAIR, excuse);
        return false;
    }
    gp_candidates served = served_by(plan, chosen, nodes);
    bool narrows = served.count < plan->kept.count;
    if (narrows && !(may_narrow(plan) && gp_keep_if_viable(plan, served))) {
        tell(plan, GP_NO_PAIR, GP_UNSTEERED);
        return false;
    }
    edit_for(plan, chosen, nodes);
    if (chosen == IF_FREE)
        tell(plan, GP_NO_PAIR, GP_IF_FREE);
    else if (chosen != AS_IT_IS || narrows)
        tell(plan, GP_PAIR, 0);
    return narrows;
}
