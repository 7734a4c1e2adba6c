/* The hooks of a test's build of the controller plugin, each of which calls around_hook. */
#ifndef WRAPPED_HOOKS_H
#define WRAPPED_HOOKS_H

#include "plugin/common/slurmctld.h"

typedef struct {
    job_desc_msg_t *description;
    struct job_record *job; /* NULL for a submission */
    uint32_t uid;
    char *message;
    int status;
} hook_call;

/* The one file that includes this defines it. Returns the hook's status. */
int around_hook(hook_call *call);

/* The build gives the plugin's own hooks these names. */
int real_job_submit(job_desc_msg_t *description, uint32_t uid, char **message);
int real_job_modify(job_desc_msg_t *change, struct job_record *job,
                    uint32_t uid COMPAT_MESSAGE_PARAMETER);
int job_submit(job_desc_msg_t *description, uint32_t uid, char **message);
int job_modify(job_desc_msg_t *change, struct job_record *job,
               uint32_t uid COMPAT_MESSAGE_PARAMETER);

#if COMPAT_RELEASE >= 2302
#define MESSAGE_OF(call) , &(call)->message
#else
#define MESSAGE_OF(call)
#endif

static void call_real_hook(hook_call *call)
{
    if (call->job)
        call->status = real_job_modify(call->description, call->job, call->uid MESSAGE_OF(call));
    else
        call->status = real_job_submit(call->description, call->uid, &call->message);
}

static int wrap(hook_call call, char **message)
{
    int status = around_hook(&call);
    if (message && call.message)
        slurm_xstrcat(message, call.message);
    slurm_xfree((void **)&call.message);
    return status;
}

int job_submit(job_desc_msg_t *description, uint32_t uid, char **message)
{
    return wrap((hook_call){.description = description, .uid = uid}, message);
}

int job_modify(job_desc_msg_t *change, struct job_record *job,
               uint32_t uid COMPAT_MESSAGE_PARAMETER)
{
    return wrap((hook_call){.description = change, .job = job, .uid = uid}, COMPAT_MESSAGE);
}

#endif
