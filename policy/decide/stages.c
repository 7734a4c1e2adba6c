/* A decision from end to end. Read gp_run_stages, at the bottom, first. */
#include "stages.h"

#include "policy/edit/partition_list.h"
#include "policy/fit/candidates.h"
#include "policy/fit/check.h"
#include "policy/fit/choose.h"
#include "policy/fit/without_gpu.h"
#include "policy/request/host_parts.h"

/*
 * Whether the job, edited for other partitions, is as well held in this one, and could run there.
 */
static bool also_serves(const gp_eval *eval, const gp_partition *partition,
                        const gp_partition *lead, const gp_edits *edits)
{
    gp_job edited = edits->job;
    bool only_audits = !gp_mode_edits(partition->mode);
    if (only_audits && gp_job_same(&edited, &eval->request.job))
        return true;
    if (!only_audits && !gp_partition_lets_in(partition, lead))
        return false;
    edited.partition = partition->name;
    edited.flags |= GP_JOB_SETTLED;
    gp_pass recheck = {.kind = GP_RECHECK,
                       .has_moved = true,
                       .excused_options = UINT64_MAX,
                       .effort = eval->pass.effort};
    gp_decision alone = gp_run_stages(eval->policy, eval->site, &edited, recheck, eval->arena);
    if (!only_audits && (gp_decision_refuses(&alone) || !gp_job_same(&edited, &alone.edited)))
        return false;
    bool could_run = false;
    GP_EACH (each, alone.candidates) {
        /* The way to a pair holds only on the node types that it was chosen for. */
        if (!only_audits && edits->is_linked && !gp_candidates_have_node(edits->kept, each->node))
            return false;
        could_run |= !each->extra && gp_could_hold(each);
    }
    return could_run;
}

static void keep_all_that_are_served(const gp_eval *eval, const gp_partition *lead, gp_edits *edits)
{
    GP_EACH (each, edits->set_aside)
        if (also_serves(eval, each, lead, edits))
            GP_APPEND(eval->arena, &edits->partitions, each);
}

/*
 * A partition that only audits must not carry a job into one that would refuse it. So the job loses
 * those, and that much is enforced. Returns whether it has any.
 */
static bool drop_enforcing(const gp_eval *eval, gp_partitions partitions, gp_edits *edits)
{
    gp_partitions lenient = {0};
    if (gp_is_empty(eval->request.job.partition))
        return false;
    GP_EACH (each, partitions)
        if (!gp_mode_edits(each->mode))
            GP_APPEND(eval->arena, &lenient, each);
    edits->partitions = lenient;
    if (lenient.count == partitions.count)
        return false;
    *edits = (gp_edits){.job = eval->request.job, .partitions = lenient};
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
    } else if (drop_enforcing(eval, partitions, &edits)) {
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
    gp_check_candidates(eval, partitions);
    const gp_partition *lead = gp_choose_partition(partitions);
    if (arena->failed || !gp_spend(pass.effort, 0))
        return gp_decision_past_limit(policy, site, job, arena);
    report_faults(eval, partitions, lead, &decision);
    if (!gp_decision_refuses(&decision))
        report_edits(eval, partitions, lead, gp_edit_job(eval, partitions, lead), &decision);
    if (must_wait_for_names(eval, decision.mode))
        gp_decision_refuse(&decision, (gp_diagnostic){.code = GP_TRY_AGAIN});
    return decision;
}
