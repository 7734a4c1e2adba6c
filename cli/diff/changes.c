/* Lists what each policy gives to each kind of user in each place, and compares the lists. */
#include "changes.h"

#define ANY_OTHER "(any other)" /* partition than those that a rule names */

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
    fact **items;
    size_t count;
    gp_map by_key;
    /* What is in hand. */
    int side;
    const gp_policy *policy;
    change_place place;
    gp_site site;
    gp_job job;
} facts;

typedef struct {
    const gp_policy *policies[SIDES];
    gp_names in_rules;   /* partitions, and first of all ANY_OTHER */
    gp_names partitions; /* those, and the node types' */
    CLI_LIST(audience) audiences;
    gp_map labels;
    const char **names[SIDES]; /* of each node type; the same nodes have one name on both sides */
    changes found;
} comparison;

static void add_audience(comparison *all, audience who)
{
    gp_text label = cli_text();
    for (gp_match match = GP_MATCH_ACCOUNT; match <= GP_MATCH_JOB_TYPE; match++)
        if (who.names[match])
            gp_text_printf(&label, "%s%s %s", label.length ? ", " : "", gp_match_keys[match].name,
                           who.names[match]);
    if (who.from)
        gp_text_printf(&label, "%sfrom %.16s", label.length ? ", " : "", cli_local_time(who.from));
    who.label = gp_text_string(&label);
    if (cli_is_new(&all->labels, who.label))
        CLI_APPEND(&all->audiences, who);
}

