/* The rules: their conditions, with each model's name turned into its key, and their settings. */
#include "loader.h"

#include <string.h>

#include "policy/config/index.h"

enum { THOUSAND = 1000 };

static const char *const job_types[] = {"batch", "interactive"};

/* The names that a match can take, by index; NULL past the last. */
static const char *known_name(const gp_policy *policy, gp_match match, size_t index)
{
    if (match == GP_MATCH_MODEL)
        return index < policy->model_count ? policy->models[index].key : NULL;
    if (match == GP_MATCH_NODE_TYPE)
        return index < policy->node_type_count ? policy->node_types[index].name : NULL;
    return index < GP_COUNT_OF(job_types) ? job_types[index] : NULL;
}

static void report_unknown(gp_loader *loader, const gp_json *name, gp_match match)
{
    static const char *const complaints[] = {
        [GP_MATCH_JOB_TYPE] = "a job is 'batch' or 'interactive', not",
        [GP_MATCH_MODEL] = "there is no model",
        [GP_MATCH_NODE_TYPE] = "there is no node type",
    };
    if (match != GP_MATCH_JOB_TYPE && loader->hardware_has_gaps)
        return;
    gp_speller speller = {.typed = gp_span_of(name->text)};
    for (size_t i = 0; known_name(loader->policy, match, i) && gp_load_may_spell(loader); i++)
        gp_speller_offer(&speller, known_name(loader->policy, match, i));
    gp_value_error(&loader->document, name, "%s '%s'%s", complaints[match], GP_ESCAPED(name->text),
                   gp_speller_hint(&speller, &loader->document.arena));
}

/* The models that a name stands for: one by its key or alias, or all that share a gres_type. */
static gp_type_holder models_named(gp_loader *loader, const gp_json *name)
{
    const gp_model *model = gp_map_find(&loader->models, gp_span_of(name->text));
    const gp_type_holder *holders = gp_map_find(&loader->gres_types, gp_span_of(name->text));
    if (!model && !holders)
        report_unknown(loader, name, GP_MATCH_MODEL);
    return model || !holders ? (gp_type_holder){.model = model} : *holders;
}

/* One shared gres_type can stand for many patterns, so they have a limit of their own. */
static bool add_pattern(gp_loader *loader, const gp_json *item, const char *pattern, gp_names *to)
{
    if (loader->pattern_count++ == GP_MAX_VALUES)
        gp_value_error(&loader->document, item, "this passes the limit of %u names in the rules",
                       (unsigned)GP_MAX_VALUES);
    if (!pattern || loader->pattern_count > GP_MAX_VALUES)
        return false;
    GP_APPEND(&loader->policy->arena, to, pattern);
    return true;
}

static gp_names read_model_patterns(gp_loader *loader, const gp_json *list)
{
    gp_names patterns = {0};
    GP_EACH_ITEM (item, list) {
        gp_type_holder first = {0};
        if (gp_pattern_is_literal(item->text))
            first = models_named(loader, item);
        else
            add_pattern(loader, item, gp_load_text(loader, item), &patterns);
        for (const gp_type_holder *holder = &first; holder && holder->model; holder = holder->next)
            if (!add_pattern(loader, item, holder->model->key, &patterns))
                break;
    }
    return patterns;
}

static bool is_known(const gp_loader *loader, gp_match match, const char *name)
{
    if (match == GP_MATCH_JOB_TYPE)
        return !strcmp(name, job_types[0]) || !strcmp(name, job_types[1]);
    return match != GP_MATCH_NODE_TYPE || gp_map_find(&loader->node_types, gp_span_of(name));
}

static gp_names read_patterns(gp_loader *loader, const gp_json *list, gp_match match)
{
    if (match == GP_MATCH_MODEL)
        return read_model_patterns(loader, list);
    if (match == GP_MATCH_PARTITION)
        gp_load_count_partitions(loader, list);
    GP_EACH_ITEM (item, list)
        if (gp_pattern_is_literal(item->text) && !is_known(loader, match, item->text))
            report_unknown(loader, item, match);
    return gp_load_names(loader, list);
}

static void read_condition(gp_loader *loader, const gp_json *object, gp_condition *condition)
{
    for (gp_match match = 0; object && match < GP_MATCH_COUNT; match++) {
        const gp_json *list = gp_json_get(object, gp_match_keys[match].name);
        if (!list)
            continue;
        condition->named |= 1U << match;
        condition->patterns[match] = read_patterns(loader, list, match);
    }
}

static const char *read_default_model(gp_loader *loader, const gp_json *name)
{
    gp_type_holder first = models_named(loader, name);
    if (first.next)
        gp_value_error(&loader->document, name, "'%s' and '%s' share this type; name one of them",
                       first.next->model->key, first.model->key);
    else if (first.model && first.model->retired)
        gp_value_error(&loader->document, name, "the model '%s' is retired", first.model->key);
    return first.model ? first.model->key : NULL;
}

