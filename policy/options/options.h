/*
 * What sbatch, salloc and srun make of their options. `gpu-policy explain` needs it to see a job
 * as the controller would, and a Try: line needs it to be tested as the user would type it.
 */
#ifndef GP_OPTIONS_H
#define GP_OPTIONS_H

#include "policy/slurm/job.h"
#include "policy/slurm/quirks.h"

typedef struct {
    const char *name;
    gp_field field;       /* the text or count that it is; 0 for one that is read in its own way */
    uint32_t flag;        /* the gp_job_flag that it sets */
    const char *stand_in; /* for its value, where a job keeps only that flag */
    /* It fills the same fields as another option or as the API, or we keep only a part of it. */
    bool is_unseen;
} gp_option_row;

/* Every option that bears on a job's size or place, with its gp_option_row. */
#define GP_OPTIONS(X)                                                                           \
    X(GP_OPT_GRES, "--gres", .is_unseen = true)                                                 \
    X(GP_OPT_GPUS, "--gpus")                                                                    \
    X(GP_OPT_GPUS_PER_NODE, "--gpus-per-node", .flag = GP_JOB_GPUS_PER_NODE, .is_unseen = true) \
    X(GP_OPT_GPUS_PER_SOCKET, "--gpus-per-socket")                                              \
    X(GP_OPT_GPUS_PER_TASK, "--gpus-per-task")                                                  \
    X(GP_OPT_TRES_PER_TASK, "--tres-per-task", .is_unseen = true)                               \
    X(GP_OPT_GRES_FLAGS, "--gres-flags")                                                        \
    X(GP_OPT_NODES, "--nodes")                                                                  \
    X(GP_OPT_NTASKS, "--ntasks", GP_FIELD_TASKS, GP_JOB_TASKS_SET)                              \
    X(GP_OPT_NTASKS_PER_NODE, "--ntasks-per-node", GP_FIELD_TASKS_PER_NODE)                     \
    X(GP_OPT_NTASKS_PER_SOCKET, "--ntasks-per-socket", GP_FIELD_TASKS_PER_SOCKET)               \
    X(GP_OPT_NTASKS_PER_CORE, "--ntasks-per-core", GP_FIELD_TASKS_PER_CORE)                     \
    X(GP_OPT_NTASKS_PER_GPU, "--ntasks-per-gpu", GP_FIELD_TASKS_PER_GPU)                        \
    X(GP_OPT_CPUS_PER_TASK, "--cpus-per-task", GP_FIELD_CPUS_PER_TASK, GP_JOB_CPUS_SET)         \
    X(GP_OPT_CPUS_PER_GPU, "--cpus-per-gpu")                                                    \
    X(GP_OPT_MINCPUS, "--mincpus", GP_FIELD_MIN_CPUS_PER_NODE)                                  \
    X(GP_OPT_SOCKETS_PER_NODE, "--sockets-per-node", GP_FIELD_SOCKETS_PER_NODE)                 \
    X(GP_OPT_CORES_PER_SOCKET, "--cores-per-socket", GP_FIELD_CORES_PER_SOCKET)                 \
    X(GP_OPT_THREADS_PER_CORE, "--threads-per-core", GP_FIELD_THREADS_PER_CORE)                 \
    X(GP_OPT_EXTRA_NODE_INFO, "--extra-node-info", .is_unseen = true)                           \
    X(GP_OPT_HINT, "--hint", .is_unseen = true)                                                 \
    X(GP_OPT_MEM, "--mem")                                                                      \
    X(GP_OPT_MEM_PER_CPU, "--mem-per-cpu")                                                      \
    X(GP_OPT_MEM_PER_GPU, "--mem-per-gpu")                                                      \
    X(GP_OPT_EXCLUSIVE, "--exclusive")                                                          \
    X(GP_OPT_CORE_SPEC, "--core-spec", .flag = GP_JOB_CORE_SPEC, "1")                           \
    X(GP_OPT_THREAD_SPEC, "--thread-spec", .flag = GP_JOB_THREAD_SPEC, "1")                     \
    X(GP_OPT_OVERCOMMIT, "--overcommit", .flag = GP_JOB_OVERCOMMIT, "")                         \
    X(GP_OPT_SPREAD_JOB, "--spread-job", .flag = GP_JOB_SPREAD, "")                             \
    X(GP_OPT_USE_MIN_NODES, "--use-min-nodes", .flag = GP_JOB_USE_MIN_NODES, "")                \
    X(GP_OPT_DISTRIBUTION, "--distribution", .is_unseen = true)                                 \
    X(GP_OPT_SWITCHES, "--switches", GP_FIELD_SWITCHES)                                         \
    X(GP_OPT_SEGMENT, "--segment", GP_FIELD_SEGMENT)                                            \
    X(GP_OPT_PARTITION, "--partition", GP_FIELD_PARTITION)                                      \
    X(GP_OPT_ACCOUNT, "--account", GP_FIELD_ACCOUNT)                                            \
    X(GP_OPT_QOS, "--qos", GP_FIELD_QOS)                                                        \
    X(GP_OPT_RESERVATION, "--reservation", GP_FIELD_RESERVATION)                                \
    X(GP_OPT_CONSTRAINT, "--constraint", GP_FIELD_CONSTRAINT)                                   \
    X(GP_OPT_PREFER, "--prefer", GP_FIELD_PREFER)                                               \
    X(GP_OPT_NODELIST, "--nodelist", GP_FIELD_NODELIST)                                         \
    X(GP_OPT_EXCLUDE, "--exclude", GP_FIELD_EXCLUDE)                                            \
    X(GP_OPT_TIME, "--time")                                                                    \
    X(GP_OPT_NO_SHELL, "--no-shell", .flag = GP_JOB_DETACHED, "", .is_unseen = true)            \
    X(GP_OPT_TIME_MIN, "--time-min", .flag = GP_JOB_TIME_MIN, "1", .is_unseen = true)

