/* The watcher's own: the files of state_files.h, when to write them, and the log's drift lines. */
#ifndef GP_STATE_H
#define GP_STATE_H

#include <limits.h>
#include <sys/types.h>

#include "plugin/common/slurmctld.h"
#include "state_files.h"

enum { STATE_MOST_CONTROLLERS = 8 };

typedef struct {
    char host[HOST_NAME_MAX + 1]; /* "" for no backup */
    bool has_policy;
    uint32_t checksum;
} state_backup;

typedef struct {
    const char *policy_path, *source;
    const char *file_error, *kept_error; /* NULL where there is none */
    uint32_t checksum;
    time_t loaded_at; /* 0: no policy is in force */
    unsigned load_errors;
    bool is_off;
    state_backup stale_backups[STATE_MOST_CONTROLLERS];
} state_status;

/* The policy may be private to SlurmUser; its status is for whoever can enter the folder. */
enum { STATE_PRIVATE = 0600, STATE_PUBLIC = 0644 };

/* Returns 0 or an errno. After a failure, or a crash, the file is the one from before. */
int state_write(const char *state_dir, const char *name, mode_t mode, gp_span bytes);

/* `backup` is the number of a controller on standby, or 0 for the one in control. */
int state_write_status(const char *state_dir, unsigned backup, const state_status *status);
bool state_read_backup(const char *state_dir, unsigned backup, state_backup *found);

/* As gp_file_read. */
const char *state_read(const char *state_dir, const char *name, gp_arena *arena, gp_span *bytes);

/* Whether either file shows that a policy was once in force here. In doubt, one was. */
bool state_shows_a_policy(const char *state_dir);

/* Whether STATE_OFF_FILE is there; `was_off` where the folder cannot be read. */
bool state_is_off(const char *state_dir, bool was_off);

/* A write that fails is logged once, and tried at each call. */
typedef struct {
    bool is_current; /* the caller clears it when there is something new to save */
    int last_errno;
} saved_file;

typedef struct {
    const char *state_dir;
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

/* Tells of each drift once. Zeroed, it has told of nothing. */
typedef struct {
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

#endif
