/* What every subcommand is made of, file by file. */
#ifndef CLI_COMMON_H
#define CLI_COMMON_H

#include <jansson.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/types.h>

#include "policy/gpu_policy.h"

/* output.c: What every subcommand prints with. Results go to stdout, and talk to stderr. */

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
#define cli_safe(arena, string) cli_printable(arena, gp_span_of(string))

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

/* Adds the names in a host list to a set. */
void cli_add_hosts(gp_map *set, gp_arena *arena, gp_span list);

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

/* command.c: What a subcommand is. Each has a file of its own, and a row in main.c. */

enum { CLI_MAX_FLAGS = 16 };

typedef struct {
    const char *name;  /* "--policy" */
    const char *value; /* "FILE"; NULL where it takes none */
    const char *help;
} cli_flag;

typedef struct {
    const struct cli_command *command;
    gp_arena *arena; /* lasts until the program ends */
    const char *values[CLI_MAX_FLAGS];
    gp_names operands;
} cli_call;

typedef struct cli_command {
    const char *name;
    const char *operands; /* for the usage line: "[FILE]" */
    const char *summary;  /* a line for the list of subcommands */
    const char *details;  /* a paragraph for its own --help */
    const char *example;
    cli_flag flags[CLI_MAX_FLAGS];
    size_t min_operands, max_operands;
    bool passes_on; /* its operands are another program's options: ours end at the first */
    cli_status (*run)(const cli_call *call);
} cli_command;

extern const cli_command cli_check, cli_apply, cli_refresh, cli_off, cli_on, cli_diff, cli_explain,
    cli_test, cli_table, cli_replay, cli_waste, cli_status_command, cli_why, cli_report, cli_init,
    cli_cluster, cli_topology, cli_schema;

/* Runs a subcommand or prints its help. `argv` starts with its name, and ends in NULL. */
cli_status cli_command_run(const cli_command *command, const char *const *argv, gp_arena *arena);
#define CLI_RUN(command, arena, ...) \
    cli_command_run(command, (const char *const[]){(command)->name, __VA_ARGS__, NULL}, arena)

/* A flag's value: "" for one that takes none, NULL where it was not given. */
const char *cli_flag_value(const cli_call *call, const char *name);

/* The first operand, or NULL. */
const char *cli_operand(const cli_call *call);

/* Says what is wrong, as gp_format would, and points to --help. Returns CLI_WRONG_CALL. */
cli_status cli_wrong_call(const cli_call *call, const char *format, ...) GP_PRINTF(2);

/* The Slurm release that the command was built against, unless another has been chosen. */
gp_slurm_quirks cli_quirks(void);

/* False for what is not one of GP_RELEASES. */
bool cli_choose_release(const char *release);

/*
 * input.c: Text as people really save it, a line at a time: UTF-8, or UTF-16 with a byte-order
 * mark, and with any system's line ends. UTF-8 streams, so such a file may be of any size.
 */

enum { CLI_MAX_LINE_BYTES = 4 << 20 };

typedef struct {
    const char *name;  /* for messages */
    size_t line;       /* the number of the line last read, from 1 */
    const char *error; /* the first, as "name:line: error: text"; no line is read after it */
    FILE *file;

    /* For the caller to set. */
    bool keeps_returns; /* only LF ends a line, and CR is part of it */
    bool forgives_nul;  /* after the first line: a crash leaves them in a log */

    /* Private. */
    gp_arena arena;
    char *buffer;
    size_t capacity;
    gp_span pending; /* what follows a CR in the buffer */
} cli_input;

/* The file `name` in the folder that `path` is in. */
const char *cli_path_beside(const char *path, const char *name, gp_arena *arena);

/* Opens a file, or standard input for "-". Where it cannot, it says why, and returns false. */
bool cli_input_open(cli_input *input, const char *path);

/* Reads from memory, which it borrows. It too must be closed. */
cli_input cli_input_over(const char *name, gp_span bytes);

/*
 * The next line as terminated UTF-8, without its line end; it lasts until the next call. False at
 * the end, or after an error.
 */
bool cli_input_line(cli_input *input, gp_span *line);

