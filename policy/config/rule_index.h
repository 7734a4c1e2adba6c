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
    gp_rules general, hardware;        /* the latter name a model or a node type */
    uint64_t all_settings, hardware_settings, personal_settings;
    unsigned all_matches;
    unsigned trials; /* a bit for each gp_trial that a rule has */
    bool has_dates;
} gp_rule_file;

/* Rarest first, so that each list stays short. The first two take only hardware rules. */
static const gp_match gp_filing_order[] = {
    GP_MATCH_NODE_TYPE, GP_MATCH_MODEL, GP_MATCH_USER,        GP_MATCH_GROUP,
    GP_MATCH_ACCOUNT,   GP_MATCH_QOS,   GP_MATCH_RESERVATION, GP_MATCH_PARTITION,
};
enum { GP_HARDWARE_KEYS = 2 };

enum {
    GP_MATCHES_HARDWARE = 1U << GP_MATCH_MODEL | 1U << GP_MATCH_NODE_TYPE,
    GP_MATCHES_PERSON = 1U << GP_MATCH_USER | 1U << GP_MATCH_GROUP,
};

/* False when memory runs out. */
bool gp_file_rules(gp_policy *policy, gp_rule_file *file);

/* The first time after `now` at which a rule starts or ends; 0 where there is none. */
time_t gp_policy_next_change(const gp_policy *policy, time_t now);

#endif