typedef enum { GP_OPTIONS(GP_ENUMERATOR) GP_OPTION_COUNT } gp_option;

typedef enum { GP_SBATCH, GP_SALLOC, GP_SRUN } gp_client;

typedef struct {
    gp_client client;
    const char *values[GP_OPTION_COUNT]; /* as typed; "" for a bare flag, NULL where absent */
} gp_options;

extern const gp_option_row gp_option_rows[GP_OPTION_COUNT];
const char *gp_option_name(gp_option option); /* "--mem" */

static inline bool gp_option_is_memory(gp_option option)
{
    return option == GP_OPT_MEM || option == GP_OPT_MEM_PER_CPU || option == GP_OPT_MEM_PER_GPU;
}

/* A size as --mem takes it: "4096", "48G", "512kb". False for what the clients refuse. */
bool gp_option_read_memory(gp_span text, uint64_t *mib);

/* Builds the job that the client would send. Returns NULL, or why the client would refuse to. */
const char *gp_options_to_job(const gp_options *options, const gp_slurm_quirks *quirks,
                              gp_arena *arena, gp_job *job);

/* The client's first check, of each value by itself. Returns NULL, or why it would refuse one. */
const char *gp_options_check_values(const gp_options *options, const gp_slurm_quirks *quirks,
                                    gp_arena *arena);

/*
 * A job does not show whether `-N2 --ntasks-per-node=4` came with `-n8`. In its fullest reading,
 * the user typed all that they may have. Advice should hold under both.
 */
typedef enum { GP_LIKELIEST, GP_FULLEST } gp_reading;

/*
 * The reverse: the options that made this job, less what the client derives. For a job
 * that a client made, they give that job again.
 */
void gp_options_from_job(const gp_job *job, const gp_slurm_quirks *quirks, gp_reading which,
                         gp_arena *arena, gp_options *options);

#endif