/* Instead of lines: all the bytes as they are, in `arena`. More than `limit` is an error. */
bool cli_input_bytes(cli_input *input, size_t limit, gp_arena *arena, gp_span *bytes);

/* Records an error, as gp_format would, at the current line (set `line` to 0 for none). False. */
bool cli_input_fail(cli_input *input, const char *format, ...) GP_PRINTF(2);

/* Prints the error, if there is one, and frees the input. CLI_FAULTS after an error. */
cli_status cli_input_close(cli_input *input);

/* The same without a word, for a caller that has its own use for the error. */
void cli_input_discard(cli_input *input);

/* words.c: Splits a line into words, with quotes, backslashes and # comments. */

#define CLI_NO_BREAK_SPACE "\xc2\xa0" /* it comes with text copied from a web page */
#define CLI_ALPHANUMERIC "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789"

typedef enum {
    /* # starts a comment only at the start of a word, and any space divides. */
    CLI_SHELL_WORDS,
    /* # does so anywhere, \ works in any quotes, and "hetjob" or an empty word ends the line. */
    CLI_SBATCH_WORDS,
    /* The same before Slurm 24.05, where no backslash keeps a space from ending a word. */
    CLI_OLD_SBATCH_WORDS,
} cli_quoting;

/* Removes the first word of `text`, if it is one that divides a script's heterogeneous job. */
bool cli_skip_hetjob(gp_span *text);

/* Adds the words of `line` to `words`. An open quote is an error of `input`. */
bool cli_split_words(cli_input *input, gp_span line, cli_quoting quoting, gp_arena *arena,
                     gp_names *words);

/* process.c: Runs Slurm's own commands, with no shell between. */

typedef struct {
    cli_input output; /* its stdout */
    pid_t pid;
    int errors; /* a file in memory that holds its stderr */
} cli_process;

/*
 * Starts `argv`, which ends in NULL, from PATH. The variables with which a user filters or
 * reformats Slurm's listings (SQUEUE_*, SACCT_*...) are kept from it. With `seconds` other than 0
 * it is ended after that long. As in a shell, NAME=VALUE words may come first. Returns NULL, or why
 * it did not start.
 */
const char *cli_process_start(cli_process *process, const char *const *argv, unsigned seconds,
                              gp_arena *arena);

/*
 * Waits for the end. Returns NULL, or why it failed, in its own words. `output` is still the
 * caller's to close.
 */
const char *cli_process_finish(cli_process *process, gp_arena *arena);

/* Both of those, with all of its stdout in `arena`; cli_input_over reads that by lines. */
const char *cli_run(const char *const *argv, unsigned seconds, gp_arena *arena, gp_span *output);

/* grid.c: Text in aligned columns. */

/* Set `arena` and `columns`, which is at most 64; the rest starts as zero. */
typedef struct {
    gp_arena *arena;
    size_t columns;
    bool has_heading;       /* its first row; a column with nothing under that is left out */
    uint64_t right_aligned; /* bit (1 << column) */
    gp_names cells;
} cli_grid;

/* Adds a row of `columns` cells, made safe for a terminal. NULL is an empty cell. */
void cli_grid_add(cli_grid *grid, const char *const *cells);
#define CLI_GRID_ADD(grid, ...) cli_grid_add(grid, (const char *const[]){__VA_ARGS__})

void cli_grid_print(const cli_grid *grid, const char *indent);

/* As a Markdown table. The cells must be Markdown already, but for their bars. */
void cli_grid_print_markdown(const cli_grid *grid);

/* As an HTML table. No cell can be taken for markup. */
void cli_grid_print_html(const cli_grid *grid);
void cli_print_html_text(const char *text);

/*
 * counts.c: Jobs counted by name and outcome, with a few examples: the tables of replay, report and
 * diff.
 */

typedef enum {
    CLI_REFUSED,
    CLI_WARNED,  /* with faults, but let in by the mode `warn`... */
    CLI_AUDITED, /* ...or `audit` */
    CLI_CHANGED,
    CLI_UNCHANGED,
    CLI_OUTCOME_COUNT
} cli_outcome;

const char *cli_outcome_name(cli_outcome outcome); /* "refused" */

