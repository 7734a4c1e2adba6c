/* Faults and notices: their codes, the variants of their sentences, and lists of them. */
#ifndef GP_DIAGNOSTIC_H
#define GP_DIAGNOSTIC_H

#include "policy/config/policy.h"

typedef enum {
    GP_A_NOTICE = 1 << 0,
    GP_HAS_ADVICE = 1 << 1,     /* other options could get the job in */
    GP_MORE_GPUS_HELP = 1 << 2, /* and so could more GPUs */
    GP_CHANGES_ALL = 1 << 3,    /* its remedy changes the job's share, and so its later faults */
    GP_OTHER_REQUEST = GP_HAS_ADVICE | GP_CHANGES_ALL,
    GP_OTHER_COUNT = GP_OTHER_REQUEST | GP_MORE_GPUS_HELP,
    GP_OTHER_AMOUNT = GP_HAS_ADVICE | GP_MORE_GPUS_HELP,
} gp_code_trait;

/* The codes of docs/messages.md, with their traits. Scripts match on the names, so none changes. */
#define GP_CODES(X)                                              \
    X(GP_BAD_REQUEST, "bad-request", 0)                          \
    X(GP_UNKNOWN_MODEL, "unknown-model", GP_OTHER_REQUEST)       \
    X(GP_RETIRED_MODEL, "retired-model", GP_OTHER_REQUEST)       \
    X(GP_LEGACY_NAME, "legacy-name", GP_OTHER_REQUEST)           \
    X(GP_MODEL_REQUIRED, "model-required", GP_OTHER_REQUEST)     \
    X(GP_WRONG_PARTITION, "wrong-partition", GP_OTHER_REQUEST)   \
    X(GP_NO_SUCH_GPU, "no-such-gpu", GP_OTHER_REQUEST)           \
    X(GP_DENIED, "denied", GP_OTHER_REQUEST)                     \
    X(GP_FORBIDDEN_OPTION, "forbidden-option", GP_OTHER_REQUEST) \
    X(GP_OPTION_REQUIRED, "option-required", GP_OTHER_REQUEST)   \
    X(GP_UNCLEAR_GPUS, "unclear-gpus", GP_OTHER_REQUEST)         \
    X(GP_TOO_MANY_GPUS, "too-many-gpus", GP_OTHER_REQUEST)       \
    X(GP_TOO_FEW_GPUS, "too-few-gpus", GP_OTHER_REQUEST)         \
    X(GP_GPU_COUNT, "gpu-count", GP_OTHER_COUNT)                 \
    X(GP_TOO_MANY_NODES, "too-many-nodes", GP_OTHER_COUNT)       \
    X(GP_WHOLE_NODE, "whole-node", GP_OTHER_COUNT)               \
    X(GP_TOO_MANY_TASKS, "too-many-tasks", GP_OTHER_COUNT)       \
    X(GP_TOO_MANY_CPUS, "too-many-cpus", GP_OTHER_AMOUNT)        \
    X(GP_TOO_FEW_CPUS, "too-few-cpus", GP_OTHER_AMOUNT)          \
    X(GP_TOO_MUCH_MEMORY, "too-much-memory", GP_OTHER_AMOUNT)    \
    X(GP_TOO_LONG, "too-long", GP_HAS_ADVICE)                    \
    X(GP_TOO_SHORT, "too-short", GP_HAS_ADVICE)                  \
    X(GP_GPU_REQUIRED, "gpu-required", GP_HAS_ADVICE)            \
    X(GP_CANNOT_STEER, "cannot-steer", GP_HAS_ADVICE)            \
    X(GP_PARTITION_LIST, "partition-list", GP_HAS_ADVICE)        \
    X(GP_RESUBMIT, "resubmit", 0)                                \
    X(GP_TRY_AGAIN, "try-again", 0)                              \
    X(GP_NO_POLICY, "no-policy", 0)                              \
    X(GP_RENAMED, "renamed", GP_A_NOTICE)                        \
    X(GP_ADJUSTED, "adjusted", GP_A_NOTICE)                      \
    X(GP_MOVED, "moved", GP_A_NOTICE)                            \
    X(GP_GPU_ADDED, "gpu-added", GP_A_NOTICE)                    \
    X(GP_LOWERED, "lowered", GP_A_NOTICE)                        \
    X(GP_NARROWED, "narrowed", GP_A_NOTICE)                      \
    X(GP_PAIR, "pair", GP_A_NOTICE)                              \
    X(GP_NO_PAIR, "no-pair", GP_A_NOTICE)                        \
    X(GP_COST, "cost", GP_A_NOTICE)                              \
    X(GP_SITE_NOTICE, "notice", GP_A_NOTICE)

typedef enum { GP_CODES(GP_ENUMERATOR) GP_CODE_COUNT } gp_code;

const char *gp_code_name(gp_code code); /* "too-many-cpus" */
bool gp_code_is(gp_code code, gp_code_trait trait);

