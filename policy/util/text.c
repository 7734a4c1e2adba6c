/* Spans, growing strings, escaping and did-you-mean. */
#include "text.h"

#include <string.h>

enum { FIRST_CAPACITY = 64, ECHO_LIMIT = 64, LONGEST_SPELLED = 63 };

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
        *rest = (gp_span){rest->start + 1, rest->length - 1};
    if (!rest->length)
        return false;
    size_t length = 0;
    while (length < rest->length && rest->start[length] != separator)
        length++;
    *item = (gp_span){rest->start, length};
    *rest = (gp_span){rest->start + length, rest->length - length};
    return true;
}

bool gp_same_text(const char *a, const char *b)
{
    return a == b || strcmp(a ? a : "", b ? b : "") == 0;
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

void gp_text_add_number(gp_text *text, uint64_t number)
{
    char digits[20];
    size_t first = sizeof(digits);
    do
        digits[--first] = (char)('0' + number % 10);
    while (number /= 10);
    gp_text_add_span(text, (gp_span){digits + first, sizeof(digits) - first});
}

void gp_text_add_item(gp_text *text, const char *separator, gp_span item)
{
    if (text->length)
        gp_text_add(text, separator);
    gp_text_add_span(text, item);
}

/* Controls, line separators, marks that reorder what a terminal shows, and surrogates. */
static bool is_unprintable(uint32_t point)
{
    return point < 0x20 || (point >= 0x7f && point < 0xa0) || point == '"' || point == '\\' ||
           (point >= 0x2028 && point <= 0x202e) || (point >= 0x2066 && point <= 0x2069) ||
           (point >= 0xd800 && point <= 0xdfff) || point > 0x10ffff;
}

/* The length of the printable UTF-8 character that `bytes` starts with, or 0. */
static size_t printable_length(const unsigned char *bytes, size_t available)
{
    static const uint32_t smallest_of_length[] = {0, 0, 0x80, 0x800, 0x10000};
    if (bytes[0] < 0x80)
        return is_unprintable(bytes[0]) ? 0 : 1;
    size_t length = bytes[0] >= 0xf0 ? 4 : bytes[0] >= 0xe0 ? 3 : 2;
    if (bytes[0] < 0xc0 || bytes[0] >= 0xf8 || length > available)
        return 0;
    uint32_t point = bytes[0] & (0x7fU >> length);
    for (size_t i = 1; i < length; i++) {
        if ((bytes[i] & 0xc0) != 0x80)
            return 0;
        point = point << 6 | (bytes[i] & 0x3fU);
    }
    return point < smallest_of_length[length] || is_unprintable(point) ? 0 : length;
}

void gp_text_add_escaped(gp_text *text, gp_span span, size_t limit)
{
    static const char hex[] = "0123456789abcdef";
    const unsigned char *bytes = (const unsigned char *)span.start;
    size_t at = 0, added = 0;
    while (at < span.length && at < limit) {
        size_t length = printable_length(bytes + at, span.length - at);
        at += length;
        if (length)
            continue;
        const char escape[] = {'\\', 'x', hex[bytes[at] >> 4], hex[bytes[at] & 0xf]};
        gp_text_add_span(text, (gp_span){span.start + added, at - added});
        gp_text_add_span(text, (gp_span){escape, sizeof(escape)});
        added = ++at;
    }
    if (at > added)
        gp_text_add_span(text, (gp_span){span.start + added, at - added});
    if (at < span.length)
        gp_text_add(text, "...");
}

void gp_text_vsay(gp_text *text, const char *form, va_list values)
{
    for (const char *blank; (blank = strchr(form, '%')) && blank[1]; form = blank + 2) {
        gp_text_add_span(text, (gp_span){form, (size_t)(blank - form)});
        if (blank[1] == 's')
            gp_text_add(text, va_arg(values, const char *));
        else if (blank[1] == 'q')
            gp_text_add_escaped(text, gp_span_of(va_arg(values, const char *)), ECHO_LIMIT);
        else if (blank[1] == 'n')
            gp_text_add_number(text, va_arg(values, uint64_t));
        else if (blank[1] == 'u')
            gp_text_add_number(text, (uint64_t)va_arg(values, unsigned));
        else
            gp_text_add_span(text, (gp_span){blank + 1, 1});
    }
    gp_text_add(text, form);
}

void gp_text_say(gp_text *text, const char *form, ...)
{
    va_list values;
    va_start(values, form);
    gp_text_vsay(text, form, values);
    va_end(values);
}

const char *gp_say(gp_arena *arena, const char *form, ...)
{
    gp_text text = gp_text_in(arena);
    va_list values;
    va_start(values, form);
    gp_text_vsay(&text, form, values);
    va_end(values);
    return gp_text_string(&text);
}

static size_t least(size_t a, size_t b)
{
    return a < b ? a : b;
}

/* Levenshtein's distance over the first LONGEST_SPELLED bytes, so that its cost has a bound. */
static size_t edit_distance(gp_span a, gp_span b)
{
    size_t row[LONGEST_SPELLED + 1];
    size_t columns = least(b.length, LONGEST_SPELLED);
    for (size_t j = 0; j <= columns; j++)
        row[j] = j;
    for (size_t i = 0; i < least(a.length, LONGEST_SPELLED); i++) {
        size_t diagonal = row[0]++;
        for (size_t j = 1; j <= columns; j++) {
            size_t replaced = diagonal + (gp_lower(a.start[i]) != gp_lower(b.start[j - 1]));
            diagonal = row[j];
            row[j] = least(replaced, least(row[j], row[j - 1]) + 1);
        }
    }
    return row[columns];
}

void gp_speller_offer(gp_speller *speller, const char *name)
{
    size_t distance = edit_distance(speller->typed, gp_span_of(name));
    if (speller->nearest && distance >= speller->distance)
        return;
    speller->nearest = name;
    speller->distance = distance;
}
