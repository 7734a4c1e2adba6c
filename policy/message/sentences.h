/* The sentences of faults and notices. */
#ifndef GP_SENTENCES_H
#define GP_SENTENCES_H

#include "policy/decide/decision.h"

/* --- What the writers of sentences share. */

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

/* --- sentence.c: the words for each fault and notice. */

/* One fault's or notice's sentence, without prefix or code. `where` may be NULL. */
const char *gp_diagnostic_sentence(const gp_decision *decision, const gp_candidate *where,
                                   const gp_diagnostic *diagnostic);

/* --- size_sentence.c: the words for a job's faults of size: what was asked, and what is allowed.
 */

void gp_say_unclear_gpus(gp_sentence *s);
void gp_say_too_many_gpus(gp_sentence *s);
void gp_say_too_few_gpus(gp_sentence *s);
void gp_say_gpu_count(gp_sentence *s);
void gp_say_too_many_nodes(gp_sentence *s);
void gp_say_whole_node(gp_sentence *s);
void gp_say_too_many_tasks(gp_sentence *s);
void gp_say_too_many_cpus(gp_sentence *s);
void gp_say_too_few_cpus(gp_sentence *s);
void gp_say_too_much_memory(gp_sentence *s);
void gp_say_too_long(gp_sentence *s);
void gp_say_too_short(gp_sentence *s);

/* --- notice_sentence.c: the words for what was done to an accepted job. */

void gp_say_gpu_added(gp_sentence *s);
void gp_say_lowered(gp_sentence *s);
void gp_say_narrowed(gp_sentence *s);
void gp_say_renamed(gp_sentence *s);
void gp_say_moved(gp_sentence *s);
void gp_say_pair(gp_sentence *s);
void gp_say_no_pair(gp_sentence *s);
void gp_say_cost(gp_sentence *s);
void gp_say_adjusted(gp_sentence *s);

/* A fault, but one that gives the reasons of `moved`. */
void gp_say_partition_list(gp_sentence *s);

#endif
