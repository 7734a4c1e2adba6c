/* An update is judged as the job would then stand, with our steering and filling made anew. */

#include "policy/fit/size.h"
#include "updating.h"

/* Of GP_DECISION_STEPS, for telling our edits from the user's choices. */
enum { UNDO_STEPS = GP_DECISION_STEPS / 3 };

typedef struct {
    gp_update update; /* as the engine is to see it */
    gp_pass pass;
    uint32_t most_minutes; /* an owner may not raise a time limit, and so neither may we */
} judging;

/* From 24.05 a job's CPU total takes in --cpus-per-gpu, and so must follow its GPUs. */
static uint32_t cpus_less_those_of_gpus(const judging *judge)
{
    const gp_job *job = &judge->update.current;
    gp_request request = gp_request_of(&judge->pass, job);
    uint64_t nodes = gp_max(job->min_nodes, 1);
    if (job->min_cpus != gp_times(request.cpus_per_gpu, gp_request_gpus(&request, nodes)))
        return job->min_cpus;
    return (uint32_t)gp_min(job->min_cpus,
                            gp_max(job->tasks, nodes) * gp_max(job->cpus_per_task, 1));
}

/* Slurm shows a job that has no time limit with that of one of its partitions. */
static bool may_have_no_time_limit(const judging *judge)
{
    const gp_job *job = &judge->update.current;

    gp_span rest = gp_span_of(job->partition);
    for (gp_span name; gp_span_next(&rest, ',', &name);)
        if (job->minutes ==
            gp_minutes_in(&judge->pass, &(gp_job){0}, gp_span_copy(judge->pass.arena, name)))
            return true;
    return false;
}

/* Slurm fills in these options for every job, so its record cannot show who chose them. */
static uint64_t excused_options(const judging *judge)
{
    const uint64_t filled_in = GP_BIT(GP_OPT_NODES) | GP_BIT(GP_OPT_NTASKS) |
                               GP_BIT(GP_OPT_NTASKS_PER_NODE) | GP_BIT(GP_OPT_MINCPUS) |
                               GP_BIT(GP_OPT_PARTITION) | GP_BIT(GP_OPT_ACCOUNT) |
                               GP_BIT(GP_OPT_QOS) | GP_BIT(GP_OPT_TIME);
    uint64_t used =
        gp_options_used(&judge->update.current, &judge->pass.site->quirks, judge->pass.arena);
    return judge->pass.has_moved ? used & filled_in : used;
}

/* Slurm writes DefCpuPerGPU and DefMemPerGPU into a job with no prefix; ours always have one. */
static const char *unless_default(const char *per_gpu)
{
    gp_span text = gp_span_of(per_gpu);
    return gp_span_skip(&text, "gpu:") ? NULL : per_gpu;
}

/* Slurm shows --exclusive=topo or =user for every job of a partition that has that setting too. */
static bool closes_nodes_itself(const judging *judge)
{
    gp_decision decision = gp_decide_on(gp_recheck_after(&judge->pass), &judge->update.current);
    GP_EACH (each, decision.candidates)
        if (gp_diagnostic_find(each->faults, GP_WHOLE_NODE))
            return false;
    return true;
}

