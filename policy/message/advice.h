/* A change to a user's options: finding it, and its words as a Try: line. */
#ifndef GP_ADVICE_H
#define GP_ADVICE_H

#include "policy/decide/decision.h"

/* --- advice.c: a change to a user's options, and its words as a Try: line. */

typedef struct {
    gp_options added; /* typed after the user's own; `client` is the one to use */
    uint64_t removed; /* a bit for each option */
} gp_advice;

/* The options that the user would have typed, had they taken the advice. */
gp_options gp_advised_options(const gp_options *typed, const gp_advice *advice);

/* A figure as this option takes it: "6", "96G" or "12:00:00". */
const char *gp_figure_text(gp_option option, uint64_t figure, gp_arena *arena);

/* What stands after "Try: ". NULL for no change, or one that could not be pasted into a shell. */
const char *gp_advice_text(const gp_options *typed, const gp_advice *advice, gp_arena *arena);

/* --- fix.c: what to change in a user's options, for each fault. */

/* Adds what would fix the faults of a decision on `options`. False where it knows of nothing. */
bool gp_fix_faults(const gp_decision *decision, const gp_options *options, gp_advice *advice);

/* Sets the type of the GPUs named `from`, or of all for NULL. False where there are none. */
bool gp_advise_type(const gp_options *options, const char *from, const char *type, gp_arena *arena,
                    gp_advice *advice);

/* Sets the count of the GPUs in one option. */
bool gp_advise_count(const gp_options *options, gp_option option, uint64_t count, gp_arena *arena,
                     gp_advice *advice);

#endif
