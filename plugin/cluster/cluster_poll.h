/* A thread that follows the cluster, and hands each change to the policy cache. */
#ifndef GP_CLUSTER_POLL_H
#define GP_CLUSTER_POLL_H

#include <stdbool.h>

/* False where there was no thread to be had. It may be called again without a stop. */
bool cluster_poll_start(void);

/*
 * Gives up after a moment on a thread that waits for an answer, as it may for our caller's locks.
 */
void cluster_poll_stop(void);

#endif
