/* The jobs that Slurm holds: those that wait, and those that run. */
#ifndef CLI_QUEUED_H
#define CLI_QUEUED_H

#include "job.h"

/* --- job_note.c: reading the note that the plugin leaves in a job's AdminComment. */

typedef struct {
    gp_job before, after; /* only the fields that it names */
    uint64_t exact;       /* those of them that were neither cut short nor escaped */
    bool by_admin;        /* an admin has set the job's features since */
} job_note;

/* It takes any text, and passes over what is no entry. */
job_note job_note_read(const char *comment);

/* `job` less the noted edits to a set of fields, but for those that an update has replaced. */
gp_job job_note_undo(const job_note *note, const gp_job *job, uint64_t fields);

/* The hosts of `list` that are not in `dropped`, as ranges; "" for none. */
const char *hosts_less(const char *list, const char *dropped);

/* Whether two lists of hosts or partitions hold the same names, in whatever order. */
bool cli_same_names(const char *a, const char *b);

/* --- held_job.c: a job as Slurm holds it: with its defaults, and with the policy's edits. */

typedef struct {
    const char *id;        /* of the record: "1240" */
    const char *update_id; /* that names it alone to scontrol update: "1234_[6-9]" */
    const char *user, *state, *reason, *admin_comment;
    time_t submitted;
    bool has_siblings;  /* an array or a heterogeneous job, of which this is the first record */
    bool repeats_hosts; /* some text of its owner's passes for its ExcNodeList */
    gp_job job;
} held_job;

/* Reads the first record of `scontrol show job`, with times in seconds. It takes any bytes. */
held_job held_job_read(gp_span text);

typedef struct {
    held_job **items;
    size_t count;
} held_jobs;

held_jobs held_jobs_ask_waiting(void);

/* --- refresh.c: steering the waiting jobs again. */

typedef struct {
    const gp_policy *policy; /* that has adopted `cluster`; NULL with `without` */
    const gp_cluster *cluster;
    const char *without; /* hosts to drop from exclusions, in place of steering; or NULL */
    bool is_dry, is_quiet;

    /* Filled in. */
    size_t changed; /* or, when dry, that would be */
    size_t unfit;   /* that the policy would now refuse; they are left as they are */
    size_t failed;  /* whose update was refused */
} refresh_work;

/* Unless quiet, it prints a line for each such job, and the sums. */
void refresh_jobs(refresh_work *work);

/* --- violations.c: what running jobs hold, beside what the policy gives them. */

/* What the jobs on one node leave of it. */
typedef struct {
    const gp_node_type *type;
    uint32_t gpus[GP_MAX_MODELS_PER_NODE]; /* of each of its models */
    uint64_t cpus, memory_mib;
} node_room;

/* Free GPUs whose share of CPUs or memory other jobs hold. */
typedef struct {
    uint32_t total, gpus[GP_MAX_MODELS_PER_NODE];
    bool lacks[GP_RESOURCE_COUNT];
} stranded_gpus;

/* By the shares that anyone has in `partition` at the time `now`, or for 0 today. */
stranded_gpus stranded_in(const node_room *room, const gp_policy *policy, const char *partition,
                          time_t now, gp_arena *arena);

/* What a job holds on a host, or for NULL on all, and what its GPUs there bring. */
typedef struct {
    const char *host;
    gp_size held, share;
} excess;

/* One running GPU job, which may well be in order. */
typedef struct {
    const running_job *job;
    gp_size held, share; /* a share may be GP_NO_LIMIT */
    excess over;         /* its totals, or where those are in order, the first node that is not */
    bool too_many_cpus, too_much_memory;
    gp_names hosts;
    gp_names split_hosts;   /* where its GPUs should be linked, and are not */
    uint64_t unusable_gpus; /* idle on its nodes, with too little left there for their shares */
    uint64_t unpaired_gpus; /* idle, and linked to none but its own or other busy GPUs */
} violation;

/* A node with idle GPUs that are unusable, and with jobs that have no GPU. */
typedef struct {
    const char *host;
    gp_names jobs;
    uint64_t unusable_gpus;
} crowded_node;

typedef struct {
    struct {
        violation *items;
        size_t count;
    } jobs;
    size_t gpu_jobs; /* all that run */
    size_t unjudged; /* those of them on nodes that the policy does not describe */
    size_t over_share, off_pair;
    struct {
        crowded_node **items;
        size_t count;
    } crowded;
    uint64_t unusable_gpus; /* each counted once, however many jobs share its node */
} violation_report;

/* Asks for one running job, or for all if `id` is NULL. `policy` has adopted this cluster. */
violation_report violations_of(const gp_policy *policy, const slurm_cluster *cluster,
                               const char *id);

bool violation_is_real(const violation *found);

/* Prints a line for each thing that is wrong. */
void violation_print(const violation *found);
json_t *violation_json(const violation *found);

#endif
