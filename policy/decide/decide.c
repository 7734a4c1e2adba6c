/*
 * The way into a decision. Most jobs go through the stages once. Each of these layers may send one
 * through again, and calls the next: rules on trial, `adjust`, `default_qos`, and lists of QOS.
 */
#include "decide.h"

#include "layers.h"

bool gp_policy_concerns(const gp_policy *policy, const gp_job *job)
{
    return policy->index->rules.all_settings & GP_WITHOUT_GPU_SETTINGS ||
           policy->index->has_shards || gp_job_mentions_gpu(job);
}

/* Gives a job that has passed the faults that the rules on trial would find. Its edits stay. */
static void try_trials(gp_decision *decision, gp_pass pass)
{
    const gp_policy *policy = decision->policy;
    if (pass.tests_advice || pass.kind == GP_RECHECK)
        return;
    for (pass.trials = GP_TRIAL_WARN; pass.trials <= GP_TRIAL_AUDIT && !decision->faults;
         pass.trials++) {
        if (!(policy->index->rules.trials & 1U << pass.trials))
            continue;
        gp_decision tried =
            gp_decide_adjusted(policy, decision->site, &decision->asked, pass, decision->arena);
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
    gp_decision tried =
        gp_decide_adjusted(decision->policy, &enforcing, &decision->asked, pass, decision->arena);
    if (tried.faults || !gp_spend(pass.effort, 0))
        return;
    decision->edited = tried.edited;
    decision->notices = tried.notices;
}

/* Whether the job has a name for its GPUs, or a term of --constraint, that Slurm does not know. */
static bool needs_translating(const gp_policy *policy, const gp_job *job, gp_arena *arena)
{
    gp_request request;
    gp_constraint terms;
    if (gp_request_read(policy, job, arena, &request) ||
        !gp_constraint_read(policy, job->constraint, arena, &terms))
        return false;
    for (size_t i = 0; i < request.gres_count; i++)
        if (request.gres[i].name && !gp_map_find(&policy->index->gres_types, request.gres[i].type))
            return true;
    return gp_constraint_has(&terms, GP_TERM_MODEL) || gp_constraint_has(&terms, GP_TERM_PROPERTY);
}

/* A policy that is switched off has no limits left. Still, only such jobs meet the stages at all.
 */
static gp_decision translate(const gp_policy *policy, const gp_site *site, const gp_job *job,
                             gp_pass pass, gp_arena *arena)
{
    gp_decision plain = gp_decision_of(policy, site, job, arena);
    if (!needs_translating(policy, job, arena))
        return plain;
    gp_decision translated = gp_decide_adjusted(policy, site, job, pass, arena);
    return gp_decision_refuses(&translated) ? plain : translated;
}

void gp_decide_on(const gp_policy *policy, const gp_site *site, const gp_job *job, gp_pass pass,
                  gp_arena *arena, gp_decision *decision)
{
    if (!pass.effort)
        pass.effort = gp_effort_new(arena, GP_DECISION_STEPS);
    if (policy->is_off) {
        *decision = translate(policy, site, job, pass, arena);
        return;
    }
    *decision = gp_decide_adjusted(policy, site, job, pass, arena);
    if (!gp_spend(pass.effort, 0)) {
        *decision = gp_decision_past_limit(policy, site, job, arena);
        return;
    }
    try_trials(decision, pass);
    rehearse(decision, pass);
}

void gp_decide(const gp_policy *policy, const gp_site *site, const gp_job *job, gp_arena *arena,
               gp_decision *decision)
{
    gp_decide_on(policy, site, job, (gp_pass){.kind = GP_SUBMISSION}, arena, decision);
}
