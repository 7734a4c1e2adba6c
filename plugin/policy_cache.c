/*
 * The life of a policy: which one is in force, and what the log and the state folder say of it.
 *
 * The watcher reads the file and compares its bytes. inotify misses saves from another NFS client,
 * and timestamps miss two saves within one tick; the bytes miss nothing, whatever was swapped,
 * renamed or chmodded on the way to them.
 */
#include "policy_cache.h"

#include <limits.h>
#include <stdio.h>
#include <string.h>

#include "state_store.h"
#include "worker.h"

enum { POLL_MS = 250, SETTLE_FRACTION = 5, LINE_BYTES = 2048, ERROR_BYTES = 1024 };

/* One look at a file: its bytes, or else why it could not be read. */
typedef struct {
    gp_arena arena;
    gp_span bytes;
    const char *error;
} reading;

static void watch(void);

static worker watcher = {.name = "gpu_policy", .work = watch, .lock = PTHREAD_MUTEX_INITIALIZER};

/* The watcher's alone, once it runs. */
static struct {
    policy_cache_config config;
    char policy_path[PATH_MAX], state_dir[PATH_MAX];
    reading file;     /* as last judged */
    reading kept;     /* as last rejected */
    reading in_force; /* the bytes behind the policy, to be kept */
    state_status status;
    char file_error[ERROR_BYTES], kept_error[ERROR_BYTES];
    bool kept_is_current, status_is_current;
    int keep_errno, status_errno; /* as last logged */
} cache;

/* It needs no memory, since it must be able to say that there is none. */
__attribute__((format(printf, 2, 3))) static void say(bool is_error, const char *format, ...)
{
    char line[LINE_BYTES];
    va_list values;
    va_start(values, format);
    (void)vsnprintf(line, sizeof(line), format, values);
    va_end(values);
    cache.config.log(is_error, line);
}

static bool same_reading(const reading *a, const reading *b)
{
    if (a->error || b->error)
        return gp_same_text(a->error, b->error);
    return a->bytes.start && b->bytes.start && a->bytes.length == b->bytes.length &&
           memcmp(a->bytes.start, b->bytes.start, a->bytes.length) == 0;
}

static void replace_reading(reading *old, reading *fresh)
{
    gp_arena_free(&old->arena);
    *old = *fresh;
    *fresh = (reading){0};
}

static reading read_policy_file(void)
{
    reading file = {0};
    file.error = gp_file_read(cache.policy_path, &file.arena, &file.bytes);
    return file;
}

static void describe_findings(const gp_findings *findings, const char *name, char *why)
{
    gp_arena arena = {0};
    gp_text text = gp_text_in(&arena);
    gp_text_add_finding(&text, name, &findings->items[0]);
    if (findings->count > 1)
        gp_text_printf(&text, " (and %ju more; run gpu-policy check)",
                       (uint64_t)findings->count - 1);
    if (!arena.failed)
        (void)snprintf(why, ERROR_BYTES, "%s", gp_text_string(&text));
    gp_arena_free(&arena);
}

static bool put_in_force(gp_policy *policy, gp_span bytes, const char *source)
{
    reading copy = {.bytes.length = bytes.length};
    copy.bytes.start = gp_arena_copy(&copy.arena, bytes.start, bytes.length);
    if (!copy.bytes.start) {
        gp_policy_free(policy);
        return false;
    }
    replace_reading(&cache.in_force, &copy);
    policy_publish(policy, true);
    cache.status.source = source;
    cache.status.checksum = gp_checksum(bytes);
    cache.status.loaded_at = time(NULL);
    cache.status_is_current = cache.kept_is_current = false;
    return true;
}

typedef enum { LOADED, REJECTED, OUT_OF_MEMORY } outcome;

/* Puts what was read in force; or rejects it, and writes ERROR_BYTES of `why`. */
static outcome load(const reading *file, const char *name, const char *source, char *why)
{
    why[0] = '\0';
    if (file->arena.failed)
        return OUT_OF_MEMORY;
    if (file->error) {
        (void)snprintf(why, ERROR_BYTES, "%.512s: %s", name, file->error);
        return REJECTED;
    }
    gp_findings findings = {0};
    gp_policy *policy = gp_policy_load(file->bytes.start, file->bytes.length, &findings);
    if (!policy && findings.count && !findings.arena.failed)
        describe_findings(&findings, name, why);
    gp_findings_free(&findings);
    if (!policy || !put_in_force(policy, file->bytes, source))
        return why[0] ? REJECTED : OUT_OF_MEMORY;
    say(false, "loaded %s, checksum %u", name, cache.status.checksum);
    return LOADED;
}

/* Sleeps between two looks. False when the watcher is to stop. */
static bool pause_for(unsigned ms)
{
    uint64_t deadline_ms = worker_now_ms() + ms;
    pthread_mutex_lock(&watcher.lock);
    while (!watcher.stopping && worker_wait(&watcher, deadline_ms))
        continue;
    bool carry_on = !watcher.stopping;
    pthread_mutex_unlock(&watcher.lock);
    return carry_on;
}

/* An editor that saves in place may be half way through, so a change must be seen twice. */
static bool has_settled(const reading *file)
{
    if (!pause_for(cache.config.poll_ms / SETTLE_FRACTION))
        return false;
    reading again = read_policy_file();
    bool settled = same_reading(file, &again);
    gp_arena_free(&again.arena);
    return settled;
}

