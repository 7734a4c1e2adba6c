/*
 * The controller plugin's entry points. The hooks run on many threads at once and under
 * slurmctld's locks: they never wait, and most jobs never reach the heap.
 */
#include <errno.h>
#include <string.h>

#include "plugin/cluster/background.h"
#include "plugin/common/marker.h"
#include "plugin/job/job_client.h"
#include "plugin/job/job_fields.h"
#include "plugin/job/job_memo.h"
#include "plugin/job/job_site.h"
#include "plugin/job/job_update.h"
#include "plugin/job/refusal_log.h"
#include "plugin/state/counters.h"
#include "plugin/state/policy_lease.h"
#include "plugin/users/identity.h"
#include "plugin/users/known_users.h"

const char plugin_name[] = MARKER_PLUGIN_NAME;
const char plugin_type[] = "job_submit/gpu_policy";
const uint32_t plugin_version = SLURM_VERSION_NUMBER;

int init(void);
COMPAT_FINI_RESULT fini(void);
int job_submit(job_desc_msg_t *description, uint32_t submit_uid, char **message);
int job_modify(job_desc_msg_t *change, struct job_record *job,
               uint32_t uid COMPAT_MESSAGE_PARAMETER);

enum { STACK_WORDS = 512 }; /* any more, and logging reaches a fresh page of the stack */

int init(void)
{
    counters_start();
    if (identity_start() && job_memo_start() && refusal_log_start() && background_start()) {
        identity_look_ahead(known_users);
        return SLURM_SUCCESS;
    }
    refusal_log_stop();
    identity_stop();
    job_memo_stop();
    slurm_error("gpu_policy: cannot start: no memory or no thread is to be had");
    return SLURM_ERROR;
}

COMPAT_FINI_RESULT fini(void)
{
    background_stop();
    refusal_log_stop();
    identity_stop();
    job_memo_stop();
    job_update_forget();
    return COMPAT_FINI_SUCCESS;
}

/* Only Try: lines tell --gpus-per-node from --gres, and finding out means reading each variable. */
static bool needs_other_advice(const job_desc_msg_t *description, const gp_job *job,
                               bool has_faults)
{
    return has_faults && !(job->flags & GP_JOB_INTERACTIVE) &&
           job_exports_gpus_per_node(description);
}

/* The first part of a heterogeneous job holds the environment of them all. */
static bool needs_new_environment(const job_desc_msg_t *description, const job_answer *answer)
{
    if (description->het_job_offset == 0)
        return answer->reply.verdict != GP_REFUSE;
    return answer->edited && answer->retypes;
}

GP_HOT static int carry_out(const job_answer *answer, const gp_policy *policy,
                            job_desc_msg_t *description, const gp_job *job, char **message)
{
    gp_arena arena = {0};
    const job_variable *variables = NULL;
    if (needs_new_environment(description, answer))
        variables = job_renamed_variables(description, policy, &arena);
    int status = arena.failed ? job_refuse(GP_TRY_AGAIN, message)
                              : job_reply_send(&answer->reply, description, 0, message);
    if (status == SLURM_SUCCESS) {
        job_write_variables(description, variables);
        if (answer->edited)
            job_write(description, job, answer->edited, answer->changed, false);
    }
    gp_arena_free(&arena);
    return status;
}

static int decide(const gp_policy *policy, job_desc_msg_t *description,
                  const job_question *question, char **message)
{
    uint64_t stack[STACK_WORDS];
    gp_arena arena = gp_arena_over(stack, sizeof(stack));
    job_site site;
    gp_decision decision;
    job_site_start(&site, description, question->now, &arena);
    gp_decide(policy, &site.engine, question->job, &arena, &decision);
    bool has_other_advice = needs_other_advice(description, question->job, decision.faults);
    if (has_other_advice)
        decision.asked.flags |= GP_JOB_GPUS_PER_NODE;
    job_answer answer = job_answer_from(&decision);
    if (!arena.failed && !has_other_advice && !site.was_asked)
        job_memo_keep(question, &decision, &answer);
    int status = arena.failed ? job_refuse(GP_TRY_AGAIN, message)
                              : carry_out(&answer, policy, description, question->job, message);
    gp_arena_free(&arena);
    return status;
}

GP_HOT static int judge_submission(const policy_lease *lease, job_desc_msg_t *description,
                                   const gp_job *job, char **message)
{
    struct timespec now; /* counters_clock has just fetched this function, but not time() */
    clock_gettime(CLOCK_REALTIME, &now);
    job_question question = {.serial = lease->serial,
                             .now = now.tv_sec,
                             .default_partition = default_part_name,
                             .job = job};
    const job_answer *known = job_memo_open(&question);
    int status;
    if (known && !needs_other_advice(description, job, known->reply.verdict != GP_ACCEPT))
        status = carry_out(known, lease->policy, description, job, message);
    else
        status = decide(lease->policy, description, &question, message);
    job_memo_close(&question);
    return status;
}

GP_HOT int job_submit(job_desc_msg_t *description, uint32_t submit_uid, char **message)
{
    (void)submit_uid; /* root may send a job for another user, who is then the one judged */
    gp_job job = {.tres = {[GP_PER_JOB] = description->tres_per_job,
                           [GP_PER_NODE] = description->tres_per_node,
                           [GP_PER_SOCKET] = description->tres_per_socket,
                           [GP_PER_TASK] = description->tres_per_task},
                  .tasks_per_gpu = description->ntasks_per_tres != NO_VAL16};
    int status = SLURM_SUCCESS;
    policy_lease lease = policy_cache_acquire();
    if (lease.policy &&
        (lease.concerns_all || gp_job_mentions_gpu(&job) || description->het_job_offset == 0)) {
        uint64_t started = counters_clock();
        job.flags = job_client_flags(description);
        job_read(description, &job);
        status = judge_submission(&lease, description, &job, message);
        counters_add_call(started);
    } else if (!lease.policy && lease.had_policy && gp_job_asks_for_gpu(&job)) {
        status = job_refuse(GP_NO_POLICY, message);
    }
    policy_cache_release(&lease);
    return status;
}

int job_modify(job_desc_msg_t *change, struct job_record *job,
               uint32_t uid COMPAT_MESSAGE_PARAMETER)
{
    int status = SLURM_SUCCESS;
    policy_lease lease = policy_cache_acquire();
    /* An admin's update is edited and logged like any other, but never answered or refused. */
    if (uid == 0 || uid == slurm_conf.slurm_user_id)
        (void)job_update_judge(&lease, change, job, true, NULL);
    else
        status = job_update_judge(&lease, change, job, false, COMPAT_MESSAGE);
    policy_cache_release(&lease);
    /* With no accounting, Slurm takes any leftover errno as the result of a change of partition. */
    errno = 0;
    return status;
}
