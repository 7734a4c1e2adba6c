/* The one decision that both plugins and the command share. */
#ifndef GP_DECIDE_H
#define GP_DECIDE_H

#include "policy/config/policy.h"
#include "policy/config/rules.h"
#include "policy/options/options.h"
#include "policy/slurm/job.h"

enum {
    GP_MAX_GPU_TYPES = 8,        /* GPU types in one request */
    GP_MAX_PARTITIONS = 256,     /* in one request */
    GP_MAX_CHOICES = 8,          /* in a list of QOS or of reservations */
    GP_MAX_EFFORT = 1 << 15,     /* the product of its lists; see effort.h */
    GP_MAX_JOB_GPUS = 1 << 20,   /* and nodes */
    GP_MAX_FIELD_BYTES = 8192,   /* of a request's strings... */
    GP_MAX_HOSTS_BYTES = 1 << 20 /* ...but for its host lists */
};

#define GP_NO_LIMIT UINT64_MAX

/* The stable codes of docs/messages.md: first the faults, then the notices. */
typedef enum {
    GP_BAD_REQUEST,
    GP_UNKNOWN_MODEL,
    GP_RETIRED_MODEL,
    GP_LEGACY_NAME,
    GP_MODEL_REQUIRED,
    GP_WRONG_PARTITION,
    GP_NO_SUCH_GPU,
    GP_DENIED,
    GP_FORBIDDEN_OPTION,
    GP_TOO_MANY_GPUS,
    GP_GPU_COUNT,
    GP_TOO_MANY_NODES,
    GP_WHOLE_NODE,
    GP_TOO_MANY_TASKS,
    GP_TOO_MANY_CPUS,
    GP_TOO_FEW_CPUS,
    GP_TOO_MUCH_MEMORY,
    GP_TOO_LONG,
    GP_GPU_REQUIRED,
    GP_CANNOT_STEER,
    GP_RESUBMIT,
    GP_TRY_AGAIN,
    GP_NO_POLICY,
    GP_RENAMED,
    GP_MOVED,
    GP_GPU_ADDED,
    GP_PAIR,
    GP_NO_PAIR,
    GP_COST,
    GP_SITE_NOTICE,
    GP_CODE_COUNT
} gp_code;

const char *gp_code_name(gp_code code); /* "too-many-cpus" */

/* A fault or a notice: data, until message.c gives it words. */
typedef struct gp_diagnostic {
    struct gp_diagnostic *next;
    gp_code code;
    unsigned variant; /* which of its code's sentences */
    gp_option option; /* the one to blame, where the code has one */
    uint64_t asked, allowed;
    const char *subject, *other;
    const gp_rule *rule; /* NULL where the table itself sets the limit */
} gp_diagnostic;

/* What a job takes, or may take. */
typedef struct {
    uint64_t nodes, gpus, cpus, memory_mib;
} gp_size;

/* GPUs that a candidate draws on, with their own settings. */
typedef struct {
    const gp_node_gpus *node_gpus;
    const gp_settings *settings;
} gp_part;

/* A partition and a node type that Slurm could give the job, and how the job fares there. */
typedef struct gp_candidate {
    struct gp_candidate *next;
    const char *partition; /* NULL where it is unknown */
    const gp_node_type *node;
    const gp_node_gpus
        *node_gpus; /* of the request's first GPU type; NULL for any mix of the node's */
    const gp_settings *settings; /* the strictest of its parts' */
    gp_size asked, share;        /* at the fewest nodes; a share may be GP_NO_LIMIT */
    gp_diagnostic *faults;       /* NULL where the job fits */
    bool kept;                   /* the edited job may run here */

    /* The rest is the engine's own. */
    bool chosen;    /* for a narrowing that is being tried */
    bool extra;     /* Slurm may add it, but it does not meet the request by itself */
    uint32_t gpus;  /* over its parts */
    gp_part *parts; /* one for each GPU type of the request, or those that one type may mix */
    size_t part_count;
    struct gp_venue *venue;
} gp_candidate;

typedef struct {
    const gp_policy *policy;
    const gp_site *site;
    gp_arena *arena; /* the caller's; it holds everything that the decision points to */
    gp_job asked;
    gp_job edited; /* equal to `asked` where the policy has nothing to change */
    gp_mode mode;
    bool is_update;
    bool wants_gpu;
    bool retypes; /* the edits change a GPU type that the user typed */
    bool quiet;   /* "notices": false */
    gp_diagnostic *faults, *notices;
    const char *site_message; /* a rule's `message`, for a job with faults */
    gp_candidate *candidates;
    const gp_candidate *nearest; /* where `faults` come from; NULL for a fault of the request */
} gp_decision;

/* Judges a job. Where `arena->failed` is then set, the decision is void. */
void gp_decide(const gp_policy *policy, const gp_site *site, const gp_job *job, gp_arena *arena,
               gp_decision *decision);

/* Whether the policy could have anything to say of this job. It is much quicker than deciding. */
bool gp_policy_concerns(const gp_policy *policy, const gp_job *job);

/* Faults refuse a job only under `enforce`; edits are made under `enforce` and `warn`. */
bool gp_decision_refuses(const gp_decision *decision);
bool gp_decision_edits(const gp_decision *decision);

/* "accept" or "refuse"; or, for a job with faults that its mode lets in, "warn" or "audit". */
const char *gp_decision_verdict(const gp_decision *decision);

/* GPUs of one model that a running job holds on one node. */
typedef struct {
    const gp_node_gpus *node_gpus;
    uint32_t gpus;
} gp_holding;

/* The share that these GPUs give a job in `job->partition`. */
gp_size gp_share_of(const gp_policy *policy, const gp_site *site, const gp_job *job,
                    const gp_holding *holdings, size_t count, gp_arena *arena);

#endif
