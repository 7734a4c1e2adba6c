/* Narrows the candidates that a job is kept on, but never to where it could not start. */
#include "steps.h"

bool gp_choice_is_viable(const gp_plan *plan, gp_candidates chosen)
{
    const gp_eval *eval = plan->eval;
    bool meets_request = false;
    GP_EACH (each, chosen)
        meets_request |= !each->extra;
    if (!meets_request || chosen.count == plan->kept.count)
        return meets_request;
    GP_EACH (each, plan->kept)
        if (gp_is_required(eval->policy, &eval->filter, each->node) &&
            !gp_candidates_have_node(chosen, each->node))
            return false;
    return gp_has_enough_hosts(eval, chosen) || !gp_has_enough_hosts(eval, plan->kept);
}

bool gp_keep_if_viable(gp_plan *plan, gp_candidates chosen)
{
    if (!gp_choice_is_viable(plan, chosen))
        return false;
    plan->kept = chosen;
    return true;
}
