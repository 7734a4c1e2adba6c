/*
 * A controller plugin that refuses every job, with the fields that our plugin would read as its
 * message. For options.bats.
 */
#include "plugin/job/job.h"

const char plugin_name[] = "mirror";
const char plugin_type[] = "job_submit/mirror";
const uint32_t plugin_version = SLURM_VERSION_NUMBER;

int job_submit(job_desc_msg_t *description, uint32_t uid, char **message);
int job_modify(void);

int job_submit(job_desc_msg_t *description, uint32_t uid, char **message)
{
    (void)uid;
    gp_job job = {.flags = job_client_flags(description)};
    job_read(description, &job);

    gp_arena arena = {0};
    gp_text text = gp_text_in(&arena);
    gp_edit *fields;
    size_t count = gp_job_edits(&(gp_job){0}, &job, &arena, &fields);
    for (size_t i = 0; i < count; i++)
        gp_text_printf(&text, " %s=%s", fields[i].field, fields[i].to);
    gp_text_add(&text, job.flags & GP_JOB_TASKS_SET ? " tasks_set=1" : "");
    gp_text_add(&text, job.flags & GP_JOB_CPUS_SET ? " cpus_set=1" : "");
    gp_text_add(&text, job.flags & GP_JOB_DETACHED ? " detached=1" : "");
    *message = slurm_xstrdup(gp_format(&arena, "mirror:%s", gp_text_string(&text)));
    gp_arena_free(&arena);

    /* Slurm would not show us the second component of a job whose first is refused. */
    bool has_more = description->het_job_offset == 0 && gp_same_text(description->comment, "first");
    return has_more ? SLURM_SUCCESS : ESLURM_ACCESS_DENIED;
}

int job_modify(void)
{
    return SLURM_SUCCESS;
}
