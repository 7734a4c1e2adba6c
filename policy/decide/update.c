/* An update is judged as the job would then stand, with our edits made anew. */
#include "update.h"

#include "partial.h"
#include "policy/fit/allocation.h"
#include "policy/fit/binding.h"
#include "policy/request/diagnostic.h"
#include "policy/util/arithmetic.h"
#include "undo.h"

typedef struct {
    const gp_policy *policy;
    const gp_site *site;
    const gp_update *update;
    gp_arena *arena;
    gp_pass pass;
    uint32_t settled; /* GP_JOB_SETTLED, or 0 where the GPUs are to be judged afresh */
} judging;

static bool has_same_gpus(const gp_job *a, const gp_job *b)
{
    for (gp_scope scope = 0; scope < GP_SCOPE_COUNT; scope++)
        if (!gp_same_text(a->tres[scope], b->tres[scope]))
            return false;
    return true;
}

/* The binding bit outlives every update, and with it a job gets no CPU of another socket. */
static bool could_not_start(const judging *judge, const gp_decision *decision)
{
    const gp_job *current = &judge->update->current, *job = &decision->edited;
    if (!(current->flags & GP_JOB_ENFORCE_BINDING) || !current->sockets_per_node)
        return false;
    if (job->tasks_per_node && job->tasks != current->tasks &&
        job->tasks != job->tasks_per_node * decision->asked.min_nodes)
        return true;
    GP_EACH (each, decision->kept)
        if ((each->asked.gpus == each->asked.nodes * each->node->gpus ||
             gp_fits_a_socket(each->request, &judge->site->quirks, each)))
            return false;
    return decision->candidates.count;
}

static void ask_to_resubmit(gp_decision *decision, unsigned reason)
{
    decision->faults =
        gp_diagnostic_new(decision->arena, (gp_diagnostic){.code = GP_RESUBMIT, .variant = reason});
    decision->nearest = NULL;
    decision->notices = NULL;
    decision->edited = decision->asked;
}

static bool keeps_types(const judging *judge, const gp_job *edited)
{
    gp_request before, after;
    gp_request_read(judge->policy, &judge->update->current, judge->arena, &before);
    gp_request_read(judge->policy, edited, judge->arena, &after);
    for (size_t i = 0; i < before.gres_count; i++)
        if (i >= after.gres_count || !gp_span_equals(before.gres[i].type, after.gres[i].type))
            return false;
    return true;
}

static void check_update(const judging *judge, gp_decision *decision)
{
    const gp_job *current = &judge->update->current;
    /* Slurm reports success when a job's last GPU is taken off, and still allocates it. */
    if ((gp_job_asks_for_gpu(current) && !gp_job_asks_for_gpu(&decision->edited)) ||
        (judge->site->quirks.updates_keep_types && !keeps_types(judge, &decision->edited)) ||
        decision->edited.tasks_per_socket != decision->asked.tasks_per_socket ||
        decision->edited.tasks_per_node != decision->asked.tasks_per_node)
        ask_to_resubmit(decision, GP_CANNOT_EDIT);
    else if (could_not_start(judge, decision))
        ask_to_resubmit(decision, GP_PAIR_STUCK);
    else if (!judge->update->by_admin && !gp_is_safe_in_part(judge->update, decision))
        ask_to_resubmit(decision, GP_HALF_APPLIED);
}

/* The wanted job, with each field that the update leaves alone as it is in `own`. */
static gp_job without_our_edits(const gp_update *update, const gp_job *own)
{
    const gp_job *current = &update->current;
    gp_job job = update->requested;
#define UNDO_TEXT(field) \
    job.field = gp_same_text(job.field, current->field) ? own->field : job.field
#define UNDO_COUNT(field) job.field = job.field == current->field ? own->field : job.field
    UNDO_TEXT(tres[GP_PER_NODE]);
    UNDO_TEXT(tres[GP_PER_SOCKET]);
    UNDO_TEXT(cpus_per_tres);
    UNDO_TEXT(mem_per_tres);
    UNDO_TEXT(constraint);
    UNDO_TEXT(prefer);
    UNDO_TEXT(exclude);
    UNDO_COUNT(sockets_per_node);
    UNDO_COUNT(max_nodes);
    UNDO_COUNT(min_cpus);
    UNDO_COUNT(minutes);
    job.flags &= own->flags | ~(uint32_t)GP_JOB_ENFORCE_BINDING;
    return job;
}

