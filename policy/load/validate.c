/* Holds a document's lists and objects to the table of keys. */
#include <string.h>

#include "json.h"

static const gp_key *find_key(const gp_key *keys, const char *name)
{
    for (; keys->name; keys++)
        if (!strcmp(keys->name, name))
            return keys;
    return strcmp(name, gp_comment_key.name) ? NULL : &gp_comment_key;
}

/* The key, at `holder` or below it, whose objects take a member of this name. */
static const gp_key *home_of(const gp_key *holder, const char *name)
{
    if (find_key(holder->members, name))
        return holder;
    const gp_key *home = NULL;
    for (const gp_key *key = holder->members; key->name && !home; key++)
        home = key->members ? home_of(key, name) : NULL;
    return home;
}

static gp_speller nearest_key(const gp_key *holder, const char *name)
{
    gp_speller speller = {.typed = gp_span_of(name)};
    for (const gp_key *key = holder->members; key->name; key++)
        gp_speller_offer(&speller, key->name);
    gp_speller_offer(&speller, gp_comment_key.name);
    return speller;
}

static void report_unknown(gp_document *document, const gp_json *member, const gp_key *holder)
{
    if (gp_findings_are_full(document->findings))
        return;
    gp_speller speller = nearest_key(holder, member->key);
    const char *nearest = speller.nearest;
    const gp_key *home = home_of(holder, member->key);
    home = home ? home : home_of(&gp_policy_key, member->key);
    if (!home || speller.distance <= 1)
        gp_key_error(document, member, "unknown key; did you mean '%s'?", nearest);
    else if (home == &gp_policy_key)
        gp_key_error(document, member, "this key belongs at the top level; or did you mean '%s'?",
                     nearest);
    else
        gp_key_error(document, member, "this key belongs under '%s'; or did you mean '%s'?",
                     home->name, nearest);
}

static bool report_duplicate(gp_document *document, const gp_json *member, const gp_json *first)
{
    return gp_key_error(document, member, "duplicate key; the first is at line %u, column %u",
                        first->key_place.line, first->key_place.column);
}

/* Whether an unknown key has already been reported as a slip for this one. */
static bool is_misspelt(const gp_json *object, const gp_key *holder, const gp_key *missing)
{
    for (const gp_json *member = object->first; member; member = member->next)
        if (!find_key(holder->members, member->key) &&
            nearest_key(holder, member->key).nearest == missing->name)
            return true;
    return false;
}

static bool is_required(const gp_document *document, const gp_key *key)
{
    if (!(key->flags & GP_KEY_DISCOVERED))
        return key->flags & GP_KEY_REQUIRED;
    const gp_json *discover = gp_json_find(document->root, "discover");
    return !discover || !gp_same_text(discover->text, "true");
}

static bool validate_object(gp_document *document, gp_json *object, const gp_key *holder)
{
    if (object->type != GP_JSON_OBJECT)
        return gp_scalar_mismatch(document, object, holder);
    for (gp_json *member = object->first; member; member = member->next) {
        const gp_key *key = find_key(holder->members, member->key);
        if (gp_findings_are_full(document->findings))
            return false;
        if (!key)
            report_unknown(document, member, holder);
        else if (gp_json_find(object, key->name) != member)
            report_duplicate(document, member, gp_json_find(object, key->name));
        else
            gp_json_validate(document, member, key);
    }
    for (const gp_key *key = holder->members; key->name; key++)
        if (is_required(document, key) && !gp_json_find(object, key->name) &&
            !is_misspelt(object, holder, key))
            gp_key_error(document, object, "'%s' is missing", key->name);
    return true;
}

static bool validate_one(gp_document *document, gp_json *value, const gp_key *key)
{
    return key->members ? validate_object(document, value, key)
                        : gp_scalar_validate(document, value, key);
}

static bool validate_name(gp_document *document, gp_json *member, const gp_alphabet *alphabet,
                          gp_map *seen)
{
    if (gp_findings_are_full(document->findings))
        return false;
    const char *fault = gp_alphabet_fault(alphabet, member->key, &document->arena);
    if (fault)
        return gp_key_error(document, member, "%s", fault);
    if (!strcmp(member->key, gp_comment_key.name) && member->type == GP_JSON_STRING)
        return gp_key_error(document, member,
                            "each key here is %s, so a comment has to go inside or above",
                            alphabet->noun);
    const gp_json *first = gp_map_claim(seen, &document->arena, member->key, member);
    return first ? report_duplicate(document, member, first) : !document->arena.failed;
}

static bool validate_by_name(gp_document *document, gp_json *object, const gp_key *key,
                             const gp_alphabet *alphabet)
{
    if (object->type != GP_JSON_OBJECT)
        return gp_value_error(document, object, "expected an object, in which each key is %s",
                              alphabet->noun);
    gp_map seen = {0};
    for (gp_json *member = object->first; member; member = member->next)
        member->valid =
            validate_name(document, member, alphabet, &seen) && validate_one(document, member, key);
    return true;
}

static bool stands_for_itself(const gp_json *value, unsigned flags)
{
    if (value->type == GP_JSON_STRING)
        return flags & GP_KEY_OR_ALL && !strcmp(value->text, "all");
    return (flags & GP_KEY_OR_NULL && value->type == GP_JSON_NULL) ||
           (flags & GP_KEY_OR_FALSE && !strcmp(value->text, "false"));
}

static bool validate_shape(gp_document *document, gp_json *value, const gp_key *key)
{
    if (key->shape == GP_SHAPE_BY_NAME)
        return validate_by_name(document, value, key, key->alphabet);
    if (key->shape == GP_SHAPE_PER_MODEL && value->type == GP_JSON_OBJECT)
        return validate_by_name(document, value, key, &gp_model_alphabet);
    if (key->shape != GP_SHAPE_LIST || value->type != GP_JSON_LIST)
        return validate_one(document, value, key);
    for (gp_json *item = value->first; item; item = item->next)
        item->valid = validate_one(document, item, key);
    return true;
}

void gp_json_validate(gp_document *document, gp_json *value, const gp_key *key)
{
    gp_json_type plural = key->shape == GP_SHAPE_LIST ? GP_JSON_LIST : GP_JSON_OBJECT;
    size_t items = value->count - (key->shape == GP_SHAPE_ONE && gp_json_find(value, "comment"));
    if (value->type == plural && key->most_items && items > key->most_items)
        gp_key_error(document, value, "there are %ju; the limit is %ju", (uint64_t)items,
                     (uint64_t)key->most_items);
    else if (value->type == plural && key->flags & GP_KEY_NOT_EMPTY && !items)
        gp_value_error(document, value, "this cannot be empty%s",
                       is_required(document, key) ? "" : "; fill it, or leave the key out");
    else
        value->valid = stands_for_itself(value, key->flags) || validate_shape(document, value, key);
}
