/* Which of the state files needs writing, and what the log says when that fails. */
#include "state.h"

#include <string.h>

#include "in_force.h"
#include "plugin/common/worker.h"

enum { COUNTERS_MS = 2000 };

static void note_write(const state_saver *saver, saved_file *file, const char *name, int error)
{
    char buffer[128];
    if (error && error != file->last_errno)
        slurm_error("gpu_policy: cannot write %s/%s: %s; will keep trying", saver->state_dir, name,
                    strerror_r(error, buffer, sizeof(buffer)));
    *file = (saved_file){.is_current = !error, .last_errno = error};
}

void state_save_policy(state_saver *saver, gp_span bytes, state_status *status)
{
    if (saver->policy.is_current)
        return;
    int error = state_write(saver->state_dir, STATE_KEPT_FILE, STATE_PRIVATE, bytes);
    if (error != saver->policy.last_errno)
        saver->status.is_current = false;
    status->kept_error =
        error ? strerror_r(error, saver->policy_error, sizeof(saver->policy_error)) : NULL;
    note_write(saver, &saver->policy, STATE_KEPT_FILE, error);
}

void state_save_cluster(state_saver *saver, gp_span bytes)
{
    if (!saver->cluster.is_current)
        note_write(saver, &saver->cluster, STATE_CLUSTER_FILE,
                   state_write(saver->state_dir, STATE_CLUSTER_FILE, STATE_PRIVATE, bytes));
}

void state_save_status(state_saver *saver, unsigned backup, const state_status *status)
{
    if (!saver->status.is_current)
        note_write(saver, &saver->status, STATE_STATUS_FILE,
                   state_write_status(saver->state_dir, backup, status));
}

void state_save_counters(state_saver *saver)
{
    uint64_t calls = counters_calls();
    bool has_news = !saver->counters.is_current || calls != saver->counted_calls;
    if (!has_news || worker_now_ms() < saver->counters_due_ms)
        return;
    gp_arena arena = {0};
    gp_span json = counters_json(&arena);
    if (!arena.failed) {
        note_write(saver, &saver->counters, STATE_COUNTERS_FILE,
                   state_write(saver->state_dir, STATE_COUNTERS_FILE, STATE_PUBLIC, json));
        saver->counted_calls = calls;
    }
    saver->counters_due_ms = worker_now_ms() + COUNTERS_MS;
    gp_arena_free(&arena);
}
