/* Keeping a job off some node types: by features that they lack, or by their hosts. */
#ifndef GP_EXCLUDE_H
#define GP_EXCLUDE_H

#include "policy/fit/partitions.h"

/* Adds `&` clauses that every `good` node meets, and takes those that they exclude out of `bad`. */
void gp_exclude_by_features(const gp_eval *eval, const gp_node_types *good, gp_node_types *bad,
                            gp_text *clauses);

/* Keeps a job off the `hosts` of these node types. */
void gp_exclude_hosts(const gp_eval *eval, const gp_node_types *excluded, gp_job *job);

#endif
