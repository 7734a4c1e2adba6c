/* What every subcommand prints with. Results go to stdout, and talk to stderr. */
#ifndef CLI_OUTPUT_H
#define CLI_OUTPUT_H

#include <jansson.h>
#include <stdio.h>
#include <stdlib.h>

#include "policy/gpu_policy.h"

typedef enum {
    CLI_GOOD = 0,       /* or accepted */
    CLI_FAULTS = 1,     /* or refused; also a file whose contents are not valid */
    CLI_WRONG_CALL = 2, /* also a file or a cluster that cannot be reached at all */
} cli_status;

typedef enum { CLI_PLAIN, CLI_BOLD, CLI_RED, CLI_GREEN, CLI_YELLOW } cli_colour;

/* A line on stderr, such as "gpu-policy: error: ...". Returns CLI_WRONG_CALL. */
cli_status cli_talk(cli_colour colour, const char *kind, const char *format, ...) GP_PRINTF(3);
#define cli_error(...) cli_talk(CLI_RED, "error", __VA_ARGS__)
#define cli_warning(...) cli_talk(CLI_YELLOW, "warning", __VA_ARGS__)
#define cli_note(...) cli_talk(CLI_BOLD, "note", __VA_ARGS__)

/* Prints an empty line, and then "Heading:". */
void cli_print_heading(const char *heading);

/* Prints `lead`, and then a sentence on as many lines as it needs. */
void cli_print_wrapped(const char *lead, const char *sentence);

/* The escape code for a colour; "" unless `stream` is a terminal and NO_COLOR is unset. */
const char *cli_paint(FILE *stream, cli_colour colour);

/* "; did you mean NAME?" where the speller found a near one, else "". */
const char *cli_did_you_mean(const gp_speller *speller, gp_arena *arena);

/* Someone else's text, whole and safe for a terminal: controls and broken UTF-8 become '?'. */
const char *cli_printable(gp_arena *arena, gp_span text);

/* `text` with `new` for each `old`. */
const char *cli_replaced(gp_arena *arena, gp_span text, const char *old, const char *new);

/* The columns that UTF-8 text takes, at one for each character. */
size_t cli_width(gp_span text);

/* "1 job", "2 jobs". */
const char *cli_counted(gp_arena *arena, uint64_t count, const char *noun);

/* A number for a table's cell, "12" or "1.5": NULL for 0. */
const char *cli_figure(gp_arena *arena, uint64_t number);
const char *cli_thousandths(gp_arena *arena, uint64_t amount);

/* A setting's value, as a rule would have it. */
const char *cli_setting_text(gp_arena *arena, gp_setting setting, gp_value value);

/* "48G", "1500M". */
const char *cli_size(gp_arena *arena, uint64_t mib);

/* "a, b, c". */
const char *cli_joined(gp_arena *arena, gp_names names);

/* The command has nothing to save when memory runs out, so these end it, with a message. */
void *cli_need(void *allocated);
void cli_need_arena(const gp_arena *arena);
void cli_arena_end(gp_arena *arena); /* that, and then frees it */
#define CLI_NEW(arena, type, count) ((type *)cli_need(GP_NEW(arena, type, count)))
/* As gp_map_entry_for, but a new key is copied, and goes to `*copy` unless that is NULL. */
void *cli_entry(gp_map *map, gp_arena *arena, gp_span key, size_t size, const char **copy);
/* Adds a key to a set, without copying it. False where it was there already. */
bool cli_is_new(gp_map *set, gp_arena *arena, const char *key);
char *cli_copy(gp_arena *arena, gp_span text);
void cli_names_add(gp_names *names, const char *name, gp_arena *arena);
void cli_names_add_once(gp_names *names, const char *name, gp_arena *arena);
#define cli_names_printf(names, arena, ...) \
    cli_names_add(names, gp_format(arena, __VA_ARGS__), arena)

/* The items of a list, but for empty ones. */
gp_names cli_split(gp_span list, char separator, gp_arena *arena);

/* The names in a host list, or none where it is not one; and the same, added to a set. */
gp_names cli_hosts(const char *list, gp_arena *arena);
void cli_add_hosts(gp_map *set, gp_arena *arena, const char *list);

/* Sorts an `{items, count}` list. qsort may not be given the NULL of an empty one. */
#define CLI_SORT(list, compare) \
    ((list).count ? qsort((list).items, (list).count, sizeof(*(list).items), compare) : (void)0)

/* A JSON string in which broken UTF-8 has become U+FFFD; JSON's null for NULL. */
json_t *cli_json_string(const char *string);
json_t *cli_json_text(const char *string); /* null for "" too */
json_t *cli_json_names(gp_names names);

/* A JSON number; null for GP_NO_LIMIT. */
json_t *cli_json_count(uint64_t count);

/* Each takes over `value`, which may be the NULL of a failed jansson call. */
void cli_json_set(json_t *object, const char *key, json_t *value);
void cli_json_append(json_t *array, json_t *value);
void cli_json_print(json_t *value);

#endif
