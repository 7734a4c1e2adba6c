/* What the hooks and the poller have of the policy in force, and of the state folder. */
#ifndef GP_IN_FORCE_H
#define GP_IN_FORCE_H

#include "policy/gpu_policy.h"

/*
 * --- policy_cache.c: a watcher thread follows the policy file, fits the policy to the cluster, and
 * swaps a new one in only once it is whole.
 */

typedef struct {
    const char *policy_path, *state_dir;   /* both are copied */
    bool (*in_control)(void);              /* a standby only reads the state. NULL: always */
    unsigned poll_ms;                      /* between looks at the file; 0 for the default */
    unsigned controller, controller_count; /* this one's place among SlurmctldHost, from 0 */
} policy_cache_config;

/*
 * Makes the first load, and starts the watcher. A bad policy is no failure: false means that
 * there was no thread to be had, and leaves nothing to stop.
 */
bool policy_cache_start(const policy_cache_config *config);

/* Joins the watcher and frees the policy. It may be called twice, and start may follow it. */
void policy_cache_stop(void);

/* Reads the cluster's text, on any thread, for the watcher. False when memory runs out. */
bool policy_cache_offer_cluster(const char *text);

/* --- policy_lease.c: jobs borrow the policy, and never wait for a load or a disk. */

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

/* --- counters.c: the hooks only add to numbers in memory, which the watcher saves. */

void counters_start(void);

/* `codes` has the GP_BIT of each fault and notice. */
void counters_add_decision(gp_verdict verdict, uint64_t codes);

/* Take counters_clock() at the start of a call, and pass it here at its end. */
uint64_t counters_clock(void);
void counters_add_call(uint64_t started);

/* It moves whenever any counter has. */
uint64_t counters_calls(void);

/* The file's text. It is whole unless the arena has failed. */
gp_span counters_json(gp_arena *arena);

#endif