static judging start_judging(gp_pass pass, const gp_update *update)
{
    judging judge = {*update, .most_minutes = update->requested.minutes};
    gp_job *current = &judge.update.current, *requested = &judge.update.requested;

    /* The job's list may well be ours, so its owner does not pay for it. Slurm's nodes bound it. */
    current->exclude = gp_exclusions_tidy(&pass, current->exclude);
    pass.effort = gp_effort_new(pass.arena, GP_DECISION_STEPS - UNDO_STEPS);
    pass.may_bind = current->flags & GP_JOB_ENFORCE_BINDING;
    pass.has_moved = gp_update_changes(update, GP_PLACE_FIELDS);
    pass.has_new_nodes = gp_update_changes(update, GP_NODE_FIELDS | GP_GPU_FIELDS);
    judge.pass = pass;
    if (gp_update_changes(update, GP_BIT(GP_FIELD_EXCLUDE)))
        requested->exclude = gp_exclusions_tidy(&pass, requested->exclude);
    else
        requested->exclude = current->exclude;

    current->cpus_per_tres = unless_default(current->cpus_per_tres);
    current->mem_per_tres = unless_default(current->mem_per_tres);
    gp_job_copy_fields(requested, current, GP_PER_GPU_FIELDS & ~update->named);

    current->min_cpus = cpus_less_those_of_gpus(&judge);
    if (requested->min_cpus == update->current.min_cpus)
        requested->min_cpus = current->min_cpus;

    const uint32_t closing = GP_JOB_EXCLUSIVE_TOPO | GP_JOB_EXCLUSIVE_USER;
    if (current->flags & closing && !closes_nodes_itself(&judge)) {
        current->flags &= ~closing;
        requested->flags &= ~closing;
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

/* Judges the requested job, with each field that the update leaves alone as it is in `own`. */
static gp_decision decide_from(const judging *judge, const gp_job *own, gp_pass_kind kind)
{
    const gp_update *update = &judge->update;
    gp_job job = update->requested;
    uint64_t changed = update->named | gp_job_differences(&update->current, &update->requested);
    gp_job_copy_fields(&job, own, ~changed);
    gp_pass pass = judge->pass;
    pass.kind = kind;
    pass.is_settled = !gp_update_changes(update, GP_GPU_FIELDS);
    gp_decision decision = gp_decide_on(pass, &job);
    /* Of a bound job, that fault would speak of options that we gave it. */
    if (pass.may_bind && gp_diagnostic_find(decision.faults, GP_UNCLEAR_GPUS))
        gp_refuse_unless_workable(update, &decision, &pass);
    if (!gp_decision_edits(&decision))
        return decision;

    gp_job *edited = &decision.edited;
    decision.asked = update->requested;
    edited->flags &= ~(uint32_t)GP_JOB_FILLS_SOCKETS; /* which the job's record does not show */
    edited->exclude = gp_exclusions_tidy(&pass, edited->exclude);
    if (!edited->minutes)
        edited->minutes = update->requested.minutes;
    else if (judge->most_minutes)
        edited->minutes = (uint32_t)gp_min(edited->minutes, judge->most_minutes);
    gp_refuse_unless_workable(update, &decision, &pass);
    return decision;
}

static gp_decision decide_with_fresh_edits(const judging *judge)
{
    gp_job current = judge->update.current;
    gp_pass pass = gp_recheck_after(&judge->pass);
    pass.kind = GP_UPDATE;
    pass.may_bind = judge->pass.may_bind;
    /* Where this effort runs out, the job keeps the rest of the edits that it has. */
    pass.effort = gp_effort_new(pass.arena, UNDO_STEPS);
    gp_job own = gp_without_our_edits(pass, &current);
    gp_decision fresh = decide_from(judge, &own, GP_UPDATE);
    /* The binding outlives the pair that it was set for. */
    if (current.flags & ~own.flags & GP_JOB_ENFORCE_BINDING &&
        gp_diagnostic_find(fresh.faults, GP_RESUBMIT)) {
        gp_job_copy_fields(&own, &current, GP_BINDING_FIELDS);
        fresh = decide_from(judge, &own, GP_UPDATE);
    }
    if (!gp_diagnostic_find(fresh.faults, GP_RESUBMIT))
        return fresh;

    /* The edits that the job has may do, with no more than its limits call for. */
    gp_decision kept = decide_from(judge, &current, GP_RECHECK);
    return kept.faults ? fresh : kept;
}

static gp_decision decide(gp_pass pass, const gp_update *update)
{
    judging judge = start_judging(pass, update);
    gp_decision decision = update->has_started
                               ? decide_from(&judge, &judge.update.current, GP_RECHECK)
                               : decide_with_fresh_edits(&judge);
    if (decision.faults && !gp_spend(judge.pass.effort, 0))
        return gp_decision_past_limit(&pass, &update->requested);
    /* What we took for a default is cleared, in case it was not. */
    if (gp_decision_edits(&decision) && !update->has_started)
        gp_job_copy_fields(&decision.asked, &update->requested, GP_PER_GPU_FIELDS);
    return decision;
}

static bool needs_judging(const gp_policy *policy, const gp_update *update)
{
    const gp_job *current = &update->current, *requested = &update->requested;
    if (!gp_policy_concerns(policy, current) && !gp_policy_concerns(policy, requested))
        return false;
    if (!update->has_started)
        return !gp_job_same(current, requested) || gp_loses_implied_gpus(requested, update->named);
    if (current->flags & GP_JOB_INTERACTIVE) /* it cannot be requeued */
        return false;
    if (requested->mem_per_node_mib && requested->mem_per_node_mib < current->mem_per_node_mib)
        return gp_update_changes(update, GP_BIT(GP_FIELD_RESERVATION));
    return !gp_job_same(current, requested);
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
    gp_pass pass = {policy, site, arena, .kind = GP_UPDATE};
    *decision = gp_decision_of(&pass, requested);
    if (!needs_judging(policy, update))
        return;

    /* Even a job that a newer policy would refuse may be shortened, down to any `min_time`. */
    bool only_shortens = requested->minutes < current->minutes &&
                         !gp_update_changes(update, ~GP_BIT(GP_FIELD_MINUTES));
    if (only_shortens && !(policy->index->rules.all_settings & GP_BIT(GP_SET_MIN_TIME)))
        return;
    gp_decision judged = decide(pass, update);
    if (only_shortens && judged.faults && !gp_diagnostic_find(judged.faults, GP_TOO_SHORT))
        return;

    *decision = judged;
    decision->is_update = true;
    if (update->by_admin &&
        update->named & GP_REFRESHED_FIELDS) /* an admin's own steering stands */
        decision->edited = decision->asked;
    if (gp_job_same(&decision->asked, &decision->edited))
        drop_notice(decision, GP_NARROWED); /* the job's owner was told when that was done */
    if (update->by_admin && decision->faults)
        decision->mode = GP_MODE_AUDIT;
}
