/* A decision from end to end. Read gp_run_stages, at the bottom, first. */
#include "stages.h"

#include "policy/edit/edit.h"
#include "policy/fit/candidates.h"
#include "policy/fit/check.h"
#include "policy/fit/choose.h"
#include "policy/fit/without_gpu.h"

/* Whether the job could go to this partition alone just as it is. */
static bool takes_as_it_is(const gp_eval *eval, const gp_partition *partition)
{
    gp_job job = eval->request.job;
    job.partition = partition->name;
    gp_decision alone = gp_run_stages(eval->policy, eval->site, &job, eval->pass, eval->arena);
    return !gp_decision_refuses(&alone) && gp_job_same(&job, &alone.edited);
}

/*
 * A partition that only audits takes the job as it came, so it goes together only with those others
 * that would too. Returns whether that drops any where `lead` only audits: the drop is then the
 * decision, and is enforced.
 */
static bool join_modes(const gp_eval *eval, gp_partitions partitions, const gp_partition *lead,
                       gp_edits *edits)
{
    gp_partitions kept = {0};
    if (gp_is_empty(eval->request.job.partition) || partitions.count == 1)
        return false;
    GP_EACH (each, partitions) {
        bool is_kept;
        if (gp_mode_edits(lead->mode))
            is_kept = gp_partitions_hold(edits->partitions, each) ||
                      (!gp_mode_edits(each->mode) && gp_job_same(&eval->request.job, &edits->job));
        else
            is_kept = !gp_mode_edits(each->mode) ||
                      (gp_partition_lets_in(each, lead) && takes_as_it_is(eval, each));
        if (is_kept)
            GP_APPEND(eval->arena, &kept, each);
    }
    edits->partitions = kept;
    if (gp_mode_edits(lead->mode) || kept.count == partitions.count)
        return false;
    edits->job = eval->request.job;
    edits->notices = edits->fault = NULL;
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
    decision->quiet = gp_setting_number(&lead->settings, GP_SET_NOTICES);
    GP_EACH (partition, partitions)
        GP_EACH (each, partition->candidates)
            GP_APPEND(eval->arena, &decision->candidates, each);
    decision->faults = lead->faults;
    decision->nearest = lead->faults ? lead->nearest : NULL;
    decision->site_message = gp_setting_text(
        decision->nearest ? decision->nearest->settings : &lead->settings, GP_SET_MESSAGE);
    if (lead->faults && lead->faults->code == GP_WRONG_PARTITION)
        decision->faults = gp_why_no_candidate(eval, lead);
}

static void report_edits(const gp_eval *eval, gp_partitions partitions, const gp_partition *lead,
                         gp_edits edits, gp_decision *decision)
{
    if (join_modes(eval, partitions, lead, &edits)) {
        decision->mode = GP_MODE_ENFORCE;
        decision->faults = NULL;
    }
    gp_write_partitions(eval, partitions, lead, &edits);
    if (!decision->faults)
        decision->faults = edits.fault;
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
    gp_eval *eval = gp_eval_start(policy, site, job, pass, arena);
    if (!eval)
        return decision;
    gp_partitions partitions = gp_list_partitions(eval);
    gp_check_without_gpu(eval, partitions);
    gp_list_candidates(eval, partitions);
    gp_check_candidates(eval, partitions);
    const gp_partition *lead = gp_choose_partition(partitions);
    if (arena->failed)
        return decision;
    report_faults(eval, partitions, lead, &decision);
    if (!gp_decision_refuses(&decision))
        report_edits(eval, partitions, lead, gp_edit_job(eval, partitions, lead), &decision);
    if (must_wait_for_names(eval, decision.mode))
        gp_decision_refuse(&decision, (gp_diagnostic){.code = GP_TRY_AGAIN});
    return decision;
}
