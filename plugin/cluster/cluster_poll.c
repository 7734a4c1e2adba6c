/*
 * When to ask. slurmctld stamps each change of a partition or a reservation, and a reconfigure,
 * so those cost nothing to watch. Its stamp for nodes moves with every job, and listing them takes
 * its write lock up to 25.11, so they are asked for seldom.
 */
#include "cluster.h"
#include "plugin/common/worker.h"
#include "plugin/state/in_force.h"

enum {
    LOOK_MS = 100,
    RETRY_MS = 1000,
    FIRST_NODE_PAUSE_MS = 2000, /* nodes report their GPUs in the moments after a start */
    LONGEST_NODE_PAUSE_MS = 50000,
    FAILURES_TO_TELL = 10, /* a few are usual round a start, a reconfigure or a takeover */
    STOP_MS = 200,
};

/* Some kinds of line, as Slurm last gave them. */
typedef struct {
    gp_arena arena;
    const char *lines;
    time_t stamp;   /* Slurm's, before we asked */
    bool is_recent; /* so a later change may have got the same stamp */
} section;

static void follow(void);

static worker poller = {
    .name = "gpu_policy_poll", .work = follow, .lock = PTHREAD_MUTEX_INITIALIZER};
static bool is_restarted; /* under the poller's lock */

/* The poller's alone. */
static struct {
    section nodes, reservations;
    uint64_t nodes_due_ms, node_pause_ms;
    bool has_news;
    unsigned failures;
} known;

static void forget(void)
{
    gp_arena_free(&known.nodes.arena);
    gp_arena_free(&known.reservations.arena);
    known.nodes = known.reservations = (section){0};
    known.nodes_due_ms = 0;
    known.node_pause_ms = FIRST_NODE_PAUSE_MS;
}

static bool is_stale(const section *part, time_t stamp)
{
    return !part->lines || stamp != part->stamp || (part->is_recent && time(NULL) > stamp);
}

static bool refresh(section *part, bool (*query)(gp_text *), time_t stamp)
{
    bool is_recent = time(NULL) <= stamp;
    gp_arena arena = {0};
    gp_text text = gp_text_in(&arena);
    if (!query(&text) || arena.failed) {
        gp_arena_free(&arena);
        return false;
    }
    known.has_news |= !part->lines || !gp_same_text(part->lines, text.bytes);
    gp_arena_free(&part->arena);
    *part = (section){arena, gp_text_string(&text), stamp, is_recent};
    return true;
}

/* A node that joins enters its partitions, and leaves their stamp as it was. */
static bool query_nodes_and_partitions(gp_text *text)
{
    return cluster_query_nodes(text) && cluster_query_partitions(text);
}

static bool hand_over(void)
{
    gp_arena arena = {0};
    const char *whole = gp_format(&arena, "%s%s", known.nodes.lines, known.reservations.lines);
    bool is_done = !arena.failed && policy_cache_offer_cluster(whole);
    gp_arena_free(&arena);
    return is_done;
}

static bool catch_up(void)
{
    time_t partitions = __atomic_load_n(&last_part_update, __ATOMIC_RELAXED);
    time_t reservations = __atomic_load_n(&last_resv_update, __ATOMIC_RELAXED);
    if (is_stale(&known.nodes, partitions) || worker_now_ms() >= known.nodes_due_ms) {
        if (!refresh(&known.nodes, query_nodes_and_partitions, partitions))
            return false;
        known.nodes_due_ms = worker_now_ms() + known.node_pause_ms;
        known.node_pause_ms = gp_min(2 * known.node_pause_ms, LONGEST_NODE_PAUSE_MS);
    }
    if (is_stale(&known.reservations, reservations) &&
        !refresh(&known.reservations, cluster_query_reservations, reservations))
        return false;
    if (known.has_news && !hand_over())
        return false;
    known.has_news = false;
    return true;
}

/* Returns how long to pause. A standby reads what the controller in control has saved. */
static unsigned look(void)
{
    if (!slurmctld_in_control()) {
        forget();
        return LOOK_MS;
    }
    known.failures = catch_up() ? 0 : known.failures + 1;
    if (known.failures == FAILURES_TO_TELL)
        slurm_error("gpu_policy: Slurm does not describe the cluster; jobs are judged by what was "
                    "last known, and we will keep asking");
    return known.failures ? RETRY_MS : LOOK_MS;
}

static void follow(void)
{
    for (unsigned pause_ms = LOOK_MS; worker_pause(&poller, pause_ms);) {
        if (is_restarted)
            forget();
        is_restarted = false;
        pthread_mutex_unlock(&poller.lock);
        pause_ms = look();
        pthread_mutex_lock(&poller.lock);
    }
    forget();
}

bool cluster_poll_start(void)
{
    pthread_mutex_lock(&poller.lock);
    is_restarted = true;
    pthread_mutex_unlock(&poller.lock);
    return worker_start(&poller);
}

void cluster_poll_stop(void)
{
    worker_stop(&poller, worker_now_ms() + STOP_MS);
}
