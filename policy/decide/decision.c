/* Reads a decision's verdict from its faults and its mode. */
#include "decision.h"

#include "policy/fit/fit.h"

gp_verdict gp_verdict_of(const gp_decision *decision)
{
    if (!decision->faults)
        return GP_ACCEPT;
    if (decision->faults->trial == GP_TRIAL_AUDIT)
        return GP_AUDIT;
    if (decision->mode == GP_MODE_ENFORCE)
        return decision->faults->trial ? GP_WARN : GP_REFUSE;
    return decision->mode == GP_MODE_WARN ? GP_WARN : GP_AUDIT;
}

const char *gp_verdict_name(gp_verdict verdict)
{
    static const char *const names[] = {
        [GP_ACCEPT] = "accept", [GP_REFUSE] = "refuse", [GP_WARN] = "warn", [GP_AUDIT] = "audit"};
    return names[verdict];
}

bool gp_decision_refuses(const gp_decision *decision)
{
    return gp_verdict_of(decision) == GP_REFUSE;
}

bool gp_decision_edits(const gp_decision *decision)
{
    return gp_mode_edits(decision->mode) && !gp_decision_refuses(decision);
}

uint64_t gp_decision_changes(const gp_decision *decision)
{
    return gp_decision_edits(decision) ? gp_job_differences(&decision->asked, &decision->edited)
                                       : 0;
}

gp_decision gp_decision_of(const gp_pass *pass, const gp_job *job)
{
    return (gp_decision){pass->policy, pass->site, pass->arena, .asked = *job, .edited = *job};
}

void gp_decision_refuse(gp_decision *decision, gp_diagnostic fault)
{
    decision->mode = GP_MODE_ENFORCE;
    decision->faults = gp_diagnostic_new(decision->arena, fault);
    decision->nearest = NULL;
    decision->edited = decision->asked;
    decision->notices = NULL;
    decision->kept = (gp_candidates){0};
}

/* Of the modes that any job can have, the strictest. The modes stand in that order. */
static gp_mode strictest_mode(const gp_policy *policy)
{
    gp_mode strictest = GP_MODE_ENFORCE;
    GP_EACH_OF (rule, policy->rules, policy->rule_count) {
        gp_mode mode = (gp_mode)rule->values[GP_SET_MODE].number;
        bool holds_for_all =
            !rule->when.named && !rule->unless.named && !rule->from && !rule->until;
        if (rule->named & GP_BIT(GP_SET_MODE) && (holds_for_all || mode < strictest))
            strictest = mode;
    }
    return strictest;
}

gp_decision gp_decision_past_limit(const gp_pass *pass, const gp_job *job)
{
    gp_decision decision = gp_decision_of(pass, job);
    decision.mode = strictest_mode(pass->policy);
    if (decision.mode != GP_MODE_OFF)
        decision.faults = gp_bad_request(pass->arena, GP_OVER_MANY,
                                         gp_span_of("partitions, QOS, features and hosts"));
    return decision;
}
