/* The search for Try: lines. */
#ifndef GP_SUGGEST_H
#define GP_SUGGEST_H

#include "policy/decide/decision.h"

/* The ways into a refused job, each as it stands after "Try: ". Each has passed the policy. */
gp_names gp_decision_suggestions(const gp_decision *decision);

/* For a job that is accepted on only some node types: what would open the others, or NULL. */
const char *gp_decision_widening(const gp_decision *decision);

/* For a job that is kept off a model that it fits: what would open that model, or NULL. */
const char *gp_decision_opening(const gp_decision *decision, const char *model);

#endif
