/* A loaded policy: the hardware table and the site's rules. Immutable once loaded. */
#ifndef GP_POLICY_H
#define GP_POLICY_H

#include <time.h>

#include "hardware.h"
#include "policy/options/options.h"
#include "policy/slurm/cluster.h"
#include "policy/util/arithmetic.h"

/* With those of hardware.h and notation.h, the limits that docs/policy.md states. */
enum {
    GP_MAX_FILE_BYTES = 8 << 20,
    GP_MAX_NESTING = 16,
    GP_MAX_VALUES = 500000,
    GP_MAX_MODELS = 4096,
    GP_MAX_NODE_TYPES = 4096,
    GP_MAX_RULES = 16384,
    GP_MAX_DEFAULT_QOS = 8,
    GP_MAX_ALIASES = 64, /* of one model; and as many gres_types */
    GP_MAX_NAMED_PARTITIONS = 1024,
    GP_MAX_FEATURES = 256, /* of one node type */
    GP_MAX_SOCKETS = 1024,
    GP_MAX_NAME_BYTES = 128,
    GP_MAX_SENTENCE_BYTES = 1024,
    GP_MAX_FINDINGS = 500,
};

typedef enum {
    GP_MATCH_PARTITION,
    GP_MATCH_ACCOUNT,
    GP_MATCH_QOS,
    GP_MATCH_USER,
    GP_MATCH_GROUP,
    GP_MATCH_RESERVATION,
    GP_MATCH_JOB_TYPE,
    GP_MATCH_MODEL,
    GP_MATCH_NODE_TYPE,
    GP_MATCH_COUNT
} gp_match;

/* A `when` or an `unless`. */
typedef struct {
    unsigned named; /* bit (1 << gp_match) for each key that it has */
    gp_names patterns[GP_MATCH_COUNT];
} gp_condition;

/* Shell-style matching of bytes: `*`, `?` and `[...]`. */
bool gp_pattern_matches(const char *pattern, const char *name, bool any_case);
bool gp_pattern_is_literal(const char *pattern);

/*
 * Whether a condition lacks this key, or has a pattern for it that matches. Accounts, QOS and
 * models match in any letter case; a NULL name matches no pattern.
 */
bool gp_condition_matches(const gp_condition *condition, gp_match key, const char *name);

typedef enum { GP_MODE_ENFORCE, GP_MODE_WARN, GP_MODE_AUDIT, GP_MODE_OFF } gp_mode;
typedef enum { GP_CPU_ALLOW, GP_CPU_NO_WHOLE_NODE, GP_CPU_REJECT, GP_CPU_ADD } gp_without_gpu;
typedef enum { GP_PAIRS_REQUIRE, GP_PAIRS_OFF, GP_PAIRS_WHERE_LINKED } gp_pairs;
typedef enum { GP_MULTI_ALLOW, GP_MULTI_FEWEST, GP_MULTI_ALL_GPUS } gp_multi_node;
typedef enum {
    GP_ADJUST_TIME,
    GP_ADJUST_CPUS,
    GP_ADJUST_MEMORY,
    GP_ADJUST_PARTITION,
    GP_ADJUST_WHOLE_NODE
} gp_adjustment;
typedef enum { GP_NOTICES_USUAL, GP_NOTICES_NONE, GP_NOTICES_ALL } gp_notices;
typedef enum { GP_WHOLE_ALL_GPUS, GP_WHOLE_ALLOW, GP_WHOLE_REJECT } gp_whole_node;

/* `forbid` and `require` take the visible options, and one value of --mem that is a thing apart. */
enum { GP_OPT_ALL_MEMORY = GP_OPTION_COUNT, GP_RULE_OPTION_COUNT };
_Static_assert(GP_RULE_OPTION_COUNT <= 64, "a rule keeps its options in 64 bits");

static inline const char *gp_rule_option_name(uint64_t option)
{
    return option == GP_OPT_ALL_MEMORY ? "--mem=0" : gp_option_name((gp_option)option);
}

static inline bool gp_rule_option_is_visible(uint64_t option)
{
    return option == GP_OPT_ALL_MEMORY || !gp_option_rows[option].is_unseen;
}

enum { GP_FILL_TASKS = 1 << GP_RESOURCE_COUNT };

