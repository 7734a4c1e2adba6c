/* A decision from end to end. Read gp_run_stages, at the bottom, first. */
#include "layers.h"

/* Whether the job, edited for other partitions, is as well held in this one, and could run. */
static bool also_serves(const gp_eval *eval, const gp_partition *partition,
                        const gp_partition *lead, const gp_edits *edits)
{
    gp_job edited = edits->job;
    if (!gp_mode_edits(partition->mode))
        return gp_job_same(&edited, &eval->request.job) ||
               gp_has_place_in(eval, partition, &edited);
    if (!gp_partition_lets_in(partition, lead))
        return false;
    edited.partition = partition->name;
    gp_pass recheck = gp_recheck_after(&eval->pass);
    recheck.has_moved = true;
    gp_decision alone = gp_run_stages(recheck, &edited);
    if (gp_decision_refuses(&alone) || !gp_job_same(&edited, &alone.edited))
        return false;
    bool could_run = false;
    GP_EACH (each, alone.candidates) {
        /* The way to a pair holds only on the node types that it was chosen for. */
        if (edits->is_linked && !gp_candidates_have_node(edits->kept, each->node))
            return false;
        could_run |= !each->extra && gp_could_hold(each);
    }
    return could_run || !alone.wants_gpu;
}

static void keep_all_that_are_served(const gp_eval *eval, const gp_partition *lead, gp_edits *edits)
{
    GP_EACH (each, edits->set_aside) {
        if (!also_serves(eval, each, lead, edits))
            continue;
        GP_APPEND(eval->arena, &edits->partitions, each);
        bool is_spared = gp_names_hold(&eval->lenient, gp_span_of(each->name));
        if (is_spared && eval->request.gres_count && gp_edits_cost(eval, each, edits))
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
    bool lacks_names =
        eval->sender.rules_need_identity && eval->site->identity && !eval->sender.identity;
    return lacks_names && (mode == GP_MODE_ENFORCE || mode_is_personal);
}

static void report_faults(const gp_eval *eval, gp_partitions partitions, const gp_partition *lead,
                          gp_decision *decision)
{
    *decision = gp_decision_of(&eval->pass, &decision->asked);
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
        eval->lenient.count ? gp_overruling_partition(eval, usable, lead, &edits) : NULL;
    if (lenient) {
        lead = lenient;
        edits = (gp_edits){.job = eval->request.job};
        report_faults(eval, usable, lead, decision);
    }
    GP_EACH (each, all)
        if (!GP_HOLDS(usable, each) && !each->routed && !lead->routed)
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

gp_decision gp_run_stages(gp_pass pass, const gp_job *job)
{
    gp_decision decision = gp_decision_of(&pass, job);
    uint64_t hosts = gp_host_list_steps(pass.policy, job->nodelist) +
                     gp_host_list_steps(pass.policy, job->exclude);
    if (!gp_spend(pass.effort, hosts))
        return gp_decision_past_limit(&pass, job);
    gp_eval *eval = gp_eval_start(pass, job);
    if (!eval)
        return decision;
    gp_partitions partitions = gp_list_partitions(eval);
    gp_spend(pass.effort, GP_PARTITION_STEPS * partitions.count);
    gp_check_without_gpu(eval, partitions);
    gp_list_candidates(eval, partitions);
    gp_propose_and_check(eval, partitions);
    if (pass.arena->failed || !gp_spend(pass.effort, 0))
        return gp_decision_past_limit(&pass, job);
    decide_among(eval, partitions, partitions, &decision);
    if (partitions.count > 1)
        decide_without_barred(eval, partitions, &decision);
    else if (pass.tests_advice && gp_lets_in_for_nothing(eval, partitions.items[0]))
        gp_decision_refuse(&decision,
                           (gp_diagnostic){.code = GP_NO_SUCH_GPU, .variant = GP_BY_HOSTS});
    if (must_wait_for_names(eval, decision.mode))
        gp_decision_refuse(&decision, (gp_diagnostic){.code = GP_TRY_AGAIN});
    return decision;
}
