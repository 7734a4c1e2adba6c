/* Prints errors, colour and JSON, and makes other people's text safe to show. */
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "common.h"

cli_status cli_talk(cli_colour colour, const char *kind, const char *format, ...)
{
    fflush(stdout); /* so that the two streams stay in order where they share a file */
    fprintf(stderr, "gpu-policy: %s%s:%s ", cli_paint(stderr, colour), kind,
            cli_paint(stderr, CLI_PLAIN));
    va_list values;
    va_start(values, format);
    vfprintf(stderr, format, values);
    va_end(values);
    fputc('\n', stderr);
    return CLI_WRONG_CALL;
}

void cli_print_heading(const char *heading)
{
    printf("\n%s%s:%s\n", cli_paint(stdout, CLI_BOLD), heading, cli_paint(stdout, CLI_PLAIN));
}

void cli_print_wrapped(const char *lead, const char *sentence)
{
    enum { WIDTH = 96 };
    gp_span rest = gp_span_of(sentence);
    size_t column = 0;
    fputs(lead, stdout);
    for (gp_span word; gp_span_next(&rest, ' ', &word); column += word.length + 1) {
        if (column + word.length > WIDTH) {
            printf("\n%*s", (int)strlen(lead), "");
            column = 0;
        }
        printf("%s%.*s", column ? " " : "", (int)word.length, word.start);
    }
    putchar('\n');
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
    const char *guess = gp_speller_guess(speller);
    return guess ? gp_format(arena, "; did you mean %s?", guess) : "";
}

/* Puts `stand_in` for each character of which `measure` gives no length. */
static const char *cleaned(gp_arena *arena, gp_span text, const char *stand_in,
                           size_t (*measure)(gp_span))
{
    gp_text fixed = gp_text_in(arena);
    while (text.length) {
        size_t good = 0, length;
        while (good < text.length &&
               (length = measure((gp_span){text.start + good, text.length - good})))
            good += length;
        gp_text_add_span(&fixed, (gp_span){text.start, good});
        text = (gp_span){text.start + good, text.length - good};
        if (!text.length)
            break;
        gp_text_add(&fixed, text.start[0] == '\t' ? " " : stand_in);
        length = gp_max(gp_character_length(text), 1);
        text = (gp_span){text.start + length, text.length - length};
    }
    cli_need_arena(arena);
    return gp_text_string(&fixed);
}

const char *cli_printable(gp_arena *arena, gp_span text)
{
    return cleaned(arena, text, "?", gp_printable_length);
}

const char *cli_replaced(gp_arena *arena, gp_span text, const char *old, const char *new)
{
    gp_text fixed = gp_text_in(arena);
    for (const char *at; text.length && (at = memmem(text.start, text.length, old, strlen(old)));) {
        gp_text_add_span(&fixed, (gp_span){text.start, (size_t)(at - text.start)});
        gp_text_add(&fixed, new);
        text = (gp_span){at, text.length - (size_t)(at - text.start)};
        gp_span_skip(&text, old);
    }
    gp_text_add_span(&fixed, text);
    return gp_text_string(&fixed);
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
    return gp_format(arena, "%ju %s%s", count, noun, count == 1 ? "" : "s");
}

const char *cli_figure(gp_arena *arena, uint64_t number)
{
    return number ? gp_format(arena, "%ju", number) : NULL;
}

const char *cli_size(gp_arena *arena, uint64_t mib)
{
    gp_text text = gp_text_in(arena);
    gp_text_add_size(&text, mib);
    return gp_text_string(&text);
}

const char *cli_thousandths(gp_arena *arena, uint64_t amount)
{
    gp_text text = gp_text_in(arena);
    if (amount)
        gp_text_add_thousandths(&text, amount);
    return text.bytes;
}

const char *cli_setting_text(gp_arena *arena, gp_setting setting, gp_value value)
{
    gp_text text = gp_text_in(arena);
    gp_text_add_setting(&text, setting, value);
    return gp_text_string(&text);
}

const char *cli_joined(gp_arena *arena, gp_names names)
{
    gp_text text = gp_text_in(arena);
    for (size_t i = 0; i < names.count; i++)
        gp_text_add_item(&text, ", ", gp_span_of(names.items[i]));
    return gp_text_string(&text);
}

void *cli_need(void *allocated)
{
    if (allocated)
        return allocated;
    fputs("gpu-policy: error: out of memory\n", stderr);
    exit(CLI_WRONG_CALL);
}

void cli_need_arena(const gp_arena *arena)
{
    if (arena->failed)
        cli_need(NULL);
}

void cli_arena_end(gp_arena *arena)
{
    cli_need_arena(arena);
    gp_arena_free(arena);
}

char *cli_copy(gp_arena *arena, gp_span text)
{
    return cli_need(gp_arena_copy(arena, text.start, text.length));
}

void *cli_entry(gp_map *map, gp_arena *arena, gp_span key, size_t size, const char **copy)
{
    void *entry = gp_map_find(map, key);
    if (entry)
        return entry;
    const char *name = cli_copy(arena, key);
    if (copy)
        *copy = name;
    return cli_need(gp_map_entry_for(map, arena, name, size));
}

bool cli_is_new(gp_map *set, gp_arena *arena, const char *key)
{
    void **place = cli_need(gp_map_place(set, arena, key));
    bool is_new = !*place;
    *place = set;
    return is_new;
}

void cli_names_add(gp_names *names, const char *name, gp_arena *arena)
{
    names->items = cli_need(gp_arena_grow(arena, names->items, names->count, sizeof(name)));
    names->items[names->count++] = name;
}

void cli_names_add_once(gp_names *names, const char *name, gp_arena *arena)
{
    if (!gp_names_hold(names, gp_span_of(name)))
        cli_names_add(names, name, arena);
}

gp_names cli_split(gp_span list, char separator, gp_arena *arena)
{
    gp_names names = {0};
    for (gp_span name; gp_span_next(&list, separator, &name);)
        cli_names_add(&names, cli_copy(arena, name), arena);
    return names;
}

void cli_add_hosts(gp_map *set, gp_arena *arena, gp_span list)
{
    GP_EACH_HOST (host, list)
        cli_is_new(set, arena, cli_copy(arena, host->name));
}

json_t *cli_json_string(const char *string)
{
    if (!string)
        return json_null();
    gp_arena arena = {0};
    json_t *value =
        json_string(cleaned(&arena, gp_span_of(string), "\xef\xbf\xbd", gp_character_length));
    gp_arena_free(&arena);
    return cli_need(value);
}

json_t *cli_json_text(const char *string)
{
    return cli_json_string(gp_is_empty(string) ? NULL : string);
}

json_t *cli_json_names(gp_names names)
{
    json_t *array = cli_need(json_array());
    for (size_t i = 0; i < names.count; i++)
        cli_json_append(array, cli_json_string(names.items[i]));
    return array;
}

json_t *cli_json_count(uint64_t count)
{
    return count > INT64_MAX ? json_null() : json_integer((json_int_t)count);
}

void cli_json_set(json_t *object, const char *key, json_t *value)
{
    if (json_object_set_new(object, key, value))
        cli_need(NULL);
}

void cli_json_append(json_t *array, json_t *value)
{
    if (json_array_append_new(array, value))
        cli_need(NULL);
}

void cli_json_print(json_t *value)
{
    char *text = cli_need(json_dumps(value, JSON_INDENT(2) | JSON_REAL_PRECISION(15)));
    puts(text);
    free(text);
    json_decref(value);
}
