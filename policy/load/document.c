/* Builds the tree from text that has passed the syntax check, and reports errors by their path. */
#include "json.h"

#include <jansson.h>
#include <string.h>

/* NULL when memory runs out. */
static const char *unquote(gp_span quoted, gp_arena *arena)
{
    if (!memchr(quoted.start, '\\', quoted.length))
        return gp_arena_copy(arena, quoted.start + 1, quoted.length - 2);
    json_t *string = json_loadb(quoted.start, quoted.length, JSON_DECODE_ANY, NULL);
    if (!string) {
        arena->failed = true;
        return NULL;
    }
    const char *copy = gp_arena_copy(arena, json_string_value(string), json_string_length(string));
    json_decref(string);
    return copy;
}

static gp_json_type type_of(gp_token token)
{
    static const char *const first_bytes[] = {[GP_JSON_NULL] = "n",
                                              [GP_JSON_BOOLEAN] = "tf",
                                              [GP_JSON_NUMBER] = "-0123456789",
                                              [GP_JSON_STRING] = "\"",
                                              [GP_JSON_LIST] = "["};
    gp_json_type type = GP_JSON_NULL;
    while (type < GP_JSON_OBJECT && !gp_token_is(token, first_bytes[type]))
        type++;
    return type;
}

/* The next token that is not a comma or a colon. */
static gp_token next_part(gp_scanner *scanner)
{
    gp_token token = gp_scanner_next(scanner);
    return gp_token_is(token, ",:") ? gp_scanner_next(scanner) : token;
}

/* Reads a value, with its key inside an object. NULL at a closing bracket, or without memory. */
static gp_json *read_value(gp_scanner *scanner, gp_json *parent, gp_arena *arena)
{
    gp_token token = next_part(scanner);
    gp_json *value = gp_token_is(token, "}]") ? NULL : GP_NEW(arena, gp_json, 1);
    if (!value)
        return NULL;
    value->parent = parent;
    value->key_place = token.place;
    if (parent && parent->type == GP_JSON_OBJECT) {
        value->key = unquote(token.text, arena);
        token = next_part(scanner);
    }
    value->place = token.place;
    value->type = type_of(token);
    value->text = value->type == GP_JSON_STRING
                      ? unquote(token.text, arena)
                      : gp_arena_copy(arena, token.text.start, token.text.length);
    if (gp_token_is(token, "{["))
        for (gp_json **link = &value->first; (*link = read_value(scanner, value, arena));
             link = &(*link)->next)
            (*link)->index = value->count++;
    return arena->failed ? NULL : value;
}

bool gp_document_read(gp_document *document, gp_span bytes)
{
    gp_span_skip(&bytes, "\xef\xbb\xbf");
    if (!gp_syntax_check(bytes, document->findings))
        return false;
    gp_scanner scanner = gp_scanner_over(bytes);
    document->root = read_value(&scanner, NULL, &document->arena);
    return document->root != NULL;
}

static void add_path(gp_text *path, const gp_json *value)
{
    if (!value->parent)
        return;
    add_path(path, value->parent);
    if (value->key)
        gp_text_printf(path, path->length ? ".%s" : "%s", GP_ESCAPED(value->key));
    else
        gp_text_printf(path, "[%u]", value->index);
}

bool gp_json_error(gp_document *document, const gp_json *value, bool at_key, const char *format,
                   ...)
{
    if (gp_findings_are_full(document->findings) || document->arena.failed)
        return false;
    gp_text path = gp_text_in(&document->arena), text = gp_text_in(&document->arena);
    add_path(&path, value);
    va_list values;
    va_start(values, format);
    gp_text_vprintf(&text, format, values);
    va_end(values);
    gp_finding error = {.place = at_key ? value->key_place : value->place,
                        .key = gp_text_string(&path),
                        .text = gp_text_string(&text)};
    if (!document->arena.failed)
        gp_findings_add(document->findings, error);
    return false;
}

const gp_json *gp_json_find(const gp_json *object, const char *key)
{
    if (!object || object->type != GP_JSON_OBJECT)
        return NULL;
    const gp_json *member = object->first;
    while (member && strcmp(member->key, key) != 0)
        member = member->next;
    return member;
}

const gp_json *gp_json_get(const gp_json *object, const char *key)
{
    const gp_json *member = gp_json_find(object, key);
    return member && member->valid ? member : NULL;
}

static const gp_json *valid_from(const gp_json *item)
{
    while (item && !item->valid)
        item = item->next;
    return item;
}

const gp_json *gp_json_first(const gp_json *list)
{
    if (list && list->type == GP_JSON_LIST)
        return valid_from(list->first);
    return list && list->valid ? list : NULL;
}

const gp_json *gp_json_next(const gp_json *list, const gp_json *item)
{
    return item == list ? NULL : valid_from(item->next);
}

size_t gp_json_length(const gp_json *list)
{
    return list && list->type == GP_JSON_LIST ? list->count : list != NULL;
}