/* Each with the meaning of its gp_value. */
typedef enum {
    GP_SET_MODE,                   /* gp_mode */
    GP_SET_WITHOUT_GPU,            /* gp_without_gpu */
    GP_SET_DEFAULT_MODEL,          /* text: a model's key */
    GP_SET_UNTYPED,                /* 1: reject */
    GP_SET_ROUTE,                  /* 1: true */
    GP_SET_NOTICES,                /* gp_notices */
    GP_SET_DENY,                   /* text */
    GP_SET_FILL,                   /* bit (1 << gp_resource), and GP_FILL_TASKS */
    GP_SET_MAX_CPUS_PER_GPU,       /* thousandths */
    GP_SET_MAX_MEMORY_PER_GPU,     /* MiB */
    GP_SET_MIN_CPUS_PER_GPU,       /* CPUs */
    GP_SET_MAX_TASKS_PER_GPU,      /* tasks */
    GP_SET_MAX_GPUS_PER_JOB,       /* GPUs */
    GP_SET_MAX_NODES,              /* nodes */
    GP_SET_MAX_TIME,               /* minutes */
    GP_SET_ALLOWED_GPUS_PER_NODE,  /* bit (1 << (count - 1)) */
    GP_SET_WHOLE_NODE,             /* gp_whole_node */
    GP_SET_FORBID,                 /* bit (1 << gp_option) */
    GP_SET_PAIRS,                  /* gp_pairs */
    GP_SET_LINKS,                  /* 1: require */
    GP_SET_MIN_TIME,               /* minutes */
    GP_SET_MIN_GPUS_PER_JOB,       /* GPUs */
    GP_SET_MULTI_NODE,             /* gp_multi_node */
    GP_SET_REQUIRE,                /* bit (1 << gp_option) */
    GP_SET_PARTITION_LIST,         /* 1: refuse */
    GP_SET_ALLOW_CPUS_PER_GPU,     /* thousandths */
    GP_SET_ALLOW_MEMORY_PER_GPU,   /* MiB */
    GP_SET_MAX_CPUS_WITHOUT_GPU,   /* CPUs */
    GP_SET_MAX_MEMORY_WITHOUT_GPU, /* MiB */
    GP_SET_DEFAULT_QOS,            /* text: names, with commas between */
    GP_SET_ADJUST,                 /* bit (1 << gp_adjustment) */
    GP_SET_MESSAGE,                /* text */
    GP_SET_NOTICE,                 /* text */
    GP_SETTING_COUNT
} gp_setting;

_Static_assert(GP_SETTING_COUNT <= 64, "sets of settings are kept in 64 bits");

/* The settings that bind a job without GPUs. */
#define GP_WITHOUT_GPU_SETTINGS                                         \
    (GP_BIT(GP_SET_WITHOUT_GPU) | GP_BIT(GP_SET_MAX_CPUS_WITHOUT_GPU) | \
     GP_BIT(GP_SET_MAX_MEMORY_WITHOUT_GPU))

/* A rule on trial binds no job. One that it would refuse is warned, or only logged. */
typedef enum { GP_NO_TRIAL, GP_TRIAL_WARN, GP_TRIAL_AUDIT } gp_trial;

/* Zero is every setting's default, and so what `null` loads as. */
typedef struct {
    uint64_t number;
    const char *text;
} gp_value;

typedef struct {
    gp_place place;
    gp_condition when, unless;
    time_t from, until; /* it applies from the first, and no longer at the second; 0 for no bound */
    gp_trial trial;
    uint64_t named; /* bit (1 << gp_setting) for each setting that it has */
    gp_value values[GP_SETTING_COUNT];
} gp_rule;

typedef enum { GP_LOG_REFUSALS, GP_LOG_NONE, GP_LOG_CHANGES, GP_LOG_ALL } gp_log_level;

typedef struct {
    gp_model *models; /* every model that an entry or a node type names */
    gp_node_type *node_types;
    gp_rule *rules;
    size_t model_count, node_type_count, rule_count;
    gp_node_table table; /* the node types as written; those above are as the cluster has them */
    const gp_cluster *cluster; /* NULL where it is unknown */
    gp_drifts drift;           /* where the two differ */
    bool discover;
    bool admin_comment; /* edited jobs get a note there */
    bool is_off;        /* by `gpu-policy off` */
    const char *help;
    gp_log_level log;
    const struct gp_index *index;
    gp_arena arena; /* holds all of the above */
} gp_policy;

/* The CPUs that a job can have on whichever socket it gets; 0 where that is unknown. */
static inline uint64_t gp_socket_cpus(const gp_node_type *node, const gp_live_partition *partition)
{
    uint64_t cpus = gp_tighter(gp_over(node->cpus, node->sockets), node->smallest_socket);
    cpus = gp_tighter(cpus, partition->max_cpus_per_socket);
    return cpus > node->threads_per_core ? cpus - cpus % node->threads_per_core : cpus;
}

#endif
