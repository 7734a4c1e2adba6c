/* What the parts of a load share: copying the document's values into the policy. */
#include "loader.h"

#include <string.h>

void gp_load_count_partitions(gp_loader *loader, const gp_json *list)
{
    GP_EACH_ITEM (name, list)
        if (gp_pattern_is_literal(name->text) &&
            !gp_map_claim(&loader->partitions, &loader->document.arena, name->text, loader) &&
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
    GP_EACH_ITEM (item, list)
        GP_APPEND(&loader->policy->arena, &names,
                  gp_span_copy(&loader->policy->arena, gp_span_of(item->text)));
    return names;
}

gp_version gp_load_version(gp_loader *loader, const gp_json *value)
{
    return (gp_version){gp_load_text(loader, value), gp_load_number(value)};
}