/* Each name in the condition makes an audience, with `who` and the first name of each other key. */
static audience read_condition(comparison *all, const gp_condition *condition, audience who)
{
    const gp_names *patterns = condition->patterns;
    GP_EACH (partition, patterns[GP_MATCH_PARTITION])
        cli_names_add_once(&all->in_rules, partition);
    for (gp_match match = GP_MATCH_ACCOUNT; match <= GP_MATCH_JOB_TYPE; match++)
        if (patterns[match].count)
            who.names[match] = patterns[match].items[0];
    for (gp_match match = GP_MATCH_ACCOUNT; match <= GP_MATCH_JOB_TYPE; match++)
        GP_EACH (pattern, patterns[match]) {
            audience other = who;
            other.names[match] = pattern;
            add_audience(all, other);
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
    cli_names_add_once(&all->in_rules, ANY_OTHER);
    add_audience(all, (audience){0});
    add_audience(all, (audience){.names[GP_MATCH_JOB_TYPE] = "interactive"});
    for (int side = 0; side < SIDES; side++) {
        const gp_policy *policy = all->policies[side];
        GP_EACH_OF (rule, policy->rules, policy->rule_count)
            read_rule(all, rule);
        GP_EACH_OF (node, policy->node_types, policy->node_type_count)
            GP_EACH (partition, node->partitions)
                cli_names_add_once(&all->partitions, partition);
    }
    for (size_t i = 0; i < all->in_rules.count; i++)
        cli_names_add_once(&all->partitions, all->in_rules.items[i]);
}

static void state(facts *list, const char *what, const char *value)
{
    change_place place = list->place;
    const char *key =
        cli_format("%s\n%s\n%s\n%s", place.model, place.node_type, place.partition, what);
    fact *stated = cli_need(gp_map_entry_for(&list->by_key, &cli_arena, key, sizeof(fact)));
    if (!stated->key) {
        *stated = (fact){.place = place, .what = what, .key = key};
        CLI_APPEND(list, stated);
    }
    stated->values[list->side] = value ? value : "";
}

static void state_model(facts *list, const gp_model *model)
{
    list->place = (change_place){model->key, "", ""};
    state(list, "aliases", cli_joined(model->aliases));
    state(list, "retired", model->retired);
    state(list, "slice", model->slice ? "true" : NULL);
    state(list, "charge_per_hour", cli_thousandths(model->charge_per_hour));
    state(list, "gpu_memory", model->gpu_memory_mib ? cli_size(model->gpu_memory_mib) : NULL);
    state(list, "compute_capability", model->compute_capability.text);
    state(list, "min_cuda", model->min_cuda.text);
    state(list, "max_cuda", model->max_cuda.text);
}

/* What says that two node types are the same nodes. Each outweighs all that come before it. */
enum { SAME_GPUS = 1, SAME_SIZE = 2, SAME_NAME = 4, SHARES_HOSTS = 8, MOST_ALIKE = 15 };

static unsigned *likeness_to(const gp_policy *new, const gp_node_type *old)
{
    unsigned *likeness = CLI_NEW(unsigned, new->node_type_count);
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
static const char *unused_name(const gp_node_type *node, gp_map *taken)
{
    if (cli_is_new(taken, node->name))
        return node->name;
    const char *name = cli_format("%s (%s)", node->name, node->hosts ? node->hosts : "old");
    cli_is_new(taken, name);
    return name;
}

/* Users never see a node type's name, so an old one goes by that of the new one most like it. */
static void name_node_types(comparison *all)
{
    const gp_policy *old = all->policies[OLD], *new = all->policies[NEW];
    const char **old_names = all->names[OLD] = CLI_NEW(const char *, old->node_type_count);
    const char **new_names = all->names[NEW] = CLI_NEW(const char *, new->node_type_count);
    unsigned **likeness = CLI_NEW(unsigned *, old->node_type_count);
    bool *is_matched = CLI_NEW(bool, new->node_type_count);
    gp_map taken = {0};
    for (size_t j = 0; j < new->node_type_count; j++)
        new_names[j] = unused_name(&new->node_types[j], &taken);
    for (size_t i = 0; i < old->node_type_count; i++)
        likeness[i] = likeness_to(new, &old->node_types[i]);
    for (unsigned level = MOST_ALIKE; level; level--)
        for (size_t i = 0; i < old->node_type_count; i++)
            for (size_t j = 0; !old_names[i] && j < new->node_type_count; j++)
                if (likeness[i][j] == level && !is_matched[j]) {
                    old_names[i] = new_names[j];
                    is_matched[j] = true;
                }
    for (size_t i = 0; i < old->node_type_count; i++)
        if (!old_names[i])
            old_names[i] = unused_name(&old->node_types[i], &taken);
}

static void state_hardware(facts *list, const gp_node_gpus *gpus)
{
    const gp_node_type *node = gpus->node;
    gp_text links = cli_text();
    GP_EACH_OF (group, node->links, node->link_count)
        for (size_t i = 0; i < group->gpu_count; i++)
            gp_text_printf(&links, "%s%u", i ? "+" : links.length ? ", " : "", group->gpus[i]);
    state(list, "gres_type", gpus->gres_type);
    state(list, "hosts", node->hosts);
    state(list, "features", cli_joined(node->features));
    state(list, "nvlink", node->nvlink == GP_NVLINK_ALL ? "all" : links.bytes);
    state(list, "shards_per_gpu", cli_figure(node->shards_per_gpu));
    state(list, "driver", node->driver.text);
    state(list, "max_cuda", node->max_cuda.text);
}

/* "12"; "4 (36 for 8)" where fractions add up; or each share, where the node type lists them. */
static const char *share_text(const gp_node_gpus *gpus, const gp_size *shares, gp_resource resource)
{
    gp_text text = cli_text();
    uint32_t listed = gpus->node->by_gpu_count[resource] ? gpus->count : 1;
    for (uint32_t i = 0; i < listed; i++) {
        uint64_t share = resource == GP_CPUS ? shares[i].cpus : shares[i].memory_mib;
        if (share == GP_NO_LIMIT)
            return NULL;
        const char *figure = resource == GP_CPUS ? cli_figure(share) : cli_size(share);
        gp_text_add_item(&text, ", ", gp_span_of(figure));
    }
    uint64_t for_all = gp_tighter(shares[gpus->count - 1].cpus, gpus->node->cpus);
    if (resource == GP_CPUS && listed == 1 && for_all != shares[0].cpus * gpus->count)
        gp_text_printf(&text, " (%ju for %u)", for_all, gpus->count);
    return text.bytes;
}

/* With no GPUs, the settings that hold for a whole partition; otherwise all the rest. */
static void state_settings(facts *list, const gp_node_gpus *gpus, const char *partition)
{
    list->place.partition = partition;
    list->job.partition = strcmp(partition, ANY_OTHER) != 0 ? partition : NULL;
    gp_settings settings = cli_settings(list->policy, &list->site, &list->job, gpus);
    if (gpus) {
        gp_size *shares = CLI_NEW(gp_size, gpus->count);
        for (uint32_t i = 0; i < gpus->count; i++)
            shares[i] = cli_share(list->policy, &list->site, &list->job, gpus, i + 1);
        state(list, "gpus_per_node", cli_figure(gpus->count));
        state(list, "cpus_per_gpu", share_text(gpus, shares, GP_CPUS));
        state(list, "memory_per_gpu", share_text(gpus, shares, GP_MEMORY));
    }
    for (gp_setting setting = 0; setting < GP_SETTING_COUNT; setting++) {
        bool for_partition = gp_rule_keys[setting].flags & GP_KEY_WHOLE_PARTITION;
        if (for_partition == (gpus != NULL) || GP_BIT(setting) & SHARE_SETTINGS)
            continue;
        const char *text = cli_setting_text(&settings, setting);
        state(list, gp_setting_key(setting), gp_same_text(text, "null") ? NULL : text);
    }
}

/* A rule on trial gives no job its settings, but it does warn or log. */
static const char *trials_of(const gp_policy *policy)
{
    gp_text text = cli_text();
    GP_EACH_OF (rule, policy->rules, policy->rule_count)
        for (uint64_t rest = rule->trial ? rule->named : 0; rest; rest &= rest - 1) {
            gp_setting setting = (gp_setting)__builtin_ctzll(rest);
            gp_text_printf(&text, "%s%s of %s ", text.length ? "; " : "",
                           rule->trial == GP_TRIAL_WARN ? "warn" : "audit",
                           gp_setting_key(setting));
            gp_text_add_setting(&text, setting, rule->values[setting]);
        }
    return text.bytes;
}

static void state_policy(facts *list, const comparison *all)
{
    const gp_policy *policy = list->policy = all->policies[list->side];
    list->place = (change_place){"", "", ""};
    state(list, "help", policy->help);
    state(list, "trial", trials_of(policy));
    state(list, "discover", policy->discover ? "true" : "false");
    GP_EACH (partition, all->partitions)
        state_settings(list, NULL, partition);
    GP_EACH_OF (model, policy->models, policy->model_count)
        state_model(list, model);
    GP_EACH (gpus, policy->index->all_gpus) {
        const char *name = all->names[list->side][gp_node_id(policy, gpus->node)];
        list->place = (change_place){gpus->model->key, name, ""};
        state_hardware(list, gpus);
        gp_names partitions = gpus->node->partitions.count ? gpus->node->partitions : all->in_rules;
        GP_EACH (partition, partitions)
            state_settings(list, gpus, partition);
    }
}

static facts facts_for(const comparison *all, const audience *who)
{
    const char *user = who->names[GP_MATCH_USER], *group = who->names[GP_MATCH_GROUP];
    cli_sender person = {{user ? user : "", {&group, group != NULL}},
                         .account = who->names[GP_MATCH_ACCOUNT],
                         .qos = who->names[GP_MATCH_QOS]};
    facts list = {.site = cli_site_for(&person, who->from)};
    list.job.reservation = who->names[GP_MATCH_RESERVATION];
    list.job.flags =
        gp_same_text(who->names[GP_MATCH_JOB_TYPE], "interactive") ? GP_JOB_INTERACTIVE : 0;
    for (; list.side < SIDES; list.side++)
        state_policy(&list, all);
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
        ++*(size_t *)cli_entry(&places, gp_span_of(each->what), sizeof(size_t));
    GP_EACH (each, *list) {
        const fact *usual = gp_map_find(&for_anyone->by_key, gp_span_of(each->key));
        bool is_usual = list != for_anyone && gp_same_text(each->values[OLD], usual->values[OLD]) &&
                        gp_same_text(each->values[NEW], usual->values[NEW]);
        /* It is worth telling too that someone is spared a change. */
        if (is_usual || (!is_changed(each) && !is_changed(usual)))
            continue;
        const size_t *count = gp_map_find(&places, gp_span_of(each->what));
        CLI_APPEND(&all->found, (change){each->place, who->label, each->what,
                                         cli_copy(gp_span_of(each->values[OLD])),
                                         cli_copy(gp_span_of(each->values[NEW])), *count});
    }
}

changes changes_between(const gp_policy *old, const gp_policy *new)
{
    comparison all = {.policies = {old, new}};
    list_audiences_and_partitions(&all);
    name_node_types(&all);
    facts for_anyone = facts_for(&all, &all.audiences.items[0]);
    add_changes(&all, &all.audiences.items[0], &for_anyone, &for_anyone);
    for (size_t i = 1; i < all.audiences.count; i++) {
        gp_arena lasting = cli_arena_swap((gp_arena){0});
        facts list = facts_for(&all, &all.audiences.items[i]);
        gp_arena scratch = cli_arena_swap(lasting);
        add_changes(&all, &all.audiences.items[i], &list, &for_anyone);
        cli_arena_end(scratch);
    }
    return all.found;
}