/* A list becomes a set of bits, of which the first stands for the key's least value. */
static gp_value read_setting(gp_loader *loader, const gp_json *value, gp_setting setting)
{
    const gp_key *key = &gp_rule_keys[setting];
    gp_value read = {0};
    if (value->type == GP_JSON_NULL)
        return read;
    if (setting == GP_SET_DEFAULT_MODEL)
        read.text = read_default_model(loader, value);
    else if (key->kind == GP_KIND_TEXT && key->shape == GP_SHAPE_LIST)
        read.text = gp_json_length(value) ? gp_names_joined(&loader->policy->arena,
                                                            gp_load_names(loader, value), ", ")
                                          : NULL;
    else if (key->kind == GP_KIND_TEXT)
        read.text = gp_load_text(loader, value);
    else if (key->shape == GP_SHAPE_ONE)
        read.number = value->number;
    else
        GP_EACH_ITEM (item, value)
            read.number |= UINT64_C(1) << (item->number - key->least);
    return read;
}

static void check_reach(gp_loader *loader, const gp_json *value, const gp_rule *rule,
                        gp_setting setting)
{
    bool adds = setting == GP_SET_WITHOUT_GPU && rule->values[setting].number == GP_CPU_ADD;
    if ((adds || gp_rule_keys[setting].flags & GP_KEY_WHOLE_PARTITION) &&
        (rule->when.named | rule->unless.named) & GP_MATCHES_HARDWARE)
        gp_key_error(&loader->document, value,
                     "%s holds for a whole partition, so its rule cannot name a model or a node "
                     "type; give it a rule of its own",
                     adds ? "\"add\"" : "this setting");
}

static void check_contradictions(gp_loader *loader, const gp_json *entry, const gp_value *values)
{
    uint64_t least_cpus = values[GP_SET_MIN_CPUS_PER_GPU].number;
    uint64_t most_cpus = values[GP_SET_MAX_CPUS_PER_GPU].number;
    if (most_cpus && least_cpus * THOUSAND > most_cpus)
        gp_value_error(&loader->document, gp_json_get(entry, "min_cpus_per_gpu"),
                       "this is more than the rule's max_cpus_per_gpu, so no job could pass");

    uint64_t counts = values[GP_SET_ALLOWED_GPUS_PER_NODE].number;
    uint64_t most_gpus = values[GP_SET_MAX_GPUS_PER_JOB].number;
    if (counts && most_gpus && (uint64_t)__builtin_ffsll((long long)counts) > most_gpus)
        gp_value_error(&loader->document, gp_json_get(entry, "allowed_gpus_per_node"),
                       "each count is more than the rule's max_gpus_per_job, so no job could pass");

    if (most_gpus && values[GP_SET_MIN_GPUS_PER_JOB].number > most_gpus)
        gp_value_error(&loader->document, gp_json_get(entry, "min_gpus_per_job"),
                       "this is more than the rule's max_gpus_per_job, so no job could pass");
    uint64_t most_minutes = values[GP_SET_MAX_TIME].number;
    if (most_minutes && values[GP_SET_MIN_TIME].number > most_minutes)
        gp_value_error(&loader->document, gp_json_get(entry, "min_time"),
                       "this is more than the rule's max_time, so no job could pass");
    if (values[GP_SET_REQUIRE].number & values[GP_SET_FORBID].number)
        gp_value_error(&loader->document, gp_json_get(entry, "require"),
                       "the rule also forbids one of these options, so no job could pass");
}

static void read_dates_and_trial(gp_loader *loader, const gp_json *entry, gp_rule *rule)
{
    const gp_json *until = gp_json_get(entry, "until"), *trial = gp_json_get(entry, "trial");
    rule->from = (time_t)gp_load_number(gp_json_get(entry, "from"));
    rule->until = (time_t)gp_load_number(until);
    if (until && rule->until <= rule->from)
        gp_value_error(&loader->document, until,
                       "this is not after 'from', so the rule would never apply");
    if (!trial)
        return;
    rule->trial = (gp_trial)(GP_TRIAL_WARN + trial->number);
    if (rule->named & GP_BIT(GP_SET_MODE))
        gp_key_error(&loader->document, trial,
                     "a rule on trial cannot set 'mode'; give that a rule of its own");
}

static void read_rule(gp_loader *loader, const gp_json *entry, gp_rule *rule)
{
    rule->place = entry->place;
    read_condition(loader, gp_json_get(entry, "when"), &rule->when);
    read_condition(loader, gp_json_get(entry, "unless"), &rule->unless);
    for (gp_setting setting = 0; setting < GP_SETTING_COUNT; setting++) {
        const gp_json *value = gp_json_get(entry, gp_setting_key(setting));
        if (!value)
            continue;
        rule->named |= GP_BIT(setting);
        rule->values[setting] = read_setting(loader, value, setting);
        check_reach(loader, value, rule, setting);
    }
    read_dates_and_trial(loader, entry, rule);
    check_contradictions(loader, entry, rule->values);
}

void gp_load_rules(gp_loader *loader)
{
    gp_policy *policy = loader->policy;
    const gp_json *entries = gp_json_get(loader->document.root, "rules");
    if (!entries || !(policy->rules = GP_NEW(&policy->arena, gp_rule, gp_json_length(entries))))
        return;
    GP_EACH_ITEM (entry, entries)
        read_rule(loader, entry, &policy->rules[policy->rule_count++]);
}
