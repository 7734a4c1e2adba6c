/* Look-up tables over a policy, so that a decision reads only what concerns its job. */
#ifndef GP_INDEX_H
#define GP_INDEX_H

#include "policy.h"

/* In file order. */
typedef struct {
    const gp_node_gpus **items;
    size_t count;
} gp_node_gpus_list;

typedef struct {
    const gp_rule **items;
    size_t count;
} gp_rules;

/* What a key, an alias or a gres_type selects. */
typedef struct {
    const gp_model *model; /* its owner, or the first of those that share it */
    gp_node_gpus_list found_on;
    const char *gres_type; /* the one that all of them have, or NULL */
} gp_gpu_name;

typedef struct {
    const char *name;
    uint32_t id;
} gp_feature;

typedef struct {
    const gp_node_type *node;
    uint32_t id;
} gp_host;

typedef struct {
    const gp_feature **features; /* as many as the node type lists */
    uint32_t hosts;              /* 0 where it lists none */
} gp_node_facts;

/*
 * Each rule is filed once: under every name of one of its `when` keys, if it has a key without
 * wildcards, and otherwise in a list that every job reads.
 */
typedef struct {
    gp_map by_name[GP_MATCH_COUNT];    /* to gp_rules */
    uint32_t settings[GP_MATCH_COUNT]; /* those that the rules in each map name */
    gp_rules general, hardware;        /* the latter name a model or a node type */
    uint32_t all_settings, hardware_settings, personal_settings;
    unsigned all_matches;
} gp_rule_file;

typedef struct gp_index {
    gp_map gpu_names;     /* to gp_gpu_name */
    gp_map gres_types;    /* to gp_slots, in their exact letter case */
    gp_map features;      /* to gp_feature */
    gp_map hosts;         /* to gp_host */
    bool knows_all_hosts; /* every node type lists its own */
    gp_node_gpus_list all_gpus;
    gp_node_facts *nodes;
    gp_names partitions; /* all that the policy spells out, in the order of routing */
    gp_rule_file rules;
} gp_index;

enum {
    GP_MATCHES_HARDWARE = 1U << GP_MATCH_MODEL | 1U << GP_MATCH_NODE_TYPE,
    GP_MATCHES_PERSON = 1U << GP_MATCH_USER | 1U << GP_MATCH_GROUP,
};

/* False when memory runs out. */
bool gp_file_rules(gp_policy *policy, gp_rule_file *file);

static inline size_t gp_node_id(const gp_policy *policy, const gp_node_type *node)
{
    return (size_t)(node - policy->node_types);
}

static inline const gp_node_facts *gp_facts_of(const gp_policy *policy, const gp_node_type *node)
{
    return &policy->index->nodes[gp_node_id(policy, node)];
}

bool gp_has_feature(const gp_policy *policy, const gp_node_type *node, const gp_feature *feature);
bool gp_name_selects(const gp_gpu_name *name, const gp_node_gpus *node_gpus);

/* Appends to any `{items, count}` list in an arena; when memory runs out, the arena says so. */
#define GP_APPEND(arena, list, item)                                                              \
    do {                                                                                          \
        void *grown = gp_arena_grow(arena, (list)->items, (list)->count, sizeof(*(list)->items)); \
        if (grown)                                                                                \
            ((list)->items = grown)[(list)->count++] = (item);                                    \
    } while (0)

/* The value of `key`, which a new key gets as `size` zeroed bytes. NULL when memory runs out. */
void *gp_index_entry(gp_map *map, gp_arena *arena, const char *key, size_t size);

#endif
