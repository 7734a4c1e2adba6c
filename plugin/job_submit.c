/*
 * The controller plugin's entry points. The hooks run on many threads at once and under
 * slurmctld's locks, so they never wait.
 */
#include <errno.h>
#include <string.h>

#include "plugin/cluster/cluster.h"
#include "plugin/common/marker.h"
#include "plugin/job/job.h"
#include "plugin/users/identity.h"

const char plugin_name[] = MARKER_PLUGIN_NAME;
const char plugin_type[] = "job_submit/gpu_policy";
const uint32_t plugin_version = SLURM_VERSION_NUMBER;

int init(void);
COMPAT_FINI_RESULT fini(void);
int job_submit(job_desc_msg_t *description, uint32_t submit_uid, char **message);
int job_modify(job_desc_msg_t *change, struct job_record *job,
               uint32_t uid COMPAT_MESSAGE_PARAMETER);

static bool start_watcher(void)
{
    gp_arena arena = {0};
    const char *conf = slurm_conf.slurm_conf ? slurm_conf.slurm_conf : "";
    const char *slash = strrchr(conf, '/');
    int folder_length = slash ? (int)(slash + 1 - conf) : 0;
    const policy_cache_config config = {
        .policy_path = gp_format(&arena, "%.*sgpu_policy.json", folder_length, conf),
        .state_dir = slurm_conf.state_save_location,
        .in_control = slurmctld_in_control,
        .controller = (unsigned)backup_inx,
        .controller_count = slurm_conf.control_cnt,
    };
    bool started = !arena.failed && policy_cache_start(&config);
    gp_arena_free(&arena);
    return started;
}

int init(void)
{
    uint32_t release = COMPAT_QUIRKS.release;
    if (release > GP_NEWEST_RELEASE)
        slurm_error(
            "gpu_policy: Slurm %u.%02u is untested, and is taken to allocate as %d.%02d does",
            release / 100, release % 100, GP_NEWEST_RELEASE / 100, GP_NEWEST_RELEASE % 100);
    const identity_config users = {
        .list_users = known_users,
        .clients_send_names = slurm_conf.authinfo && strstr(slurm_conf.authinfo, "use_client_ids")};
    counters_start();
    if (identity_start(users) && start_watcher() && cluster_poll_start())
        return SLURM_SUCCESS;
    fini();
    slurm_error("gpu_policy: cannot start: no memory or no thread is to be had");
    return SLURM_ERROR;
}

COMPAT_FINI_RESULT fini(void)
{
    cluster_poll_stop();
    policy_cache_stop();
    identity_stop();
    job_update_forget();
    return COMPAT_FINI_SUCCESS;
}

/* Only Try: lines tell --gpus-per-node from --gres, and finding out means reading each variable. */
static void note_spelling(const job_desc_msg_t *description, gp_decision *decision)
{
    bool is_batch = !(decision->asked.flags & GP_JOB_INTERACTIVE);
    if (decision->faults && is_batch && job_exports_gpus_per_node(description))
        decision->asked.flags |= GP_JOB_GPUS_PER_NODE;
}

/* A slip in the user's own --exclude is left for Slurm to refuse. */
static void drop_deleted_hosts(gp_decision *decision)
{
    const char *own = decision->asked.exclude, **edited = &decision->edited.exclude;
    if (*edited != own && job_known_hosts(own, decision->arena) == own)
        *edited = job_known_hosts(*edited, decision->arena);
}

/* The first part of a heterogeneous job holds the environment of them all. */
static bool needs_new_environment(const job_desc_msg_t *description, const gp_decision *decision)
{
    if (description->het_job_offset == 0)
        return !gp_decision_refuses(decision);
    return decision->retypes && gp_decision_edits(decision);
}

/* What an earlier plugin or an admin has written there is left alone. */
static const char *note_for(const job_desc_msg_t *description, const gp_decision *decision)
{
    if (!decision->policy->admin_comment || !gp_is_empty(description->admin_comment) ||
        !gp_decision_edits(decision))
        return "";
    return gp_note_of(&decision->asked, &decision->edited, decision->arena);
}

/* All that can fail comes first, so that the job is edited whole or not at all. */
static int carry_out(const gp_decision *decision, job_desc_msg_t *description, const gp_job *job,
                     char **message)
{
    job_reply reply = job_reply_to(decision);
    const char **variables = NULL;
    if (needs_new_environment(description, decision))
        variables = job_renamed_variables(description, decision->policy, decision->arena);
    const char *note = note_for(description, decision);
    if (decision->arena->failed)
        return job_refuse(GP_TRY_AGAIN, message);
    job_write_variables(description, variables);
    if (*note)
        slurm_xstrcat(&description->admin_comment, note);
    if (gp_decision_edits(decision))
        job_write(description, job, &decision->edited, gp_decision_changes(decision), false);
    return job_reply_send(&reply, description, 0, message);
}

static int judge_submission(const gp_policy *policy, job_desc_msg_t *description, const gp_job *job,
                            char **message)
{
    gp_arena arena = {0};
    job_site site;
    gp_decision decision;
    job_site_start(&site, description, time(NULL), &arena);
    gp_decide(policy, &site.engine, job, &arena, &decision);
    note_spelling(description, &decision);
    drop_deleted_hosts(&decision);
    int status = carry_out(&decision, description, job, message);
    gp_arena_free(&arena);
    return status;
}

int job_submit(job_desc_msg_t *description, uint32_t submit_uid, char **message)
{
    (void)submit_uid; /* root may send a job for another user, who is then the one judged */
    gp_job job = {.tres = {[GP_PER_JOB] = description->tres_per_job,
                           [GP_PER_NODE] = description->tres_per_node,
                           [GP_PER_SOCKET] = description->tres_per_socket,
                           [GP_PER_TASK] = description->tres_per_task},
                  .tasks_per_gpu = description->ntasks_per_tres != NO_VAL16};
    int status = SLURM_SUCCESS;
    policy_lease lease = policy_cache_acquire();
    bool is_concerned =
        lease.concerns_all || gp_job_mentions_gpu(&job) || description->het_job_offset == 0;
    if (lease.awaits_cluster && (is_concerned || !lease.policy)) {
        status = job_refuse(GP_TRY_AGAIN, message);
    } else if (lease.policy && is_concerned) {
        uint64_t started = counters_clock();
        job.flags = job_client_flags(description);
        job_read(description, &job);
        status = judge_submission(lease.policy, description, &job, message);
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
    policy_lease lease = policy_cache_acquire();
    int status = job_update_judge(&lease, change, job, uid, COMPAT_MESSAGE);
    policy_cache_release(&lease);
    /* With no accounting, Slurm takes any leftover errno as the result of a change of partition. */
    errno = 0;
    return status;
}
