/* An update is judged as the job would then stand, with our edits made anew. */
#include "update.h"

#include "delivery.h"
#include "exclusions.h"
#include "policy/fit/allocation.h"
#include "policy/request/diagnostic.h"
#include "policy/util/arithmetic.h"
#include "resubmit.h"
#include "undo.h"

/* Of GP_DECISION_STEPS, for telling our edits from the user's choices. */
enum { UNDO_STEPS = GP_DECISION_STEPS / 3 };

typedef struct {
    const gp_policy *policy;
    const gp_site *site;
    gp_arena *arena;
    gp_update update; /* as the engine is to see it */
    gp_pass pass;
    uint32_t most_minutes; /* an owner may not raise a time limit, and so neither may we */
} judging;

static const uint64_t task_fields = GP_BIT(GP_FIELD_TASKS) | GP_BIT(GP_FIELD_CPUS_PER_TASK) |
                                    GP_BIT(GP_FIELD_MIN_CPUS) | GP_BIT(GP_FIELD_MIN_CPUS_PER_NODE);

/* Judges the requested job, with each field that the update leaves alone as it is in `own`. */
static gp_decision decide_from(const judging *judge, const gp_job *own)
{
    const gp_update *update = &judge->update;
    gp_job job = update->requested;
    uint64_t changed = update->named | gp_job_differences(&update->current, &update->requested);
    gp_job_copy_fields(&job, own, ~changed);
    if (!gp_update_changes(update, GP_GPU_FIELDS))
        job.flags |= GP_JOB_SETTLED;
    if (!job.cpus_per_task)
        job.flags &= ~(uint32_t)GP_JOB_CPUS_SET;
    /* A total that only counted the old tasks is no call for more CPUs for each GPU. */
    if (job.tasks < update->current.tasks && !gp_is_empty(job.cpus_per_tres) &&
        !(changed & GP_BIT(GP_FIELD_MIN_CPUS)) && job.min_cpus == update->current.tasks)
        job.min_cpus = job.tasks;
    if (gp_loses_implied_gpus(&update->requested, update->named))
        job = gp_with_gpus_written(judge->policy, judge->site, &job, judge->arena);
    gp_decision decision;
    gp_decide_on(judge->policy, judge->site, &job, judge->pass, judge->arena, &decision);
    /* The binding bit outlives the pair that it was set for. */
    if (update->current.flags & ~decision.edited.flags & GP_JOB_ENFORCE_BINDING &&
        !gp_decision_refuses(&decision)) {
        job.flags |= GP_JOB_ENFORCE_BINDING;
        gp_decide_on(judge->policy, judge->site, &job, judge->pass, judge->arena, &decision);
    }
    if (gp_decision_refuses(&decision))
        return decision;

    gp_job *edited = &decision.edited;
    decision.asked = update->requested;
    edited->flags = update->requested.flags;
    edited->exclude =
        gp_exclusions_tidy(judge->policy, edited->exclude, judge->pass.effort, judge->arena);
    if (!edited->minutes)
        edited->minutes = update->requested.minutes;
    else if (judge->most_minutes)
        edited->minutes = (uint32_t)gp_min(edited->minutes, judge->most_minutes);

    if (gp_decision_edits(&decision))
        gp_refuse_unless_workable(update, &decision, judge->pass.effort);
    return decision;
}

/* From 24.05 a job's CPU total takes in --cpus-per-gpu, and so must follow its GPUs. */
static uint32_t cpus_less_those_of_gpus(const judging *judge)
{
    const gp_job *job = &judge->update.current;
    gp_request request;
    gp_request_read(judge->policy, job, judge->arena, &request);
    uint64_t nodes = gp_max(job->min_nodes, 1);
    if (job->min_cpus != gp_times(request.cpus_per_gpu, gp_request_gpus(&request, nodes)))
        return job->min_cpus;
    return (uint32_t)gp_min(job->min_cpus,
                            gp_max(job->tasks, nodes) * gp_max(job->cpus_per_task, 1));
}

/*
 * Slurm changes no other count with a task's CPUs. Where the counts disagree, it never starts a job
 * whose nodes are fixed, as by our edits, and gives too few GPUs to another. So they follow here.
 */
static void follow_task_cpus(const judging *judge, gp_job *own)
{
    const gp_job *current = &judge->update.current, *requested = &judge->update.requested;
    uint64_t tasks = gp_max(requested->tasks, requested->min_nodes);
    if (current->cpus_per_task == requested->cpus_per_task || !gp_job_asks_for_gpu(current))
        return;
    if (current->cpus_per_task) /* no client sends both */
        own->cpus_per_tres = NULL;
    uint64_t each_node = gp_max(current->tasks_per_node, 1);
    if (own->cpus_per_tres ||
        own->min_cpus_per_node > each_node * gp_max(current->cpus_per_task, 1))
        return;
    own->min_cpus_per_node = (uint32_t)gp_min(each_node * requested->cpus_per_task, INT16_MAX);
    own->min_cpus = (uint32_t)gp_min(gp_times(tasks, requested->cpus_per_task), INT32_MAX);
}