/* A fault or a notice: data, until message/ gives it words. */
typedef struct gp_diagnostic {
    struct gp_diagnostic *next;
    gp_code code;
    unsigned variant; /* which of its code's sentences */
    gp_option option; /* the one to blame, where the code has one */
    uint64_t asked, allowed;
    uint64_t
        gpus; /* of the node that a split's `asked` is for; or those that set a count of nodes */
    const char *subject, *other;
    const struct gp_diagnostic *causes; /* of the loss of partitions, one for each */
    const gp_rule *rule;                /* NULL where the table itself sets the limit */
    gp_trial trial; /* of a fault that the job has only under the rules on trial */
} gp_diagnostic;

/* bad-request */
enum { GP_UNREADABLE, GP_OVER_LONG, GP_OVER_MANY, GP_MIXED_TYPES, GP_MIXED_TERMS };

/* no-such-gpu, from the first obstacle to the last */
enum {
    GP_NONE_KNOWN,
    GP_BY_SHARDS,
    GP_BY_OTHER_GRES,
    GP_BY_PROPERTY,
    GP_BY_MODELS,
    GP_BY_CONSTRAINT,
    GP_BY_RESERVATION,
    GP_BY_HOSTS
};

/* model-required */
enum { GP_BY_RULE, GP_FOR_SRUN };

/* too-many-gpus, gpu-count, too-many-cpus and too-much-memory */
enum { GP_IN_ALL, GP_ON_A_NODE, GP_ON_A_SOCKET, GP_WITHOUT_GPUS, GP_IN_A_SPLIT };

/* unclear-gpus. `allowed` is the job's nodes, and `asked` its GPUs or tasks. */
enum { GP_UNEVEN_GPUS, GP_OWN_ORDER, GP_OVERCOMMITTED, GP_FEW_TASKS, GP_TASKS_LEFT_OVER };

/* For forbidden-option, the variant is 1 for --mem=0. */

/* too-many-nodes */
enum { GP_PAST_MAX_NODES, GP_PAST_NEEDED, GP_NOT_FULL };

/* whole-node */
enum { GP_NEEDS_ALL_GPUS, GP_NEVER_WHOLE, GP_NEEDS_A_GPU };

/* For gpu-required, the variant is the gp_match that `subject` is the job's value of. */

/* resubmit */
enum { GP_HALF_APPLIED, GP_CANNOT_EDIT, GP_IS_BOUND, GP_COUNTS_DISAGREE, GP_HAS_STARTED };

/* no-pair. In it and in pair, `asked` is the job's GPUs on a node; 0 stands for two. */
enum {
    GP_PAST_SOCKET, /* `allowed` is a socket's CPUs */
    GP_UNEVEN_TASKS,
    GP_IF_FREE,
    GP_MANY_NODES,
    GP_RARE_OPTION, /* `option` */
    GP_UNSTEERED,
    GP_HARMS_TASKS,
    GP_BINDING_IGNORED,
    GP_LEAST_LOADED,
    GP_WHOLE_CORES,
};

/* pair */
enum { GP_EVERYWHERE, GP_WHERE_LINKED };

/* gpu-added */
enum { GP_ONE_GPU, GP_ALL_GPUS };

/* narrowed. Each of the models is the `subject` of a cause. */
enum { GP_BY_SIZE, GP_OFF_MODELS, GP_IN_A_PARTITION };

/* adjusted */
enum { GP_NEW_FIGURE, GP_TAKEN_OFF, GP_NEW_PARTITION };

/* cost */
enum { GP_IN_TOTAL, GP_AN_HOUR };

_Static_assert(GP_CODE_COUNT <= 64, "sets of codes are kept in 64 bits");

/* Appends a copy of `diagnostic` to a list. */
static inline void gp_diagnostic_add(gp_arena *arena, gp_diagnostic **list,
                                     gp_diagnostic diagnostic)
{
    diagnostic.next = NULL;
    while (*list)
        list = &(*list)->next;
    if ((*list = GP_NEW(arena, gp_diagnostic, 1)))
        **list = diagnostic;
}

/* A list of one. */
static inline gp_diagnostic *gp_diagnostic_new(gp_arena *arena, gp_diagnostic diagnostic)
{
    gp_diagnostic *list = NULL;
    gp_diagnostic_add(arena, &list, diagnostic);
    return list;
}

static inline gp_diagnostic *gp_bad_request(gp_arena *arena, unsigned variant, gp_span subject)
{
    return gp_diagnostic_new(arena, (gp_diagnostic){.code = GP_BAD_REQUEST,
                                                    .variant = variant,
                                                    .subject = gp_span_copy(arena, subject)});
}

static inline const gp_diagnostic *gp_diagnostic_find(const gp_diagnostic *list, gp_code code)
{
    while (list && list->code != code)
        list = list->next;
    return list;
}

/* The GP_BIT of each code in a list. */
static inline uint64_t gp_codes_in(const gp_diagnostic *list)
{
    uint64_t codes = 0;
    for (; list; list = list->next)
        codes |= GP_BIT(list->code);
    return codes;
}

#endif
