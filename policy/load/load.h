/* From a policy file's bytes to a policy, or to every error in it. */
#ifndef GP_LOAD_H
#define GP_LOAD_H

#include "findings.h"

/*
 * The policy, or NULL with its errors added to `findings`, in file order. Keeps no part of
 * `bytes`. Where memory ran out, it gives NULL and sets `findings->arena.failed`.
 */
gp_policy *gp_policy_load(const char *bytes, size_t length, gp_findings *findings);
void gp_policy_free(gp_policy *policy); /* takes NULL too */

#endif
