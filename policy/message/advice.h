/* A change to a user's options, and its words as a Try: line. */
#ifndef GP_ADVICE_H
#define GP_ADVICE_H

#include "policy/options/option.h"

typedef struct {
    gp_options added; /* typed after the user's own; `client` is the one to use */
    uint64_t removed; /* a bit for each option */
} gp_advice;

/* The options that the user would have typed, had they taken the advice. */
gp_options gp_advised_options(const gp_options *typed, const gp_advice *advice);

/* A figure as this option takes it: "6", "96G" or "12:00:00". */
const char *gp_figure_text(gp_option option, uint64_t figure, gp_arena *arena);

/*
 * What stands after "Try: ". NULL for no change, or for one that could not be pasted into a shell.
 */
const char *gp_advice_text(const gp_options *typed, const gp_advice *advice, gp_arena *arena);

#endif
