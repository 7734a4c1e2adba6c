/*
 * What sbatch, salloc and srun make of their options. `gpu-policy explain` needs it to see a job
 * as the controller would, and a Try: line needs it to be tested as the user would type it.
 */
#ifndef GP_OPTIONS_H
#define GP_OPTIONS_H

#include "policy/slurm/job.h"
#include "policy/slurm/quirks.h"

/* Every option that bears on a job's size or place. There must be no more than 64. */
typedef enum {
    GP_OPT_GRES,
    GP_OPT_GPUS,
    GP_OPT_GPUS_PER_NODE,
    GP_OPT_GPUS_PER_SOCKET,
    GP_OPT_GPUS_PER_TASK,
    GP_OPT_TRES_PER_TASK,
    GP_OPT_GRES_FLAGS,
    GP_OPT_NODES,
    GP_OPT_NTASKS,
    GP_OPT_NTASKS_PER_NODE,
    GP_OPT_NTASKS_PER_SOCKET,
    GP_OPT_NTASKS_PER_CORE,
    GP_OPT_NTASKS_PER_GPU,
    GP_OPT_CPUS_PER_TASK,
    GP_OPT_CPUS_PER_GPU,
    GP_OPT_MINCPUS,
    GP_OPT_SOCKETS_PER_NODE,
    GP_OPT_CORES_PER_SOCKET,
    GP_OPT_THREADS_PER_CORE,
    GP_OPT_EXTRA_NODE_INFO,
    GP_OPT_HINT,
    GP_OPT_MEM,
    GP_OPT_MEM_PER_CPU,
    GP_OPT_MEM_PER_GPU,
    GP_OPT_EXCLUSIVE,
    GP_OPT_CORE_SPEC,
    GP_OPT_THREAD_SPEC,
    GP_OPT_OVERCOMMIT,
    GP_OPT_SPREAD_JOB,
    GP_OPT_USE_MIN_NODES,
    GP_OPT_DISTRIBUTION,
    GP_OPT_SWITCHES,
    GP_OPT_SEGMENT,
    GP_OPT_PARTITION,
    GP_OPT_ACCOUNT,
    GP_OPT_QOS,
    GP_OPT_RESERVATION,
    GP_OPT_CONSTRAINT,
    GP_OPT_PREFER,
    GP_OPT_NODELIST,
    GP_OPT_EXCLUDE,
    GP_OPT_TIME,
    GP_OPT_NO_SHELL,
    GP_OPT_TIME_MIN,
    GP_OPTION_COUNT
} gp_option;

typedef enum { GP_SBATCH, GP_SALLOC, GP_SRUN } gp_client;

typedef struct {
    gp_client client;
    const char *values[GP_OPTION_COUNT]; /* as typed; "" for a bare flag, NULL where absent */
} gp_options;

const char *gp_option_name(gp_option option); /* "--mem" */

/* Whether a job description shows that this option was used, so that a rule may forbid it. */
bool gp_option_is_visible(gp_option option);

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
