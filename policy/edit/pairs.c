/*
 * Puts a job's GPUs on each node into one NVLink group, by whichever way the node's layout allows.
 * A pair is the smallest case.
 */
#include "steps.h"

typedef enum {
    NO_WAY,
    IF_FREE,   /* by link, with no guarantee */
    BY_LINK,   /* asked for per job on one node, Slurm takes the best-linked GPUs that are free */
    BY_SOCKET, /* bound to one socket, whose GPUs are all linked */
    AS_IT_IS,  /* all of the node's GPUs are linked */
} way;

/* What one candidate can do for the job. */
typedef struct {
    way way;
    unsigned excuse; /* a variant of no-pair, where the way gives no guarantee */
    const gp_candidate *where;
} offer;

/* One that is on its pair already has nothing more to get or to be told. */
static bool has_opted_out(const gp_request *request)
{
    if (request->has_our_edits && request->job.sockets_per_node)
        return true;
    return request->job.flags & (GP_JOB_DISABLE_BINDING | GP_JOB_EXCLUSIVE);
}

/* The job's GPUs on each of this candidate's nodes; 0 where they cannot be made one number. */
static uint64_t gpus_to_link(const gp_request *request, const gp_candidate *where)
{
    uint64_t nodes = where->asked.nodes, each = gp_over(where->asked.gpus, nodes);
    if (each < 2 || request->gres_count > 1)
        return 0;
    if (has_opted_out(request) || where->live->is_exclusive || !gp_gpus_divide(request, nodes))
        return 0;
    if (request->job.min_nodes != nodes && gp_gpus_each(request, request->gres, nodes) != each)
        return 0;
    return each;
}

bool gp_is_pair_job(const gp_request *request, const gp_candidate *where)
{
    return gpus_to_link(request, where) == 2;
}

static bool wants_link(const gp_request *request, const gp_candidate *where)
{
    return gp_wants_link(where->node, where->settings, gpus_to_link(request, where));
}

/* On these releases, with or without us; see `task_gpus_need_threads`. */
static bool never_starts(const gp_plan *plan, const gp_candidate *where)
{
    const gp_job *job = &plan->request.job;
    if (!plan->request.quirks->task_gpus_need_threads || !plan->request.gres[0].per[GP_PER_TASK])
        return false;
    bool idles_threads = job->threads_per_core == 1 && where->node->threads_per_core > 1;
    return idles_threads && job->tasks > where->asked.nodes;
}

/* Whether Slurm would refuse the job once it is bound, for the CPUs that it has or is to get. */
static bool is_lost_to_lln(const gp_plan *plan, const gp_candidate *where)
{
    const gp_request *request = &plan->request;
    if (!request->quirks->lln_refuses_binding || !where->live->least_loaded ||
        where->asked.nodes == 1)
        return false;
    uint64_t filled = gp_setting_number(where->settings, GP_SET_FILL) | request->wants_share;
    if (gp_cpus_per_gpu_on(request, where))
        return true;
    return !request->cpus_said && filled & GP_BIT(GP_CPUS);
}

/* Under CR_CPU, only a bound job is charged --mem-per-cpu for whole cores. */
static bool binding_costs_memory(const gp_plan *plan, const gp_candidate *where)
{
    if (!where->live->single_threads)
        return false;
    gp_request bound = plan->request;
    bound.job.flags |= GP_JOB_ENFORCE_BINDING;
    bound.job.sockets_per_node = 1;
    bound.gres[0].per[GP_PER_SOCKET] = gpus_to_link(&plan->request, where);
    uint64_t mib = gp_allocation_at(&bound, where, where->asked.nodes).total.memory_mib;
    return mib > gp_max(where->share.memory_mib, where->asked.memory_mib);
}

static offer offer_by_socket(const gp_plan *plan, const gp_candidate *where)
{
    const gp_eval *eval = plan->eval;
    const gp_job *job = &plan->request.job;
    if (!gp_fits_a_socket(&plan->request, where))
        return (offer){NO_WAY, GP_PAST_SOCKET, where};
    if (job->tasks % where->asked.nodes)
        return (offer){NO_WAY, GP_UNEVEN_TASKS, where};
    if (is_lost_to_lln(plan, where))
        return (offer){NO_WAY, GP_LEAST_LOADED, where};
    if (binding_costs_memory(plan, where))
        return (offer){NO_WAY, GP_WHOLE_CORES, where};
    if (gp_must_keep_gpus_implied(&plan->request))
        return (offer){NO_WAY, GP_HARMS_TASKS, where};
    if (eval->pass.kind != GP_SUBMISSION && !eval->pass.may_bind)
        return (offer){NO_WAY, GP_UNSTEERED, where};
    return (offer){.way = BY_SOCKET, .where = where};
}

/*
 * Slurm weighs links only where GPUs are asked for per job alone. Without --gpus-per-task, though,
 * a job loses the task count that it implies, and from 25.05 its steps lose their GPU each.
 */
