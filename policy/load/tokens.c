/* A scanner that takes any bytes, so that it can also point at what jansson refused. */
#include "json.h"

#include <string.h>

#define BLANKS " \t\r\n"
#define PUNCTUATION "{}[],:"

static bool is_one_of(char c, const char *set)
{
    return c && strchr(set, c);
}

gp_scanner gp_scanner_over(gp_span text)
{
    return (gp_scanner){.rest = text, .place = {1, 1}};
}

/* A line ends in LF, CRLF or CR. The later bytes of a UTF-8 character take no column. */
static void advance(gp_scanner *scanner, size_t length)
{
    gp_span rest = scanner->rest;
    for (size_t i = 0; i < length; i++) {
        char c = rest.start[i];
        if (c == '\n' || (c == '\r' && (i + 1 == rest.length || rest.start[i + 1] != '\n')))
            scanner->place = (gp_place){scanner->place.line + 1, 1};
        else
            scanner->place.column += (c & 0xc0) != 0x80;
    }
    gp_span_take(&scanner->rest, length);
}

/* A string that is never closed ends with its line. */
static size_t string_length(gp_span rest)
{
    for (size_t i = 1; i < rest.length; i++) {
        if (rest.start[i] == '"')
            return i + 1;
        if (rest.start[i] == '\n' || rest.start[i] == '\r')
            return i;
        i += rest.start[i] == '\\';
    }
    return rest.length;
}

static size_t token_length(gp_span rest)
{
    if (!rest.length)
        return 0;
    if (rest.start[0] == '"')
        return string_length(rest);
    return gp_max(gp_span_until(&rest, BLANKS PUNCTUATION "\"").length, 1);
}

gp_token gp_scanner_next(gp_scanner *scanner)
{
    size_t blanks = 0;
    while (blanks < scanner->rest.length && is_one_of(scanner->rest.start[blanks], BLANKS))
        blanks++;
    advance(scanner, blanks);
    gp_token token = {{scanner->rest.start, token_length(scanner->rest)}, scanner->place};
    advance(scanner, token.text.length);
    return token;
}

bool gp_token_is(gp_token token, const char *first_bytes)
{
    return token.text.length && is_one_of(token.text.start[0], first_bytes);
}

gp_place gp_place_at(gp_span text, size_t offset)
{
    gp_scanner scanner = gp_scanner_over(text);
    advance(&scanner, offset < text.length ? offset : text.length);
    return scanner.place;
}
