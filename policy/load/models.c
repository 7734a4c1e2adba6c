/* The models: those with an entry, and those that only a node type or a rule names. */
#include "loader.h"

enum { MODEL_LISTS = 3 };

/* Where a rule can name models. */
static const gp_json *model_list(const gp_json *rule, size_t number)
{
    static const char *const conditions[] = {"when", "unless"};
    if (number < GP_COUNT_OF(conditions))
        return gp_json_get(gp_json_get(rule, conditions[number]), "model");
    return gp_json_get(rule, "default_model");
}

/* Room for each model that the file could name, because node types point into the array. */
static size_t most_models(const gp_json *root)
{
    static const char *const keys[] = {"gpus", "cpus_per_gpu", "memory_per_gpu"};
    const gp_json *models = gp_json_get(root, "models"), *nodes = gp_json_get(root, "node_types");
    const gp_json *rules = gp_json_get(root, "rules");
    size_t count = models ? models->count : 0;
    for (const gp_json *node = nodes ? nodes->first : NULL; node; node = node->next)
        for (size_t i = 0; i < GP_COUNT_OF(keys); i++)
            count += gp_json_get(node, keys[i]) ? gp_json_get(node, keys[i])->count : 0;
    GP_EACH_ITEM (rule, rules)
        for (size_t i = 0; i < MODEL_LISTS; i++)
            count += gp_json_length(model_list(rule, i));
    return count < GP_MAX_MODELS ? count : GP_MAX_MODELS;
}

/* NULL when memory runs out. */
static gp_model *add_model(gp_loader *loader, const char *name, gp_place place)
{
    const char *key = gp_load_copy(loader, name);
    if (!key)
        return NULL;
    gp_model *model = &loader->policy->models[loader->policy->model_count++];
    *model = (gp_model){.key = key, .place = place};
    gp_map_claim(&loader->models, &loader->document.arena, key, model);
    return model;
}

static void read_facts(gp_loader *loader, const gp_json *entry, gp_model *model)
{
    const gp_json *max_cuda = gp_json_get(entry, "max_cuda");
    model->aliases = gp_load_names(loader, gp_json_get(entry, "aliases"));
    model->description = gp_load_text(loader, gp_json_get(entry, "description"));
    model->retired = gp_load_text(loader, gp_json_get(entry, "retired"));
    model->gpu_memory_mib = gp_load_number(gp_json_get(entry, "gpu_memory"));
    model->compute_capability = gp_load_version(loader, gp_json_get(entry, "compute_capability"));
    model->min_cuda = gp_load_version(loader, gp_json_get(entry, "min_cuda"));
    model->max_cuda = gp_load_version(loader, max_cuda);
    model->charge_per_hour = gp_load_number(gp_json_get(entry, "charge_per_hour"));
    model->slice = gp_load_number(gp_json_get(entry, "slice"));
    model->stated.gpu_memory = model->gpu_memory_mib;
    model->stated.compute_capability = model->compute_capability.text;
    model->stated.slice = gp_json_get(entry, "slice");
    if (max_cuda && max_cuda->number < model->min_cuda.number)
        gp_value_error(&loader->document, max_cuda, "this is older than min_cuda, %s",
                       model->min_cuda.text);
}

static void read_entry(gp_loader *loader, const gp_json *entry)
{
    const gp_model *twin = gp_map_find(&loader->models, gp_span_of(entry->key));
    if (twin) {
        gp_key_error(&loader->document, entry,
                     "names match in any letter case, so this repeats '%s' of line %u", twin->key,
                     twin->place.line);
        return;
    }
    gp_model *model = add_model(loader, entry->key, entry->key_place);
    if (model)
        read_facts(loader, entry, model);
}

static void claim_aliases(gp_loader *loader, const gp_json *entry)
{
    gp_model *model = gp_map_find(&loader->models, gp_span_of(entry->key));
    const gp_json *aliases = gp_json_get(entry, "aliases");
    GP_EACH_ITEM (alias, aliases) {
        const gp_model *owner =
            gp_map_claim(&loader->models, &loader->document.arena, alias->text, model);
        if (owner && owner != model)
            gp_value_error(&loader->document, alias, "'%s' already names the model '%s' of line %u",
                           alias->text, owner->key, owner->place.line);
    }
}

void gp_load_models(gp_loader *loader)
{
    const gp_json *root = loader->document.root, *models = gp_json_get(root, "models");
    size_t room = most_models(root);
    loader->policy->models = GP_NEW(&loader->policy->arena, gp_model, room);
    loader->uses = GP_NEW(&loader->document.arena, gp_model_use, room);
    loader->hardware_has_gaps = !models && gp_json_find(root, "models");
    if (!models || !loader->policy->models)
        return;
    /* Keys come first, so that a clash is always the alias's fault. */
    for (const gp_json *entry = models->first; entry; entry = entry->next) {
        loader->hardware_has_gaps |= !entry->valid;
        if (entry->valid)
            read_entry(loader, entry);
    }
    for (const gp_json *entry = models->first; entry; entry = entry->next)
        if (entry->valid)
            claim_aliases(loader, entry);
}

const gp_model *gp_load_held_model(gp_loader *loader, const gp_json *member)
{
    const gp_model *model = gp_map_find(&loader->models, gp_span_of(member->key));
    if (!model && loader->policy->model_count == GP_MAX_MODELS)
        gp_key_error(&loader->document, member, "this passes the limit of %u models",
                     (unsigned)GP_MAX_MODELS);
    else if (!model)
        model = add_model(loader, member->key, member->key_place);
    if (model)
        loader->uses[model - loader->policy->models].is_held = true;
    return model;
}

static const char *held_model_hint(gp_loader *loader, const char *key)
{
    gp_speller speller = {.typed = gp_span_of(key)};
    for (size_t i = 0; i < loader->policy->model_count && gp_load_may_spell(loader); i++)
        if (loader->uses[i].is_held)
            gp_speller_offer(&speller, loader->policy->models[i].key);
    return gp_speller_hint(&speller, &loader->document.arena);
}

static void check_models_are_held(gp_loader *loader)
{
    const gp_json *models = gp_json_get(loader->document.root, "models");
    if (!models || loader->hardware_has_gaps)
        return;
    for (const gp_json *entry = models->first; entry; entry = entry->next) {
        const gp_model *model = gp_map_find(&loader->models, gp_span_of(entry->key));
        if (!loader->uses[model - loader->policy->models].is_held &&
            !gp_json_find(entry, "retired"))
            gp_key_error(&loader->document, entry,
                         "no node type has this model, and it is not marked 'retired'%s",
                         held_model_hint(loader, entry->key));
    }
}

static void add_models_of(gp_loader *loader, const gp_json *list)
{
    GP_EACH_ITEM (name, list) {
        if (name->type != GP_JSON_STRING || !gp_pattern_is_literal(name->text))
            continue;
        bool is_known = gp_map_find(&loader->models, gp_span_of(name->text)) ||
                        gp_map_find(&loader->gres_types, gp_span_of(name->text));
        if (!is_known && loader->policy->model_count < GP_MAX_MODELS)
            add_model(loader, name->text, name->place);
    }
}

/* With `discover` the cluster may have any model, and a policy is valid whatever it has. */
void gp_load_unheld_models(gp_loader *loader)
{
    if (!loader->policy->discover) {
        check_models_are_held(loader);
        return;
    }
    const gp_json *rules = gp_json_get(loader->document.root, "rules");
    GP_EACH_ITEM (rule, rules)
        for (size_t i = 0; i < MODEL_LISTS; i++)
            add_models_of(loader, model_list(rule, i));
}
