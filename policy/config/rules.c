/* Finds the rules that apply to a job, and the settings that they come to. */
#include "rules.h"

const gp_identity *gp_identity_if_known(gp_sender *sender)
{
    if (!sender->identity_asked && sender->site->identity)
        sender->identity = sender->site->identity(sender->site->context);
    sender->identity_asked = true;
    return sender->identity;
}

static const gp_identity *identity_of(gp_sender *sender)
{
    static const gp_identity nobody;
    sender->rules_need_identity = true;
    return gp_identity_if_known(sender) ? sender->identity : &nobody;
}

static const char *account_of(gp_subject *subject)
{
    const gp_site *site = subject->sender->site;
    if (!gp_is_empty(subject->sender->job->account))
        return subject->sender->job->account;
    if (!subject->account_asked && site->default_account)
        subject->account = site->default_account(site->context, subject->partition);
    subject->account_asked = true;
    return subject->account;
}

static const char *qos_of(gp_subject *subject)
{
    const gp_site *site = subject->sender->site;
    if (!gp_is_empty(subject->sender->job->qos))
        return subject->sender->job->qos;
    if (!subject->qos_asked && site->default_qos)
        subject->qos = site->default_qos(site->context, subject->partition, account_of(subject));
    subject->qos_asked = true;
    return subject->qos;
}

/* What a key is matched against: a user's groups, or one name that `*only` holds. */
static gp_names names_for(gp_subject *subject, const gp_node_gpus *node_gpus, gp_match key,
                          const char **only)
{
    const gp_job *job = subject->sender->job;
    switch (key) {
    case GP_MATCH_GROUP:
        return identity_of(subject->sender)->groups;
    case GP_MATCH_USER:
        *only = identity_of(subject->sender)->user;
        break;
    case GP_MATCH_ACCOUNT:
        *only = account_of(subject);
        break;
    case GP_MATCH_QOS:
        *only = qos_of(subject);
        break;
    case GP_MATCH_RESERVATION:
        *only = job->reservation;
        break;
    case GP_MATCH_JOB_TYPE:
        *only = job->flags & GP_JOB_INTERACTIVE ? "interactive" : "batch";
        break;
    case GP_MATCH_MODEL:
        *only = node_gpus ? node_gpus->model->key : NULL;
        break;
    case GP_MATCH_NODE_TYPE:
        *only = node_gpus ? node_gpus->node->name : NULL;
        break;
    default:
        *only = subject->partition;
    }
    return (gp_names){only, !gp_is_empty(*only)};
}

const char *gp_name_matched(gp_subject *subject, gp_match key)
{
    const char *only;
    gp_names names = names_for(subject, NULL, key, &only);
    return names.count ? names.items[0] : NULL;
}

static bool matches(const gp_condition *condition, gp_subject *subject,
                    const gp_node_gpus *node_gpus)
{
    /* What costs a look-up comes last. */
    static const gp_match order[GP_MATCH_COUNT] = {
        GP_MATCH_PARTITION, GP_MATCH_JOB_TYPE,  GP_MATCH_RESERVATION,
        GP_MATCH_MODEL,     GP_MATCH_NODE_TYPE, GP_MATCH_ACCOUNT,
        GP_MATCH_QOS,       GP_MATCH_USER,      GP_MATCH_GROUP};
    for (const gp_match *key = order; condition->named && key < order + GP_MATCH_COUNT; key++) {
        if (!(condition->named & 1U << *key))
            continue;
        const char *only;
        gp_names names = names_for(subject, node_gpus, *key, &only);
        size_t i = 0;
        while (i < names.count && !gp_condition_matches(condition, *key, names.items[i]))
            i++;
        if (i == names.count)
            return false;
    }
    return true;
}

typedef struct {
    gp_subject *subject;
    const gp_node_gpus *node_gpus;
    uint64_t wanted;
    const gp_settings *general; /* copied into `arena` when the first rule applies */
    gp_arena *arena;
    gp_settings *settings;
} search;

