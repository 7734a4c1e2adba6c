/*
 * Works out each waiting job's steering from its note, and sends what differs as an update. The
 * plugin judges that as it would the owner's, so no text of a user's can mislead us to their gain.
 */
#include "job.h"

/* No update takes a GPU type off a job on every release, so that stays. */
static const uint64_t steering = GP_BIT(GP_FIELD_PARTITION) | GP_REFRESHED_FIELDS;

static void tell(const refresh_work *work, const held_job *held, const char *what, const char *more)
{
    if (!work->is_quiet)
        printf("Job %s of %s %s: %s\n", held->id, held->user, what, more);
}

/* Gives `job` today's steering. False, after saying why, where it no longer fits. */
static bool steer(refresh_work *work, const held_job *held, const job_note *note,
                  const gp_site *site, gp_job *job)
{
    /* A job shows which steering is for its pair only without its binding. */
    uint64_t undone = steering | GP_BINDING_FIELDS | GP_BIT(GP_FIELD_TASKS_PER_SOCKET);
    gp_job own = job_note_undo(note, &held->job, undone);
    gp_job_copy_fields(&own, job, GP_BIT(GP_FIELD_PARTITION));
    gp_pass pass = {work->policy, site, &cli_arena, GP_UPDATE, .excused_options = UINT64_MAX};
    pass.is_settled = pass.tests_advice = true;
    pass.may_bind = held->job.flags & GP_JOB_ENFORCE_BINDING;
    gp_decision decision = gp_decide_on(pass, &own);
    if (gp_decision_refuses(&decision)) {
        work->unfit++;
        tell(
            work, held, "no longer fits",
            cli_format("%s [%s]", cli_first_fault(&decision), gp_code_name(decision.faults->code)));
        return false;
    }
    gp_job_copy_fields(job, cli_verdict_job(&decision), steering);
    job->exclude = hosts_less(job->exclude, NULL); /* without repeats */
    return true;
}

/* The note's other entries stay. */
static const char *new_note(job_note note, const gp_job *own, const gp_job *job)
{
    uint64_t fields = GP_REFRESHED_FIELDS;
    if (!gp_is_empty(note.before.partition) || !gp_same_text(own->partition, job->partition))
        fields = steering;
    gp_job_copy_fields(&note.before, own, fields);
    gp_job_copy_fields(&note.after, job, fields);
    return gp_note_of(&note.before, &note.after, &cli_arena);
}

static bool names_unknown_host(const gp_cluster *cluster, const char *list)
{
    GP_EACH_HOST (host, gp_span_of(list))
        if (!gp_map_find(&cluster->nodes_by_name, host->name))
            return true;
    return false;
}

static const char *setting(const char *key, const char *value)
{
    return cli_format("%s=%s", key, value ? value : "");
}

/* Returns NULL, or why the job could not be updated. `note` is NULL where none is to be sent. */
static const char *send_update(const refresh_work *work, const held_job *held, const gp_job *job,
                               const char *note)
{
    bool has_unknown = names_unknown_host(work->cluster, job->exclude);
    if (cli_quirks().lost_hosts_fail_updates)
        has_unknown |= names_unknown_host(work->cluster, held->job.exclude);
    if (has_unknown)
        return "it excludes a host that Slurm no longer knows";
    if (work->is_dry)
        return NULL;
    const char *words[9] = {"scontrol", "update", setting("JobId", held->update_id)},
               **next = words + 3;
    *next++ = setting("ExcNodeList", job->exclude);
    if (work->policy) {
        *next++ = setting("Features", job->constraint);
        *next++ = setting("Prefer", job->prefer);
    }
    if (!cli_same_names(job->partition, held->job.partition))
        *next++ = setting("Partition", job->partition);
    if (note)
        *next = setting("AdminComment", note);
    return cli_run(words, SLURM_PATIENCE_SECONDS, &(gp_span){0});
}

static void refresh_job(refresh_work *work, const held_job *held, const gp_site *site)
{
    job_note note = job_note_read(held->admin_comment);
    gp_job own = job_note_undo(&note, &held->job, steering);
    if (gp_is_empty(own.partition)) /* it was routed, and no update can leave it without one */
        own.partition = held->job.partition;
    gp_job job = own;
    if (!work->policy) {
        job = held->job;
        job.exclude = hosts_less(job.exclude, work->without);
    } else if (note.by_admin || !steer(work, held, &note, site, &job)) {
        return;
    }
    if (cli_same_names(job.exclude, held->job.exclude))
        job.exclude = held->job.exclude;
    if (cli_same_names(job.partition, held->job.partition))
        job.partition = held->job.partition;
    gp_span changes = gp_span_of(gp_note_of(&held->job, &job, &cli_arena));
    if (!gp_span_skip(&changes, GP_NOTE_START " "))
        return;

    bool has_note = work->policy && gp_note_has_room(held->admin_comment) &&
                    (work->policy->admin_comment || *held->admin_comment);
    const char *why = send_update(work, held, &job, has_note ? new_note(note, &own, &job) : NULL);
    if (why) {
        work->failed++;
        tell(work, held, "cannot be updated", why);
    } else {
        work->changed++;
        tell(work, held, work->is_dry ? "would change" : "is changed", changes.start);
    }
}

void refresh_jobs(refresh_work *work)
{
    held_jobs jobs = held_jobs_ask_waiting();
    GP_EACH (held, jobs) {
        if (work->policy && !gp_policy_concerns(work->policy, &held->job) && !*held->admin_comment)
            continue;
        const gp_site *site = &cli_site_of(held->user)->engine;
        gp_arena lasting = cli_arena_swap((gp_arena){0});
        refresh_job(work, held, site);
        cli_arena_end(cli_arena_swap(lasting));
    }
    if (!work->is_quiet)
        printf("%s: %zu %s, %zu no longer fit, %zu cannot be updated\n",
               cli_counted(jobs.count, "waiting job"), work->changed,
               work->is_dry ? "would change" : "changed", work->unfit, work->failed);
}
