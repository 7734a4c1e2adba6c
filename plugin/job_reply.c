/* The message, the log line and the error number. */
#include "job_reply.h"

/* The clients print the error's own text after ours; for an update on 22.05, it is all there is. */
static int error_for(gp_code code)
{
    switch (code) {
    case GP_TOO_MANY_CPUS:
    case GP_TOO_FEW_CPUS:
        return ESLURM_INVALID_CPU_COUNT;
    case GP_TOO_MUCH_MEMORY:
        return ESLURM_INVALID_TASK_MEMORY;
    case GP_TOO_MANY_NODES:
        return ESLURM_INVALID_NODE_COUNT;
    case GP_TOO_MANY_TASKS:
        return ESLURM_BAD_TASK_COUNT;
    case GP_TOO_LONG:
        return ESLURM_INVALID_TIME_LIMIT;
    case GP_RESUBMIT:
        return ESLURM_NOT_SUPPORTED;
    case GP_TRY_AGAIN:
        return EAGAIN; /* on which the clients wait, and send the job again by themselves */
    default:
        return ESLURM_INVALID_GRES;
    }
}

/* An earlier plugin may have said something already. */
static void add_to_message(char **message, const char *text)
{
    if (!message || !*text)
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
    return error_for(code);
}

static const char *log_line(const gp_decision *decision, const job_site *site, uint32_t job_id)
{
    const gp_identity *identity = site->engine.identity(site->engine.context);
    gp_text line = gp_text_in(decision->arena);
    gp_text_printf(&line, job_id ? "update job=%u" : "submit", job_id);
    gp_text_printf(&line, " user=%s uid=%u ", GP_ESCAPED(identity ? identity->user : "?"),
                   site->uid);
    gp_text_add_decision(&line, decision);
    return gp_text_string(&line);
}

int job_reply(const gp_decision *decision, const job_site *site, uint32_t job_id, char **message)
{
    bool is_void = decision->arena->failed;
    const char *text = message && !is_void ? gp_decision_message(decision) : "";
    const char *line =
        !is_void && gp_decision_is_logged(decision) ? log_line(decision, site, job_id) : NULL;
    if (decision->arena->failed)
        return job_refuse(GP_TRY_AGAIN, message);
    if (line)
        slurm_info("gpu_policy: %s", line);
    add_to_message(message, text);
    return gp_decision_refuses(decision) ? error_for(decision->faults->code) : SLURM_SUCCESS;
}
