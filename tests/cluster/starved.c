/*
 * Linked around the controller plugin's hooks, this runs each once for every allocation that it
 * makes, with that allocation failing. It ends slurmctld unless each such run is a clean refusal
 * that leaves the job as it came. The last run meets no failure, and its answer stands.
 */
#include <errno.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#include "plugin/job/job.h"
#include "tests/unit/heap.h"
#include "wrapped_hooks.h"

static uint32_t sum_of(const char *text)
{
    return gp_checksum(gp_span_of(text));
}

/* Of the description itself, and of the strings in it that an edit could touch. */
static uint32_t fingerprint(const job_desc_msg_t *description)
{
    gp_job job = {0};
    job_read(description, &job);
    uint32_t sum = gp_checksum((gp_span){(const char *)description, sizeof(*description)});
    for (gp_scope scope = 0; scope < GP_SCOPE_COUNT; scope++)
        sum += sum_of(job.tres[scope]);
    for (uint32_t i = 0; i < description->env_size; i++)
        sum += sum_of(description->environment[i]);
    return sum + sum_of(job.partition) + sum_of(job.constraint) + sum_of(job.exclude);
}

static void attempt(void *context)
{
    hook_call *call = context;
    uint32_t before = fingerprint(call->description);
    slurm_xfree((void **)&call->message);
    call_real_hook(call);
    if (!heap_has_failed())
        return;
    /* In this build even that refusal's words come from the heap, and so may be missing. */
    bool explains = !call->message || strstr(call->message, "[try-again]");
    if (call->status != EAGAIN || !explains || fingerprint(call->description) != before) {
        slurm_error("starved: no clean refusal: status %d, message: %s", call->status,
                    call->message);
        abort();
    }
}

int around_hook(hook_call *call)
{
    static pthread_mutex_t one_at_a_time = PTHREAD_MUTEX_INITIALIZER;
    pthread_mutex_lock(&one_at_a_time);
    heap_watch_this_thread(true);
    size_t count = heap_fail_each(attempt, call);
    heap_watch_this_thread(false);
    pthread_mutex_unlock(&one_at_a_time);
    slurm_info("starved: %s after %zu failures", call->job ? "update" : "submit", count);
    return call->status;
}
