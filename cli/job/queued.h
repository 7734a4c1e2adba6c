/* The jobs that Slurm holds: those that wait, and those that run. */
#ifndef CLI_QUEUED_H
#define CLI_QUEUED_H

#include "cli/cluster/live.h"

/* job_note.c: Reading the note that the plugin leaves in a job's AdminComment. */

typedef struct {
    gp_job before, after; /* only the fields that it names */
    uint64_t exact;       /* those of them that were neither cut short nor escaped */
    bool by_admin;        /* an admin has set the job's features since */
} job_note;

/* It takes any text, and passes over what is no entry. */
job_note job_note_read(const char *comment, gp_arena *arena);

/* `job` less the noted edits to a set of fields, but for those that an update has replaced. */
gp_job job_note_undo(const job_note *note, const gp_job *job, uint64_t fields, gp_arena *arena);

/* The hosts of `list` that are not in `dropped`, as ranges; "" for none. */
const char *hosts_less(const char *list, const char *dropped, gp_arena *arena);

/* Whether two lists of hosts or partitions hold the same names, in whatever order. */
bool cli_same_names(const char *a, const char *b, gp_arena *arena);

/* held_job.c: A job as Slurm holds it: with its defaults, and with the policy's edits. */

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
held_job held_job_read(gp_span text, gp_arena *arena);

typedef struct {
    held_job **items;
    size_t count;
} held_jobs;

/* Asks the live cluster. Returns NULL, or why it could not. */
const char *held_jobs_ask_waiting(gp_arena *arena, held_jobs *jobs);

/* refresh.c: Steering the waiting jobs again. */

typedef struct {
    const gp_policy *policy; /* that has adopted `cluster`; NULL with `without` */
    const slurm_cluster *cluster;
    const char *without; /* hosts to drop from exclusions, in place of steering; or NULL */
    bool is_dry, is_quiet;

    /* Filled in. */
    size_t changed; /* or, when dry, that would be */
    size_t unfit;   /* that the policy would now refuse; they are left as they are */
    size_t failed;  /* whose update was refused */
} refresh_work;

/* Unless quiet, it prints a line for each such job, and the sums. Returns NULL, or why it could
 * not. */
const char *refresh_jobs(refresh_work *work, gp_arena *arena);

/* violations.c: What running jobs hold, beside what the policy gives them. */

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
typedef struct violation {
    struct violation *next;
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
    violation *first;
    size_t gpu_jobs; /* all that run */
    size_t unjudged; /* those of them on nodes that the policy does not describe */
    size_t over_share, off_pair;
    struct {
        crowded_node **items;
        size_t count;
    } crowded;
    uint64_t unusable_gpus; /* each counted once, however many jobs share its node */
} violation_report;

/* `policy` has adopted this cluster. */
violation_report violations_of(const gp_policy *policy, const slurm_cluster *cluster,
                               running_jobs jobs, gp_arena *arena);

bool violation_is_real(const violation *found);

/* Prints a line for each thing that is wrong. */
void violation_print(const violation *found, gp_arena *arena);
json_t *violation_json(const violation *found);

#endif
