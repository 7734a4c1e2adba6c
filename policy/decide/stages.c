/* A decision from end to end. Read gp_run_stages, at the bottom, first. */
#include "stages.h"

#include "policy/edit/notices.h"
#include "policy/edit/partition_list.h"
#include "policy/fit/candidates.h"
#include "policy/fit/choose.h"
#include "policy/fit/without_gpu.h"
#include "policy/request/host_parts.h"
#include "propose.h"

/* What one partition makes of a job that has had its edits. */
static gp_decision recheck_in(const gp_eval *eval, const gp_partition *partition, gp_job job)
{
    job.partition = partition->name;
    job.flags |= GP_JOB_SETTLED;
    gp_pass recheck = {.kind = GP_RECHECK,
                       .has_moved = true,
                       .excused_options = UINT64_MAX,
                       .effort = eval->pass.effort};
    return gp_run_stages(eval->policy, eval->site, &job, recheck, eval->arena);
}

static bool is_a_place(const gp_candidate *where)
{
    return !where->extra && gp_could_hold(where);
}

/* With NULL for `like`, any place will do. */
static bool has_place(const gp_decision *decision, const gp_candidate *like)
{
    GP_EACH (each, decision->candidates) {
        bool is_like = !like || (each->node == like->node && each->node_gpus == like->node_gpus);
        if (is_like && is_a_place(each))
            return true;
    }
    return false;
}

/*
 * Whether the job, edited for other partitions, is as well held in this one, and could run there.
 */
static bool also_serves(const gp_eval *eval, const gp_partition *partition,
                        const gp_partition *lead, const gp_edits *edits)
{
    if (!gp_mode_edits(partition->mode)) {
        if (gp_job_same(&edits->job, &eval->request.job))
            return true;
        gp_decision alone = recheck_in(eval, partition, edits->job);
        return has_place(&alone, NULL);
    }
    if (!gp_partition_lets_in(partition, lead))
        return false;
    gp_decision alone = recheck_in(eval, partition, edits->job);
    if (gp_decision_refuses(&alone) || !gp_job_same(&alone.asked, &alone.edited))
        return false;
    /* The way to a pair holds only on the node types that it was chosen for. */
    GP_EACH (each, alone.candidates)
        if (edits->is_linked && !gp_candidates_have_node(edits->kept, each->node))
            return false;
    return has_place(&alone, NULL);
}

/* Whether the edits take nodes or time from the job, in a partition that would have made none. */
static bool costs_it(const gp_eval *eval, const gp_partition *lenient, const gp_edits *edits)
{
    const gp_job *asked = &eval->request.job;
    if (gp_job_same(&edits->job, asked))
        return false;
    gp_decision before = recheck_in(eval, lenient, *asked);
    gp_decision after = recheck_in(eval, lenient, edits->job);
    bool has_less_time =
        edits->job.minutes && edits->job.minutes < gp_minutes_in(eval, asked, lenient->name);
    GP_EACH (each, before.candidates)
        if (is_a_place(each) && (has_less_time || !has_place(&after, each)))
            return true;
    return false;
}

/*
 * A partition that is off or only audits takes the job as it is. It decides in place of `lead` if
 * the edits cannot be made, or would cost the job a place that Slurm tries first.
 */
static const gp_partition *overrules(const gp_eval *eval, gp_partitions partitions,
                                     const gp_partition *lead, const gp_edits *edits)
{
    bool slurm_needs_edits = edits->retypes || eval->filter.ours.count;
    if (lead->routed || !lead->nearest || slurm_needs_edits)
        return NULL;
    GP_EACH (each, partitions) {
        if (gp_mode_edits(each->mode))
            continue;
        if (edits->fault) {
            gp_decision as_it_is = recheck_in(eval, each, eval->request.job);
            if (has_place(&as_it_is, NULL))
                return each;
        } else if (each->live->tier > lead->live->tier && costs_it(eval, each, edits)) {
            return each;
        }
    }
    return NULL;
}

static void keep_all_that_are_served(const gp_eval *eval, const gp_partition *lead, gp_edits *edits)
{
    GP_EACH (each, edits->set_aside) {
        if (!also_serves(eval, each, lead, edits))
            continue;
        GP_APPEND(eval->arena, &edits->partitions, each);
        bool is_spared = gp_names_hold(&eval->lenient, gp_span_of(each->name));
        if (is_spared && costs_it(eval, each, edits))
            gp_diagnostic_add(eval->arena, &edits->notices,
                              (gp_diagnostic){.code = GP_NARROWED,
                                              .variant = GP_IN_A_PARTITION,
                                              .subject = each->name});
    }
}

/*
 * A partition that only audits must not carry a job into one that would refuse or edit it. So the
 * job loses those, and that much is enforced. Returns whether it loses any.
 */
static bool drop_enforcing(const gp_eval *eval, gp_partitions partitions, const gp_partition *lead,
                           gp_edits *edits)
{
    gp_edits unedited = {.job = eval->request.job};
    if (gp_is_empty(eval->request.job.partition))
        return false;
    GP_EACH (each, partitions)
        if (also_serves(eval, each, lead, &unedited))
            GP_APPEND(eval->arena, &unedited.partitions, each);
    edits->partitions = unedited.partitions;
    if (unedited.partitions.count == partitions.count)
        return false;
    *edits = unedited;
    return true;
}