enum { CLI_MAX_EXAMPLES = 3 };

typedef struct {
    const char *job, *user, *request, *finding;
} cli_example;

/* The jobs with one name: of a code, say, or of a user. */
typedef struct {
    const char *name;
    uint64_t jobs[CLI_OUTCOME_COUNT];
    cli_example examples[CLI_MAX_EXAMPLES];
    size_t example_count;
} cli_group;

/* Set `arena` and `subject`; the rest starts as zero. */
typedef struct {
    gp_arena *arena;
    const char *subject;  /* what the names are of: "user" */
    bool lists_unchanged; /* a group is printed even if all of its jobs are unchanged */
    cli_group **items;
    size_t count;
    gp_map by_name;
} cli_counts;

/* Counts one job, and returns its group. */
cli_group *cli_count(cli_counts *counts, gp_span name, cli_outcome outcome);

/* Those of its jobs that have faults. */
uint64_t cli_group_faults(const cli_group *group);

/* A group takes one example from each user, or all would be the tasks of one array. */
bool cli_group_wants_example(const cli_group *group, gp_span user);
void cli_group_add_example(cli_group *group, cli_example example, gp_arena *arena);

/* Puts the groups with the most faults, and then the most changes, first. */
void cli_counts_sort(cli_counts *counts);

/* A copy in `arena` of the first `most` groups. */
cli_counts cli_counts_copy(const cli_counts *counts, size_t most, gp_arena *arena);

/* Prints a table of the first `most` groups, as far as the policy did anything to their jobs. */
void cli_counts_print(const cli_counts *counts, size_t most);

/* Prints at most `most` examples of each group. */
void cli_counts_print_examples(const cli_counts *counts, size_t most);

/* Sets "by_SUBJECT" to a list of the groups, each with the first `outcomes` outcomes. */
void cli_counts_json(const cli_counts *counts, cli_outcome outcomes, json_t *object);

/* user.c: Who sends a job: as this machine knows them, or as a file says. */

/*
 * Looks up a user by name or number, or the caller for NULL. False where the system knows no such
 * user; `identity` then has that name and no group.
 */
bool cli_user_find(const char *name, gp_arena *arena, gp_identity *identity);

/* NULL and 0 mean that there is no such default. */
typedef struct {
    gp_identity identity;
    const char *account, *qos;
    uint32_t minutes;
} cli_sender;

/* A site that answers from `sender`, which is its context. `now` is 0 for the clock's time. */
gp_site cli_site_for(cli_sender *sender, time_t now);

/* policy_file.c: The policy that a subcommand works on, and what is wrong with it. */

typedef struct {
    const char *path; /* as messages name it */
    gp_span bytes;
    gp_policy *policy; /* NULL where it has errors */
    gp_findings findings;
} cli_policy_file;

/* As gp_policy_load, but the policy lasts until the program ends. */
gp_policy *cli_policy_of(gp_span text, gp_findings *findings);

/* The policy that only discovers the nodes. */
gp_policy *cli_policy_of_discovery(void);

/* Fits a policy that has just been loaded to a cluster, which must outlive it. */
void cli_policy_adopt(gp_policy *policy, const gp_cluster *cluster);

/*
 * Reads and loads `path`: "-" is standard input, and NULL the installed policy. It says why a file
 * cannot be read, but leaves the findings to the caller. After CLI_GOOD, free those.
 */
cli_status cli_policy_read(cli_policy_file *file, const char *path, gp_arena *arena);

/* The same for a caller that needs a valid policy: errors go to stderr, and give CLI_FAULTS. */
cli_status cli_policy_load(cli_policy_file *file, const char *path, gp_arena *arena);

/* Prints each finding as "file:line:column: error: key: text", with its line beneath. */
void cli_findings_print(FILE *stream, const cli_policy_file *file);

/* The findings as a JSON array. */
json_t *cli_findings_json(const cli_policy_file *file);

/* Adds a value as a policy writes it, less quotes and brackets: "reject", "48G", "1, 2, 4". */
void gp_text_add_setting(gp_text *text, gp_setting setting, gp_value value);

#endif
