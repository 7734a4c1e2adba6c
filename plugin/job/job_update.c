/*
 * Judges a change against its job. For an array or a heterogeneous job, Slurm hands us one and the
 * same change for each task or component in turn, and so we remember the last call: its edits must
 * come off again before the next job is judged, and its answer serves a next job that is alike.
 */
#include "job.h"

#include <string.h>

static struct {
    const job_desc_msg_t *change;
    uint32_t mark;               /* left in that change, since the next may have its address */
    job_desc_msg_t sent, edited; /* its fields as they came to us, and as they left */
    bool has_edits, has_note, may_stop_anywhere;
    job_record record;
    job_reply reply; /* its strings are from Slurm's allocator, as are all others here */
} last;

static const uint64_t all_texts = GP_BIT(GP_TEXT_FIELD_COUNT) - 1;

/* Slurm makes no use of this field in an update. */
#define MARK(change) ((change)->profile)

void job_update_forget(void)
{
    static const job_desc_msg_t blank;
    job_copy_fields(&last.sent, &blank, all_texts);
    job_copy_fields(&last.edited, &blank, all_texts);
    job_record_free(&last.record);
    slurm_xfree((void **)&last.reply.message);
    slurm_xfree((void **)&last.reply.logged);
    last.change = NULL;
    last.has_note = false;
}

/* Slurm moves some texts from the change into the first job, and those stay gone, as without us. */
static void take_back_edits(job_desc_msg_t *change)
{
    if (last.has_note)
        slurm_xfree((void **)&change->admin_comment);
    last.has_note = false;
    if (last.has_edits)
        job_copy_fields(change, &last.sent, job_read(change, &(gp_job){0}));
}

/* Slurm refuses these counts only after it has applied others. */
static bool has_risky_counts(const job_desc_msg_t *change, const slurm_job_info_t *job)
{
    bool sets_nodes = change->min_nodes != NO_VAL || change->max_nodes != NO_VAL;
    bool moves_cpu_total = sets_nodes || change->min_cpus != NO_VAL ||
                           change->pn_min_cpus != NO_VAL16 || change->num_tasks != NO_VAL;
    bool passes_implicit_cap = job->bitflags & COMPAT_IMPLICIT_MAX_NODES &&
                               change->min_nodes != NO_VAL && change->min_nodes > job->max_nodes;
    /* A job with --distribution=arbitrary takes no node count. All that shows of it is its list. */
    bool may_be_arbitrary = sets_nodes && job->req_nodes;
    bool may_pass_most_cpus = change->max_cpus != NO_VAL || (job->max_cpus && moves_cpu_total);
    return passes_implicit_cap || may_be_arbitrary || may_pass_most_cpus ||
           COMPAT_HAS_SIZE_LIST(change);
}

/* Fields that are nothing to us, but that Slurm may refuse between two that are. */
static bool has_other_risks(const job_desc_msg_t *change, const slurm_job_info_t *job)
{
    bool has_least_time = job->time_min && job->time_min != NO_VAL && change->time_limit != NO_VAL;
    return has_least_time || change->time_min != NO_VAL || change->end_time || change->deadline ||
           change->priority != NO_VAL || change->nice != NO_VAL || change->requeue != NO_VAL16 ||
           change->site_factor != NO_VAL || change->shared != NO_VAL16 ||
           change->contiguous != NO_VAL16 || change->core_spec != NO_VAL16 ||
           change->cluster_features || change->clusters || change->licenses || change->extra ||
           change->bitflags & COMPAT_SEGMENT_RESETS;
}

static bool is_like_last(const job_record *record, const gp_change *asked)
{
    gp_job sent = {0};
    return last.change && job_read(&last.sent, &sent) == asked->fields &&
           gp_job_same(&sent, &asked->values) &&
           asked->may_stop_anywhere == last.may_stop_anywhere &&
           record->info->job_state == last.record.info->job_state &&
           gp_job_same(&record->job, &last.record.job) &&
           record->job.flags == last.record.job.flags;
}

/* Slurm 22.05 refuses to change the GPUs of a job that has some for each socket, without this. */
static bool must_repeat_sockets(const job_desc_msg_t *change, const gp_job *job)
{
    return job->sockets_per_node && !gp_is_empty(job->tres[GP_PER_SOCKET]) &&
           job_read(change, &(gp_job){0}) & (GP_GPU_FIELDS | GP_PER_GPU_FIELDS);
}

/* Edits the change, and keeps all that the next call needs. It takes over the record. */
static void apply_and_remember(job_desc_msg_t *change, job_record *record,
                               const gp_decision *decision, const job_reply *reply)
{
    job_update_forget();
    last.record = *record;
    record->shown = NULL;
    last.reply = *reply;
    last.reply.message = slurm_xstrdup(reply->message);
    last.reply.logged = slurm_xstrdup(reply->logged);
    uint64_t changed = gp_decision_changes(decision);
    last.has_edits = changed;
    job_copy_fields(&last.sent, change, all_texts);
    if (last.has_edits)
        job_write(change, &decision->asked, &decision->edited, changed, true);
    if (gp_decision_edits(decision) && must_repeat_sockets(change, &decision->edited)) {
        change->sockets_per_node = (uint16_t)decision->edited.sockets_per_node;
        last.has_edits = true;
    }
    job_copy_fields(&last.edited, change, all_texts);
    last.change = change;
    last.mark = MARK(change) = (uint32_t)counters_clock() | 1;
}

