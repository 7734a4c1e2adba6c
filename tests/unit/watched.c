/* The fixture of the tests that run the policy cache's thread. */
#include "watched.h"

#include <setjmp.h>

#include <cmocka.h>
#include <fcntl.h>
#include <ftw.h>
#include <limits.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "plugin/common/slurmctld.h"

enum { LINES = 64, LINE_BYTES = 4096, POLL_US = 500, POLLS = 120000 };

atomic_bool watched_is_standby;
unsigned watched_controllers;

static char folder[PATH_MAX];
static int home;
static atomic_bool is_held;
static atomic_uint looks, last_look = UINT_MAX;
static pthread_mutex_t log_lock = PTHREAD_MUTEX_INITIALIZER;
static char lines[LINES][LINE_BYTES];
static size_t line_count;

__attribute__((format(printf, 2, 0))) static void record(const char *level, const char *form,
                                                         va_list values)
{
    char line[LINE_BYTES / 2];
    (void)vsnprintf(line, sizeof(line), form, values);
    pthread_mutex_lock(&log_lock);
    (void)snprintf(lines[line_count++ % LINES], LINE_BYTES, "%s: %s", level,
                   line + strlen("gpu_policy: "));
    pthread_mutex_unlock(&log_lock);
}

void slurm_info(const char *form, ...)
{
    va_list values;
    va_start(values, form);
    record("info", form, values);
    va_end(values);
}

void slurm_error(const char *form, ...)
{
    va_list values;
    va_start(values, form);
    record("error", form, values);
    va_end(values);
}

size_t watched_logged(const char *text)
{
    size_t count = 0;
    pthread_mutex_lock(&log_lock);
    for (size_t i = 0; i < line_count && i < LINES; i++)
        count += strstr(lines[i], text) != NULL;
    pthread_mutex_unlock(&log_lock);
    return count;
}

/* The watcher asks this once in every look, which makes it the tests' clock. */
static bool in_control(void)
{
    for (looks++; looks >= last_look; usleep(POLL_US))
        is_held = true;
    is_held = false;
    return !watched_is_standby;
}

static void await_look(unsigned number)
{
    for (int i = 0; i < POLLS && looks < number; i++)
        usleep(POLL_US);
    assert_true(looks >= number);
}

void watched_settle(void)
{
    last_look = UINT_MAX;
    await_look(looks + 3);
}

void watched_hold(void)
{
    last_look = 0;
    while (!is_held)
        usleep(POLL_US);
}

void watched_look_once(void)
{
    last_look = looks + 1;
    await_look(last_look);
}

void watched_start(void)
{
    last_look = UINT_MAX;
    policy_cache_stop();
    line_count = 0;
    const policy_cache_config config = {.policy_path = WATCHED_POLICY,
                                        .state_dir = "state",
                                        .in_control = in_control,
                                        .poll_ms = 1,
                                        .controller = watched_is_standby,
                                        .controller_count = watched_controllers};
    assert_true(policy_cache_start(&config));
}

int watched_enter(void **state)
{
    (void)state;
    const char *parent = getenv("TMPDIR");
    (void)snprintf(folder, sizeof(folder), "%s/gpu-policy-XXXXXX", parent ? parent : "/tmp");
    watched_is_standby = false;
    watched_controllers = 1;
    home = open(".", O_RDONLY);
    return mkdtemp(folder) && chdir(folder) == 0 ? mkdir("state", 0700) : -1;
}

static int remove_entry(const char *path, const struct stat *info, int kind, struct FTW *where)
{
    (void)info, (void)kind, (void)where;
    return remove(path);
}

int watched_leave(void **state)
{
    (void)state;
    last_look = UINT_MAX;
    policy_cache_stop();
    return fchdir(home) || close(home) ? -1 : nftw(folder, remove_entry, 4, FTW_DEPTH | FTW_PHYS);
}

void watched_save(const char *path, const char *contents)
{
    FILE *draft = fopen("draft", "w");
    assert_true(draft && fputs(contents, draft) >= 0 && fclose(draft) == 0);
    assert_int_equal(rename("draft", path), 0);
}

const char *watched_policy(const char *name)
{
    static char policy[256];
    (void)snprintf(policy, sizeof(policy),
                   "{\"version\": 1, \"help\": \"%s\",\n"
                   " \"node_types\": {\"n\": {\"gpus\": {\"a100\": 4}, \"cpus\": 16}}}\n",
                   name);
    return policy;
}

const char *watched_in_force(void)
{
    static char name[64];
    policy_lease lease = policy_cache_acquire();
    const char *missing = lease.had_policy ? "(lost)" : "(none)";
    (void)snprintf(name, sizeof(name), "%s", lease.policy ? lease.policy->help : missing);
    policy_cache_release(&lease);
    return name;
}
