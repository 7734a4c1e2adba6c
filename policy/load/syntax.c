/* jansson judges the syntax. This file guards it against outsize input, and names the causes. */
#include <jansson.h>
#include <locale.h>
#include <string.h>

#include "json.h"

static bool fail(gp_findings *findings, gp_place place, const char *text)
{
    gp_findings_add(findings, (gp_finding){.place = place, .text = text});
    return false;
}

/* What is wrong with the file as a whole, or NULL. */
static const char *file_fault(gp_span text)
{
    _Static_assert(GP_MAX_FILE_BYTES == 8 << 20, "the message names the limit");
    if (text.length > GP_MAX_FILE_BYTES)
        return "the file is larger than the limit of 8 MiB";
    if (!gp_span_trim(text).length)
        return "the file is empty";
    bool half_zeros = text.length >= 2 && !text.start[0] != !text.start[1];
    if (half_zeros || gp_span_skip(&text, "\xff\xfe") || gp_span_skip(&text, "\xfe\xff"))
        return "the file is in UTF-16 or UTF-32; save it as UTF-8";
    if (memchr(text.start, '\0', text.length))
        return "the file holds zero bytes: it is damaged, or is not text";
    return NULL;
}

/* Comes before jansson, whose tree can be a hundred times the size of its text. */
static bool check_limits(gp_span text, gp_findings *findings)
{
    gp_scanner scanner = gp_scanner_over(text);
    size_t depth = 0, values = 0;
    for (gp_token token; (token = gp_scanner_next(&scanner)).text.length;) {
        depth += gp_token_is(token, "{[");
        depth -= depth && gp_token_is(token, "}]");
        values += gp_token_is(token, "{[,");
        if (depth > GP_MAX_NESTING)
            return fail(findings, token.place,
                        gp_format(&findings->arena, "nested deeper than the limit of %u levels",
                                  (unsigned)GP_MAX_NESTING));
        if (values > GP_MAX_VALUES)
            return fail(findings, token.place,
                        gp_format(&findings->arena,
                                  "the file holds more than the limit of %u values",
                                  (unsigned)GP_MAX_VALUES));
    }
    return true;
}

/* What people write that is not JSON, by how it starts. */
static const char *foreign_mark(gp_span text)
{
    static const char comment[] = "JSON has no comments; put the text under a \"comment\" key";
    static const char curly[] = "this is a curly quote; JSON needs the straight one, \"";
    static const char *const causes[][2] = {
        {"//", comment},
        {"/*", comment},
        {"#", comment},
        {"'", "JSON needs double quotes, not single ones"},
        {"\xe2\x80\x9c", curly},
        {"\xe2\x80\x9d", curly},
        {"\xe2\x80\x9e", curly},
        {"\xc2\xa0", "this is a no-break space; replace it with a plain one"},
        {"\xe2\x80\x8b", "there is an invisible zero-width space here; delete it"},
        {"\xef\xbb\xbf", "there is an invisible byte-order mark here; delete it"},
        {"```", "this is the mark of a Markdown code block; delete its line"},
        {"<<<<<<<", "this is the mark of an unfinished merge"},
    };
    for (size_t i = 0; i < GP_COUNT_OF(causes); i++)
        if (gp_span_skip(&text, causes[i][0]))
            return causes[i][1];
    return NULL;
}

/* The token at which jansson stopped, and what came before it. */
typedef struct {
    gp_token token, previous;
    size_t depth; /* of the brackets that are open before `token` */
} stop;

static stop find_stop(gp_span text, size_t bytes_read)
{
    gp_scanner scanner = gp_scanner_over(text);
    stop at = {.token = gp_scanner_next(&scanner)};
    while (at.token.text.length && scanner.rest.start < text.start + bytes_read) {
        at.depth += gp_token_is(at.token, "{[");
        at.depth -= at.depth && gp_token_is(at.token, "}]");
        at.previous = at.token;
        at.token = gp_scanner_next(&scanner);
    }
    return at;
}

static const char *likely_cause(const stop *at, const json_error_t *error, gp_arena *arena)
{
    gp_span text = at->token.text;
    if (foreign_mark(text))
        return foreign_mark(text);
    if (!at->previous.text.length && !gp_token_is(at->token, "{["))
        return "a policy is a JSON object, so it starts with {";
    if (!at->depth)
        return "the policy has ended before this; is there a } too many above?";
    if (gp_token_is(at->token, "\"") && (text.length < 2 || text.start[text.length - 1] != '"'))
        return "this string is not closed on its line";
    if (!gp_token_is(at->previous, "{[,:") && !gp_token_is(at->token, "}],:"))
        return strstr(error->text, "':' expected") ? "a colon is missing before this"
                                                   : "a comma is missing before this";
    if (gp_token_is(at->token, "\"{}[],:"))
        return NULL;
    return gp_format(arena, "'%s' is not JSON; text, sizes and versions go in double quotes",
                     GP_ESCAPED(gp_arena_copy(arena, text.start, text.length)));
}

static const char *janssons_words(const json_error_t *error, gp_arena *arena)
{
    const char *near = strstr(error->text, " near ");
    gp_text words = gp_text_in(arena);
    gp_text_add(&words, "not valid JSON: ");
    gp_span cause = {error->text, near ? (size_t)(near - error->text) : strlen(error->text)};
    gp_text_add_escaped(&words, cause, JSON_ERROR_TEXT_LENGTH);
    return gp_text_string(&words);
}

static bool explain(gp_span text, const json_error_t *error, gp_findings *findings)
{
    enum json_error_code code = json_error_code(error);
    size_t bytes_read = (size_t)error->position;
    if (code == json_error_invalid_utf8)
        return fail(findings, gp_place_at(text, bytes_read),
                    "this is not UTF-8; save the file as UTF-8");
    if (code == json_error_premature_end_of_input)
        return fail(findings, gp_place_at(text, bytes_read),
                    "the file ends too early: it is cut short, or a bracket is never closed");
    stop at = find_stop(text, bytes_read);
    if (code == json_error_numeric_overflow)
        return fail(findings, at.token.place, "this number is too large");
    if (code == json_error_null_character || code == json_error_null_byte_in_key)
        return fail(findings, at.token.place, "a string cannot hold \\u0000");
    if (gp_token_is(at.previous, ",") && gp_token_is(at.token, "}]"))
        return fail(findings, at.previous.place, "JSON allows no comma after the last item");
    const char *cause = likely_cause(&at, error, &findings->arena);
    return fail(findings, at.token.place, cause ? cause : janssons_words(error, &findings->arena));
}

bool gp_syntax_check(gp_span text, gp_findings *findings)
{
    const char *fault = file_fault(text);
    if (fault)
        return fail(findings, (gp_place){0}, fault);
    if (!check_limits(text, findings))
        return false;

    /* jansson reads numbers with strtod, and aborts where the decimal point has several bytes. */
    locale_t plain = newlocale(LC_ALL_MASK, "C", (locale_t)0);
    if (!plain) {
        findings->arena.failed = true;
        return false;
    }
    json_error_t error = {0};
    locale_t callers = uselocale(plain);
    json_t *root = json_loadb(text.start, text.length, JSON_DECODE_ANY, &error);
    uselocale(callers);
    freelocale(plain);

    bool parsed = root != NULL;
    json_decref(root);
    if (!parsed && (!error.text[0] || json_error_code(&error) == json_error_out_of_memory))
        findings->arena.failed = true;
    return parsed || explain(text, &error, findings);
}
