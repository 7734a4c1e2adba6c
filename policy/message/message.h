/* What people read of a decision. All strings live in the decision's arena. */
#ifndef GP_MESSAGE_H
#define GP_MESSAGE_H

#include "policy/decide/decision.h"

/* The whole text that slurmctld sends, with its Try: lines; "" where the user is told nothing. */
const char *gp_decision_message(const gp_decision *decision);

/* Whether the policy's `log` level asks for this decision. */
bool gp_decision_is_logged(const gp_decision *decision);

/* Adds the fields of one log line: verdict, mode, codes, request, edits, rule and limit. */
void gp_text_add_decision(gp_text *line, const gp_decision *decision);

#endif
