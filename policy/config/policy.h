/* A loaded policy: the hardware table and the site's rules. Immutable once loaded. */
#ifndef GP_POLICY_H
#define GP_POLICY_H

#include "policy/util/map.h"

/* The engine's arithmetic cannot overflow within these. */
enum {
    GP_MAX_GPUS_PER_NODE = 1024,
    GP_MAX_MODELS_PER_NODE = 32,
    GP_MAX_CPUS_PER_NODE = 65533,
    GP_MAX_MEMORY_MIB = 1 << 30,
    GP_MAX_ALLOWED_COUNT = 64,
    GP_MAX_RULES = 16384,
};

/* Both count from 1; the column counts characters. */
typedef struct {
    uint32_t line, column;
} gp_place;

typedef struct {
    const char **items;
    size_t count;
} gp_names;

typedef struct {
    const char *text; /* as written; NULL where the policy is silent */
    uint64_t number;  /* from gp_read_version */
} gp_version;

/* What a share is made of: CPUs are in thousandths, memory is in MiB. */
typedef enum { GP_CPUS, GP_MEMORY, GP_RESOURCE_COUNT } gp_resource;

/* Throughout the table, 0 and NULL mean that the policy is silent. */
typedef struct {
    const char *key;
    gp_place place;
    gp_names aliases;
    const char *description, *retired;
    uint64_t gpu_memory_mib;
    gp_version compute_capability, min_cuda, max_cuda;
    uint64_t charge_per_hour; /* thousandths */
    bool slice;
} gp_model;

/* The GPUs of one model on one node type. */
typedef struct {
    const struct gp_node_type *node;
    const gp_model *model;
    const char *gres_type; /* never NULL; "" where Slurm knows no type */
    uint32_t count;
    uint32_t id; /* its index among all of the policy's, in file order */
    uint64_t per_gpu[GP_RESOURCE_COUNT];
} gp_node_gpus;

typedef enum {
    GP_NVLINK_NONE,
    GP_NVLINK_ALL,        /* any two GPUs are linked */
    GP_NVLINK_PER_SOCKET, /* each socket's GPUs form one linked group */
    GP_NVLINK_PAIRS,      /* every GPU is linked, in several groups on a socket */
    GP_NVLINK_PARTIAL,    /* some GPUs are unlinked */
} gp_nvlink;

typedef struct {
    const uint32_t *gpus;
    size_t gpu_count;
    uint32_t socket;
} gp_link_group;

typedef struct gp_node_type {
    const char *name;
    gp_place place;
    gp_node_gpus *models;
    size_t model_count;
    uint32_t gpus; /* over all models */
    uint32_t cpus;
    uint64_t memory_mib;
    const uint64_t *by_gpu_count[GP_RESOURCE_COUNT]; /* `gpus` shares: for 1, 2, 3... GPUs */
    gp_names partitions, features;
    const char *hosts; /* one host list */
    gp_version driver, max_cuda;
    uint32_t sockets;
    uint32_t threads_per_core; /* at least 1 */
    gp_nvlink nvlink;
    const gp_link_group *links;
    size_t link_count;
} gp_node_type;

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

typedef enum { GP_MODE_ENFORCE, GP_MODE_WARN, GP_MODE_AUDIT, GP_MODE_OFF } gp_mode;
typedef enum { GP_CPU_ALLOW, GP_CPU_NO_WHOLE_NODE, GP_CPU_REJECT, GP_CPU_ADD } gp_without_gpu;
typedef enum { GP_WHOLE_ALL_GPUS, GP_WHOLE_ALLOW, GP_WHOLE_REJECT } gp_whole_node;

/* Each with the meaning of its gp_value. */
typedef enum {
    GP_SET_MODE,                  /* gp_mode */
    GP_SET_WITHOUT_GPU,           /* gp_without_gpu */
    GP_SET_DEFAULT_MODEL,         /* text: a model's key */
    GP_SET_UNTYPED,               /* 1: reject */
    GP_SET_ROUTE,                 /* 1: true */
    GP_SET_NOTICES,               /* 1: false */
    GP_SET_DENY,                  /* text */
    GP_SET_FILL,                  /* bit (1 << gp_resource) */
    GP_SET_MAX_CPUS_PER_GPU,      /* thousandths */
    GP_SET_MAX_MEMORY_PER_GPU,    /* MiB */
    GP_SET_MIN_CPUS_PER_GPU,      /* CPUs */
    GP_SET_MAX_TASKS_PER_GPU,     /* tasks */
    GP_SET_MAX_GPUS_PER_JOB,      /* GPUs */
    GP_SET_MAX_NODES,             /* nodes */
    GP_SET_MAX_TIME,              /* minutes */
    GP_SET_ALLOWED_GPUS_PER_NODE, /* bit (1 << (count - 1)) */
    GP_SET_WHOLE_NODE,            /* gp_whole_node */
    GP_SET_FORBID,                /* bit (1 << gp_option) */
    GP_SET_PAIRS,                 /* 1: off */
    GP_SET_MESSAGE,               /* text */
    GP_SET_NOTICE,                /* text */
    GP_SETTING_COUNT
} gp_setting;

/* Zero is every setting's default, and so what `null` loads as. */
typedef struct {
    uint64_t number;
    const char *text;
} gp_value;

typedef struct {
    gp_place place;
    gp_condition when, unless;
    uint32_t named; /* bit (1 << gp_setting) for each setting that it has */
    gp_value values[GP_SETTING_COUNT];
} gp_rule;

typedef enum { GP_LOG_REFUSALS, GP_LOG_NONE, GP_LOG_CHANGES, GP_LOG_ALL } gp_log_level;

typedef struct {
    gp_model *models; /* every model that an entry or a node type names */
    gp_node_type *node_types;
    gp_rule *rules;
    size_t model_count, node_type_count, rule_count;
    const char *help;
    gp_log_level log;
    const struct gp_index *index;
    gp_arena arena; /* holds all of the above */
} gp_policy;

/* Builds `index`, the last step of a load. False when memory runs out. */
bool gp_policy_index(gp_policy *policy);

/* The model with this key or alias, or else the first with this gres_type; any letter case. */
const gp_model *gp_policy_model(const gp_policy *policy, gp_span name);

/* The node type whose `hosts` hold this one, or NULL. */
const gp_node_type *gp_policy_host(const gp_policy *policy, gp_span host);

bool gp_names_hold(const gp_names *names, gp_span name);

/* True too where the node type lists no partitions, or `partition` is NULL, for unknown. */
bool gp_node_in_partition(const gp_node_type *node, const char *partition);

/* Shell-style matching of bytes: `*`, `?` and `[...]`. */
bool gp_pattern_matches(const char *pattern, const char *name, bool any_case);
bool gp_pattern_is_literal(const char *pattern);

/*
 * Whether a condition lacks this key, or has a pattern for it that matches. Accounts, QOS and
 * models match in any letter case; a NULL name matches no pattern.
 */
bool gp_condition_matches(const gp_condition *condition, gp_match key, const char *name);

/* Whether a condition's `model` and `node_type` keys, where it has them, both match a node's GPUs
 * of one model. */
bool gp_condition_matches_gpus(const gp_condition *condition, const gp_node_gpus *node_gpus);

#endif
