/* A job inside slurmctld: its fields, its client, its owner, its record, and the reply to it. */
#ifndef GP_PLUGIN_JOB_H
#define GP_PLUGIN_JOB_H

#include "plugin/common/slurmctld.h"
#include "plugin/state/in_force.h"

/* The fields that have one name in a job's description and in what squeue shows of it. */
#define JOB_SHOWN_FIELDS(X)                         \
    X(GP_FIELD_TRES_PER_JOB, tres_per_job)          \
    X(GP_FIELD_TRES_PER_NODE, tres_per_node)        \
    X(GP_FIELD_TRES_PER_SOCKET, tres_per_socket)    \
    X(GP_FIELD_TRES_PER_TASK, tres_per_task)        \
    X(GP_FIELD_CPUS_PER_TRES, cpus_per_tres)        \
    X(GP_FIELD_MEM_PER_TRES, mem_per_tres)          \
    X(GP_FIELD_PARTITION, partition)                \
    X(GP_FIELD_ACCOUNT, account)                    \
    X(GP_FIELD_QOS, qos)                            \
    X(GP_FIELD_CONSTRAINT, features)                \
    X(GP_FIELD_PREFER, prefer)                      \
    X(GP_FIELD_NODELIST, req_nodes)                 \
    X(GP_FIELD_EXCLUDE, exc_nodes)                  \
    X(GP_FIELD_TASKS_PER_NODE, ntasks_per_node)     \
    X(GP_FIELD_TASKS_PER_SOCKET, ntasks_per_socket) \
    X(GP_FIELD_TASKS_PER_CORE, ntasks_per_core)     \
    X(GP_FIELD_TASKS_PER_GPU, ntasks_per_tres)      \
    X(GP_FIELD_CPUS_PER_TASK, cpus_per_task)        \
    X(GP_FIELD_MIN_CPUS_PER_NODE, pn_min_cpus)      \
    X(GP_FIELD_SOCKETS_PER_NODE, sockets_per_node)  \
    X(GP_FIELD_CORES_PER_SOCKET, cores_per_socket)  \
    X(GP_FIELD_THREADS_PER_CORE, threads_per_core)  \
    X(GP_FIELD_SWITCHES, req_switch)

/*
 * Lays each field that `description` sets over `job`, which then borrows its strings. Returns the
 * set of those fields, but for the ones that are bits of `bitflags`.
 */
uint64_t job_read(const job_desc_msg_t *description, gp_job *job);

/*
 * Writes the set of fields that `after` has changed. It cannot fail, so a job gets all of its edits
 * or none. In an update, a field is cleared by "" or 0, since unset means "leave it".
 */
void job_write(job_desc_msg_t *description, const gp_job *before, const gp_job *after,
               uint64_t changed, bool is_update);

/* Copies every number that job_write can change, set or not, and the texts of the set `texts`. */
void job_copy_fields(job_desc_msg_t *to, const job_desc_msg_t *from, uint64_t texts);

/*
 * The gp_job_flag bits that tell of the client. Only the first part of a heterogeneous job has a
 * script and a submit line, so that part must be passed, on this thread, before the others.
 */
uint32_t job_client_flags(const job_desc_msg_t *description);

/* Whether a batch job came with --gpus-per-node. It reads the environment, so ask only at need. */
bool job_exports_gpus_per_node(const job_desc_msg_t *description);

/*
 * A batch job's steps take their GPUs from its environment. Lists by index, as they should read,
 * the variables that name a GPU by another name than Slurm's. The others are NULL.
 */
const char **job_renamed_variables(const job_desc_msg_t *description, const gp_policy *policy,
                                   gp_arena *arena);
void job_write_variables(job_desc_msg_t *description, const char *const *variables);

/* Gives the steps of a batch job the counts of CPUs, memory and tasks that our edits gave it. */
void job_export_edits(job_desc_msg_t *description, const gp_job *before, const gp_job *after);

/* Answers the engine's questions from slurmctld's own memory. None of it waits for a disk. */
typedef struct {
    gp_site engine;
    uint32_t uid, gid;
    gp_arena *arena;
} job_site;

/* Sets up `site` in place for one job, under the locks that the hooks run with. */
void job_site_start(job_site *site, const job_desc_msg_t *description, time_t now, gp_arena *arena);

/*
 * A host list without the names that slurmctld does not know this moment; NULL where none is left.
 * The policy hears of a deleted node only at the next poll, and Slurm refuses a job that names one.
 */
const char *job_known_hosts(const char *list, gp_arena *arena);

/* A job as slurmctld holds it, read from memory alone. */
typedef struct {
    job_info_msg_t *shown; /* it holds the strings of the rest */
    const slurm_job_info_t *info;
    job_desc_msg_t description; /* the fields that job_read and job_site_start look at */
    gp_job job;
} job_record;

/* False where this Slurm's answer could not be read, which leaves nothing to free. */
bool job_record_read(struct job_record *job, job_record *record);

void job_record_free(job_record *record); /* takes a zeroed one too */

/* All that is said of a decision. It names no job and no user, and so serves any like request. */
typedef struct {
    gp_verdict verdict;
    int status;          /* for the hook to return */
    uint64_t codes;      /* the GP_BIT of each fault and notice */
    const char *message; /* for the user; NULL for none */
    const char *logged;  /* the log line's fields; NULL where there is to be no line */
} job_reply;

/* Its strings are in the decision's arena. If that has failed by then, the reply is void. */
job_reply job_reply_to(const gp_decision *decision);

/*
 * Returns the hook's status, and cannot fail. `job_id` is 0 for a submission, which has none yet.
 * `message` is NULL where the user is not to be told.
 */
int job_reply_send(const job_reply *reply, const job_desc_msg_t *job, uint32_t job_id,
                   char **message);

/* Refuses with a code that needs no decision, and no memory of ours. */
int job_refuse(gp_code code, char **message);

/*
 * Judges `change` for one job, and adds the policy's edits to it. Returns the hook's status.
 * Slurm's lock on its jobs lets in one call at a time.
 */
int job_update_judge(const policy_lease *lease, job_desc_msg_t *change, struct job_record *job,
                     uint32_t sender, char **message);

/* Frees what is kept of the last update. */
void job_update_forget(void);

#endif