static void decide_without(const judging *judge, const gp_job *own, gp_decision *decision)
{
    const gp_job *requested = &judge->update->requested;
    gp_job job = without_our_edits(judge->update, own);
    job.flags |= judge->settled;
    gp_decide_on(judge->policy, judge->site, &job, judge->pass, judge->arena, decision);
    if (gp_decision_refuses(decision))
        return;
    gp_job *edited = &decision->edited;
    decision->asked = *requested;
    edited->flags = requested->flags;
    /* An owner may not raise a time limit, and so neither may we. */
    if (requested->minutes && (!edited->minutes || edited->minutes > requested->minutes))
        edited->minutes = requested->minutes;
    if (gp_decision_edits(decision))
        check_update(judge, decision);
}

/* Slurm fills in these options for every job, so its record cannot show who chose them. */
static uint64_t excused_options(const judging *judge, bool moves)
{
    static const gp_option filled_in[] = {GP_OPT_NODES,   GP_OPT_NTASKS,    GP_OPT_NTASKS_PER_NODE,
                                          GP_OPT_MINCPUS, GP_OPT_PARTITION, GP_OPT_ACCOUNT,
                                          GP_OPT_QOS,     GP_OPT_TIME};
    uint64_t used = gp_options_used(&judge->update->current, &judge->site->quirks, judge->arena);
    uint64_t doubtful = 0;
    for (size_t i = 0; i < GP_COUNT_OF(filled_in); i++)
        doubtful |= UINT64_C(1) << filled_in[i];
    return moves ? used & doubtful : used;
}

static bool only_shortens(const gp_update *update)
{
    gp_job job = update->requested;
    if (job.minutes < update->current.minutes)
        job.minutes = update->current.minutes;
    return gp_job_same(&job, &update->current);
}

/* From 24.05 a job's CPU total takes in --cpus-per-gpu, and so must follow its GPUs. */
static uint32_t cpus_less_those_of_gpus(const judging *judge)
{
    const gp_job *job = &judge->update->current;
    gp_request request;
    gp_request_read(judge->policy, job, judge->arena, &request);
    uint64_t nodes = gp_max(job->min_nodes, 1);
    if (job->min_cpus != gp_times(request.cpus_per_gpu, gp_request_gpus(&request, nodes)))
        return job->min_cpus;
    return (uint32_t)gp_min(job->min_cpus,
                            gp_max(job->tasks, nodes) * gp_max(job->cpus_per_task, 1));
}

static void try_each_way(const judging *judge, gp_decision *decision)
{
    gp_job current = judge->update->current;
    gp_pass pass = {.may_bind = true, .kind = GP_UPDATE, .excused_options = UINT64_MAX};
    current.flags |= GP_JOB_SETTLED;
    current.min_cpus = cpus_less_those_of_gpus(judge);
    gp_job own = gp_without_our_edits(judge->policy, judge->site, &current, pass, judge->arena);

    /*
     * The node count may well be the user's too, so it goes only if it must. Exclusions are applied
     * first of all, so lifting them may be what makes a part of the update unsafe.
     */
    gp_job ways[] = {own, own, own};
    if (judge->update->requested.min_nodes <= current.max_nodes)
        ways[0].max_nodes = ways[1].max_nodes = current.max_nodes;
    ways[1].exclude = current.exclude;
    decide_without(judge, &ways[0], decision);
    for (size_t i = 1; i < GP_COUNT_OF(ways) && decision->faults; i++) {
        gp_decision other;
        if (gp_job_same(&ways[i], &ways[0]))
            continue;
        decide_without(judge, &ways[i], &other);
        if (!other.faults)
            *decision = other;
    }
}

void gp_decide_update(const gp_policy *policy, const gp_site *site, const gp_update *update,
                      gp_arena *arena, gp_decision *decision)
{
    const gp_job *current = &update->current, *requested = &update->requested;
    if (only_shortens(update) ||
        (!gp_policy_concerns(policy, current) && !gp_policy_concerns(policy, requested))) {
        *decision = gp_decision_of(policy, site, requested, arena);
        return;
    }
    bool moves = gp_update_moves(update);
    judging judge = {
        policy,
        site,
        update,
        arena,
        .pass = {.kind = GP_UPDATE, .may_bind = current->flags & GP_JOB_ENFORCE_BINDING},
        .settled = has_same_gpus(current, requested) ? GP_JOB_SETTLED : 0};
    judge.pass.has_moved = moves;
    judge.pass.excused_options = excused_options(&judge, moves);
    try_each_way(&judge, decision);
    decision->is_update = true;
    if (update->by_admin && decision->faults)
        decision->mode = GP_MODE_AUDIT;
}
