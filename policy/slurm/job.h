/* A job description as slurmctld's hook sees it, in the engine's own terms. */
#ifndef GP_JOB_H
#define GP_JOB_H

#include "policy/util/text.h"

/* The four fields that can ask for GPUs. */
typedef enum { GP_PER_JOB, GP_PER_NODE, GP_PER_SOCKET, GP_PER_TASK, GP_SCOPE_COUNT } gp_scope;

typedef enum {
    GP_JOB_INTERACTIVE = 1 << 0, /* it has no batch script */
    GP_JOB_SRUN = 1 << 1,        /* srun made it, and starts a step with the same options */
    GP_JOB_TASKS_SET = 1 << 2,   /* Slurm's mark that `tasks` is the user's own figure */
    GP_JOB_CPUS_SET = 1 << 3,    /* the same for `cpus_per_task` */
    GP_JOB_EXCLUSIVE = 1 << 4,   /* plain --exclusive */
    GP_JOB_ALL_MEMORY = 1 << 5,  /* --mem=0, or --mem-per-cpu=0 */
    GP_JOB_CORE_SPEC = 1 << 6,
    GP_JOB_THREAD_SPEC = 1 << 7,
    GP_JOB_OVERCOMMIT = 1 << 8,
    GP_JOB_SPREAD = 1 << 9,
    GP_JOB_USE_MIN_NODES = 1 << 10,
    GP_JOB_ENFORCE_BINDING = 1 << 11,
    GP_JOB_DISABLE_BINDING = 1 << 12,
    GP_JOB_GPUS_PER_NODE = 1 << 13,  /* the user typed --gpus-per-node, not --gres */
    GP_JOB_DETACHED = 1 << 14,       /* no step inherits its options, as with salloc --no-shell */
    GP_JOB_EXCLUSIVE_TOPO = 1 << 15, /* it gets what it asks for, and closes a block */
    GP_JOB_COMPONENT = 1 << 16, /* of a heterogeneous job, whose environment no edit can follow */
    GP_JOB_FILLS_SOCKETS = 1 << 17,  /* an edit: it takes cores as under --distribution=*:block */
    GP_JOB_TIME_MIN = 1 << 18,       /* --time-min, so Slurm may shorten it */
    GP_JOB_ARBITRARY = 1 << 19,      /* --distribution=arbitrary */
    GP_JOB_EXCLUSIVE_USER = 1 << 20, /* or =mcs: as with =topo, but it closes just its nodes */
    GP_JOB_CLOSES_NODES = GP_JOB_EXCLUSIVE | GP_JOB_EXCLUSIVE_TOPO | GP_JOB_EXCLUSIVE_USER,
    GP_JOB_WHOLE_NODE =
        GP_JOB_CLOSES_NODES | GP_JOB_ALL_MEMORY | GP_JOB_CORE_SPEC | GP_JOB_THREAD_SPEC,
} gp_job_flag;

/*
 * A job's members, and the flags that stand for a field of Slurm's, each with Slurm's name. Texts
 * come first, starting in the order of gp_scope. A flag's number is 0 or 1. A set has a bit each.
 */
#define GP_FIELDS(X)                                                             \
    X(GP_FIELD_TRES_PER_JOB, "tres_per_job", TRES)                               \
    X(GP_FIELD_TRES_PER_NODE, "tres_per_node", TRES)                             \
    X(GP_FIELD_TRES_PER_SOCKET, "tres_per_socket", TRES)                         \
    X(GP_FIELD_TRES_PER_TASK, "tres_per_task", TRES)                             \
    X(GP_FIELD_CPUS_PER_TRES, "cpus_per_tres", TRES)                             \
    X(GP_FIELD_MEM_PER_TRES, "mem_per_tres", TRES)                               \
    X(GP_FIELD_PARTITION, "partition", TEXT)                                     \
    X(GP_FIELD_ACCOUNT, "account", TEXT)                                         \
    X(GP_FIELD_QOS, "qos", TEXT)                                                 \
    X(GP_FIELD_RESERVATION, "reservation", TEXT)                                 \
    X(GP_FIELD_CONSTRAINT, "features", TEXT)                                     \
    X(GP_FIELD_PREFER, "prefer", TEXT)                                           \
    X(GP_FIELD_NODELIST, "req_nodes", TEXT)                                      \
    X(GP_FIELD_EXCLUDE, "exc_nodes", TEXT)                                       \
    X(GP_FIELD_MEM_PER_NODE, "mem_per_node", SIZE)                               \
    X(GP_FIELD_MEM_PER_CPU, "mem_per_cpu", SIZE)                                 \
    X(GP_FIELD_MIN_NODES, "min_nodes", COUNT)                                    \
    X(GP_FIELD_MAX_NODES, "max_nodes", COUNT)                                    \
    X(GP_FIELD_TASKS, "num_tasks", COUNT)                                        \
    X(GP_FIELD_TASKS_PER_NODE, "ntasks_per_node", COUNT)                         \
    X(GP_FIELD_TASKS_PER_SOCKET, "ntasks_per_socket", COUNT)                     \
    X(GP_FIELD_TASKS_PER_CORE, "ntasks_per_core", COUNT)                         \
    X(GP_FIELD_TASKS_PER_GPU, "ntasks_per_gpu", COUNT)                           \
    X(GP_FIELD_CPUS_PER_TASK, "cpus_per_task", COUNT)                            \
    X(GP_FIELD_MIN_CPUS, "min_cpus", COUNT)                                      \
    X(GP_FIELD_MIN_CPUS_PER_NODE, "pn_min_cpus", COUNT)                          \
    X(GP_FIELD_SOCKETS_PER_NODE, "sockets_per_node", COUNT)                      \
    X(GP_FIELD_CORES_PER_SOCKET, "cores_per_socket", COUNT)                      \
    X(GP_FIELD_THREADS_PER_CORE, "threads_per_core", COUNT)                      \
    X(GP_FIELD_SWITCHES, "req_switch", COUNT)                                    \
    X(GP_FIELD_SEGMENT, "segment_size", COUNT)                                   \
    X(GP_FIELD_PLANE_SIZE, "plane_size", COUNT)                                  \
    X(GP_FIELD_MINUTES, "time_limit", MINUTES)                                   \
    X(GP_FIELD_EXCLUSIVE, "exclusive", FLAG, GP_JOB_EXCLUSIVE)                   \
    X(GP_FIELD_EXCLUSIVE_TOPO, "exclusive_topo", FLAG, GP_JOB_EXCLUSIVE_TOPO)    \
    X(GP_FIELD_EXCLUSIVE_USER, "exclusive_user", FLAG, GP_JOB_EXCLUSIVE_USER)    \
    X(GP_FIELD_ALL_MEMORY, "all_memory", FLAG, GP_JOB_ALL_MEMORY)                \
    X(GP_FIELD_CORE_SPEC, "core_spec", FLAG, GP_JOB_CORE_SPEC)                   \
    X(GP_FIELD_THREAD_SPEC, "thread_spec", FLAG, GP_JOB_THREAD_SPEC)             \
    X(GP_FIELD_OVERCOMMIT, "overcommit", FLAG, GP_JOB_OVERCOMMIT)                \
    X(GP_FIELD_SPREAD, "spread_job", FLAG, GP_JOB_SPREAD)                        \
    X(GP_FIELD_USE_MIN_NODES, "use_min_nodes", FLAG, GP_JOB_USE_MIN_NODES)       \
    X(GP_FIELD_ENFORCE_BINDING, "enforce_binding", FLAG, GP_JOB_ENFORCE_BINDING) \
    X(GP_FIELD_DISABLE_BINDING, "disable_binding", FLAG, GP_JOB_DISABLE_BINDING) \
    X(GP_FIELD_FILLS_SOCKETS, "block_sockets", FLAG, GP_JOB_FILLS_SOCKETS)       \
    X(GP_FIELD_ARBITRARY, "arbitrary", FLAG, GP_JOB_ARBITRARY)

