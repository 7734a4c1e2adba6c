/* Messages, colour and JSON. */
#include "output.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static void say(FILE *stream, const char *form, va_list values)
{
    gp_arena arena = {0};
    gp_text text = gp_text_in(&arena);
    gp_text_vsay(&text, form, values);
    cli_need_arena(&arena);
    fputs(gp_text_string(&text), stream);
    gp_arena_free(&arena);
}

static void talk(cli_colour colour, const char *kind, const char *form, va_list values)
{
    fflush(stdout); /* so that the two streams stay in order where they share a file */
    fprintf(stderr, "gpu-policy: %s%s:%s ", cli_paint(stderr, colour), kind,
            cli_paint(stderr, CLI_PLAIN));
    say(stderr, form, values);
    fputc('\n', stderr);
}

void cli_error(const char *form, ...)
{
    va_list values;
    va_start(values, form);
    talk(CLI_RED, "error", form, values);
    va_end(values);
}

void cli_warning(const char *form, ...)
{
    va_list values;
    va_start(values, form);
    talk(CLI_YELLOW, "warning", form, values);
    va_end(values);
}

void cli_note(const char *form, ...)
{
    va_list values;
    va_start(values, form);
    talk(CLI_BOLD, "note", form, values);
    va_end(values);
}

void cli_print(const char *form, ...)
{
    va_list values;
    va_start(values, form);
    say(stdout, form, values);
    va_end(values);
}

void cli_print_heading(const char *heading)
{
    cli_print("\n%s%s:%s\n", cli_paint(stdout, CLI_BOLD), heading, cli_paint(stdout, CLI_PLAIN));
}

const char *cli_paint(FILE *stream, cli_colour colour)
{
    static const char *const codes[] = {
        [CLI_PLAIN] = "\033[0m",    [CLI_BOLD] = "\033[1m",      [CLI_RED] = "\033[1;31m",
        [CLI_GREEN] = "\033[1;32m", [CLI_YELLOW] = "\033[1;33m",
    };
    bool wanted = gp_is_empty(getenv("NO_COLOR")) && !gp_same_text(getenv("TERM"), "dumb");
    return wanted && isatty(fileno(stream)) ? codes[colour] : "";
}

const char *cli_did_you_mean(const gp_speller *speller, gp_arena *arena)
{
    bool near = speller->nearest && speller->distance <= 1 + speller->typed.length / 4;
    return near ? gp_say(arena, "; did you mean %s?", speller->nearest) : "";
}

/* The length of the well-formed UTF-8 character that `text` starts with, or 0. */
static size_t character_length(gp_span text)
{
    const unsigned char *bytes = (const unsigned char *)text.start;
    if (bytes[0] < 0x80)
        return 1;
    size_t length = bytes[0] >= 0xf0 ? 4 : bytes[0] >= 0xe0 ? 3 : 2;
    if (bytes[0] < 0xc2 || bytes[0] > 0xf4 || length > text.length)
        return 0;
    /* The second byte's range rules out long forms, surrogates and all past U+10FFFF. */
    unsigned low = bytes[0] == 0xe0 ? 0xa0 : bytes[0] == 0xf0 ? 0x90 : 0x80;
    unsigned high = bytes[0] == 0xed ? 0x9f : bytes[0] == 0xf4 ? 0x8f : 0xbf;
    for (size_t i = 1; i < length; i++, low = 0x80, high = 0xbf)
        if (bytes[i] < low || bytes[i] > high)
            return 0;
    return length;
}

static bool is_control(const char *character)
{
    const unsigned char *bytes = (const unsigned char *)character;
    return bytes[0] < ' ' || bytes[0] == 0x7f || (bytes[0] == 0xc2 && bytes[1] < 0xa0);
}

static gp_span fix(gp_arena *arena, gp_span text, const char *stand_in, bool keep_controls)
{
    gp_text fixed = gp_text_in(arena);
    for (size_t at = 0; at < text.length;) {
        gp_span character = {text.start + at, text.length - at};
        character.length = character_length(character);
        bool kept = character.length && (keep_controls || !is_control(character.start));
        gp_text_add_span(&fixed, kept                     ? character
                                 : text.start[at] == '\t' ? gp_span_of(" ")
                                                          : gp_span_of(stand_in));
        at += character.length ? character.length : 1;
    }
    cli_need_arena(arena);
    return (gp_span){gp_text_string(&fixed), fixed.length};
}

const char *cli_printable(gp_arena *arena, gp_span text)
{
    return fix(arena, text, "?", false).start;
}

size_t cli_width(gp_span text)
{
    size_t width = 0;
    for (size_t i = 0; i < text.length; i++)
        width += (text.start[i] & 0xc0) != 0x80;
    return width;
}

const char *cli_counted(gp_arena *arena, uint64_t count, const char *noun)
{
    return gp_say(arena, "%n %s%s", count, noun, count == 1 ? "" : "s");
}

const char *cli_size(gp_arena *arena, uint64_t mib)
{
    gp_text text = gp_text_in(arena);
    gp_text_add_size(&text, mib);
    return gp_text_string(&text);
}

const char *cli_joined(gp_arena *arena, gp_names names)
{
    gp_text text = gp_text_in(arena);
    for (size_t i = 0; i < names.count; i++)
        gp_text_add_item(&text, ", ", gp_span_of(names.items[i]));
    return gp_text_string(&text);
}

static _Noreturn void out_of_memory(void)
{
    fputs("gpu-policy: error: out of memory\n", stderr);
    exit(CLI_WRONG_CALL);
}

void *cli_need(void *allocated)
{
    if (!allocated)
        out_of_memory();
    return allocated;
}

void cli_need_arena(const gp_arena *arena)
{
    if (arena->failed)
        out_of_memory();
}

char *cli_copy(gp_arena *arena, gp_span text)
{
    return cli_need(gp_arena_copy(arena, text.start, text.length));
}

void cli_names_add(gp_names *names, const char *name, gp_arena *arena)
{
    names->items = cli_need(gp_arena_grow(arena, names->items, names->count, sizeof(name)));
    names->items[names->count++] = name;
}

json_t *cli_json_string(const char *string)
{
    if (!string)
        return json_null();
    gp_arena arena = {0};
    json_t *value = json_string(fix(&arena, gp_span_of(string), "\xef\xbf\xbd", true).start);
    gp_arena_free(&arena);
    return cli_need(value);
}

json_t *cli_json_names(gp_names names)
{
    json_t *array = cli_need(json_array());
    for (size_t i = 0; i < names.count; i++)
        cli_json_append(array, cli_json_string(names.items[i]));
    return array;
}

void cli_json_set(json_t *object, const char *key, json_t *value)
{
    if (json_object_set_new(object, key, value))
        out_of_memory();
}

void cli_json_append(json_t *array, json_t *value)
{
    if (json_array_append_new(array, value))
        out_of_memory();
}

void cli_json_print(json_t *value)
{
    char *text = cli_need(json_dumps(value, JSON_INDENT(2) | JSON_REAL_PRECISION(15)));
    puts(text);
    free(text);
    json_decref(value);
}
