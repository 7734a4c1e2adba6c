/* The search for Try: lines. */
#ifndef GP_SUGGEST_H
#define GP_SUGGEST_H

#include "policy/decide/decision.h"

/* The ways into a refused job, each as it stands after "Try: ". Each has passed the policy. */
gp_names gp_decision_suggestions(const gp_decision *decision);

#endif
