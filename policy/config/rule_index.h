/* A policy's rules, filed by the names that they match, so that a job reads only its own. */
#ifndef GP_RULE_INDEX_H
#define GP_RULE_INDEX_H

#include "policy.h"
#include "policy/util/map.h"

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
    bool has_dates;
} gp_rule_file;

enum {
    GP_MATCHES_HARDWARE = 1U << GP_MATCH_MODEL | 1U << GP_MATCH_NODE_TYPE,
    GP_MATCHES_PERSON = 1U << GP_MATCH_USER | 1U << GP_MATCH_GROUP,
};

/* False when memory runs out. */
bool gp_file_rules(gp_policy *policy, gp_rule_file *file);

#endif
