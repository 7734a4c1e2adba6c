/*
 * Two job_submit plugins, to chain around a third: JobSubmitPlugins=clock_start,lua,clock_stop.
 * The second appends "LABEL NANOSECONDS RESULT" to the file $BENCH_SAMPLES. The label is the
 * comment of a submission or an update; one that has none is not timed.
 */
#include <dlfcn.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "plugin/common/slurmctld.h"

typedef int submit_hook(job_desc_msg_t *job, uint32_t uid, char **message);
typedef int modify_hook(job_desc_msg_t *change, struct job_record *job,
                        uint32_t uid COMPAT_MESSAGE_PARAMETER);
submit_hook job_submit;
modify_hook job_modify;

#ifndef CLOCK_STOP
#define CLOCK_STOP 0
#endif

#if COMPAT_RELEASE >= 2302
#define AND_MESSAGE , message
#else
#define AND_MESSAGE
#endif

const char plugin_name[] = "A clock for benchmarks";
#if CLOCK_STOP
const char plugin_type[] = "job_submit/clock_stop";
#else
const char plugin_type[] = "job_submit/clock_start";
#endif
const uint32_t plugin_version = SLURM_VERSION_NUMBER;

static time_t now_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1000000000 + now.tv_nsec;
}

static int record(const job_desc_msg_t *job, time_t started, int result)
{
    time_t ns = now_ns() - started;
    const char *path = getenv("BENCH_SAMPLES");
    int samples = path ? open(path, O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC, 0644) : -1;
    if (samples >= 0) {
        dprintf(samples, "%s %lld %d\n", job->comment, (long long)ns, result);
        close(samples);
    }
    return result;
}

/*
 * A refusal ends Slurm's chain before the second clock. So for a label that starts with '!', the
 * first clock calls the hook of $BENCH_PLUGIN itself.
 */
static bool may_be_refused(const job_desc_msg_t *job)
{
    return job->comment && job->comment[0] == '!';
}

static void *timed_hook(const char *name)
{
    static void *plugin;
    if (!plugin)
        plugin = dlopen(getenv("BENCH_PLUGIN"), RTLD_LAZY);
    return dlsym(plugin, name);
}

/* The start travels in a field that neither timed plugin reads. */
static int start_or_stop(job_desc_msg_t *job)
{
    if (!job->comment || may_be_refused(job))
        return SLURM_SUCCESS;
    if (CLOCK_STOP)
        record(job, job->begin_time, SLURM_SUCCESS);
    job->begin_time = CLOCK_STOP ? 0 : now_ns();
    return SLURM_SUCCESS;
}

int job_submit(job_desc_msg_t *job, uint32_t uid, char **message)
{
    static submit_hook *timed;
    if (CLOCK_STOP || !may_be_refused(job))
        return start_or_stop(job);
    if (!timed)
        *(void **)&timed = timed_hook("job_submit");
    time_t started = now_ns();
    return record(job, started, timed(job, uid, message));
}

int job_modify(job_desc_msg_t *change, struct job_record *job,
               uint32_t uid COMPAT_MESSAGE_PARAMETER)
{
    static modify_hook *timed;
    if (CLOCK_STOP || !may_be_refused(change))
        return start_or_stop(change);
    if (!timed)
        *(void **)&timed = timed_hook("job_modify");
    time_t started = now_ns();
    return record(change, started, timed(change, job, uid AND_MESSAGE));
}
