/* The options of sbatch, salloc and srun, by name. */
#ifndef GP_OPTION_H
#define GP_OPTION_H

#include "policy/util/text.h"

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

/* A size as --mem takes it: "4096", "48G", "512kb". False for what the clients refuse. */
bool gp_option_read_memory(gp_span text, uint64_t *mib);

#endif
