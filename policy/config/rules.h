/* Finding the settings that a job has in a partition, and on its GPUs there. */
#ifndef GP_RULES_H
#define GP_RULES_H

#include "index.h"
#include "policy/util/effort.h"

typedef struct {
    const char *user;
    gp_names groups;
} gp_identity;

/* What Slurm's accounting allows a job in one partition. */
typedef struct {
    gp_names accounts;      /* any of which may meet AllowAccounts; none where Slurm does not ask */
    uint64_t most_gpus;     /* that the limits of its QOS or association leave one job */
    bool may_pass_max_time; /* its QOS has the flag PartitionTimeLimit */
    bool may_pass_node_limits; /* PartitionMinNodes or PartitionMaxNodes */
} gp_standing;

/*
 * What only the cluster knows. The engine calls back only where it needs the answer, and any
 * callback may be NULL. Answers must outlive the decision.
 */
typedef struct {
    gp_slurm_quirks quirks;
    const char *default_partition; /* NULL: unknown, so any partition may hold the job */
    time_t now;                    /* 0: the clock's time */
    bool sender_is_admin;          /* SlurmUser, whom every partition admits as it does root */
    bool ends_audit;               /* judge as if each `audit` were `enforce` */
    void *context;
    const gp_identity *(*identity)(void *context); /* NULL: not known yet */
    const char *(*default_account)(void *context, const char *partition);
    const char *(*default_qos)(void *context, const char *partition, const char *account);
    /* Whether Slurm would let the job have this QOS. `account` is NULL for the user's default. */
    bool (*may_use_qos)(void *context, const char *partition, const char *account, const char *qos);
    uint32_t (*default_minutes)(void *context, const char *partition); /* 0: unknown */
    /* Corrects `standing`, which comes with the job's account alone and no limits. */
    void (*standing)(void *context, const gp_live_partition *partition, const char *account,
                     const char *qos, const char *gres_type, gp_standing *standing);
} gp_site;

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
    gp_arena *arena;
    gp_trial trials; /* the rules on trial that count: none, those that warn, or all */
    gp_effort *effort;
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

/* Those for a node's GPUs of one model in a partition. Of `job`, only its sender matters. */
void gp_settings_for(const gp_policy *policy, const gp_site *site, const gp_job *job,
                     const char *partition, const gp_node_gpus *node_gpus, gp_arena *arena,
                     gp_settings *settings);

/* What a key of a rule is matched against; for groups, the first. NULL where there is nothing. */
const char *gp_name_matched(gp_subject *subject, gp_match key);

/* Tightens `settings` wherever `other` is stricter. */
void gp_settings_tighten(gp_settings *settings, const gp_settings *other);

/* NULL where the site cannot give the sender's names yet. No job is turned away for that. */
const gp_identity *gp_identity_if_known(gp_sender *sender);

#endif
