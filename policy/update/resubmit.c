/* Finds the updates that the policy would allow, but that would not work. */
#include "resubmit.h"

#include "partial.h"
#include "policy/fit/binding.h"
#include "policy/fit/defaults.h"

/*
 * 22.05 takes a bound job's tasks for each socket as a ceiling on its tasks and on its CPUs, and
 * looks for room for that many.
 */
static bool passes_socket_tasks(const gp_job *current, const gp_candidate *where,
                                const gp_slurm_quirks *quirks)
{
    const gp_request *request = where->request;
    const gp_job *job = &request->job;
    if (quirks->binding_needs_tasks || !job->tasks_per_socket)
        return false;
    uint64_t room = job->tasks_per_socket * gp_max(job->cpus_per_task, 1);
    uint64_t socket = gp_over(where->node->cpus, where->node->sockets);
    if (job->cpus_per_task > gp_max(current->cpus_per_task, 1) && socket && room > socket)
        return true;
    uint64_t sockets = gp_times(where->asked.nodes, job->sockets_per_node);
    return job->tasks > gp_times(sockets, job->tasks_per_socket) ||
           gp_times(request->cpus_per_gpu, request->gres[0].per[GP_PER_SOCKET]) > room;
}

/* The binding bit outlives every update, and with it a job gets no CPU of another socket. */
static bool could_not_start(const gp_update *update, const gp_decision *decision)
{
    const gp_job *current = &update->current, *job = &decision->edited;
    if (!(current->flags & GP_JOB_ENFORCE_BINDING) || !current->sockets_per_node)
        return false;
    bool has_new_tasks = job->tasks_per_node && job->tasks != current->tasks;
    if (has_new_tasks && job->tasks != job->tasks_per_node * decision->asked.min_nodes)
        return true;
    /* New nodes would multiply the typed tasks of a pair, and their GPUs; 22.05 fails half way. */
    bool is_unasked =
        current->flags & GP_JOB_TASKS_SET && !(update->named & GP_BIT(GP_FIELD_TASKS));
    bool cannot_grow = has_new_tasks && job->tasks > current->tasks &&
                       (is_unasked || decision->site->quirks.updates_keep_types);
    GP_EACH (each, decision->kept) {
        if (cannot_grow && each->request->gres[0].per[GP_PER_TASK])
            return true;
        if (passes_socket_tasks(current, each, &decision->site->quirks))
            continue;
        bool has_every_gpu = each->asked.gpus == each->asked.nodes * each->node->gpus;
        if (has_every_gpu || gp_fits_a_socket(each->request, &decision->site->quirks, each))
            return false;
    }
    return decision->candidates.count;
}

/* A job that is bound, or that we hold to one node, gets no more CPUs than its tasks take. */
static bool asks_past_its_tasks(const gp_update *update, const gp_decision *decision)
{
    const gp_job *job = &decision->edited, *asked = &decision->asked;
    bool is_bound = job->flags & GP_JOB_ENFORCE_BINDING;
    bool is_pinned =
        is_bound && job->tasks_per_node && asked->max_nodes == gp_max(asked->min_nodes, 1);
    bool is_held = is_pinned || (job->max_nodes == 1 && (is_bound || asked->max_nodes != 1));
    uint64_t nodes = is_pinned ? asked->max_nodes : 1;
    uint64_t totals = GP_BIT(GP_FIELD_MIN_CPUS) | GP_BIT(GP_FIELD_MIN_CPUS_PER_NODE);
    if (!is_held || job->tasks <= nodes || !gp_is_empty(job->cpus_per_tres) ||
        !gp_update_changes(update, totals))
        return false;
    GP_EACH (each, decision->kept)
        if (gp_default_cpus(each->request, each))
            return false;
    return gp_max(job->min_cpus, job->min_cpus_per_node * nodes) >
           job->tasks * gp_max(job->cpus_per_task, 1);
}

static bool keeps_types(const gp_update *update, const gp_decision *decision)
{
    gp_request before, after;
    gp_request_read(decision->policy, &update->current, decision->arena, &before);
    gp_request_read(decision->policy, &decision->edited, decision->arena, &after);
    for (size_t i = 0; i < before.gres_count; i++)
        if (i >= after.gres_count || !gp_span_equals(before.gres[i].type, after.gres[i].type))
            return false;
    return true;
}

static bool slurm_would_apply(const gp_update *update, const gp_decision *decision)
{
    /* Slurm reports success when a job's last GPU is taken off, and still allocates it. */
    if (gp_job_asks_for_gpu(&update->current) && !gp_job_asks_for_gpu(&decision->edited))
        return false;
    if (decision->site->quirks.updates_keep_types && !keeps_types(update, decision))
        return false;
    /* No update unsets these. */
    const gp_job *asked = &decision->asked, *edited = &decision->edited;
    if ((asked->tasks && !edited->tasks) || (asked->cpus_per_task && !edited->cpus_per_task))
        return false;
    /* One CPU a task is what the job has already, so that cannot replace its CPUs for each GPU. */
    bool loses_gpu_cpus = !gp_is_empty(asked->cpus_per_tres) && gp_is_empty(edited->cpus_per_tres);
    if (loses_gpu_cpus && !asked->cpus_per_task && edited->cpus_per_task == 1)
        return false;
    /* It takes these only from an operator, and our edits count as the sender's own. */
    uint64_t guarded = GP_BIT(GP_FIELD_TASKS_PER_SOCKET) | GP_BIT(GP_FIELD_TASKS_PER_NODE);
    return !(gp_job_differences(&decision->asked, &decision->edited) & guarded);
}

static void ask_to_resubmit(gp_decision *decision, unsigned reason)
{
    decision->faults =
        gp_diagnostic_new(decision->arena, (gp_diagnostic){.code = GP_RESUBMIT, .variant = reason});
    decision->nearest = NULL;
    decision->notices = NULL;
    decision->edited = decision->asked;
}

void gp_refuse_unless_workable(const gp_update *update, gp_decision *decision, gp_effort *effort)
{
    if (!slurm_would_apply(update, decision) || asks_past_its_tasks(update, decision))
        ask_to_resubmit(decision, GP_CANNOT_EDIT);
    else if (could_not_start(update, decision))
        ask_to_resubmit(decision, GP_IS_BOUND);
    else if (!update->by_admin && !gp_is_safe_with_hidden_memory(update, decision, effort))
        ask_to_resubmit(decision, GP_CANNOT_EDIT);
    else if (!update->by_admin && !gp_is_safe_in_part(update, decision, effort))
        ask_to_resubmit(decision, GP_HALF_APPLIED);
}
