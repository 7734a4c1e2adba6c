/* Reading and writing the files of state_files.h. */
#ifndef GP_STATE_STORE_H
#define GP_STATE_STORE_H

#include <limits.h>
#include <time.h>

#include "policy/gpu_policy.h"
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

/* Each returns 0 or an errno. After a failure, or a crash, a file is the one from before. */
int state_keep(const char *state_dir, const char *name, gp_span bytes); /* for SlurmUser only */
int state_show(const char *state_dir, const char *name, gp_span bytes); /* for all to read */

/* `backup` is the number of a controller on standby, or 0 for the one in control. */
int state_write_status(const char *state_dir, unsigned backup, const state_status *status);
bool state_read_backup(const char *state_dir, unsigned backup, state_backup *found);

/* As gp_file_read. */
const char *state_read(const char *state_dir, const char *name, gp_arena *arena, gp_span *bytes);

/* Whether either file shows that a policy was once in force here. In doubt, one was. */
bool state_shows_a_policy(const char *state_dir);

/* Whether STATE_OFF_FILE is there; `was_off` where the folder cannot be read. */
bool state_is_off(const char *state_dir, bool was_off);

#endif
