/* Lists what each policy gives to each kind of user in each place, and compares the lists. */
#include <string.h>
#include <time.h>

#include "changes.h"

#define ANY_OTHER "(any other)" /* partition than those that a rule names */
enum { OLD, NEW, SIDES };

/* These show in the share that they give. */
#define SHARE_SETTINGS                                                     \
    (GP_BIT(GP_SET_MAX_CPUS_PER_GPU) | GP_BIT(GP_SET_MAX_MEMORY_PER_GPU) | \
     GP_BIT(GP_SET_ALLOW_CPUS_PER_GPU) | GP_BIT(GP_SET_ALLOW_MEMORY_PER_GPU))

/* A job's sender, made up from a rule's conditions. A pattern such as "phys*" matches itself. */
typedef struct {
    const char *label;
    const char *names[GP_MATCH_COUNT];
    time_t from; /* a day to come, on which a rule starts or ends; 0 for now */
} audience;

/* One thing that is true in one place: `values` has it under each policy. */
typedef struct {
    change_place place;
    const char *what, *key;
    const char *values[SIDES]; /* NULL where the policy lacks the place */
} fact;

typedef struct {
    gp_arena *arena;
    fact **items;
    size_t count;
    gp_map by_key;
    int side; /* of the policy in hand */
} facts;

typedef struct {
    const gp_policy *policies[SIDES];
    gp_arena *arena;
    gp_names in_rules;   /* partitions, and first of all ANY_OTHER */
    gp_names partitions; /* those, and the node types' */
    struct {
        audience *items;
        size_t count;
    } audiences;
    gp_map labels;
    const char **names[SIDES]; /* of each node type; the same nodes have one name on both sides */
    changes found;
} comparison;

static void add_audience(comparison *all, audience who)
{
    gp_text label = gp_text_in(all->arena);
    for (gp_match match = GP_MATCH_ACCOUNT; match <= GP_MATCH_JOB_TYPE; match++)
        if (who.names[match])
            gp_text_printf(&label, "%s%s %s", label.length ? ", " : "", gp_match_keys[match].name,
                           who.names[match]);
    char date[sizeof("from 2030-01-31 08:00")];
    if (who.from && strftime(date, sizeof(date), "from %F %R", localtime(&who.from)))
        gp_text_add_item(&label, ", ", gp_span_of(date));
    who.label = gp_text_string(&label);
    if (cli_is_new(&all->labels, all->arena, who.label))
        GP_APPEND(all->arena, &all->audiences, who);
}

/* Each name in the condition makes an audience, with `who` and the first name of each other key. */
static audience read_condition(comparison *all, const gp_condition *condition, audience who)
{
    const gp_names *patterns = condition->patterns;
    for (size_t i = 0; i < patterns[GP_MATCH_PARTITION].count; i++)
        cli_names_add_once(&all->in_rules, patterns[GP_MATCH_PARTITION].items[i], all->arena);
    for (gp_match match = GP_MATCH_ACCOUNT; match <= GP_MATCH_JOB_TYPE; match++)
        if (patterns[match].count)
            who.names[match] = patterns[match].items[0];
    for (gp_match match = GP_MATCH_ACCOUNT; match <= GP_MATCH_JOB_TYPE; match++) {
        for (size_t i = 0; i < patterns[match].count; i++) {
            audience other = who;
            other.names[match] = patterns[match].items[i];
            add_audience(all, other);
        }
    }
    return who;
}

static void read_rule(comparison *all, const gp_rule *rule)
{
    const time_t dates[] = {0, rule->from, rule->until};
    for (size_t i = 0; i < GP_COUNT_OF(dates); i++) {
        if (i && dates[i] <= time(NULL))
            continue;
        audience who = read_condition(all, &rule->when, (audience){.from = dates[i]});
        add_audience(all, who);
        read_condition(all, &rule->unless, who);
    }
}

static void list_audiences_and_partitions(comparison *all)
{
    cli_names_add_once(&all->in_rules, ANY_OTHER, all->arena);
    add_audience(all, (audience){0});
    add_audience(all, (audience){.names[GP_MATCH_JOB_TYPE] = "interactive"});
    for (int side = 0; side < SIDES; side++) {
        const gp_policy *policy = all->policies[side];
        for (const gp_rule *rule = policy->rules; rule < policy->rules + policy->rule_count; rule++)
            read_rule(all, rule);
        for (size_t i = 0; i < policy->node_type_count; i++)
            for (size_t j = 0; j < policy->node_types[i].partitions.count; j++)
                cli_names_add_once(&all->partitions, policy->node_types[i].partitions.items[j],
                                   all->arena);
    }
    for (size_t i = 0; i < all->in_rules.count; i++)
        cli_names_add_once(&all->partitions, all->in_rules.items[i], all->arena);
}

