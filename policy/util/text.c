/* Spans, growing strings, escaping and did-you-mean. */
#include "text.h"

#include <stdio.h>
#include <string.h>

#include "arithmetic.h"

enum { FIRST_CAPACITY = 64, LONGEST_SPELLED = 63 };

gp_span gp_span_of(const char *string)
{
    return string ? (gp_span){string, strlen(string)} : (gp_span){"", 0};
}

bool gp_span_equals(gp_span a, gp_span b)
{
    return a.length == b.length && (!a.length || memcmp(a.start, b.start, a.length) == 0);
}

bool gp_span_is(gp_span span, const char *string)
{
    size_t i = 0;
    while (i < span.length && string[i] && span.start[i] == string[i])
        i++;
    return i == span.length && !string[i];
}

bool gp_span_is_any_case(gp_span span, const char *string)
{
    size_t i = 0;
    while (i < span.length && string[i] && gp_lower(span.start[i]) == gp_lower(string[i]))
        i++;
    return i == span.length && !string[i];
}

static bool is_blank(char c)
{
    return c == ' ' || (c >= '\t' && c <= '\r');
}

gp_span gp_span_trim(gp_span span)
{
    while (span.length && is_blank(span.start[0]))
        span = (gp_span){span.start + 1, span.length - 1};
    while (span.length && is_blank(span.start[span.length - 1]))
        span.length--;
    return span;
}

const char *gp_span_copy(gp_arena *arena, gp_span span)
{
    const char *copy = gp_arena_copy(arena, span.start, span.length);
    return copy ? copy : "";
}

gp_span gp_span_until(gp_span *rest, const char *marks)
{
    for (size_t length = 0; length < rest->length; length++)
        for (const char *mark = marks; *mark; mark++)
            if (rest->start[length] == *mark)
                return gp_span_take(rest, length);
    return gp_span_take(rest, rest->length);
}

bool gp_span_skip(gp_span *span, const char *prefix)
{
    size_t i = 0;
    for (; prefix[i]; i++)
        if (i == span->length || span->start[i] != prefix[i])
            return false;
    *span = (gp_span){span->start + i, span->length - i};
    return true;
}

bool gp_span_next(gp_span *rest, char separator, gp_span *item)
{
    while (rest->length && rest->start[0] == separator)
        gp_span_take(rest, 1);
    if (!rest->length)
        return false;
    size_t length = 0; /* by hand, as a job would have to fetch memchr's code for a few bytes */
    while (length < rest->length && rest->start[length] != separator)
        length++;
    *item = gp_span_take(rest, length);
    return true;
}

gp_span gp_span_digits(gp_span *rest)
{
    size_t length = 0;
    while (length < rest->length && gp_is_digit(rest->start[length]))
        length++;
    return gp_span_take(rest, length);
}

bool gp_same_text(const char *a, const char *b)
{
    return a == b || strcmp(a ? a : "", b ? b : "") == 0;
}

bool gp_names_hold(const gp_names *names, gp_span name)
{
    for (size_t i = 0; i < names->count; i++)
        if (gp_span_is(name, names->items[i]))
            return true;
    return false;
}

const char *gp_names_joined(gp_arena *arena, gp_names names, const char *separator)
{
    gp_text text = gp_text_in(arena);
    GP_EACH (name, names)
        gp_text_add_item(&text, separator, gp_span_of(name));
    return gp_text_string(&text);
}

gp_text gp_text_in(gp_arena *arena)
{
    return (gp_text){.arena = arena};
}

const char *gp_text_string(const gp_text *text)
{
    return text->bytes ? text->bytes : "";
}

static bool make_room(gp_text *text, size_t more)
{
    if (text->length + more < text->capacity)
        return true;
    size_t capacity = 2 * text->length + more + FIRST_CAPACITY;
    char *bytes = gp_arena_alloc(text->arena, capacity, 1);
    if (!bytes)
        return false;
    text->bytes = memcpy(bytes, gp_text_string(text), text->length);
    text->capacity = capacity;
    return true;
}

void gp_text_add_span(gp_text *text, gp_span span)
{
    if (!span.length || !make_room(text, span.length))
        return;
    memcpy(text->bytes + text->length, span.start, span.length);
    text->length += span.length;
    text->bytes[text->length] = '\0';
}

void gp_text_add(gp_text *text, const char *string)
{
    gp_text_add_span(text, gp_span_of(string));
}

/* Without printf, which an accepted job would otherwise fetch for this alone. */
void gp_text_add_number(gp_text *text, uint64_t number)
{
    char digits[sizeof("18446744073709551615")] = "", *first = digits + sizeof(digits) - 1;
    do
        *--first = (char)('0' + number % 10);
    while (number /= 10);
    gp_text_add(text, first);
}

void gp_text_cut(gp_text *text, size_t length)
{
    if (text->bytes)
        text->bytes[text->length = length] = '\0';
}

void gp_text_add_item(gp_text *text, const char *separator, gp_span item)
{
    if (text->length)
        gp_text_add(text, separator);
    gp_text_add_span(text, item);
}