/* So do the CPUs that we gave a task for its typed GPUs, when those of a GPU change. */
static void follow_gpu_cpus(const judging *judge, gp_job *own)
{
    gp_request before, after;
    if (!own->cpus_per_task || !gp_update_changes(&judge->update, GP_BIT(GP_FIELD_CPUS_PER_TRES)))
        return;
    gp_request_read(judge->policy, &judge->update.current, judge->arena, &before);
    gp_request_read(judge->policy, &judge->update.requested, judge->arena, &after);
    uint64_t gpus = before.gres[0].type.length ? before.gres[0].per[GP_PER_TASK] : 0;
    if (!after.cpus_per_gpu || own->cpus_per_task != gp_times(gpus, before.cpus_per_gpu))
        return;
    own->cpus_per_task = (uint32_t)gp_min(gp_times(gpus, after.cpus_per_gpu), INT16_MAX);
    own->min_cpus_per_node = own->cpus_per_task;
    own->min_cpus = (uint32_t)gp_min(gp_max(own->tasks, 1) * own->cpus_per_task, INT32_MAX);
}

static gp_decision decide_with_fresh_edits(const judging *judge)
{
    gp_job current = judge->update.current;
    /* Where this effort runs out, the job keeps the rest of the edits that it has. */
    gp_pass pass = {.kind = GP_UPDATE,
                    .may_bind = true,
                    .excused_options = UINT64_MAX,
                    .effort = gp_effort_new(judge->arena, UNDO_STEPS)};
    current.flags |= GP_JOB_SETTLED;
    current.min_cpus = cpus_less_those_of_gpus(judge);
    gp_job own = gp_without_our_edits(judge->policy, judge->site, &current, pass, judge->arena);
    /* Tasks that `fill` gave stay as if typed, until new GPUs call for a new count. */
    if (!gp_update_changes(&judge->update, GP_GPU_FIELDS))
        gp_job_copy_fields(&own, &current, task_fields);
    follow_task_cpus(judge, &own);
    follow_gpu_cpus(judge, &own);

    /*
     * The node count may well be the user's too, so it goes only if it must. Exclusions are applied
     * first of all, so lifting them may be what makes a part of the update unsafe.
     */
    gp_job ways[] = {own, own, own};
    if (judge->update.requested.min_nodes <= current.max_nodes)
        ways[0].max_nodes = ways[1].max_nodes = current.max_nodes;
    ways[1].exclude = current.exclude;
    gp_decision first = decide_from(judge, &ways[0]);
    for (size_t i = 1; first.faults && i < GP_COUNT_OF(ways); i++) {
        if (gp_job_same(&ways[i], &ways[0]))
            continue;
        gp_decision other = decide_from(judge, &ways[i]);
        if (!other.faults)
            return other;
    }
    return first;
}

/*
 * Slurm does not show whether a job has --overcommit. One with fewer CPUs than tasks either has, or
 * has had its NumCPUs lowered, to no effect. We take the first for granted only where the CPUs have
 * no say in the update, and then leave the job all the edits that it has.
 */
static bool may_pass_as_overcommitted(const gp_update *update)
{
    uint64_t apart_from_cpus = GP_BIT(GP_FIELD_MEM_PER_NODE) | GP_BIT(GP_FIELD_MINUTES);
    return update->current.min_cpus < update->current.tasks &&
           !gp_update_changes(update, ~apart_from_cpus);
}

/* Slurm shows a job that has no time limit with that of one of its partitions. */
static bool may_have_no_time_limit(const judging *judge)
{
    const gp_job *job = &judge->update.current;
    const gp_eval eval = {.policy = judge->policy, .site = judge->site, .arena = judge->arena};
    gp_span rest = gp_span_of(job->partition);
    for (gp_span name; gp_span_next(&rest, ',', &name);) {
        const char *partition = gp_arena_copy(judge->arena, name.start, name.length);
        if (job->minutes == gp_minutes_in(&eval, &(gp_job){0}, partition))
            return true;
    }
    return false;
}

/* Slurm fills in these options for every job, so its record cannot show who chose them. */
static uint64_t excused_options(const judging *judge)
{
    const uint64_t filled_in = GP_BIT(GP_OPT_NODES) | GP_BIT(GP_OPT_NTASKS) |
                               GP_BIT(GP_OPT_NTASKS_PER_NODE) | GP_BIT(GP_OPT_MINCPUS) |
                               GP_BIT(GP_OPT_PARTITION) | GP_BIT(GP_OPT_ACCOUNT) |
                               GP_BIT(GP_OPT_QOS) | GP_BIT(GP_OPT_TIME);
    uint64_t used = gp_options_used(&judge->update.current, &judge->site->quirks, judge->arena);
    return judge->pass.has_moved ? used & filled_in : used;
}

/* Slurm writes DefCpuPerGPU and DefMemPerGPU into a job with no prefix; ours always have one. */
static const char *unless_default(const char *per_gpu)
{
    gp_span text = gp_span_of(per_gpu);
    return gp_span_skip(&text, "gpu:") ? NULL : per_gpu;
}