static void state(facts *list, change_place place, const char *what, const char *value)
{
    const char *key = gp_format(list->arena, "%s\n%s\n%s\n%s", place.model, place.node_type,
                                place.partition, what);
    fact *stated = cli_need(gp_map_entry_for(&list->by_key, list->arena, key, sizeof(fact)));
    if (!stated->key) {
        *stated = (fact){.place = place, .what = what, .key = key};
        GP_APPEND(list->arena, list, stated);
    }
    stated->values[list->side] = value ? value : "";
}

static void state_model(facts *list, const gp_model *model)
{
    change_place place = {model->key, "", ""};
    state(list, place, "aliases", cli_joined(list->arena, model->aliases));
    state(list, place, "retired", model->retired);
    state(list, place, "slice", model->slice ? "true" : NULL);
    state(list, place, "charge_per_hour", cli_thousandths(list->arena, model->charge_per_hour));
    state(list, place, "gpu_memory",
          model->gpu_memory_mib ? cli_size(list->arena, model->gpu_memory_mib) : NULL);
    state(list, place, "compute_capability", model->compute_capability.text);
    state(list, place, "min_cuda", model->min_cuda.text);
    state(list, place, "max_cuda", model->max_cuda.text);
}

/* What says that two node types are the same nodes. Each outweighs all that come before it. */
enum { SAME_GPUS = 1, SAME_SIZE = 2, SAME_NAME = 4, SHARES_HOSTS = 8, MOST_ALIKE = 15 };

static unsigned *likeness_to(const gp_policy *new, const gp_node_type *old, gp_arena *arena)
{
    unsigned *likeness = CLI_NEW(arena, unsigned, new->node_type_count + 1);
    GP_EACH_HOST (host, gp_span_of(old->hosts)) {
        const gp_node_type *node = gp_policy_host(new, host->name);
        if (node)
            likeness[gp_node_id(new, node)] |= SHARES_HOSTS;
    }
    for (size_t i = 0; i < new->node_type_count; i++) {
        const gp_node_type *node = &new->node_types[i];
        if (!strcmp(node->name, old->name))
            likeness[i] |= SAME_NAME;
        bool has_other_hosts = old->hosts && node->hosts && likeness[i] < SHARES_HOSTS;
        if (has_other_hosts || node->gpus != old->gpus ||
            strcmp(node->models[0].model->key, old->models[0].model->key) != 0)
            continue;
        likeness[i] |= SAME_GPUS;
        if (node->cpus == old->cpus && node->memory_mib == old->memory_mib)
            likeness[i] |= SAME_SIZE;
    }
    return likeness;
}

/* The cluster can split a node type into several of one name. */
static const char *unused_name(const gp_node_type *node, gp_map *taken, gp_arena *arena)
{
    if (cli_is_new(taken, arena, node->name))
        return node->name;
    const char *name = gp_format(arena, "%s (%s)", node->name, node->hosts ? node->hosts : "old");
    cli_is_new(taken, arena, name);
    return name;
}

/* Users never see a node type's name, so an old one goes by that of the new one most like it. */
static void name_node_types(comparison *all)
{
    const gp_policy *old = all->policies[OLD], *new = all->policies[NEW];
    const char **old_names = all->names[OLD] =
        CLI_NEW(all->arena, const char *, old->node_type_count + 1);
    const char **new_names = all->names[NEW] =
        CLI_NEW(all->arena, const char *, new->node_type_count + 1);
    unsigned **likeness = CLI_NEW(all->arena, unsigned *, old->node_type_count + 1);
    bool *is_matched = CLI_NEW(all->arena, bool, new->node_type_count + 1);
    gp_map taken = {0};
    for (size_t j = 0; j < new->node_type_count; j++)
        new_names[j] = unused_name(&new->node_types[j], &taken, all->arena);
    for (size_t i = 0; i < old->node_type_count; i++)
        likeness[i] = likeness_to(new, &old->node_types[i], all->arena);
    for (unsigned level = MOST_ALIKE; level; level--)
        for (size_t i = 0; i < old->node_type_count; i++)
            for (size_t j = 0; !old_names[i] && j < new->node_type_count; j++)
                if (likeness[i][j] == level && !is_matched[j]) {
                    old_names[i] = new_names[j];
                    is_matched[j] = true;
                }
    for (size_t i = 0; i < old->node_type_count; i++)
        if (!old_names[i])
            old_names[i] = unused_name(&old->node_types[i], &taken, all->arena);
}

