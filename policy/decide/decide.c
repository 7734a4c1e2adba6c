/*
 * The way into a decision. Most jobs go through the stages once. Each of these layers may send one
 * through again, and calls the next: rules on trial, `adjust`, `default_qos`, and lists of QOS.
 */
#include "decide.h"

#include "adjust.h"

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

void gp_decide_on(const gp_policy *policy, const gp_site *site, const gp_job *job, gp_pass pass,
                  gp_arena *arena, gp_decision *decision)
{
    if (!pass.effort)
        pass.effort = gp_effort_new(arena, GP_DECISION_STEPS);
    *decision = gp_decide_adjusted(policy, site, job, pass, arena);
    if (gp_spend(pass.effort, 0))
        try_trials(decision, pass);
    else
        *decision = gp_decision_past_limit(policy, site, job, arena);
}

void gp_decide(const gp_policy *policy, const gp_site *site, const gp_job *job, gp_arena *arena,
               gp_decision *decision)
{
    gp_decide_on(policy, site, job, (gp_pass){.kind = GP_SUBMISSION}, arena, decision);
}
