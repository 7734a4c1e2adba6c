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
const char *gp_span_copy(gp_arena *arena, gp_span span); /* "" when memory runs out */

/* Removes `prefix` from the front of `span`, if it is there. */
bool gp_span_skip(gp_span *span, const char *prefix);

/* Each moves the front of `rest` off it: so many bytes, all before one of `marks`, or digits. */
static inline gp_span gp_span_take(gp_span *rest, size_t length)
{
    gp_span front = {rest->start, length < rest->length ? length : rest->length};
    if (front.length)
        *rest = (gp_span){rest->start + front.length, rest->length - front.length};
    return front;
}
gp_span gp_span_until(gp_span *rest, const char *marks);
gp_span gp_span_digits(gp_span *rest);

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

static inline bool gp_is_alphanumeric(char c)
{
    return gp_is_digit(c) || (gp_lower(c) >= 'a' && gp_lower(c) <= 'z');
}

static inline bool gp_is_empty(const char *string)
{
    return !string || !*string;
}

/* Equality in which NULL and "" are the same. */
bool gp_same_text(const char *a, const char *b);

typedef struct {
    const char **items;
    size_t count;
} gp_names;

bool gp_names_hold(const gp_names *names, gp_span name);
const char *gp_names_joined(gp_arena *arena, gp_names names, const char *separator);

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
void gp_text_cut(gp_text *text, size_t length); /* back to a length that it has had */

/* Adds `separator` unless the text is empty, then `item`. */
void gp_text_add_item(gp_text *text, const char *separator, gp_span item);

/* The length of the well-formed UTF-8 character that `text` starts with; 0 where there is none. */
size_t gp_character_length(gp_span text);

/*
 * The same, but 0 too for what must not reach a terminal or a log as it is: controls, line
 * separators, and the marks that reorder what is shown.
 */
size_t gp_printable_length(gp_span text);

/*
 * Adds text that someone else wrote: cut to `limit` bytes, with quotes and all that is not
 * printable escaped, so that it can neither start a line nor close a quoted field.
 */
void gp_text_add_escaped(gp_text *text, gp_span span, size_t limit);

/* The same with `?` for each blank, so that it cannot pass for a field of its own either. */
void gp_text_add_word(gp_text *text, const char *string, size_t limit);

/* Escapes a printf argument. It lasts to the end of the caller's block. NULL gives "". */
#define GP_ESCAPED(string) gp_escape_into((char[GP_ESCAPED_SIZE]){0}, string)
enum { GP_ECHO_LIMIT = 64, GP_ESCAPED_SIZE = 4 * GP_ECHO_LIMIT + 4 /* "..." */ };
const char *gp_escape_into(char buffer[GP_ESCAPED_SIZE], const char *string);

/* Has the compiler check a function whose argument number `at` is a printf format. */
#define GP_PRINTF(at) __attribute__((format(printf, at, (at) + 1)))
#define GP_VPRINTF(at) __attribute__((format(printf, at, 0)))

/* A uint64_t goes by `%ju`. No format has a fraction, so no locale has a say. */
void gp_text_printf(gp_text *text, const char *format, ...) GP_PRINTF(2);
void gp_text_vprintf(gp_text *text, const char *format, va_list values) GP_VPRINTF(2);

/* The same, as a new string; "" when memory runs out. */
const char *gp_format(gp_arena *arena, const char *format, ...) GP_PRINTF(2);

/* Finds the nearest of several names to a mistyped one: set `typed`, then offer each. */
typedef struct {
    gp_span typed;
    const char *nearest; /* NULL until a name is offered */
    size_t distance;     /* edits between the two, in any letter case */
    bool holds_word;     /* a name that holds what was typed comes before any that does not */
} gp_speller;

void gp_speller_offer(gp_speller *speller, const char *name);

/* The nearest name, if it is near enough to be what was meant; otherwise NULL. */
const char *gp_speller_guess(const gp_speller *speller);

#endif
