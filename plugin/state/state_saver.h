/* Keeps the state folder up to date. A write that fails is logged once, and tried at each call. */
#ifndef GP_STATE_SAVER_H
#define GP_STATE_SAVER_H

#include "state_store.h"

typedef struct {
    bool is_current; /* the caller clears it when there is something new to save */
    int last_errno;
} saved_file;

typedef struct {
    const char *state_dir;
    void (*log)(bool is_error, const char *line);
    saved_file policy, cluster, status, counters;
    char policy_error[128];
    uint64_t counted_calls, counters_due_ms;
} state_saver;

/* Notes in `status` why no copy could be kept. */
void state_save_policy(state_saver *saver, gp_span bytes, state_status *status);
void state_save_cluster(state_saver *saver, gp_span bytes);

/* `backup` is as for state_write_status. */
void state_save_status(state_saver *saver, unsigned backup, const state_status *status);

/* At the first call, and then at most every two seconds, if they have moved. */
void state_save_counters(state_saver *saver);

#endif