typedef enum {
    GP_FIELDS(GP_ENUMERATOR) GP_FIELD_COUNT,
    GP_TEXT_FIELD_COUNT = GP_FIELD_MEM_PER_NODE,
    GP_FIRST_COUNT_FIELD = GP_FIELD_MIN_NODES,
    GP_FIRST_FLAG_FIELD = GP_FIELD_EXCLUSIVE,
} gp_field;

/* NULL and 0 mean unset. The strings are borrowed. Members stand in the order of gp_field. */
typedef struct {
    union {
        struct {
            const char *tres[GP_SCOPE_COUNT]; /* "gres/gpu:a100:2,gres/scratch:1" */
            const char *cpus_per_tres, *mem_per_tres;
            const char *partition, *account, *qos, *reservation;
            const char *constraint, *prefer, *nodelist, *exclude;
        };
        const char *texts[GP_TEXT_FIELD_COUNT];
    };
    uint64_t mem_per_node_mib, mem_per_cpu_mib;
    union {
        struct {
            uint32_t min_nodes, max_nodes;
            uint32_t tasks, tasks_per_node, tasks_per_socket, tasks_per_core, tasks_per_gpu;
            uint32_t cpus_per_task, min_cpus, min_cpus_per_node;
            uint32_t sockets_per_node, cores_per_socket, threads_per_core;
            uint32_t switches, segment;
            uint32_t plane_size; /* of --distribution=plane */
            uint32_t minutes;    /* the time limit; GP_FOREVER for none */
        };
        uint32_t counts[GP_FIRST_FLAG_FIELD - GP_FIRST_COUNT_FIELD];
    };
    uint32_t flags; /* gp_job_flag */
} gp_job;

static inline uint64_t gp_task_cpus(const gp_job *job)
{
    return job->cpus_per_task ? job->cpus_per_task : 1;
}

static inline bool gp_counts_its_tasks(const gp_job *job)
{
    return job->tasks || job->tasks_per_node;
}

static inline bool gp_has_fixed_nodes(const gp_job *job)
{
    return job->max_nodes && job->max_nodes == job->min_nodes;
}

/* Whether any field mentions a GPU, so that most other jobs need no reading at all. */
bool gp_job_mentions_gpu(const gp_job *job);

/* Whether it asks for at least one, or may have meant to. */
bool gp_job_asks_for_gpu(const gp_job *job);

/* Slurm's name for a field: "tres_per_node", "max_nodes". NULL past the last. */
const char *gp_job_field_name(size_t field);

uint64_t gp_job_number(const gp_job *job, gp_field field);
void gp_job_set_number(gp_job *job, gp_field field, uint64_t number);

/* The set of fields in which two jobs differ. NULL and "" are the same text. */
uint64_t gp_job_differences(const gp_job *a, const gp_job *b);
bool gp_job_same(const gp_job *a, const gp_job *b);

/* Sets each field of a set as it is in `from`. */
void gp_job_copy_fields(gp_job *job, const gp_job *from, uint64_t set);

typedef struct {
    const char *field;     /* its name */
    const char *from, *to; /* "" for unset; TRES lists lose their "gres/" prefixes */
} gp_edit;

/* Lists in `*edits` what differs between two jobs, and returns how many. */
size_t gp_job_edits(const gp_job *before, const gp_job *after, gp_arena *arena, gp_edit **edits);

#endif
