/* A ring of lines, and the thread that empties it. */
#include "refusal_log.h"

#include "plugin/common/slurmctld.h"
#include "plugin/common/worker.h"

enum { MOST_WAITING = 64, STOP_MS = 1000 };

static void write_lines(void);

static worker writer = {
    .name = "gpu_policy_log", .work = write_lines, .lock = PTHREAD_MUTEX_INITIALIZER};
static char *lines[MOST_WAITING];
static uint64_t added, taken;

static void write_lines(void)
{
    while (taken < added || !writer.stopping) {
        if (taken == added) {
            worker_wait(&writer, WORKER_NO_DEADLINE);
            continue;
        }
        char *line = lines[taken++ % MOST_WAITING];
        pthread_mutex_unlock(&writer.lock);
        slurm_info("%s", line);
        slurm_xfree((void **)&line);
        pthread_mutex_lock(&writer.lock);
    }
}

bool refusal_log_start(void)
{
    return worker_start(&writer);
}

void refusal_log_stop(void)
{
    worker_stop(&writer, worker_now_ms() + STOP_MS);
}

bool refusal_log_add(char *line)
{
    pthread_mutex_lock(&writer.lock);
    bool has_room = writer.joinable && !writer.stopping && added - taken < MOST_WAITING;
    if (has_room) {
        lines[added++ % MOST_WAITING] = line;
        pthread_cond_broadcast(&writer.changed);
    }
    pthread_mutex_unlock(&writer.lock);
    return has_room;
}