size_t gp_character_length(gp_span text)
{
    const unsigned char *bytes = (const unsigned char *)text.start;
    if (bytes[0] < 0x80)
        return 1;
    size_t length = 2 + (bytes[0] >= 0xe0) + (bytes[0] >= 0xf0);
    if (bytes[0] < 0xc2 || bytes[0] > 0xf4 || length > text.length)
        return 0;
    for (size_t i = 1; i < length; i++)
        if ((bytes[i] & 0xc0) != 0x80)
            return 0;
    unsigned lead = (unsigned)bytes[0] << 8 | bytes[1];
    bool is_overlong = (lead >= 0xe080 && lead < 0xe0a0) || (lead >= 0xf080 && lead < 0xf090);
    bool is_surrogate = lead >= 0xeda0 && lead < 0xee00;
    return is_overlong || is_surrogate || lead >= 0xf490 ? 0 : length;
}

size_t gp_printable_length(gp_span text)
{
    static const char *const hidden[][2] = {
        {"\x7f", "\xc2\x9f"}, {"\xe2\x80\xa8", "\xe2\x80\xae"}, {"\xe2\x81\xa6", "\xe2\x81\xa9"}};
    unsigned char first = (unsigned char)text.start[0];
    if (first < 0x7f)
        return first >= ' ';
    size_t length = gp_character_length(text);
    for (size_t i = 0; length && i < GP_COUNT_OF(hidden); i++)
        if (strncmp(text.start, hidden[i][0], length) >= 0 &&
            strncmp(text.start, hidden[i][1], length) <= 0)
            return 0;
    return length;
}

void gp_text_add_escaped(gp_text *text, gp_span span, size_t limit)
{
    size_t at = 0, added = 0;
    while (at < span.length && at < limit) {
        char first = span.start[at];
        size_t length = gp_printable_length((gp_span){span.start + at, span.length - at});
        if (length && first != '"' && first != '\\') {
            at += length;
            continue;
        }
        gp_text_add_span(text, (gp_span){span.start + added, at - added});
        gp_text_printf(text, "\\x%02x", (unsigned char)first);
        added = ++at;
    }
    gp_text_add_span(text, (gp_span){span.start + added, at - added});
    if (at < span.length)
        gp_text_add(text, "...");
}

void gp_text_add_word(gp_text *text, const char *string, size_t limit)
{
    size_t start = text->length;
    gp_text_add_escaped(text, gp_span_of(string), limit);
    for (size_t at = start; at < text->length; at++)
        if (text->bytes[at] == ' ')
            text->bytes[at] = '?';
}

/* The buffer holds the longest result, so the text never needs an arena. */
const char *gp_escape_into(char buffer[GP_ESCAPED_SIZE], const char *string)
{
    gp_text text = {.bytes = buffer, .capacity = GP_ESCAPED_SIZE};
    gp_text_add_escaped(&text, gp_span_of(string), GP_ECHO_LIMIT);
    return buffer;
}

void gp_text_vprintf(gp_text *text, const char *format, va_list values)
{
    char line[256];
    va_list again;
    va_copy(again, values);
    int length = vsnprintf(line, sizeof(line), format, values);
    if (length > 0 && (size_t)length < sizeof(line))
        gp_text_add_span(text, (gp_span){line, (size_t)length});
    else if (length > 0 && make_room(text, (size_t)length))
        text->length += (size_t)vsprintf(text->bytes + text->length, format, again);
    va_end(again);
}

void gp_text_printf(gp_text *text, const char *format, ...)
{
    va_list values;
    va_start(values, format);
    gp_text_vprintf(text, format, values);
    va_end(values);
}

const char *gp_format(gp_arena *arena, const char *format, ...)
{
    gp_text text = gp_text_in(arena);
    va_list values;
    va_start(values, format);
    gp_text_vprintf(&text, format, values);
    va_end(values);
    return gp_text_string(&text);
}

/* Levenshtein's distance over the first LONGEST_SPELLED bytes, so that its cost has a bound. */
static size_t edit_distance(gp_span a, gp_span b)
{
    size_t row[LONGEST_SPELLED + 1];
    size_t columns = gp_min(b.length, LONGEST_SPELLED);
    for (size_t j = 0; j <= columns; j++)
        row[j] = j;
    for (size_t i = 0; i < gp_min(a.length, LONGEST_SPELLED); i++) {
        size_t diagonal = row[0]++;
        for (size_t j = 1; j <= columns; j++) {
            size_t replaced = diagonal + (gp_lower(a.start[i]) != gp_lower(b.start[j - 1]));
            diagonal = row[j];
            row[j] = gp_min(replaced, gp_min(row[j], row[j - 1]) + 1);
        }
    }
    return row[columns];
}

static bool holds_word(const char *name, gp_span word)
{
    for (; word.length > 1 && *name; name++)
        if (!strncasecmp(name, word.start, word.length))
            return true;
    return false;
}

void gp_speller_offer(gp_speller *speller, const char *name)
{
    size_t distance = edit_distance(speller->typed, gp_span_of(name));
    bool holds = !distance || holds_word(name, speller->typed);
    bool is_nearer = holds == speller->holds_word ? distance < speller->distance : holds;
    if (!speller->nearest || is_nearer)
        *speller = (gp_speller){speller->typed, name, distance, holds};
}

/* In a short name, two edits make another name: h200 is no slip for a100. */
const char *gp_speller_guess(const gp_speller *speller)
{
    size_t length = speller->typed.length;
    size_t most = length < 5 ? 1 : gp_max(2, length / 3);
    return speller->holds_word || speller->distance <= most ? speller->nearest : NULL;
}
