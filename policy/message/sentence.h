/* The words for each fault and notice. */
#ifndef GP_SENTENCE_H
#define GP_SENTENCE_H

#include "policy/decide/decision.h"

/* One fault's or notice's sentence, without prefix or code. `where` may be NULL. */
const char *gp_diagnostic_sentence(const gp_decision *decision, const gp_candidate *where,
                                   const gp_diagnostic *diagnostic);

#endif
