/* Look-up tables over a policy, so that a decision reads only what concerns its job. */
#ifndef GP_INDEX_H
#define GP_INDEX_H

#include "policy.h"

typedef struct {
    const gp_rule **items;
    size_t count;
} gp_rules;

/*
 * Each rule is filed once: under every name of one of its `when` keys, if it has a key without
 * wildcards, and otherwise in a list that every job reads.
 */
typedef struct {
    gp_map by_name[GP_MATCH_COUNT];    /* to gp_rules */
    uint64_t settings[GP_MATCH_COUNT]; /* those that the rules in each map name */
    gp_rules others;
} gp_filing;

typedef struct {
    gp_filing general;  /* read once for each partition */
    gp_filing hardware; /* the rules that name a model or a node type: read for each candidate */
    uint64_t all_settings, hardware_settings, personal_settings;
    unsigned all_matches;
    unsigned trials; /* a bit for each gp_trial that a rule has */
} gp_rule_file;

enum {
    GP_MATCHES_HARDWARE = 1U << GP_MATCH_MODEL | 1U << GP_MATCH_NODE_TYPE,
    GP_MATCHES_PERSON = 1U << GP_MATCH_USER | 1U << GP_MATCH_GROUP,
};

/* False when memory runs out. */
bool gp_file_rules(gp_policy *policy, gp_rule_file *file);

/* In file order. */
typedef struct {
    const gp_node_gpus **items;
    size_t count;
} gp_node_gpus_list;

/* What a key, an alias or a gres_type selects. */
typedef struct {
    const gp_model *model; /* its owner, or the first of those that share it */
    gp_node_gpus_list found_on;
    const char *gres_type; /* the one that all of them have, or NULL */
} gp_gpu_name;

typedef struct {
    const char *name;
    uint32_t id;
    bool steers; /* it is steady enough to be written into a job that may wait for weeks */
} gp_feature;

typedef struct gp_host {
    const char *name;
    const gp_node_type *node;
    const struct gp_host *next; /* in file order */
    uint32_t id;
} gp_host;

typedef struct {
    const gp_feature **items;
    size_t count;
} gp_features;

typedef struct {
    gp_features features;
    uint32_t hosts; /* 0 where it lists none */
} gp_node_facts;

typedef struct gp_index {
    gp_map gpu_names;     /* to gp_gpu_name */
    gp_map gres_types;    /* to gp_node_gpus_list, in their exact letter case */
    gp_map features;      /* to gp_feature */
    gp_map hosts;         /* to gp_host */
    gp_map reservations;  /* that bind a job to their nodes; to their hosts of each node type */
    bool knows_all_hosts; /* every node type lists all its own */
    bool has_shards;
    gp_node_gpus_list all_gpus;
    gp_node_facts *nodes;
    gp_names partitions; /* all that the policy spells out or discovers, in the order of routing */
    gp_rule_file rules;
} gp_index;

/* Builds `index`, the last step of a load. False when memory runs out. */
bool gp_policy_index(gp_policy *policy);

/* The model with this key or alias, or else the first with this gres_type; any letter case. */
const gp_model *gp_policy_model(const gp_policy *policy, gp_span name);

/* The node type whose `hosts` hold this one, or NULL. */
const gp_node_type *gp_policy_host(const gp_policy *policy, gp_span host);

/* A host of a list, or NULL. `before` is what was found for the name before it, if anything. */
const gp_host *gp_listed_host(const gp_policy *policy, const gp_host *before, gp_span name);

static inline size_t gp_node_id(const gp_policy *policy, const gp_node_type *node)
{
    return (size_t)(node - policy->node_types);
}

static inline const gp_node_facts *gp_facts_of(const gp_policy *policy, const gp_node_type *node)
{
    return &policy->index->nodes[gp_node_id(policy, node)];
}

#endif
