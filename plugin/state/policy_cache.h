/*
 * The policy in force. A watcher thread follows the policy file, fits the policy to the cluster,
 * and swaps a new one in only once it is whole. Jobs borrow the policy, and never wait for a load
 * or a disk.
 */
#ifndef GP_POLICY_CACHE_H
#define GP_POLICY_CACHE_H

#include "policy_lease.h"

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

#endif
