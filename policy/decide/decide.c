/*
 * The way into a decision. Most jobs go through the stages once. Each of these layers may send one
 * through again, and calls the next: rules on trial, `adjust`, `default_qos`, and lists of QOS.
 */

#include "layers.h"

bool gp_policy_concerns(const gp_policy *policy, const gp_job *job)
{
    return policy->index->rules.all_settings & GP_WITHOUT_GPU_SETTINGS ||
           policy->index->has_shards || gp_job_mentions_gpu(job);
}

/* Gives a job that has passed the faults that the rules on trial would find. Its edits stay. */
static void try_trials(gp_decision *decision, gp_pass pass)
{
    if (pass.tests_advice || pass.kind == GP_RECHECK)
        return;
    for (pass.trials = GP_TRIAL_WARN; pass.trials <= GP_TRIAL_AUDIT && !decision->faults;
         pass.trials++) {
        if (!(pass.policy->index->rules.trials & 1U << pass.trials))
            continue;
        gp_decision tried = gp_decide_adjusted(pass, &decision->asked);
        if (!tried.faults || tried.faults->code == GP_TRY_AGAIN || !gp_spend(pass.effort, 0))
            continue;
        tried.faults->trial = pass.trials;
        decision->faults = tried.faults;
        decision->nearest = tried.nearest;
        decision->site_message = tried.site_message;
    }
}

/* Under `audit` a job fits everywhere, so only another pass shows where `enforce` would keep it. */
static void rehearse(gp_decision *decision, gp_pass pass)
{
    bool is_audited = decision->mode == GP_MODE_AUDIT && decision->wants_gpu && !decision->faults;
    if (!is_audited || pass.kind != GP_SUBMISSION || pass.tests_advice)
        return;
    gp_site enforcing = *decision->site;
    enforcing.ends_audit = true;
    pass.site = &enforcing;
    gp_decision tried = gp_decide_adjusted(pass, &decision->asked);
    if (tried.faults || !gp_spend(pass.effort, 0))
        return;
    decision->edited = tried.edited;
    decision->notices = tried.notices;
}

/* Whether the job has a name for its GPUs, or a term of --constraint, that Slurm does not know. */
static bool needs_translating(const gp_pass *pass, const gp_job *job)
{
    const gp_policy *policy = pass->policy;
    gp_request request;
    gp_constraint terms;
    if (gp_request_read(policy, &pass->site->quirks, job, pass->arena, &request) ||
        !gp_constraint_read(policy, job->constraint, pass->arena, &terms))
        return false;
    for (size_t i = 0; i < request.gres_count; i++)
        if (request.gres[i].name && !gp_map_find(&policy->index->gres_types, request.gres[i].type))
            return true;
    return gp_constraint_has(&terms, GP_TERM_MODEL) || gp_constraint_has(&terms, GP_TERM_PROPERTY);
}

gp_decision gp_decide_on(gp_pass pass, const gp_job *job)
{
    if (!pass.effort)
        pass.effort = gp_effort_new(pass.arena, GP_DECISION_STEPS);
    /* A policy that is off has no limits left. Still, only such jobs meet the stages at all. */
    if (pass.policy->is_off && !needs_translating(&pass, job))
        return gp_decision_of(&pass, job);
    /* Idle layers would still cost a page of stack, which each new thread has to fault in. */
    const uint64_t layers = GP_BIT(GP_SET_ADJUST) | GP_BIT(GP_SET_DEFAULT_QOS);
    bool has_layers =
        pass.policy->index->rules.all_settings & layers || gp_has_choices(pass.policy, job);
    gp_decision decision = has_layers ? gp_decide_adjusted(pass, job) : gp_run_stages(pass, job);
    if (pass.policy->is_off)
        return gp_decision_refuses(&decision) ? gp_decision_of(&pass, job) : decision;
    if (!gp_spend(pass.effort, 0))
        return gp_decision_past_limit(&pass, job);
    try_trials(&decision, pass);
    rehearse(&decision, pass);
    return decision;
}

void gp_decide(const gp_policy *policy, const gp_site *site, const gp_job *job, gp_arena *arena,
               gp_decision *decision)
{
    *decision = gp_decide_on((gp_pass){policy, site, arena, .kind = GP_SUBMISSION}, job);
}
