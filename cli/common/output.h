/* What every subcommand prints with. Results go to stdout, and talk to stderr. */
#ifndef CLI_OUTPUT_H
#define CLI_OUTPUT_H

#include <jansson.h>
#include <stdio.h>

#include "policy/gpu_policy.h"

typedef enum {
    CLI_GOOD = 0,       /* or accepted */
    CLI_FAULTS = 1,     /* or refused; also a file whose contents are not valid */
    CLI_WRONG_CALL = 2, /* also a file or a cluster that cannot be reached at all */
} cli_status;

/* A line on stderr, such as "gpu-policy: error: ...". */
cli_status cli_error(const char *format, ...) GP_PRINTF(1); /* returns CLI_WRONG_CALL */
void cli_warning(const char *format, ...) GP_PRINTF(1);
void cli_note(const char *format, ...) GP_PRINTF(1);

/* Prints an empty line, and then "Heading:". */
void cli_print_heading(const char *heading);

/* Prints `lead`, and then a sentence on as many lines as it needs. */
void cli_print_wrapped(const char *lead, const char *sentence);

typedef enum { CLI_PLAIN, CLI_BOLD, CLI_RED, CLI_GREEN, CLI_YELLOW } cli_colour;

/* The escape code for a colour; "" unless `stream` is a terminal and NO_COLOR is unset. */
const char *cli_paint(FILE *stream, cli_colour colour);

/* "; did you mean NAME?" where the speller found a near one, else "". */
const char *cli_did_you_mean(const gp_speller *speller, gp_arena *arena);

/* Someone else's text, whole and safe for a terminal: controls and broken UTF-8 become '?'. */
const char *cli_printable(gp_arena *arena, gp_span text);

/* The columns that UTF-8 text takes, at one for each character. */
size_t cli_width(gp_span text);

/* "1 job", "2 jobs". */
const char *cli_counted(gp_arena *arena, uint64_t count, const char *noun);

/* A number for a table's cell: NULL for 0. */
const char *cli_figure(gp_arena *arena, uint64_t number);

/* "48G", "1500M". */
const char *cli_size(gp_arena *arena, uint64_t mib);

/* "a, b, c". */
const char *cli_joined(gp_arena *arena, gp_names names);

/* The command has nothing to save when memory runs out, so these end it, with a message. */
void *cli_need(void *allocated);
void cli_need_arena(const gp_arena *arena);
/* As gp_map_entry_for, but a new key is copied, and goes to `*copy` unless that is NULL. */
void *cli_entry(gp_map *map, gp_arena *arena, gp_span key, size_t size, const char **copy);
char *cli_copy(gp_arena *arena, gp_span text);
void cli_names_add(gp_names *names, const char *name, gp_arena *arena);
void cli_names_add_once(gp_names *names, const char *name, gp_arena *arena);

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
