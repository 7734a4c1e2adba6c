/*
 * The life of a policy: which one is in force, and what the log and the state folder say of it.
 *
 * The watcher reads the file and compares its bytes. inotify misses saves from another NFS client,
 * and timestamps miss two saves within one tick; the bytes miss nothing, whatever was swapped,
 * renamed or chmodded on the way to them.
 */
#include "in_force.h"

#include <limits.h>
#include <stdio.h>
#include <string.h>

#include "plugin/common/worker.h"
#include "state.h"

enum { POLL_MS = 250, SETTLE_FRACTION = 5, ERROR_BYTES = 1024 };

/* One look at a file, or at the cluster. Zeroed, it has seen nothing. */
typedef struct {
    gp_arena arena;
    gp_span bytes;             /* of a cluster, the shortest text that reads back as the same */
    const char *error;         /* why it could not be read */
    const gp_cluster *cluster; /* which the policy in force borrows */
    bool is_live;              /* and not just as it was saved, which may be from before an edit */
} reading;

static const char awaits_cluster[] =
    "Slurm has yet to describe the nodes that the policy discovers";

static void watch(void);

static worker watcher = {.name = "gpu_policy", .work = watch, .lock = PTHREAD_MUTEX_INITIALIZER};

static reading offered; /* a cluster; under the watcher's lock */

/* The watcher's alone, once it runs. */
static struct {
    policy_cache_config config;
    char policy_path[PATH_MAX], state_dir[PATH_MAX];
    reading file;        /* as last judged */
    reading kept;        /* as last rejected */
    reading in_force;    /* the bytes behind the policy, to be kept */
    reading saved;       /* the saved cluster, as last read */
    reading known, next; /* the cluster of the policy in force, and one that it has yet to follow */
    drift_log drift;
    state_status status;
    char file_error[ERROR_BYTES];
    state_saver saver;
    bool was_in_control;
} cache;

static bool same_reading(const reading *a, const reading *b)
{
    if (a->error || b->error)
        return gp_same_text(a->error, b->error);
    return a->bytes.start && b->bytes.start && gp_span_equals(a->bytes, b->bytes);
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

/* As gp_policy_load, on the cluster where that is known. */
static gp_policy *load_on_cluster(gp_span bytes, const gp_cluster *cluster, gp_findings *findings)
{
    gp_policy *policy = gp_policy_load(bytes.start, bytes.length, findings);
    if (!policy)
        return NULL;
    bool is_fitted = !cluster || gp_policy_adopt_cluster(policy, cluster);
    if (is_fitted && (!cache.status.is_off || gp_policy_switch_off(policy)))
        return policy;
    gp_policy_free(policy);
    return NULL;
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
    cache.saver.status.is_current = cache.saver.policy.is_current = false;
    return true;
}

/* The file is not at fault for the last two, so each look tries it again. */
typedef enum { LOADED, REJECTED, OUT_OF_MEMORY, AWAITS_CLUSTER } outcome;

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
    gp_policy *policy = load_on_cluster(file->bytes, cache.known.cluster, &findings);
    if (!policy && findings.count && !findings.arena.failed)
        describe_findings(&findings, name, why);
    gp_findings_free(&findings);
    if (policy && !policy->node_type_count && !policy->cluster) {
        gp_policy_free(policy);
        return AWAITS_CLUSTER;
    }
    if (!policy || !put_in_force(policy, file->bytes, source))
        return why[0] ? REJECTED : OUT_OF_MEMORY;
    slurm_info("gpu_policy: loaded %s, checksum %u", name, cache.status.checksum);
    if (cache.known.is_live)
        drift_log_nodes(&cache.drift, policy);
    return LOADED;
}

/* An editor that saves in place may be half way through, so a change must be seen twice. */
static bool has_settled(const reading *file)
{
    pthread_mutex_lock(&watcher.lock);
    bool carries_on = worker_pause(&watcher, cache.config.poll_ms / SETTLE_FRACTION);
    pthread_mutex_unlock(&watcher.lock);
    if (!carries_on)
        return false;
    reading again = read_policy_file();
    bool settled = same_reading(file, &again);
    gp_arena_free(&again.arena);
    return settled;
}

