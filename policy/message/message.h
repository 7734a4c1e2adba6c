/* What people read of a decision. All strings live in the decision's arena. */
#ifndef GP_MESSAGE_H
#define GP_MESSAGE_H

#include "policy/decide/decide.h"

/* The whole text that slurmctld sends, with its Try: lines; "" where the user is told nothing. */
const char *gp_decision_message(const gp_decision *decision);

/* One fault's or notice's sentence, without prefix or code. `where` may be NULL. */
const char *gp_diagnostic_sentence(const gp_decision *decision, const gp_candidate *where,
                                   const gp_diagnostic *diagnostic);

/* The ways into a refused job, each as it stands after "Try: ". Each has passed the policy. */
gp_names gp_decision_suggestions(const gp_decision *decision);

/* Whether the policy's `log` level asks for this decision. */
bool gp_decision_is_logged(const gp_decision *decision);

/* Adds the fields of one log line: verdict, mode, codes, request and edits. */
void gp_text_add_decision(gp_text *line, const gp_decision *decision);

#endif