/* Without the sender's names we cannot know the rules, which matters only if they might bind. */
static bool must_wait_for_names(const gp_eval *eval, gp_mode mode)
{
    bool mode_is_personal = eval->policy->index->rules.personal_settings & GP_BIT(GP_SET_MODE);
    return gp_sender_is_unknown(&eval->sender) && (mode == GP_MODE_ENFORCE || mode_is_personal);
}

static void report_faults(const gp_eval *eval, gp_partitions partitions, const gp_partition *lead,
                          gp_decision *decision)
{
    *decision = gp_decision_of(eval->policy, eval->site, &decision->asked, eval->arena);
    decision->mode = lead->mode;
    decision->wants_gpu = lead->request->gres_count;
    decision->told = (gp_notices)gp_setting_number(&lead->settings, GP_SET_NOTICES);
    GP_EACH (partition, partitions)
        GP_EACH (each, partition->candidates)
            GP_APPEND(eval->arena, &decision->candidates, each);
    decision->faults = lead->faults;
    decision->nearest = lead->faults ? lead->nearest : NULL;
    decision->partition = lead->name;
    decision->settings = decision->nearest ? decision->nearest->settings : &lead->settings;
    decision->site_message = gp_setting_text(decision->settings, GP_SET_MESSAGE);
    if (lead->faults && lead->faults->code == GP_WRONG_PARTITION)
        decision->faults = gp_why_no_candidate(eval, lead);
}

static void report_edits(const gp_eval *eval, gp_partitions partitions, const gp_partition *lead,
                         gp_edits edits, gp_decision *decision)
{
    if (gp_mode_edits(lead->mode)) {
        keep_all_that_are_served(eval, lead, &edits);
    } else if (drop_enforcing(eval, partitions, lead, &edits)) {
        decision->mode = GP_MODE_ENFORCE;
        decision->faults = NULL;
    }
    gp_write_partitions(eval, partitions, lead, &edits);
    if (!decision->faults) {
        decision->faults = edits.fault;
        decision->nearest = edits.miss;
    }
    decision->retypes = edits.retypes;
    if (gp_decision_refuses(decision))
        return;
    decision->edited = edits.job;
    decision->notices = edits.notices;
    decision->kept = edits.kept;
}

/* Only the `usable` partitions have a say. The others stay if the edited job is held there too. */
static void decide_among(gp_eval *eval, gp_partitions all, gp_partitions usable,
                         gp_decision *decision)
{
    const gp_partition *lead = gp_choose_partition(usable);
    report_faults(eval, usable, lead, decision);
    if (gp_decision_refuses(decision))
        return;
    eval->lenient = (gp_names){0};
    GP_EACH (each, usable)
        if (gp_mode_edits(lead->mode) && !gp_mode_edits(each->mode) && !lead->routed)
            GP_APPEND(eval->arena, &eval->lenient, each->name);
    gp_edits edits = gp_edit_job(eval, usable, lead);
    const gp_partition *lenient =
        eval->lenient.count ? overrules(eval, usable, lead, &edits) : NULL;
    if (lenient) {
        lead = lenient;
        edits = (gp_edits){.job = eval->request.job};
        report_faults(eval, usable, lead, decision);
    }
    GP_EACH (each, all)
        if (!gp_partitions_hold(usable, each) && !each->routed && !lead->routed)
            GP_APPEND(eval->arena, &edits.set_aside, each);
    report_edits(eval, all, lead, edits, decision);
}

/* A job must not give up a partition where it may run for one where it would wait for ever. */
static void decide_without_barred(gp_eval *eval, gp_partitions partitions, gp_decision *decision)
{
    bool loses_nothing = !decision->faults && gp_job_same(&decision->asked, &decision->edited);
    if (loses_nothing || eval->pass.kind == GP_RECHECK)
        return;
    gp_partitions usable = gp_usable_partitions(eval, partitions);
    if (!usable.count || usable.count == partitions.count)
        return;
    /* Where no other has its GPUs, Slurm has the better words for what is wrong. */
    if (!gp_diagnostic_find(gp_choose_partition(usable)->faults, GP_WRONG_PARTITION))
        decide_among(eval, partitions, usable, decision);
}

gp_decision gp_run_stages(const gp_policy *policy, const gp_site *site, const gp_job *job,
                          gp_pass pass, gp_arena *arena)
{
    gp_decision decision = gp_decision_of(policy, site, job, arena);
    uint64_t hosts =
        gp_host_list_steps(policy, job->nodelist) + gp_host_list_steps(policy, job->exclude);
    if (!gp_spend(pass.effort, hosts))
        return gp_decision_past_limit(policy, site, job, arena);
    gp_eval *eval = gp_eval_start(policy, site, job, pass, arena);
    if (!eval)
        return decision;
    gp_partitions partitions = gp_list_partitions(eval);
    gp_spend(pass.effort, GP_PARTITION_STEPS * partitions.count);
    gp_check_without_gpu(eval, partitions);
    gp_list_candidates(eval, partitions);
    gp_propose_and_check(eval, partitions);
    if (arena->failed || !gp_spend(pass.effort, 0))
        return gp_decision_past_limit(policy, site, job, arena);
    decide_among(eval, partitions, partitions, &decision);
    if (partitions.count > 1)
        decide_without_barred(eval, partitions, &decision);
    if (must_wait_for_names(eval, decision.mode))
        gp_decision_refuse(&decision, (gp_diagnostic){.code = GP_TRY_AGAIN});
    return decision;
}
