/* What the writers of sentences share. */
#ifndef GP_WORDING_H
#define GP_WORDING_H

#include "policy/decide/decision.h"

/* A sentence being written. `where` may be NULL. */
typedef struct {
    gp_text text;
    const gp_decision *decision;
    const gp_candidate *where;
    const gp_diagnostic *diagnostic;
} gp_sentence;

enum { GP_MOST_LISTED = 24 };

/* Whether it is worth adding one more item to a list; if not, ends the list. */
static inline bool gp_may_list(gp_text *list, size_t *count)
{
    if (++*count == GP_MOST_LISTED + 1)
        gp_text_add(list, ", ...");
    return *count <= GP_MOST_LISTED;
}

#endif
