/* The `forbid` and `require` settings. */
#ifndef GP_OPTION_RULES_H
#define GP_OPTION_RULES_H

#include "eval.h"

/* Adds a candidate's faults for the options that the job has or lacks. */
void gp_check_options(gp_eval *eval, gp_candidate *where);

#endif