/* Takes over `file`. True where there is something new to complain of. */
static bool judge_file(reading *file)
{
    const char *const errors[] = {
        [LOADED] = NULL,
        [REJECTED] = cache.file_error,
        [OUT_OF_MEMORY] = "out of memory while loading the policy file",
        [AWAITS_CLUSTER] = awaits_cluster,
    };
    outcome result = load(file, cache.policy_path, SOURCE_FILE, cache.file_error);
    bool is_final = result == LOADED || result == REJECTED;
    replace_reading(&cache.file, is_final ? file : &(reading){0});
    if (!is_final && gp_same_text(cache.status.file_error, errors[result]))
        return false;
    cache.status.file_error = errors[result];
    if (result == REJECTED)
        cache.status.load_errors++;
    cache.saver.status.is_current = false;
    return result != LOADED;
}

static void fall_back_on_kept_copy(void)
{
    reading kept = {0};
    kept.error = state_read(cache.state_dir, STATE_KEPT_FILE, &kept.arena, &kept.bytes);
    if (!same_reading(&kept, &cache.kept) && !same_reading(&kept, &cache.in_force)) {
        char why[ERROR_BYTES];
        outcome result = load(&kept, STATE_KEPT_FILE, SOURCE_KEPT, why);
        if (result == REJECTED && state_shows_a_policy(cache.state_dir))
            slurm_error("gpu_policy: cannot use the kept copy: %s", why);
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
    policy_publish(NULL, gp_same_text(source, SOURCE_LOST) && !cache.status.is_off);
    cache.status.source = source;
    cache.saver.status.is_current = false;
    return true;
}

static void complain(void)
{
    const state_status *status = &cache.status;
    if (status->file_error == awaits_cluster)
        slurm_info("gpu_policy: %s; jobs are asked to try again, for up to %d seconds",
                   awaits_cluster, CLUSTER_PATIENCE_SECONDS);
    else if (status->loaded_at)
        slurm_error("gpu_policy: %s; the policy with checksum %u stays in force",
                    status->file_error, status->checksum);
    else if (gp_same_text(status->source, SOURCE_LOST))
        slurm_error("gpu_policy: %s; GPU jobs are refused until a policy loads",
                    status->file_error);
    else
        slurm_error("gpu_policy: %s; all jobs pass unchecked until a first policy loads",
                    status->file_error);
}

/* Its cluster is NULL where memory ran out, or else with `*why` set. */
static reading read_cluster(gp_span text, const char **why)
{
    reading read = {0};
    const gp_cluster *value = gp_cluster_read(text, &read.arena, why);
    gp_arena scratch = {0};
    gp_text shortest = gp_text_in(&scratch);
    if (value)
        gp_text_add_cluster(&shortest, value);
    read.bytes.start = gp_arena_copy(&read.arena, gp_text_string(&shortest), shortest.length);
    read.bytes.length = shortest.length;
    read.arena.failed |= scratch.failed;
    read.cluster = read.arena.failed ? NULL : value;
    gp_arena_free(&scratch);
    return read;
}

/* So the first job after a start or a takeover is judged as the last one before it was. */
static void read_saved_cluster(void)
{
    reading saved = {0};
    saved.error = state_read(cache.state_dir, STATE_CLUSTER_FILE, &saved.arena, &saved.bytes);
    if (saved.error || same_reading(&saved, &cache.saved)) {
        gp_arena_free(&saved.arena);
        return;
    }
    const char *why;
    reading read = read_cluster(saved.bytes, &why);
    /* Partitions are written after nodes, so a file that was cut short lacks them or a line end. */
    bool is_whole = read.cluster && read.cluster->partitions.count &&
                    saved.bytes.start[saved.bytes.length - 1] == '\n';
    if (!read.arena.failed)
        replace_reading(&cache.saved, &saved);
    if (is_whole)
        replace_reading(&cache.next, &read);
    gp_arena_free(&read.arena);
    gp_arena_free(&saved.arena);
}

/* Loads the policy in force anew. False for want of memory, which leaves that to the next look. */
static bool reload_on(const reading *known)
{
    if (!cache.status.loaded_at)
        return true;
    gp_findings findings = {0};
    gp_policy *policy = load_on_cluster(cache.in_force.bytes, known->cluster, &findings);
    gp_findings_free(&findings);
    if (!policy)
        return false;
    policy_publish(policy, true);
    if (known->is_live)
        drift_log_nodes(&cache.drift, policy);
    return true;
}

static void follow_cluster(void)
{
    if (!reload_on(&cache.next))
        return;
    replace_reading(&cache.known, &cache.next);
    cache.saver.cluster.is_current = false;
}

static void follow_switch(void)
{
    bool was_off = cache.status.is_off;
    cache.status.is_off = state_is_off(cache.state_dir, was_off);
    if (cache.status.is_off == was_off)
        return;
    if (!reload_on(&cache.known)) {
        cache.status.is_off = was_off;
        return;
    }
    if (!cache.status.loaded_at)
        policy_publish(NULL, was_off && gp_same_text(cache.status.source, SOURCE_LOST));
    cache.saver.status.is_current = false;
    if (was_off)
        slurm_info("gpu_policy: switched on");
    else
        slurm_error("gpu_policy: switched off; no job is refused or steered until `gpu-policy on`");
}

static void follow_file(bool is_first, bool in_control)
{
    reading file = read_policy_file();
    bool has_changed = !same_reading(&file, &cache.file) && (is_first || has_settled(&file));
    bool has_news = has_changed && judge_file(&file);
    gp_arena_free(&file.arena);

    /* A standby follows what the primary keeps; in control, our own policy is the newest. */
    if (cache.status.file_error && (!cache.status.loaded_at || !in_control))
        fall_back_on_kept_copy();
    if (!cache.status.loaded_at)
        has_news |= settle_for_nothing();
    if (has_news && cache.status.file_error)
        complain();
}

static void look(bool is_first)
{
    const policy_cache_config *config = &cache.config;
    bool in_control = !config->in_control || config->in_control();
    if (in_control != cache.was_in_control)
        cache.saver.status.is_current = cache.saver.policy.is_current = false;
    cache.was_in_control = in_control;

    follow_switch();
    if (is_first || !in_control)
        read_saved_cluster();
    bool has_new_cluster = cache.next.cluster;
    if (has_new_cluster)
        follow_cluster();
    follow_file(is_first, in_control);
    bool has_policy = cache.status.loaded_at || cache.status.file_error == awaits_cluster;
    policy_await_cluster(has_policy && !cache.known.cluster && !cache.status.is_off);
    if (has_new_cluster && !cache.next.cluster && !is_first)
        slurm_info("gpu_policy: knows the cluster, checksum %u", gp_checksum(cache.known.bytes));

    if (!in_control) {
        state_save_status(&cache.saver, config->controller, &cache.status);
        return;
    }
    if (drift_log_backups(&cache.drift, cache.state_dir, config->controller,
                          config->controller_count, &cache.status))
        cache.saver.status.is_current = false;
    if (cache.status.loaded_at)
        state_save_policy(&cache.saver, cache.in_force.bytes, &cache.status);
    if (cache.known.is_live)
        state_save_cluster(&cache.saver, cache.known.bytes);
    state_save_status(&cache.saver, 0, &cache.status);
    state_save_counters(&cache.saver);
}

static void watch(void)
{
    while (!watcher.stopping) {
        if (!offered.cluster)
            worker_wait(&watcher, worker_now_ms() + cache.config.poll_ms);
        if (watcher.stopping)
            break;
        if (offered.cluster)
            replace_reading(&cache.next, &offered);
        pthread_mutex_unlock(&watcher.lock);
        look(false);
        pthread_mutex_lock(&watcher.lock);
    }
}

bool policy_cache_offer_cluster(const char *text)
{
    const char *why;
    reading read = read_cluster(gp_span_of(text), &why);
    bool had_memory = !read.arena.failed;
    read.is_live = true;
    pthread_mutex_lock(&watcher.lock);
    bool is_wanted = had_memory && watcher.joinable && !watcher.stopping;
    if (is_wanted && read.cluster) {
        replace_reading(&offered, &read);
        pthread_cond_broadcast(&watcher.changed);
    } else if (is_wanted) {
        slurm_error("gpu_policy: cannot read what Slurm says of the cluster: %s", why);
    }
    pthread_mutex_unlock(&watcher.lock);
    gp_arena_free(&read.arena);
    return had_memory;
}

bool policy_cache_start(const policy_cache_config *config)
{
    policy_cache_stop();
    cache.config = *config;
    cache.config.poll_ms = config->poll_ms ? config->poll_ms : POLL_MS;
    (void)snprintf(cache.policy_path, PATH_MAX, "%s", config->policy_path);
    (void)snprintf(cache.state_dir, PATH_MAX, "%s", config->state_dir);
    cache.status.policy_path = cache.policy_path;
    cache.saver.state_dir = cache.state_dir;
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
    policy_await_cluster(false);
    reading *all[] = {&cache.file, &cache.kept,  &cache.in_force, &cache.known,
                      &cache.next, &cache.saved, &offered};
    GP_EACH_OF (each, all, GP_COUNT_OF(all))
        replace_reading(*each, &(reading){0});
    gp_arena_free(&cache.drift.arena);
    memset(&cache, 0, sizeof(cache));
}
