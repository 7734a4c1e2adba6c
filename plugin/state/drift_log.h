/* Tells of each drift once: of the table from the cluster, and of a backup from the controller. */
#ifndef GP_DRIFT_LOG_H
#define GP_DRIFT_LOG_H

#include "state_store.h"

/* Zeroed but for `log`, it has told of nothing. */
typedef struct {
    void (*log)(bool is_error, const char *line);
    gp_arena arena;
    gp_map told; /* the lines for the last policy */
    unsigned looks_apart[STATE_MOST_CONTROLLERS];
} drift_log;

/* Logs the drift that the policy before did not have. */
void drift_log_nodes(drift_log *drift, const gp_policy *policy);

/*
 * Compares each other controller's policy with the one in `status`, and notes there those that have
 * differed for several calls in a row. Returns whether that has changed `status`.
 */
bool drift_log_backups(drift_log *drift, const char *state_dir, unsigned controller,
                       unsigned controller_count, state_status *status);

void drift_log_free(drift_log *drift);

#endif
