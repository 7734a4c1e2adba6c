/*
 * A JSON text as a tree that keeps what jansson's forgets: where each value stands, keys that
 * come twice, and a number's exact digits.
 */
#ifndef GP_JSON_H
#define GP_JSON_H

#include "loading.h"
#include "policy/config/keys.h"

typedef struct {
    gp_span text; /* a string with its quotes, one of {}[],: or a bare word; empty at the end */
    gp_place place;
} gp_token;

typedef struct {
    gp_span rest;
    gp_place place; /* of the first byte of `rest` */
} gp_scanner;

gp_scanner gp_scanner_over(gp_span text);
gp_token gp_scanner_next(gp_scanner *scanner);

/* Whether a token starts with one of these bytes. */
bool gp_token_is(gp_token token, const char *first_bytes);

/* The place of byte number `offset`, counted from 0. */
gp_place gp_place_at(gp_span text, size_t offset);

/* True for one JSON value. Otherwise it adds the first fault. `text` has no byte-order mark. */
bool gp_syntax_check(gp_span text, gp_findings *findings);

typedef enum {
    GP_JSON_NULL,
    GP_JSON_BOOLEAN,
    GP_JSON_NUMBER,
    GP_JSON_STRING,
    GP_JSON_LIST,
    GP_JSON_OBJECT,
} gp_json_type;

typedef struct gp_json {
    struct gp_json *parent, *first, *next;
    const char *key;  /* NULL outside an object */
    const char *text; /* a string's contents; any other value's first token */
    gp_place place, key_place;
    uint32_t index, count; /* its position in its parent, and how many children it has */
    gp_json_type type;
    bool valid;      /* set by gp_json_validate, as is... */
    uint64_t number; /* ...what the value means, in its key's unit */
} gp_json;

typedef struct {
    gp_json *root;
    gp_findings *findings;
    gp_arena arena; /* holds the tree, and whatever else is not needed after the load */
} gp_document;

/* Sets `root`. False where the bytes are not JSON, which it reports, or memory runs out. */
bool gp_document_read(gp_document *document, gp_span bytes);

/* Reports an error, at a value or at its key, and returns false. */
bool gp_json_error(gp_document *document, const gp_json *value, bool at_key, const char *format,
                   ...) GP_PRINTF(4);
#define gp_value_error(document, value, ...) gp_json_error(document, value, false, __VA_ARGS__)
#define gp_key_error(document, value, ...) gp_json_error(document, value, true, __VA_ARGS__)

/* An object's member, valid or not; NULL where it has none, or is itself NULL. */
const gp_json *gp_json_find(const gp_json *object, const char *key);

/* The same, but NULL too for a member that is not valid. */
const gp_json *gp_json_get(const gp_json *object, const char *key);

/* These walk the valid items of a list. Any other value is a list of itself; NULL is empty. */
const gp_json *gp_json_first(const gp_json *list);
const gp_json *gp_json_next(const gp_json *list, const gp_json *item);
#define GP_EACH_ITEM(item, list) \
    for (const gp_json *(item) = gp_json_first(list); (item); (item) = gp_json_next(list, item))

/* How many items there are, valid or not. */
size_t gp_json_length(const gp_json *list);

/*
 * Holds a value to its key: reports each value that does not fit, and gives the others their
 * `valid` and `number`. A list or an object can be valid though some of its children are not.
 */
void gp_json_validate(gp_document *document, gp_json *value, const gp_key *key);

/* Gives a value that fits its `valid` and `number`, and reports one that does not. */
bool gp_scalar_validate(gp_document *document, gp_json *value, const gp_key *key);

/* Reports that a value is not what its key takes, and returns false. */
bool gp_scalar_mismatch(gp_document *document, const gp_json *value, const gp_key *key);

/* Why `text` does not fit an alphabet, or NULL. */
const char *gp_alphabet_fault(const gp_alphabet *alphabet, const char *text, gp_arena *arena);

/* "; did you mean 'x'?" for a speller whose nearest name is near enough; otherwise "". */
const char *gp_speller_hint(const gp_speller *speller, gp_arena *arena);

#endif
