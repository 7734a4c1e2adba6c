/* A job's --exclude, sorted into the node types that it closes whole, and the other hosts. */
#ifndef GP_EXCLUSIONS_H
#define GP_EXCLUSIONS_H

#include "policy/config/policy.h"
#include "policy/util/effort.h"

typedef struct {
    const bool *closed; /* by node type; NULL where none is */
    const char *others;
} gp_exclusions;

/* A list that is bad, or too long for the effort, is all `others`. */
gp_exclusions gp_exclusions_read(const gp_policy *policy, const char *list, gp_effort *effort,
                                 gp_arena *arena);
const char *gp_exclusions_write(const gp_policy *policy, gp_exclusions exclusions, gp_arena *arena);

/*
 * The same hosts, spelled as the policy spells them. Slurm sorts and merges a job's list, so two
 * can be compared only in this form. It is also the form that is quick to read again.
 */
const char *gp_exclusions_tidy(const gp_policy *policy, const char *list, gp_effort *effort,
                               gp_arena *arena);

#endif
