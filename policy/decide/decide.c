/* The way into a decision. */
#include "decide.h"

#include "choices.h"
#include "policy/request/effort.h"

bool gp_policy_concerns(const gp_policy *policy, const gp_job *job)
{
    return policy->index->rules.all_settings & GP_WITHOUT_GPU_SETTINGS ||
           policy->index->has_shards || gp_job_mentions_gpu(job);
}

void gp_decide_on(const gp_policy *policy, const gp_site *site, const gp_job *job, gp_pass pass,
                  gp_arena *arena, gp_decision *decision)
{
    if (gp_effort(policy, job) <= GP_MAX_EFFORT || !gp_job_asks_for_gpu(job)) {
        *decision = gp_decide_choices(policy, site, job, pass, arena);
        return;
    }
    *decision = gp_decision_of(policy, site, job, arena);
    decision->faults =
        gp_bad_request(arena, GP_OVER_MANY, gp_span_of("partitions, QOS, features and hosts"));
}

void gp_decide(const gp_policy *policy, const gp_site *site, const gp_job *job, gp_arena *arena,
               gp_decision *decision)
{
    gp_decide_on(policy, site, job, (gp_pass){.kind = GP_SUBMISSION}, arena, decision);
}