/* Rules lie in file order, so the highest address wins, in whatever order they are met. */
static void apply(search *found, const gp_rule *rule)
{
    if (!found->settings && (found->settings = GP_NEW(found->arena, gp_settings, 1)))
        *found->settings = *found->general;
    for (uint64_t left = rule->named; found->settings && left; left &= left - 1) {
        const gp_rule **source = &found->settings->source[__builtin_ctzll(left)];
        if (!*source || *source < rule)
            *source = rule;
    }
}

static bool is_in_force(const gp_rule *rule, const gp_sender *sender)
{
    if (rule->trial > sender->trials)
        return false;
    if (!rule->from && !rule->until)
        return true;
    time_t now = sender->site->now ? sender->site->now : time(NULL);
    return now >= rule->from && (!rule->until || now < rule->until);
}

static void search_list(search *found, const gp_rules *list)
{
    if (!list || !gp_spend(found->subject->sender->effort, list->count))
        return;
    GP_EACH (rule, *list) {
        if (!(rule->named & found->wanted) || !is_in_force(rule, found->subject->sender) ||
            !matches(&rule->when, found->subject, found->node_gpus))
            continue;
        if (!rule->unless.named || !matches(&rule->unless, found->subject, found->node_gpus))
            apply(found, rule);
    }
}

static void search_filing(search *found, const gp_filing *filing)
{
    search_list(found, &filing->others);
    for (gp_match key = 0; key < GP_MATCH_COUNT; key++) {
        if (!(filing->settings[key] & found->wanted))
            continue;
        const char *only;
        gp_names names = names_for(found->subject, found->node_gpus, key, &only);
        for (size_t i = 0; i < names.count; i++)
            search_list(found, gp_map_find(&filing->by_name[key], gp_span_of(names.items[i])));
    }
}

void gp_apply_rules(gp_subject *subject, uint64_t wanted, gp_settings *settings)
{
    const gp_rule_file *file = &subject->sender->policy->index->rules;
    search found = {.subject = subject, .wanted = wanted, .settings = settings};
    if (file->all_settings & wanted)
        search_filing(&found, &file->general);
}

const gp_settings *gp_model_settings(gp_subject *subject, const gp_node_gpus *node_gpus,
                                     uint64_t wanted, const gp_settings *general, gp_arena *arena)
{
    const gp_rule_file *file = &subject->sender->policy->index->rules;
    search found = {subject, node_gpus, wanted, general, arena, NULL};
    if (file->hardware_settings & wanted)
        search_filing(&found, &file->hardware);
    return found.settings ? found.settings : general;
}

static bool is_stricter(gp_setting setting, const gp_settings *a, const gp_settings *b)
{
    uint64_t first = gp_setting_number(a, setting), second = gp_setting_number(b, setting);
    switch (setting) {
    case GP_SET_MAX_TASKS_PER_GPU:
    case GP_SET_MAX_GPUS_PER_JOB:
    case GP_SET_MAX_NODES:
    case GP_SET_MAX_TIME:
    case GP_SET_ALLOWED_GPUS_PER_NODE:
        return first && (!second || first < second);
    case GP_SET_ALLOW_CPUS_PER_GPU:
    case GP_SET_ALLOW_MEMORY_PER_GPU:
        return first < second;
    case GP_SET_WHOLE_NODE:
        return first == GP_WHOLE_REJECT || second == GP_WHOLE_ALLOW;
    default:
        return first > second || (gp_setting_text(a, setting) && !gp_setting_text(b, setting));
    }
}

void gp_settings_tighten(gp_settings *settings, const gp_settings *other)
{
    for (gp_setting setting = 0; setting < GP_SETTING_COUNT; setting++)
        if (is_stricter(setting, other, settings))
            settings->source[setting] = other->source[setting];
}

void gp_settings_for(const gp_policy *policy, const gp_site *site, const gp_job *job,
                     const char *partition, const gp_node_gpus *node_gpus, gp_arena *arena,
                     gp_settings *settings)
{
    gp_sender sender = {.policy = policy, .site = site, .job = job};
    gp_subject subject = {.sender = &sender, .partition = partition};
    gp_settings general = {0};
    gp_apply_rules(&subject, GP_ALL_SETTINGS, &general);
    *settings = node_gpus
                    ? *gp_model_settings(&subject, node_gpus, GP_ALL_SETTINGS, &general, arena)
                    : general;
}
