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

/*
 * Leaves a policy only its table, so that it refuses and steers no job but still knows old names
 * and properties. False when memory runs out; the policy is then fit only to be freed.
 */
bool gp_policy_switch_off(gp_policy *policy);

#endif