static bool needs_gpus_per_task(const gp_plan *plan)
{
    const gp_job *job = &plan->request.job;
    if (!plan->request.gres[0].per[GP_PER_TASK])
        return false;
    bool gave_tasks = job->flags & GP_JOB_TASKS_SET || job->tasks_per_node;
    return !gave_tasks || plan->request.quirks->typed_tasks_break_steps;
}

static bool keeps_odd_counts_off(const gp_candidate *where)
{
    const uint64_t odd_counts = UINT64_C(0x5555555555555555);
    uint64_t counts = gp_setting_number(where->settings, GP_SET_ALLOWED_GPUS_PER_NODE);
    return counts && !(counts & odd_counts);
}

static offer offer_by_link(const gp_plan *plan, const gp_candidate *where)
{
    if (where->asked.nodes > 1)
        return (offer){NO_WAY, GP_MANY_NODES, where};
    if (needs_gpus_per_task(plan))
        return (offer){NO_WAY, GP_HARMS_TASKS, where};
    bool leaves_pairs_whole = where->node->nvlink == GP_NVLINK_PAIRS && keeps_odd_counts_off(where);
    if (leaves_pairs_whole && where->asked.gpus == 2)
        return (offer){.way = BY_LINK, .where = where};
    return (offer){IF_FREE, GP_IF_FREE, where};
}

static offer offer_of(const gp_plan *plan, const gp_candidate *where)
{
    if (!wants_link(&plan->request, where))
        return (offer){.way = NO_WAY};
    if (never_starts(plan, where))
        return (offer){NO_WAY, GP_UNSTEERED, where};
    if (where->node->nvlink == GP_NVLINK_ALL)
        return (offer){.way = AS_IT_IS, .where = where};
    if (gp_rare_traits(&plan->request) & GP_NO_PAIR_EDIT)
        return (offer){NO_WAY, GP_RARE_OPTION, where};
    if (where->node->nvlink != GP_NVLINK_PER_SOCKET)
        return offer_by_link(plan, where);
    if (!plan->request.quirks->ignores_binding)
        return offer_by_socket(plan, where);
    return (offer){offer_by_link(plan, where).way, GP_BINDING_IGNORED, where};
}

static bool is_guarantee(way given)
{
    return given >= BY_LINK;
}

/* A guarantee beats none, and the first edit that gives one serves those that need no edit. */
static bool is_better(offer here, offer best)
{
    if (!best.where)
        return true;
    if (!is_guarantee(best.way))
        return here.way > best.way;
    bool is_edit = here.way == BY_LINK || here.way == BY_SOCKET;
    return best.way == AS_IT_IS && is_edit && here.where->asked.nodes == best.where->asked.nodes;
}

/* Its `where` is NULL if no candidate wants the job linked. */
static offer best_offer(const gp_plan *plan)
{
    offer best = {0};
    GP_EACH (each, plan->kept) {
        offer here = offer_of(plan, each);
        if (is_better(here, best))
            best = here;
    }
    return best;
}

/* Slurm leaves a bound job waiting on nodes where a socket is too small, though others are free. */
static bool takes_binding(const gp_plan *plan, const gp_candidate *where)
{
    const gp_node_type *node = where->node;
    if (gpus_to_link(&plan->request, where) > gp_max(gp_gpus_on_a_socket(node), 2))
        return false;
    if (node->threads_per_core > 1 && plan->request.job.tasks_per_core)
        return false;
    if (is_lost_to_lln(plan, where) || binding_costs_memory(plan, where))
        return false;
    return gp_fits_a_socket(&plan->request, where);
}

/* Whether the chosen way gives the job linked GPUs on this candidate. */
static bool serves(const gp_plan *plan, offer chosen, const gp_candidate *where)
{
    way here = offer_of(plan, where).way;
    if (where->asked.nodes != chosen.where->asked.nodes)
        return false;
    if (here == AS_IT_IS)
        return chosen.way != BY_SOCKET || takes_binding(plan, where);
    return here == chosen.way;
}

static bool serves_partition(const gp_plan *plan, offer chosen, const char *partition)
{
    gp_spend(plan->eval->pass.effort, plan->kept.count / 16);
    GP_EACH (each, plan->kept)
        if (each->partition == partition && serves(plan, chosen, each))
            return true;
    return false;
}

/*
 * Whether the job keeps a candidate that gives it no pair. A pair is not worth a partition that
 * Slurm tries first, nor one that will have pairs again.
 */
static bool is_spared(const gp_plan *plan, offer chosen, const gp_candidate *where)
{
    const gp_node_type *node = where->node;
    bool lacks_links = node->nvlink == GP_NVLINK_NONE || node->nvlink == GP_NVLINK_PARTIAL;
    bool says_so = gp_setting_number(where->settings, GP_SET_PAIRS) == GP_PAIRS_WHERE_LINKED;
    if (says_so && lacks_links && gp_is_pair_job(&plan->request, chosen.where))
        return true;
    bool comes_first = where->live->tier > chosen.where->live->tier;
    if (!comes_first && !node->has_lost_links)
        return false;
    return !serves_partition(plan, chosen, where->partition);
}

