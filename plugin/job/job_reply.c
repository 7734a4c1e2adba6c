/* The message, the log line and the error number. */
#include "job.h"

#include <stdio.h>
#include <string.h>

#include "plugin/users/identity.h"

/* The clients print the error's own text after ours; for an update on 22.05, it is all there is. */
static int error_for(gp_code code)
{
    static const int errors[GP_CODE_COUNT] = {
        [GP_TOO_MANY_CPUS] = ESLURM_INVALID_CPU_COUNT,
        [GP_TOO_FEW_CPUS] = ESLURM_INVALID_CPU_COUNT,
        [GP_TOO_MUCH_MEMORY] = ESLURM_INVALID_TASK_MEMORY,
        [GP_TOO_MANY_NODES] = ESLURM_INVALID_NODE_COUNT,
        [GP_TOO_MANY_TASKS] = ESLURM_BAD_TASK_COUNT,
        [GP_PARTITION_LIST] = ESLURM_INVALID_PARTITION_NAME,
        [GP_TOO_LONG] = ESLURM_INVALID_TIME_LIMIT,
        [GP_TOO_SHORT] = ESLURM_INVALID_TIME_LIMIT,
        [GP_RESUBMIT] = ESLURM_NOT_SUPPORTED,
        [GP_TRY_AGAIN] =
            EAGAIN, /* on which the clients wait, and send the job again by themselves */
    };
    return errors[code] ? errors[code] : ESLURM_INVALID_GRES;
}

/* An earlier plugin may have said something already. */
static void add_to_message(char **message, const char *text)
{
    if (!message || gp_is_empty(text))
        return;
    if (!gp_is_empty(*message))
        slurm_xstrcat(message, "\n");
    slurm_xstrcat(message, text);
}

int job_refuse(gp_code code, char **message)
{
    uint64_t stack[256];
    gp_arena arena = gp_arena_over(stack, sizeof(stack));
    gp_diagnostic fault = {.code = code};
    add_to_message(message, gp_decision_message(&(gp_decision){.arena = &arena, .faults = &fault}));
    gp_arena_free(&arena);
    counters_add_decision(GP_REFUSE, GP_BIT(code));
    return error_for(code);
}

job_reply job_reply_to(const gp_decision *decision)
{
    job_reply reply = {.verdict = gp_verdict_of(decision), .status = SLURM_SUCCESS};
    if (decision->arena->failed)
        return reply;
    if (reply.verdict == GP_REFUSE)
        reply.status = error_for(decision->faults->code);
    reply.codes = gp_codes_in(decision->faults) | gp_codes_in(decision->notices);
    if (reply.codes)
        reply.message = gp_decision_message(decision);
    if (gp_decision_is_logged(decision)) {
        gp_text fields = gp_text_in(decision->arena);
        gp_text_add_decision(&fields, decision);
        reply.logged = gp_text_string(&fields);
    }
    return reply;
}

/* Slurm does not tell the hook, so a script's own `#SBATCH --test-only` goes unseen. */
static bool is_test_only(const job_desc_msg_t *job)
{
    static const char option[] = " --test-only";
    const char *found = job->submit_line ? strstr(job->submit_line, option) : NULL;
    return found && strchr(" ", found[strlen(option)]);
}

/* With no blank in it, a user's text cannot pass for a field of its own. It needs no arena. */
static const char *as_word(char buffer[GP_ESCAPED_SIZE], const char *text)
{
    buffer[0] = '\0';
    gp_text_add_word(&(gp_text){.bytes = buffer, .capacity = GP_ESCAPED_SIZE}, text, GP_ECHO_LIMIT);
    return buffer;
}

static void write_log(const job_reply *reply, const job_desc_msg_t *job, uint32_t job_id)
{
    char event[sizeof("update job=4294967295")] = "submit", user[GP_ECHO_LIMIT + 2];
    char user_word[GP_ESCAPED_SIZE], name_word[GP_ESCAPED_SIZE];
    if (job_id)
        (void)snprintf(event, sizeof(event), "update job=%u", job_id);
    bool has_name = identity_name(job->user_id, job->group_id, user, sizeof(user));
    slurm_info("gpu_policy: %s user=%s uid=%u %s name=\"%s\"%s", event,
               has_name ? as_word(user_word, user) : "?", job->user_id, reply->logged,
               as_word(name_word, job->name), is_test_only(job) ? " test=1" : "");
}

int job_reply_send(const job_reply *reply, const job_desc_msg_t *job, uint32_t job_id,
                   char **message)
{
    counters_add_decision(reply->verdict, reply->codes);
    if (reply->logged)
        write_log(reply, job, job_id);
    add_to_message(message, reply->message);
    return reply->status;
}
