/* A job's GPUs, however they were spelled, as one request that the engine can measure and edit. */
#ifndef GP_REQUEST_H
#define GP_REQUEST_H

#include "diagnostic.h"
#include "policy/config/index.h"

enum {
    GP_MAX_GPU_TYPES = 8,        /* GPU types in one request */
    GP_MAX_PARTITIONS = 256,     /* in one request */
    GP_MAX_CHOICES = 8,          /* in a list of QOS or of reservations */
    GP_MAX_JOB_GPUS = 1 << 20,   /* and nodes */
    GP_MAX_FIELD_BYTES = 8192,   /* of a request's strings... */
    GP_MAX_HOSTS_BYTES = 1 << 20 /* ...but for its host lists */
};

#define GP_NO_LIMIT UINT64_MAX

/* The GPUs of one type. */
typedef struct {
    gp_span type;            /* what Slurm is to see */
    const gp_gpu_name *name; /* NULL where no model is named */
    uint64_t per[GP_SCOPE_COUNT];
} gp_gres_request;

/* Edits go to these members, and to `job` for all that they do not cover. */
typedef struct {
    gp_job job;
    const gp_slurm_quirks *quirks; /* of the Slurm that is to run it */
    uint64_t cpus_per_gpu, memory_per_gpu_mib;
    bool cpus_said;         /* by the user */
    bool gpus_said;         /* even "gpu:0" */
    bool gpu_part;          /* shard or mps */
    bool has_our_edits;     /* it has been through the policy before */
    size_t listed_hosts;    /* which raise a node count that has no top */
    unsigned wants_share;   /* what to give it unasked, beside what `fill` says */
    gp_gres_request shards; /* where they stand for GPUs; the job then counts as one GPU a node */
    size_t gres_count;
    gp_gres_request gres[GP_MAX_GPU_TYPES];
} gp_request;

static inline bool gp_is_shard_job(const gp_request *request)
{
    const uint64_t *per = request->shards.per;
    return per[GP_PER_JOB] || per[GP_PER_NODE] || per[GP_PER_SOCKET] || per[GP_PER_TASK];
}

/* Whether the node has GPUs in the form that the job asks for: whole, or as shards. */
static inline bool gp_has_kind_of_gres(const gp_node_type *node, const gp_request *request)
{
    return node->shards_per_gpu || !gp_is_shard_job(request);
}

/* Returns the faults that keep the job from being judged at all, or NULL. */
gp_diagnostic *gp_request_read(const gp_policy *policy, const gp_slurm_quirks *quirks,
                               const gp_job *job, gp_arena *arena, gp_request *request);

/* The job with the request's edits. A field that means the same keeps its bytes. */
gp_job gp_request_write(const gp_request *request, gp_arena *arena);

/* Whether two edits of one request agree. */
bool gp_request_same(const gp_request *a, const gp_request *b);

/* The first option behind a job's GP_JOB_WHOLE_NODE flags. */
static inline gp_option gp_whole_node_option(uint32_t flags)
{
    if (flags & GP_JOB_CLOSES_NODES)
        return GP_OPT_EXCLUSIVE;
    if (flags & GP_JOB_ALL_MEMORY)
        return GP_OPT_MEM;
    return flags & GP_JOB_CORE_SPEC ? GP_OPT_CORE_SPEC : GP_OPT_THREAD_SPEC;
}

static inline bool gp_names_memory(const gp_request *request)
{
    const gp_job *job = &request->job;
    return job->mem_per_node_mib || job->mem_per_cpu_mib || request->memory_per_gpu_mib ||
           job->flags & GP_JOB_ALL_MEMORY;
}

/* Whether only --ntasks-per-gpu and a task count say how many GPUs the job has. */
static inline bool gp_has_implied_gpus(const gp_request *request)
{
    return request->job.tasks_per_gpu && !request->gpus_said;
}

/* Steps take on GPUs that are written down, and then run tasks for all: `srun -n1` runs two. */
static inline bool gp_must_keep_gpus_implied(const gp_request *request)
{
    return gp_has_implied_gpus(request) && !(request->job.flags & (GP_JOB_SRUN | GP_JOB_DETACHED));
}

/*
 * --- rare.c: Slurm's choice is predicted only for plain requests. Any other is rare: it is held to
 * its fewest nodes, with the same GPUs and tasks on each, and counts the most CPUs that any option
 * asks.
 */

typedef enum {
    GP_RARE = 1 << 0,
    GP_NO_PAIR_EDIT = 1 << 1,   /* Slurm would refuse or change the job once it is put on a pair */
    GP_CPUS_BY_TASK = 1 << 2,   /* Slurm refuses or miscounts --cpus-per-gpu beside it */
    GP_NO_OVERCOMMIT = 1 << 3,  /* beside --overcommit, Slurm loses GPUs, or 24.11 crashes */
    GP_CANNOT_BE_EVEN = 1 << 4, /* Slurm deals out its tasks or GPUs as it likes */
    GP_EVEN_TASKS = 1 << 5,     /* Slurm may never start it if one node has a task fewer */
} gp_trait;

/* Those of all that makes the request rare; 0 for a plain one. */
unsigned gp_rare_traits(const gp_request *request);

/* The first option that gives the request this trait, or GP_OPTION_COUNT. */
gp_option gp_option_with(const gp_request *request, gp_trait trait);

#endif
