/* What to change in a user's options, for each fault. */
#ifndef GP_FIX_H
#define GP_FIX_H

#include "advice.h"
#include "policy/decide/decision.h"
#include "policy/options/options.h"

/* Adds what would fix the faults of a decision on `options`. False where it knows of nothing. */
bool gp_fix_faults(const gp_decision *decision, const gp_options *options, gp_advice *advice);

/* Sets the type of the GPUs named `from`, or of all for NULL. False where there are none. */
bool gp_advise_type(const gp_options *options, const char *from, const char *type, gp_arena *arena,
                    gp_advice *advice);

/* Sets the count of the GPUs in one option. */
bool gp_advise_count(const gp_options *options, gp_option option, uint64_t count, gp_arena *arena,
                     gp_advice *advice);

#endif