/* Slurm shows --exclusive=topo for every job of an ExclusiveTopo partition too. */
static bool has_own_topo(const judging *judge)
{
    gp_job job = judge->update.current;
    gp_decision decision;
    job.flags |= GP_JOB_SETTLED;
    gp_pass pass = {.kind = GP_RECHECK, .effort = judge->pass.effort};
    gp_decide_on(judge->policy, judge->site, &job, pass, judge->arena, &decision);
    GP_EACH (each, decision.candidates)
        if (gp_diagnostic_find(each->faults, GP_WHOLE_NODE))
            return false;
    return true;
}

static judging start_judging(const gp_policy *policy, const gp_site *site, const gp_update *update,
                             gp_arena *arena)
{
    judging judge = {policy, site, arena, *update, .most_minutes = update->requested.minutes};
    gp_job *current = &judge.update.current, *requested = &judge.update.requested;
    gp_effort *effort = gp_effort_new(arena, GP_DECISION_STEPS - UNDO_STEPS);
    /* The job's list may well be ours, so its owner does not pay for it. Slurm's nodes bound it. */
    current->exclude = gp_exclusions_tidy(policy, current->exclude, NULL, arena);
    if (gp_update_changes(update, GP_BIT(GP_FIELD_EXCLUDE)))
        requested->exclude = gp_exclusions_tidy(policy, requested->exclude, effort, arena);
    else
        requested->exclude = current->exclude;

    current->cpus_per_tres = unless_default(current->cpus_per_tres);
    current->mem_per_tres = unless_default(current->mem_per_tres);
    gp_job_copy_fields(requested, current, GP_PER_GPU_FIELDS & ~update->named);

    judge.pass =
        (gp_pass){.kind = GP_UPDATE,
                  .effort = effort,
                  .may_bind = current->flags & GP_JOB_ENFORCE_BINDING,
                  .has_moved = gp_update_changes(update, GP_PLACE_FIELDS),
                  .has_new_nodes = gp_update_changes(update, GP_NODE_FIELDS | GP_GPU_FIELDS)};
    if (current->flags & GP_JOB_EXCLUSIVE_TOPO && !has_own_topo(&judge)) {
        current->flags &= ~(uint32_t)GP_JOB_EXCLUSIVE_TOPO;
        requested->flags &= ~(uint32_t)GP_JOB_EXCLUSIVE_TOPO;
    }
    judge.pass.excused_options = excused_options(&judge);

    /* Under other rules, a limit that the user may never have typed is capped and not refused. */
    if (gp_update_changes(update, GP_PLACE_FIELDS | GP_GPU_FIELDS) &&
        !(update->named & GP_BIT(GP_FIELD_MINUTES)) && may_have_no_time_limit(&judge)) {
        current->minutes = requested->minutes = 0;
        judge.pass.time_is_unknown = true;
    }
    return judge;
}

static gp_decision decide(const gp_policy *policy, const gp_site *site, const gp_update *update,
                          gp_arena *arena)
{
    judging judge = start_judging(policy, site, update, arena);
    gp_decision decision;
    if (!may_pass_as_overcommitted(update)) {
        decision = decide_with_fresh_edits(&judge);
    } else {
        judge.update.current.flags |= GP_JOB_OVERCOMMIT;
        judge.update.requested.flags |= GP_JOB_OVERCOMMIT;
        decision = decide_from(&judge, &judge.update.current);
    }
    if (decision.faults && !gp_spend(judge.pass.effort, 0))
        return gp_decision_past_limit(policy, site, &update->requested, arena);
    return decision;
}

static void drop_notice(gp_decision *decision, gp_code code)
{
    for (gp_diagnostic **link = &decision->notices; *link; link = &(*link)->next) {
        if ((*link)->code == code) {
            *link = (*link)->next;
            return;
        }
    }
}

void gp_decide_update(const gp_policy *policy, const gp_site *site, const gp_update *update,
                      gp_arena *arena, gp_decision *decision)
{
    const gp_job *current = &update->current, *requested = &update->requested;
    *decision = gp_decision_of(policy, site, requested, arena);
    if ((gp_job_same(current, requested) &&
         !gp_loses_implied_gpus(&update->requested, update->named)) ||
        (!gp_policy_concerns(policy, current) && !gp_policy_concerns(policy, requested)))
        return;

    /* Even a job that a newer policy would refuse may be shortened, down to any `min_time`. */
    bool only_shortens = requested->minutes < current->minutes &&
                         !gp_update_changes(update, ~GP_BIT(GP_FIELD_MINUTES));
    if (only_shortens && !(policy->index->rules.all_settings & GP_BIT(GP_SET_MIN_TIME)))
        return;
    gp_decision judged = decide(policy, site, update, arena);
    if (only_shortens && judged.faults && !gp_diagnostic_find(judged.faults, GP_TOO_SHORT))
        return;

    *decision = judged;
    decision->is_update = true;
    if (gp_job_same(&decision->asked, &decision->edited))
        drop_notice(decision, GP_NARROWED); /* the job's owner was told when that was done */
    if (gp_decision_edits(decision))
        gp_deliver_update(update, decision);
    if (update->by_admin && decision->faults)
        decision->mode = GP_MODE_AUDIT;
}
