/* A scratch folder with a policy file and a state folder, and the policy cache watching them. */
#ifndef GP_TESTS_WATCHED_H
#define GP_TESTS_WATCHED_H

#include <stdatomic.h>

#include "plugin/state/in_force.h"
#include "plugin/state/state_files.h"

/* The scratch folder is the working directory from watched_enter to watched_leave. */
#define WATCHED_POLICY "gpu_policy.json"
#define WATCHED_KEPT "state/" STATE_KEPT_FILE
#define WATCHED_CLUSTER "state/" STATE_CLUSTER_FILE
#define WATCHED_STATUS "state/" STATE_STATUS_FILE

extern atomic_bool watched_is_standby;
extern unsigned watched_controllers; /* as the next start sees it */

/* cmocka's set-up and tear-down. */
int watched_enter(void **state);
int watched_leave(void **state);

/* Starts or restarts the cache, with an empty log. */
void watched_start(void);

/* Returns once the watcher has made a whole look that began after the call. */
void watched_settle(void);

/* Holds the watcher between two looks, until the next watched_settle or watched_start. */
void watched_hold(void);

/* Lets a held watcher make one more look. */
void watched_look_once(void);

/* Saves by rename. */
void watched_save(const char *path, const char *contents);

/* A valid policy whose `help` is `name`; the string lasts until the next call. */
const char *watched_policy(const char *name);

/* The `help` of the policy in force, else "(none)" or "(lost)"; it lasts until the next call. */
const char *watched_in_force(void);

/* How many lines of the log hold this text. */
size_t watched_logged(const char *text);

#endif
