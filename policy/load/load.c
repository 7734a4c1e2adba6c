/* A load from end to end: syntax, then each value by itself, then the policy as a whole. */
#include "loader.h"

#include <string.h>

void *gp_load_claim(gp_loader *loader, gp_map *map, const char *name, void *owner)
{
    void **place = name ? gp_map_place(map, &loader->document.arena, name) : NULL;
    void *earlier = place ? *place : NULL;
    if (place && !earlier)
        *place = owner;
    return earlier;
}

void gp_load_count_partitions(gp_loader *loader, const gp_json *list)
{
    GP_EACH_ITEM (name, list)
        if (gp_pattern_is_literal(name->text) &&
            !gp_load_claim(loader, &loader->partitions, name->text, loader) &&
            loader->partitions.count == GP_MAX_NAMED_PARTITIONS + 1)
            gp_value_error(&loader->document, name,
                           "this passes the limit of %u partitions in a policy",
                           (unsigned)GP_MAX_NAMED_PARTITIONS);
}

const char *gp_load_copy(gp_loader *loader, const char *text)
{
    return gp_arena_copy(&loader->policy->arena, text, strlen(text));
}

const char *gp_load_text(gp_loader *loader, const gp_json *value)
{
    return value && value->type == GP_JSON_STRING ? gp_load_copy(loader, value->text) : NULL;
}

gp_names gp_load_names(gp_loader *loader, const gp_json *list)
{
    gp_names names = {0};
    if (!gp_json_length(list))
        return names;
    names.items = GP_NEW(&loader->policy->arena, const char *, gp_json_length(list));
    GP_EACH_ITEM (item, list)
        if (names.items && (names.items[names.count] = gp_load_text(loader, item)))
            names.count++;
    return names;
}

gp_version gp_load_version(gp_loader *loader, const gp_json *value)
{
    return (gp_version){gp_load_text(loader, value), gp_load_number(value)};
}

static bool ran_out(const gp_loader *loader)
{
    return loader->policy->arena.failed || loader->document.arena.failed ||
           loader->document.findings->arena.failed;
}

static void build(gp_loader *loader)
{
    static void (*const parts[])(gp_loader *) = {gp_load_models, gp_load_node_types,
                                                 gp_check_models_are_held, gp_load_rules};
    const gp_json *root = loader->document.root;
    loader->policy->help = gp_load_text(loader, gp_json_get(root, "help"));
    loader->policy->log = (gp_log_level)gp_load_number(gp_json_get(root, "log"));
    for (size_t i = 0; i < GP_COUNT_OF(parts) && !ran_out(loader); i++)
        parts[i](loader);
}

/* The policy lives in its own arena. */
static gp_policy *new_policy(void)
{
    gp_arena arena = {0};
    gp_policy *policy = GP_NEW(&arena, gp_policy, 1);
    if (policy)
        policy->arena = arena;
    return policy;
}

gp_policy *gp_policy_load(const char *bytes, size_t length, gp_findings *findings)
{
    size_t earlier_findings = findings->count;
    gp_loader loader = {.document.findings = findings,
                        .policy = new_policy(),
                        .models.any_case = true,
                        .gres_types.any_case = true};
    if (loader.policy &&
        gp_document_read(&loader.document, (gp_span){bytes ? bytes : "", length})) {
        gp_document_validate(&loader.document);
        build(&loader);
    }
    bool failed = !loader.policy || ran_out(&loader);
    bool valid = findings->count == earlier_findings && !gp_findings_are_full(findings);
    gp_arena_free(&loader.document.arena);
    if (!failed && valid && gp_policy_index(loader.policy))
        return loader.policy;

    gp_policy_free(loader.policy);
    if (failed || valid) {
        gp_findings_add(findings, (gp_finding){.text = "out of memory"});
        findings->arena.failed = true;
    }
    gp_findings_sort(findings);
    return NULL;
}

void gp_policy_free(gp_policy *policy)
{
    gp_arena arena = policy ? policy->arena : (gp_arena){0};
    gp_arena_free(&arena);
}