/* Takes over `file`. True where there is something new to complain of. */
static bool judge_file(reading *file)
{
    static const char no_memory[] = "out of memory while loading the policy file";
    bool lacked_memory = cache.status.file_error == no_memory;
    outcome result = load(file, cache.policy_path, SOURCE_FILE, cache.file_error);
    /* The file is not at fault for a lack of memory, so the next look tries it again. */
    replace_reading(&cache.file, result == OUT_OF_MEMORY ? &(reading){0} : file);
    cache.status.file_error = result == LOADED     ? NULL
                              : result == REJECTED ? cache.file_error
                                                   : no_memory;
    if (result == OUT_OF_MEMORY && lacked_memory)
        return false;
    cache.status_is_current = false;
    return result != LOADED;
}

static void fall_back_on_kept_copy(void)
{
    reading kept = {0};
    kept.error = state_read_kept(cache.state_dir, &kept.arena, &kept.bytes);
    if (!same_reading(&kept, &cache.kept) && !same_reading(&kept, &cache.in_force)) {
        char why[ERROR_BYTES];
        outcome result = load(&kept, STATE_KEPT_FILE, SOURCE_KEPT, why);
        if (result == REJECTED && state_shows_a_policy(cache.state_dir))
            say(true, "cannot use the kept copy: %s", why);
        if (result == REJECTED)
            replace_reading(&cache.kept, &kept);
    }
    gp_arena_free(&kept.arena);
}

/* With no policy in force, jobs pass only where there has never been one. True on a change. */
static bool settle_for_nothing(void)
{
    const char *source = state_shows_a_policy(cache.state_dir) ? SOURCE_LOST : SOURCE_NONE;
    if (gp_same_text(source, cache.status.source))
        return false;
    policy_publish(NULL, gp_same_text(source, SOURCE_LOST));
    cache.status.source = source;
    cache.status_is_current = false;
    return true;
}

static void complain(void)
{
    const state_status *status = &cache.status;
    if (status->loaded_at)
        say(true, "%s; the policy with checksum %u stays in force", status->file_error,
            status->checksum);
    else if (gp_same_text(status->source, SOURCE_LOST))
        say(true, "%s; GPU jobs are refused until a policy loads", status->file_error);
    else
        say(true, "%s; all jobs pass unchecked until a first policy loads", status->file_error);
}

/* Notes how a write went, and logs a failure once, though it is tried again at every look. */
static bool wrote(const char *name, int error, int *last_error)
{
    char buffer[128];
    if (error && error != *last_error)
        say(true, "cannot write %s/%s: %s; will keep trying", cache.state_dir, name,
            strerror_r(error, buffer, sizeof(buffer)));
    *last_error = error;
    return !error;
}

static void save_state(void)
{
    if (cache.status.loaded_at && !cache.kept_is_current) {
        int error = state_keep(cache.state_dir, cache.in_force.bytes);
        cache.status_is_current &= error == cache.keep_errno;
        cache.status.kept_error = error ? strerror_r(error, cache.kept_error, ERROR_BYTES) : NULL;
        cache.kept_is_current = wrote(STATE_KEPT_FILE, error, &cache.keep_errno);
    }
    if (!cache.status_is_current) {
        int error = state_write_status(cache.state_dir, &cache.status);
        cache.status_is_current = wrote(STATE_STATUS_FILE, error, &cache.status_errno);
    }
}

static void look(bool is_first)
{
    reading file = read_policy_file();
    bool has_changed = !same_reading(&file, &cache.file) && (is_first || has_settled(&file));
    bool has_news = has_changed && judge_file(&file);
    gp_arena_free(&file.arena);

    /* A standby follows what the primary keeps; in control, our own policy is the newest. */
    bool in_control = !cache.config.in_control || cache.config.in_control();
    if (cache.status.file_error && (!cache.status.loaded_at || !in_control))
        fall_back_on_kept_copy();
    if (!cache.status.loaded_at)
        has_news |= settle_for_nothing();
    if (has_news && cache.status.file_error)
        complain();

    if (in_control)
        save_state();
    else
        cache.status_is_current = cache.kept_is_current = false; /* both are the primary's */
}

static void watch(void)
{
    pthread_mutex_unlock(&watcher.lock);
    while (pause_for(cache.config.poll_ms))
        look(false);
    pthread_mutex_lock(&watcher.lock);
}

bool policy_cache_start(const policy_cache_config *config)
{
    policy_cache_stop();
    cache.config = *config;
    cache.config.poll_ms = config->poll_ms ? config->poll_ms : POLL_MS;
    (void)snprintf(cache.policy_path, PATH_MAX, "%s", config->policy_path);
    (void)snprintf(cache.state_dir, PATH_MAX, "%s", config->state_dir);
    cache.status.policy_path = cache.policy_path;
    look(true);
    if (worker_start(&watcher))
        return true;
    policy_cache_stop();
    return false;
}

void policy_cache_stop(void)
{
    worker_stop(&watcher, WORKER_NO_DEADLINE);
    policy_publish(NULL, false);
    gp_arena_free(&cache.file.arena);
    gp_arena_free(&cache.kept.arena);
    gp_arena_free(&cache.in_force.arena);
    memset(&cache, 0, sizeof(cache));
}