/* Whether the job could start on a candidate that the chosen way was not made for. */
static bool bears(const gp_plan *plan, offer chosen, const gp_candidate *where)
{
    uint64_t nodes = where->asked.nodes;
    if (nodes != chosen.where->asked.nodes)
        return false;
    if (chosen.way != BY_SOCKET)
        return true;
    return gp_gpus_on_a_socket(where->node) >= where->asked.gpus / nodes &&
           takes_binding(plan, where);
}

/* Where the job may run under the chosen way. None, if that would cost it a spared candidate. */
static gp_candidates left_by(const gp_plan *plan, offer chosen, bool *has_unlinked)
{
    gp_arena *arena = plan->eval->arena;
    gp_candidates spared = {0}, left = {0};
    GP_EACH (each, plan->kept) {
        if (serves(plan, chosen, each) || !is_spared(plan, chosen, each))
            continue;
        if (!bears(plan, chosen, each))
            return left;
        GP_APPEND(arena, &spared, each);
    }
    *has_unlinked = spared.count;
    /* Steering holds in all of a job's partitions, so nodes that one spares are spared in all. */
    GP_EACH (each, plan->kept)
        if (serves(plan, chosen, each) || gp_candidates_have_node(spared, each->node))
            GP_APPEND(arena, &left, each);
    return left;
}

/* Only Slurm knows which nodes a reservation holds, or what a host outside the policy is. */
static bool may_narrow(const gp_plan *plan)
{
    return gp_is_empty(plan->request.job.reservation) && !plan->eval->filter.listed.unknown;
}

static void bind_to_socket(gp_plan *plan, uint64_t nodes, uint64_t gpus)
{
    gp_request *request = &plan->request;
    uint64_t *per = request->gres[0].per;
    gp_pin_gpus(request, nodes);
    gp_pin_tasks(request, nodes);
    request->job.sockets_per_node = 1;
    request->job.flags |= GP_JOB_ENFORCE_BINDING;
    per[GP_PER_SOCKET] = gpus;
    /*
     * Without a count for the node, Slurm may give as many on each socket. But srun takes that
     * count for its step, whose tasks then see each other's GPUs; there, the tasks are the bound.
     */
    bool step_takes_it =
        request->job.flags & GP_JOB_SRUN && plan->request.quirks->srun_takes_job_gres;
    if (!step_takes_it || !per[GP_PER_TASK] || nodes > 1)
        per[GP_PER_NODE] = gpus;
}

static void ask_per_job(gp_request *request, uint64_t gpus)
{
    uint64_t *per = request->gres[0].per;
    gp_pin_nodes(&request->job, 1);
    per[GP_PER_JOB] = gpus;
    per[GP_PER_NODE] = per[GP_PER_TASK] = 0;
}

static void keep_together(gp_request *request, uint64_t nodes)
{
    if (gp_most_nodes(request) > nodes || !gp_gpus_each(request, request->gres, nodes))
        gp_pin_gpus(request, nodes);
}

static void tell(gp_plan *plan, gp_code code, unsigned variant, const gp_candidate *where)
{
    gp_tell(plan, (gp_diagnostic){.code = code,
                                  .variant = variant,
                                  .option = gp_option_with(&plan->request, GP_NO_PAIR_EDIT),
                                  .asked = where->asked.gpus / where->asked.nodes,
                                  .allowed = gp_socket_cpus(where->node, where->live)});
}

bool gp_place_on_pairs(gp_plan *plan)
{
    offer best = best_offer(plan);
    if (!best.where)
        return false;
    if (best.way == NO_WAY) {
        tell(plan, GP_NO_PAIR, best.excuse, best.where);
        return false;
    }
    bool has_unlinked = false;
    gp_candidates left = left_by(plan, best, &has_unlinked);
    bool narrows = left.count < plan->kept.count;
    if (narrows && gp_rare_traits(&plan->request) & GP_NO_PAIR_EDIT) {
        tell(plan, GP_NO_PAIR, GP_RARE_OPTION, best.where);
        return false;
    }
    if (narrows && !(may_narrow(plan) && gp_keep_if_viable(plan, left))) {
        tell(plan, GP_NO_PAIR, GP_UNSTEERED, best.where);
        return false;
    }

    uint64_t nodes = best.where->asked.nodes, gpus = best.where->asked.gpus / nodes;
    if (best.way == BY_SOCKET)
        bind_to_socket(plan, nodes, gpus);
    else if (best.way == AS_IT_IS)
        keep_together(&plan->request, nodes);
    else
        ask_per_job(&plan->request, gpus);

    if (!is_guarantee(best.way))
        tell(plan, GP_NO_PAIR, best.excuse, best.where);
    else if (best.way != AS_IT_IS || narrows)
        tell(plan, GP_PAIR, has_unlinked ? GP_WHERE_LINKED : GP_EVERYWHERE, best.where);
    return narrows;
}
