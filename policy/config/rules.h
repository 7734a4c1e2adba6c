/* Finding the settings that a job has in a partition, and on its GPUs there. */
#ifndef GP_RULES_H
#define GP_RULES_H

#include "index.h"
#include "policy/slurm/job.h"
#include "policy/util/effort.h"
#include "site.h"

#define GP_ALL_SETTINGS UINT64_MAX

/* The settings in force for one candidate: for each, the last rule that names it, or NULL. */
typedef struct {
    const gp_rule *source[GP_SETTING_COUNT];
} gp_settings;

static inline uint64_t gp_setting_number(const gp_settings *settings, gp_setting setting)
{
    return settings->source[setting] ? settings->source[setting]->values[setting].number : 0;
}

static inline const char *gp_setting_text(const gp_settings *settings, gp_setting setting)
{
    return settings->source[setting] ? settings->source[setting]->values[setting].text : NULL;
}

/* Who sent a job. The site is asked at most once, and only if there is need to know. */
typedef struct {
    const gp_policy *policy;
    const gp_site *site;
    const gp_job *job;
    gp_trial trials; /* the rules on trial that count: none, those that warn, or all */
    gp_effort *effort;
    gp_arena *arena;
    const gp_identity *identity;
    bool identity_asked;
    bool rules_need_identity;
} gp_sender;

/* A sender in one partition. Set the first two members; the rest is filled in as it is needed. */
typedef struct {
    gp_sender *sender;
    const char *partition;
    const char *account, *qos;
    bool account_asked, qos_asked;
} gp_subject;

/* Adds to `settings` the rules that name no hardware. `wanted` has a bit for each setting. */
void gp_apply_rules(gp_subject *subject, uint64_t wanted, gp_settings *settings);

/* `general` with the rules for these GPUs: itself where there are none, or memory runs out. */
const gp_settings *gp_model_settings(gp_subject *subject, const gp_node_gpus *node_gpus,
                                     uint64_t wanted, const gp_settings *general, gp_arena *arena);

/* The settings for a node's GPUs of one model in one partition. Of `job`, only who sent it and how
 * matters. */
void gp_settings_for(const gp_policy *policy, const gp_site *site, const gp_job *job,
                     const char *partition, const gp_node_gpus *node_gpus, gp_arena *arena,
                     gp_settings *settings);

/* What a key of a rule is matched against; for groups, the first. NULL where there is nothing. */
const char *gp_name_matched(gp_subject *subject, gp_match key);

/* Tightens `settings` wherever `other` is stricter. */
void gp_settings_tighten(gp_settings *settings, const gp_settings *other);

/* NULL where the site cannot give the sender's names yet. No job is turned away for that. */
const gp_identity *gp_identity_if_known(gp_sender *sender);

/* Whether a rule needed the sender's names, and the site could not give them yet. */
bool gp_sender_is_unknown(const gp_sender *sender);

#endif
