/* The policy in force: the watcher publishes it, and the hooks borrow it. */
#ifndef GP_POLICY_LEASE_H
#define GP_POLICY_LEASE_H

#include "policy/gpu_policy.h"

enum { CLUSTER_PATIENCE_SECONDS = 10 };

typedef struct {
    const gp_policy *policy; /* NULL where none is in force */
    bool had_policy;         /* this cluster has, or has had, a policy */
    bool concerns_all; /* gp_policy_concerns every job; here, so that the others need not read it */
    bool awaits_cluster; /* Slurm has yet to describe it, and a job had better come back */
} policy_lease;

/* The policy stays whole and alive until its release. Neither call allocates or frees. */
policy_lease policy_cache_acquire(void);
void policy_cache_release(policy_lease *lease);

/*
 * Puts `policy`, which may be NULL, in force and takes it over. Then waits for the leases on the
 * one before, and frees that. For one thread at a time.
 */
void policy_publish(gp_policy *policy, bool had_policy);

/* While this holds, leases say so, until CLUSTER_PATIENCE_SECONDS after the first of them. */
void policy_await_cluster(bool awaits);

#endif
