/* Building and comparing text, the same way in every locale. */
#ifndef GP_TEXT_H
#define GP_TEXT_H

#include <stdarg.h>
#include <stdint.h>

#include "arena.h"

/* Part of a longer string. */
typedef struct {
    const char *start;
    size_t length;
} gp_span;

gp_span gp_span_of(const char *string); /* NULL gives an empty span */
bool gp_span_equals(gp_span a, gp_span b);
bool gp_span_is(gp_span span, const char *string);
bool gp_span_is_any_case(gp_span span, const char *string);
gp_span gp_span_trim(gp_span span);

/* Removes `prefix` from the front of `span`, if it is there. */
bool gp_span_skip(gp_span *span, const char *prefix);

/* Moves the next non-empty item of a list from `rest` to `item`; false at the list's end. */
bool gp_span_next(gp_span *rest, char separator, gp_span *item);

static inline char gp_lower(char c)
{
    return (char)(c >= 'A' && c <= 'Z' ? c - 'A' + 'a' : c);
}

static inline bool gp_is_digit(char c)
{
    return c >= '0' && c <= '9';
}

static inline bool gp_is_empty(const char *string)
{
    return !string || !*string;
}

/* Equality in which NULL and "" are the same. */
bool gp_same_text(const char *a, const char *b);

/* A growing string in an arena. When memory runs out it stops growing, and the arena says so. */
typedef struct {
    gp_arena *arena;
    char *bytes;
    size_t length, capacity;
} gp_text;

gp_text gp_text_in(gp_arena *arena);
const char *gp_text_string(const gp_text *text); /* never NULL */

void gp_text_add(gp_text *text, const char *string);
void gp_text_add_span(gp_text *text, gp_span span);
void gp_text_add_number(gp_text *text, uint64_t number);

/* Adds `separator` unless the text is empty, then `item`. */
void gp_text_add_item(gp_text *text, const char *separator, gp_span item);

/*
 * Adds text that someone else wrote: cut to `limit` bytes, with control characters, quotes and
 * broken UTF-8 escaped, so that it can neither start a line nor close a quoted field.
 */
void gp_text_add_escaped(gp_text *text, gp_span span, size_t limit);

/*
 * Adds a sentence with blanks: `%s` takes a string, `%q` a string that a user wrote, `%n` a
 * uint64_t and `%u` an unsigned. It is several times quicker than printf from a cold cache.
 */
void gp_text_say(gp_text *text, const char *form, ...);
void gp_text_vsay(gp_text *text, const char *form, va_list values);

/* The same, as a new string; "" when memory runs out. */
const char *gp_say(gp_arena *arena, const char *form, ...);

/* Finds the nearest of several names to a mistyped one: set `typed`, then offer each. */
typedef struct {
    gp_span typed;
    const char *nearest; /* NULL until a name is offered */
    size_t distance;     /* edits between the two, in any letter case */
} gp_speller;

void gp_speller_offer(gp_speller *speller, const char *name);

#endif
