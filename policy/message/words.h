/* What people read of a decision. All strings live in the decision's arena. */
#ifndef GP_WORDS_H
#define GP_WORDS_H

#include "policy/decide/decision.h"

/* --- message.c: the text that a user reads, and the line that the log gets. */

/* The whole text that slurmctld sends, with its Try: lines; "" where the user is told nothing. */
const char *gp_decision_message(const gp_decision *decision);

/* Whether the policy's `log` level asks for this decision. */
bool gp_decision_is_logged(const gp_decision *decision);

/* Adds the fields of one log line: verdict, mode, codes, request, edits, rule and limit. */
void gp_text_add_decision(gp_text *line, const gp_decision *decision);

/* --- suggest.c: the search for Try: lines. */

/* The ways into a refused job, each as it stands after "Try: ". Each has passed the policy. */
gp_names gp_decision_suggestions(const gp_decision *decision);

/* For a job that is accepted on only some node types: what would open the others, or NULL. */
const char *gp_decision_widening(const gp_decision *decision);

/* For a job that is kept off a model that it fits: what would open that model, or NULL. */
const char *gp_decision_opening(const gp_decision *decision, const char *model);

/* --- sentences.c and phrases.c: the words for each fault and notice. */

/* One fault's or notice's sentence, without prefix or code. `where` may be NULL. */
const char *gp_diagnostic_sentence(const gp_decision *decision, const gp_candidate *where,
                                   const gp_diagnostic *diagnostic);

/* A diagnostic's `asked` or `allowed` in its own unit: "6", "96G" or "12:00:00". */
const char *gp_diagnostic_figure(const gp_diagnostic *diagnostic, uint64_t figure, gp_arena *arena);

/* A sentence being written. */
typedef struct {
    gp_text text;
    const gp_decision *decision;
    const gp_candidate *where; /* may be NULL */
    const gp_diagnostic *diagnostic;
    uint64_t last_count; /* which an {s} goes by */
} gp_sentence;

/* Adds what a {name} stands for, which may be nothing. */
void gp_add_phrase(gp_sentence *s, gp_span name);

#endif