static void state_hardware(facts *list, const gp_node_gpus *gpus, change_place place)
{
    const gp_node_type *node = gpus->node;
    gp_text links = gp_text_in(list->arena);
    for (const gp_link_group *group = node->links; group < node->links + node->link_count; group++)
        for (size_t i = 0; i < group->gpu_count; i++)
            gp_text_printf(&links, "%s%u", i ? "+" : links.length ? ", " : "", group->gpus[i]);
    state(list, place, "gres_type", gpus->gres_type);
    state(list, place, "hosts", node->hosts);
    state(list, place, "features", cli_joined(list->arena, node->features));
    state(list, place, "nvlink", node->nvlink == GP_NVLINK_ALL ? "all" : links.bytes);
    state(list, place, "shards_per_gpu", cli_figure(list->arena, node->shards_per_gpu));
    state(list, place, "driver", node->driver.text);
    state(list, place, "max_cuda", node->max_cuda.text);
}

/* "12"; "4 (36 for 8)" where fractions add up; or each share, where the node type lists them. */
static const char *share_text(const gp_node_gpus *gpus, const gp_size *shares, gp_resource resource,
                              gp_arena *arena)
{
    gp_text text = gp_text_in(arena);
    uint32_t listed = gpus->node->by_gpu_count[resource] ? gpus->count : 1;
    for (uint32_t i = 0; i < listed; i++) {
        uint64_t share = resource == GP_CPUS ? shares[i].cpus : shares[i].memory_mib;
        if (share == GP_NO_LIMIT)
            return NULL;
        const char *figure =
            resource == GP_CPUS ? cli_figure(arena, share) : cli_size(arena, share);
        gp_text_add_item(&text, ", ", gp_span_of(figure));
    }
    uint64_t for_all = gp_tighter(shares[gpus->count - 1].cpus, gpus->node->cpus);
    if (resource == GP_CPUS && listed == 1 && for_all != shares[0].cpus * gpus->count)
        gp_text_printf(&text, " (%ju for %u)", for_all, gpus->count);
    return text.bytes;
}

typedef struct {
    const gp_policy *policy;
    cli_sender who;
    gp_site site;
    gp_job job;
} sender;

/* With no GPUs, the settings that hold for a whole partition; otherwise all the rest. */
static void state_settings(facts *list, sender *from, const gp_node_gpus *gpus, change_place place)
{
    const char *partition = place.partition;
    from->job.partition = strcmp(partition, ANY_OTHER) != 0 ? partition : NULL;
    gp_settings settings;
    gp_settings_for(from->policy, &from->site, &from->job, from->job.partition, gpus, list->arena,
                    &settings);
    if (gpus) {
        gp_size *shares = CLI_NEW(list->arena, gp_size, gpus->count);
        for (uint32_t i = 0; i < gpus->count; i++)
            shares[i] = gp_share_of(from->policy, &from->site, &from->job,
                                    &(gp_holding){gpus, i + 1}, 1, list->arena);
        state(list, place, "gpus_per_node", cli_figure(list->arena, gpus->count));
        state(list, place, "cpus_per_gpu", share_text(gpus, shares, GP_CPUS, list->arena));
        state(list, place, "memory_per_gpu", share_text(gpus, shares, GP_MEMORY, list->arena));
    }
    for (gp_setting setting = 0; setting < GP_SETTING_COUNT; setting++) {
        bool for_partition = gp_rule_keys[setting].flags & GP_KEY_WHOLE_PARTITION;
        bool is_share = GP_BIT(setting) & SHARE_SETTINGS;
        if (for_partition == (gpus != NULL) || is_share)
            continue;
        gp_value value = {gp_setting_number(&settings, setting),
                          gp_setting_text(&settings, setting)};
        const char *text = cli_setting_text(list->arena, setting, value);
        state(list, place, gp_setting_key(setting), gp_same_text(text, "null") ? NULL : text);
    }
}

/* A rule on trial gives no job its settings, but it does warn or log. */
static const char *trials_of(const gp_policy *policy, gp_arena *arena)
{
    gp_text text = gp_text_in(arena);
    for (const gp_rule *rule = policy->rules; rule < policy->rules + policy->rule_count; rule++) {
        for (gp_setting setting = 0; rule->trial && setting < GP_SETTING_COUNT; setting++) {
            if (!(rule->named & GP_BIT(setting)))
                continue;
            gp_text_printf(&text, "%s%s of %s ", text.length ? "; " : "",
                           rule->trial == GP_TRIAL_WARN ? "warn" : "audit",
                           gp_setting_key(setting));
            gp_text_add_setting(&text, setting, rule->values[setting]);
        }
    }
    return text.bytes;
}