/* False when memory runs out, which leaves the change as it came. */
static bool decide(const gp_policy *policy, job_desc_msg_t *change, const gp_change *asked,
                   job_record *record)
{
    gp_arena arena = {0};
    job_site site;
    gp_decision decision;
    gp_update update = gp_update_of(&record->job, asked);
    job_site_start(&site, &record->description, time(NULL), &arena);
    gp_decide_update(policy, &site.engine, &update, &arena, &decision);
    if (gp_decision_changes(&decision) & GP_BIT(GP_FIELD_EXCLUDE) &&
        job_known_hosts(asked->values.exclude, &arena) == asked->values.exclude)
        decision.edited.exclude = job_known_hosts(decision.edited.exclude, &arena);
    job_reply reply = job_reply_to(&decision);
    bool is_whole = !arena.failed;
    if (is_whole) {
        apply_and_remember(change, record, &decision, &reply);
        last.may_stop_anywhere = asked->may_stop_anywhere;
    }
    gp_arena_free(&arena);
    return is_whole;
}

/* Where root sets a job's features, the note says so, and refresh then leaves the job alone. */
static void note_admins_features(job_desc_msg_t *change, const char *comment)
{
    if (change->admin_comment || !gp_note_has_room(comment))
        return;
    if (gp_is_empty(comment))
        change->admin_comment = slurm_xstrdup(GP_NOTE_START GP_NOTE_BY_ADMIN);
    else if (!strstr(comment, GP_NOTE_BY_ADMIN))
        change->admin_comment = slurm_xstrdup_printf("%s;" GP_NOTE_BY_ADMIN, comment);
    last.has_note = true;
}

static int judge(const gp_policy *policy, job_desc_msg_t *change, gp_change asked,
                 job_record *record, uint32_t sender, char **message)
{
    if (!policy) {
        bool has_gpus = gp_job_asks_for_gpu(&record->job) || gp_job_asks_for_gpu(&asked.values);
        return has_gpus && !asked.has_started ? job_refuse(GP_NO_POLICY, message) : SLURM_SUCCESS;
    }
    asked.may_stop_anywhere = has_risky_counts(change, record->info) ||
                              has_other_risks(change, record->info) || asked.values.segment;
    if (!is_like_last(record, &asked)) {
        if (!decide(policy, change, &asked, record))
            return job_refuse(GP_TRY_AGAIN, message);
    } else if (last.has_edits) {
        job_copy_fields(change, &last.edited, all_texts);
    }
    if (asked.by_admin && change->features && policy->admin_comment && !asked.has_started &&
        gp_policy_concerns(policy, &record->job))
        note_admins_features(change, record->info->admin_comment);
    /* The log names whoever made the update. Slurm does not tell us that user's group. */
    if (sender != record->description.user_id)
        record->description.group_id = 0;
    record->description.user_id = sender;
    return job_reply_send(&last.reply, &record->description, COMPAT_JOB_NUMBER(record->info),
                          message);
}

int job_update_judge(const policy_lease *lease, job_desc_msg_t *change, struct job_record *job,
                     uint32_t sender, char **message)
{
    if (change == last.change && MARK(change) == last.mark)
        take_back_edits(change);
    else
        job_update_forget();

    gp_change asked = {0};
    asked.fields = job_read(change, &asked.values);
    if (!asked.fields)
        return SLURM_SUCCESS;
    /* An admin's update is edited and logged like any other, but never answered or refused. */
    bool is_refresh = !(GP_REFRESHED_FIELDS & ~asked.fields);
    asked.by_admin = (sender == 0 || sender == slurm_conf.slurm_user_id) && !is_refresh;
    bool always_passes = asked.by_admin || (lease->policy && lease->policy->is_off);
    if (lease->awaits_cluster && !always_passes)
        return job_refuse(GP_TRY_AGAIN, message);
    if (!lease->had_policy)
        return SLURM_SUCCESS;

    uint64_t started = counters_clock();
    job_record record;
    if (!job_record_read(job, &record)) {
        slurm_error("gpu_policy: cannot read a job of this Slurm, so it cannot judge its update");
        return always_passes ? SLURM_SUCCESS : job_refuse(GP_TRY_AGAIN, message);
    }
    asked.has_started = (record.info->job_state & JOB_STATE_BASE) != JOB_PENDING;
    int status =
        judge(lease->policy, change, asked, &record, sender, always_passes ? NULL : message);
    job_record_free(&record);
    counters_add_call(started);
    return always_passes ? SLURM_SUCCESS : status;
}