static void state_policy(facts *list, const comparison *all, const audience *who)
{
    const gp_policy *policy = all->policies[list->side];
    const char *user = who->names[GP_MATCH_USER], *group = who->names[GP_MATCH_GROUP];
    bool interactive = gp_same_text(who->names[GP_MATCH_JOB_TYPE], "interactive");
    sender from = {.policy = policy,
                   .who.identity = {user ? user : "", {&group, group != NULL}},
                   .site = cli_site_for(&from.who, who->from),
                   .job = {.account = who->names[GP_MATCH_ACCOUNT],
                           .qos = who->names[GP_MATCH_QOS],
                           .reservation = who->names[GP_MATCH_RESERVATION],
                           .flags = interactive ? GP_JOB_INTERACTIVE : 0}};
    state(list, (change_place){"", "", ""}, "help", policy->help);
    state(list, (change_place){"", "", ""}, "trial", trials_of(policy, list->arena));
    state(list, (change_place){"", "", ""}, "discover", policy->discover ? "true" : "false");
    for (size_t i = 0; i < all->partitions.count; i++)
        state_settings(list, &from, NULL, (change_place){"", "", all->partitions.items[i]});
    for (size_t i = 0; i < policy->model_count; i++)
        state_model(list, &policy->models[i]);
    for (size_t i = 0; i < policy->node_type_count; i++) {
        const gp_node_type *node = &policy->node_types[i];
        const char *name = all->names[list->side][i];
        gp_names partitions = node->partitions.count ? node->partitions : all->in_rules;
        for (const gp_node_gpus *gpus = node->models; gpus < node->models + node->model_count;
             gpus++) {
            state_hardware(list, gpus, (change_place){gpus->model->key, name, ""});
            for (size_t j = 0; j < partitions.count; j++)
                state_settings(list, &from, gpus,
                               (change_place){gpus->model->key, name, partitions.items[j]});
        }
    }
}

static facts facts_for(const comparison *all, const audience *who, gp_arena *arena)
{
    facts list = {.arena = arena};
    for (list.side = 0; list.side < SIDES; list.side++)
        state_policy(&list, all, who);
    cli_need_arena(arena);
    return list;
}

/* Of GPUs that come or go, only their number and share are told. */
static bool is_changed(const fact *each)
{
    bool comes_or_goes = !each->values[OLD] || !each->values[NEW];
    bool is_told = !*each->place.node_type || !strcmp(each->what, "gpus_per_node") ||
                   !strcmp(each->what, "cpus_per_gpu") || !strcmp(each->what, "memory_per_gpu");
    return !gp_same_text(each->values[OLD], each->values[NEW]) && (is_told || !comes_or_goes);
}

static void add_changes(comparison *all, const audience *who, const facts *list,
                        const facts *for_anyone)
{
    gp_map places = {0};
    GP_EACH (each, *list)
        ++*(size_t *)cli_need(gp_map_entry_for(&places, list->arena, each->what, sizeof(size_t)));
    GP_EACH (each, *list) {
        const fact *usual = gp_map_find(&for_anyone->by_key, gp_span_of(each->key));
        bool is_usual = list != for_anyone && gp_same_text(each->values[OLD], usual->values[OLD]) &&
                        gp_same_text(each->values[NEW], usual->values[NEW]);
        /* It is worth telling too that someone is spared a change. */
        if (is_usual || (!is_changed(each) && !is_changed(usual)))
            continue;
        change found = {.place = each->place,
                        .audience = who->label,
                        .what = each->what,
                        .before = cli_copy(all->arena, gp_span_of(each->values[OLD])),
                        .after = cli_copy(all->arena, gp_span_of(each->values[NEW])),
                        .places = *(size_t *)gp_map_find(&places, gp_span_of(each->what))};
        GP_APPEND(all->arena, &all->found, found);
    }
}

changes changes_between(const gp_policy *old, const gp_policy *new, gp_arena *arena)
{
    comparison all = {.policies = {old, new}, .arena = arena};
    list_audiences_and_partitions(&all);
    name_node_types(&all);
    cli_need_arena(arena);
    facts for_anyone = facts_for(&all, &all.audiences.items[0], arena);
    add_changes(&all, &all.audiences.items[0], &for_anyone, &for_anyone);
    for (size_t i = 1; i < all.audiences.count; i++) {
        gp_arena scratch = {0};
        facts list = facts_for(&all, &all.audiences.items[i], &scratch);
        add_changes(&all, &all.audiences.items[i], &list, &for_anyone);
        gp_arena_free(&scratch);
    }
    cli_need_arena(arena);
    return all.found;
}
