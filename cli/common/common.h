/* What every subcommand is made of, file by file. */
#ifndef CLI_COMMON_H
#define CLI_COMMON_H

#include <errno.h>
#include <jansson.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "policy/gpu_policy.h"

typedef enum {
    CLI_GOOD = 0,       /* or accepted */
    CLI_FAULTS = 1,     /* or refused; also a file whose contents are not valid */
    CLI_WRONG_CALL = 2, /* also a file or a cluster that cannot be reached at all */
} cli_status;

/* --- memory.c: the command has nothing to save when memory runs out, so that ends it. */

/* What every helper allocates in. It lasts, so the work on each row of a file has its own. */
extern gp_arena cli_arena;

/* For work whose memory is to be freed: puts `other` in its place, and returns the one before. */
gp_arena cli_arena_swap(gp_arena other);

void *cli_need(void *allocated);
void cli_need_arena(const gp_arena *arena);
void cli_arena_end(gp_arena arena); /* that, and then frees it */

#define CLI_NEW(type, count) ((type *)cli_need(GP_NEW(&cli_arena, type, count)))
char *cli_copy(gp_span text);
const char *cli_format(const char *format, ...) GP_PRINTF(1);
#define cli_text() gp_text_in(&cli_arena)

#define CLI_LIST(type) \
    struct {           \
        type *items;   \
        size_t count;  \
    }

/* Appends to any such list. */
#define CLI_APPEND(list, ...)                                                              \
    ((list)->items = cli_need(                                                             \
         gp_arena_grow(&cli_arena, (list)->items, (list)->count, sizeof(*(list)->items))), \
     (list)->items[(list)->count++] = __VA_ARGS__)
#define cli_names_printf(names, ...) CLI_APPEND(names, cli_format(__VA_ARGS__))
void cli_names_add_once(gp_names *names, const char *name);

/* Sorts such a list. qsort may not be given the NULL of an empty one. */
#define CLI_SORT(list, compare) \
    ((list).count ? qsort((list).items, (list).count, sizeof(*(list).items), compare) : (void)0)

/* The value of `key`. A new key is copied, and gets `size` zeroed bytes. */
void *cli_entry(gp_map *map, gp_span key, size_t size);

/* Adds a key to a set, without copying it. False where it was there already. */
bool cli_is_new(gp_map *set, const char *key);
void cli_add_hosts(gp_map *set, gp_span list);

/* --- text.c and setting_text.c: words for figures, lists and other people's text. */

#define CLI_NO_BREAK_SPACE "\xc2\xa0" /* it comes with text copied from a web page */
#define CLI_BYTE_ORDER_MARK "\xef\xbb\xbf"
#define CLI_ALPHANUMERIC "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789"

/* Puts `stand_in` for each character of which `measure` gives no length, and a blank for a tab. */
const char *cli_cleaned(gp_span text, const char *stand_in, size_t (*measure)(gp_span));

/* Someone else's text, whole and safe for a terminal: controls and broken UTF-8 become '?'. */
#define cli_printable(text) cli_cleaned(text, "?", gp_printable_length)
#define cli_safe(string) cli_printable(gp_span_of(string))

/* Whether `text` starts with one of an array of prefixes. */
#define CLI_STARTS_WITH_ANY(text, prefixes) \
    cli_starts_with_any(text, prefixes, GP_COUNT_OF(prefixes))
bool cli_starts_with_any(gp_span text, const char *const *prefixes, size_t count);

const char *cli_replaced(gp_span text, const char *old, const char *new);
gp_names cli_split(gp_span list, char separator); /* less its empty items */
#define cli_joined(names) gp_names_joined(&cli_arena, names, ", ")
#define cli_ranges(hosts) gp_host_ranges(hosts, &cli_arena)
#define cli_size(mib) gp_size_text(&cli_arena, mib)
#define cli_release(number) cli_format("%u.%02u", (number) / 100, (number) % 100)
const char *cli_counted(uint64_t count, const char *noun); /* "1 job", "2 jobs" */
const char *cli_local_time(time_t time);                   /* "2030-01-31 08:00:00" */

/* For a table's cell: "12" and "1.5", and NULL for 0. */
const char *cli_figure(uint64_t number);
const char *cli_thousandths(uint64_t amount);

/* A value as a policy writes it, less quotes and brackets: "reject", "48G", "1, 2, 4". */
void gp_text_add_setting(gp_text *text, gp_setting setting, gp_value value);
const char *cli_setting_text(const gp_settings *settings, gp_setting setting);

/* "; did you mean NAME?" where the speller found a near one, else "". */
const char *cli_did_you_mean(const gp_speller *speller);

/* "file:12", or "file" for line 0. */
const char *cli_place(const char *file, size_t line);

/* --- output.c: results for people, on stdout. */

/* Each is its escape code. */
typedef enum { CLI_BOLD = 1, CLI_RED = 31, CLI_GREEN, CLI_YELLOW } cli_colour;

/* `text` as it is, unless `stream` is a terminal and NO_COLOR is unset. */
const char *cli_painted(FILE *stream, cli_colour colour, const char *text);

/* Prints an empty line, and then "Heading:". */
void cli_print_heading(const char *heading);
void cli_print_lines(const char *indent, gp_names lines);
void cli_print_section(const char *heading, gp_names lines); /* nothing where there are none */

/* Prints `lead`, and then a sentence on as many lines as it needs. */
void cli_print_wrapped(const char *lead, const char *sentence);
void cli_print_list(const char *heading, gp_names sentences);

/* --- json.c: results for programs. */

/* NULL and GP_NO_LIMIT become null, and broken UTF-8 becomes U+FFFD. */
/* clang-format off */
#define JSON(value) _Generic(value, bool: cli_json_boolean, const char *: cli_json_string, \
    gp_names: cli_json_names, unsigned: cli_json_count, unsigned long: cli_json_count,     \
    unsigned long long: cli_json_count)(value)
/* clang-format on */
json_t *cli_json_boolean(bool value);
json_t *cli_json_count(uint64_t count);
json_t *cli_json_string(const char *string);
json_t *cli_json_names(gp_names names);
json_t *cli_json_text(const char *string); /* null for "" too */

/* All of these take over their values, any of which may be the NULL of a failed jansson call. */
json_t *cli_json_add_members(json_t *object, ...) __attribute__((sentinel));
#define cli_json_set(object, ...) cli_json_add_members(object, __VA_ARGS__, NULL)
#define CLI_OBJECT(...) cli_json_set(json_object(), __VA_ARGS__) /* key, value, key, value... */
void cli_json_append(json_t *array, json_t *value);
void cli_json_print(json_t *value);

/* --- talk.c: lines on stderr. The fuzz targets have their own two functions. */

void cli_talk(const char *who, cli_colour colour, const char *kind, const char *text);
#define cli_note(...) cli_talk("gpu-policy", CLI_BOLD, "note:", cli_format(__VA_ARGS__))
#define cli_warning(...) cli_talk("gpu-policy", CLI_YELLOW, "warning:", cli_format(__VA_ARGS__))
#define cli_error(...) cli_talk("gpu-policy", CLI_RED, "error:", cli_format(__VA_ARGS__))
extern gp_names cli_warnings; /* all so far */

/* Ends the command with an error. The last of these is for what a file holds. */
_Noreturn void cli_die(cli_status status, const char *who, const char *text);
#define cli_fail(...) cli_die(CLI_WRONG_CALL, "gpu-policy", cli_format(__VA_ARGS__))
#define cli_fault(...) cli_die(CLI_FAULTS, "gpu-policy", cli_format(__VA_ARGS__))
#define cli_fault_at(file, line, ...) \
    cli_die(CLI_FAULTS, cli_place(file, line), cli_format(__VA_ARGS__))

/* --- command.c: what a subcommand is. Each has a file of its own, and a row in main.c. */

enum { CLI_MAX_FLAGS = 15, CLI_ROWS_SHOWN = 10 };

typedef struct {
    const char *name;  /* "--policy" */
    const char *value; /* "FILE"; NULL where it takes none */
    const char *help;
} cli_flag_row;

typedef struct {
    const char *name;
    const char *operands; /* for the usage line: "[FILE]" */
    const char *summary;  /* a line for the list of subcommands */
    const char *details;  /* a paragraph for its own --help */
    const char *example;
    cli_flag_row flags[CLI_MAX_FLAGS + 1];
    size_t min_operands, max_operands;
    bool passes_on; /* its operands are another program's options: ours end at the first */
    cli_status (*run)(void);
} cli_command;

extern const cli_command cli_check, cli_apply, cli_refresh, cli_off, cli_on, cli_diff, cli_explain,
    cli_test, cli_table, cli_replay, cli_waste, cli_status_command, cli_why, cli_report, cli_init,
    cli_cluster, cli_topology, cli_schema;

#define CLI_WORDS(...) ((const char *const[]){__VA_ARGS__, NULL})

/* Runs a subcommand or prints its help, and ends the process. */
_Noreturn void cli_become(const cli_command *command, const char *const *words);
_Noreturn void cli_end(cli_status status);

/* The same in a child, so that the caller outlives its errors. */
cli_status cli_run_apart(const cli_command *command, const char *const *words);
#define CLI_RUN(command, ...) cli_run_apart(command, CLI_WORDS(__VA_ARGS__))

/* The call that this process runs. */
extern const cli_command *cli_called;
extern gp_names cli_operands;
const char *cli_operand(void);          /* the first, or NULL */
const char *cli_flag(const char *name); /* "" for one without a value; NULL where it is not given */
#define cli_rows_shown() (cli_flag("--all") ? SIZE_MAX : CLI_ROWS_SHOWN)

#define cli_wrong_call(...) \
    cli_fail("%s\nTry 'gpu-policy %s --help'.", cli_format(__VA_ARGS__), cli_called->name)
void cli_not_both(const char *flag, const char *other);

/* Reads "24.11" or "24.11.5", and leaves `quirks` as they are for what is neither. */
void cli_read_release(gp_span text, gp_slurm_quirks *quirks);

/* Of the Slurm release that the command was built against, unless --release names another. */
gp_slurm_quirks cli_quirks(void);

/*
 * --- input.c: text as people really save it, a line at a time: UTF-8, or UTF-16 with a byte-order
 * mark, and with any system's line ends. UTF-8 streams, so such a file may be of any size.
 */

enum { CLI_MAX_LINE_BYTES = 4 << 20 };

typedef struct {
    const char *name; /* safe for messages */
    size_t line;      /* the number of the line last read, from 1 */
    FILE *file;

    /* For the caller to set. */
    bool keeps_returns; /* only LF ends a line, and CR is part of it */
    bool forgives_nul;  /* after the first line: a crash leaves them in a log */

    /* Private. */
    char *buffer;
    size_t capacity;
    gp_span pending; /* what follows a CR in the buffer */
} cli_input;

/* The file `name` in the folder that `path` is in. */
const char *cli_path_beside(const char *path, const char *name);

cli_input cli_input_open(const char *path); /* "-" is standard input */
cli_input cli_input_over(const char *name, gp_span bytes);
void cli_input_close(cli_input *input);

/* The next line as terminated UTF-8, without its line end; it lasts until the next call. */
bool cli_input_line(cli_input *input, gp_span *line);

/* Instead of lines: all the bytes as they are. More than `limit` is an error. */
gp_span cli_input_bytes(cli_input *input, size_t limit);

#define cli_input_fail(input, ...) cli_fault_at((input)->name, (input)->line, __VA_ARGS__)

/* --- words.c: splits a line into words, with quotes, backslashes and # comments. */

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

/* An open quote is an error of `input`. */
gp_names cli_split_words(const cli_input *input, gp_span line, cli_quoting quoting);

/* --- process.c: runs Slurm's own commands, with no shell between. */

typedef struct {
    cli_input output; /* its stdout */
    pid_t pid;
    int errors; /* a file in memory that holds its stderr */
} cli_process;

/*
 * Starts `argv`, which ends in NULL, from PATH. The variables with which a user filters or
 * reformats Slurm's listings (SQUEUE_*, SACCT_*...) are kept from it. With `seconds` other than 0
 * it is ended after that long. As in a shell, NAME=VALUE words may come first.
 */
cli_process cli_process_start(const char *const *argv, unsigned seconds);

/* Waits for the end. Returns NULL, or why it failed, in its own words. */
const char *cli_process_finish(cli_process *process);

/* Both of those, with all of its stdout. */
const char *cli_run(const char *const *argv, unsigned seconds, gp_span *output);

/* Ends the command where there is such a `why`. */
void cli_must(const char *why);

/* --- grid.c: text in aligned columns, of which there are at most 64. It starts as zero. */

typedef struct {
    bool has_heading;       /* its first row; a column with nothing under that is left out */
    uint64_t right_aligned; /* bit (1 << column) */
    size_t columns;
    gp_names cells;
} cli_grid;

/* Adds a row, made safe for a terminal. NULL is an empty cell. */
void cli_grid_add(cli_grid *grid, const char *const *cells, size_t columns);
#define CLI_GRID_ADD(grid, ...) \
    cli_grid_add(grid, (const char *[]){__VA_ARGS__}, GP_COUNT_OF(((const char *[]){__VA_ARGS__})))

void cli_grid_print(const cli_grid *grid, const char *indent);

/* Under a heading; and nothing at all where it has no rows below its own. */
void cli_grid_print_under(const char *heading, const cli_grid *grid);

/* As a Markdown table. The cells must be Markdown already, but for their bars. */
void cli_grid_print_markdown(const cli_grid *grid);

/* As an HTML table. No cell can be taken for markup. */
void cli_grid_print_html(const cli_grid *grid);
const char *cli_html(const char *text);

/* --- counts.c: jobs by name and outcome, with examples: the tables of replay, report and diff. */

typedef enum {
    CLI_REFUSED,
    CLI_WARNED,  /* with faults, but let in by the mode `warn`... */
    CLI_AUDITED, /* ...or `audit` */
    CLI_CHANGED,
    CLI_UNCHANGED,
    CLI_OUTCOME_COUNT
} cli_outcome;

extern const char *const cli_outcome_names[CLI_OUTCOME_COUNT]; /* "refused" */
extern const cli_outcome cli_verdict_outcomes[GP_AUDIT + 1];   /* accepted is CLI_UNCHANGED */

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

/* Set `subject`; the rest starts as zero. */
typedef struct {
    const char *subject;  /* what the names are of: "user" */
    bool lists_unchanged; /* a group is printed even if all of its jobs are unchanged */
    cli_group **items;
    size_t count;
    gp_map by_name;
    gp_arena arena;
} cli_counts;

/* Counts one job, and returns its group. */
cli_group *cli_count(cli_counts *counts, gp_span name, cli_outcome outcome);

/* Those of its jobs that have faults. */
uint64_t cli_group_faults(const cli_group *group);

/* A group takes one example from each user, or all would be the tasks of one array. */
bool cli_group_wants_example(const cli_group *group, gp_span user);
void cli_add_example(cli_counts *counts, cli_group *group, cli_example example);

/* Puts the groups with the most faults, and then the most changes, first. */
void cli_counts_sort(cli_counts *counts);

/* Sorts them, and frees all but the first `most`. */
void cli_counts_keep(cli_counts *counts, size_t most);

/* Prints a table of the first `most` groups, as far as the policy did anything to their jobs. */
void cli_counts_print(const cli_counts *counts, size_t most);

/* Prints at most `most` examples of each group. */
void cli_counts_print_examples(const cli_counts *counts, size_t most);

/* Sets the first `outcomes` of such figures, each by its name. */
json_t *cli_outcomes_json(json_t *object, const uint64_t *jobs, cli_outcome outcomes);

/* Sets "by_SUBJECT" to a list of the groups, each with those. */
void cli_counts_json(json_t *object, const cli_counts *counts, cli_outcome outcomes);

/* --- user.c: who sends a job: as this machine knows them, or as a file says. */

/* By name or number; NULL is the caller. One whom the system lacks gives false, and no group. */
bool cli_user_find(const char *name, gp_identity *identity);

/* NULL and 0 mean that there is no such default. */
typedef struct {
    gp_identity identity;
    const char *account, *qos;
    uint32_t minutes;
} cli_sender;

/* A site that answers from `sender`, which is its context. `now` is 0 for the clock's time. */
gp_site cli_site_for(cli_sender *sender, time_t now);

/* The settings, and the share of so many GPUs, that such a job has in its partition. */
gp_settings cli_settings(const gp_policy *policy, const gp_site *site, const gp_job *job,
                         const gp_node_gpus *gpus);
#define cli_share(policy, site, job, gpus, count) \
    gp_share_of(policy, site, job, &(gp_holding){gpus, count}, 1, &cli_arena)

/* --- policy_file.c: the policy that a subcommand works on, and what is wrong with it. */

typedef struct {
    const char *path; /* as messages name it */
    gp_span bytes;
    gp_policy *policy; /* NULL where it has errors */
    gp_findings findings;
} cli_policy_file;

cli_policy_file *cli_policy_of(const char *path, gp_span bytes);

/* The policy that only discovers the nodes. */
gp_policy *cli_policy_of_discovery(void);

/* Fits a policy that has just been loaded to a cluster, which must outlive it. */
void cli_policy_adopt(gp_policy *policy, const gp_cluster *cluster);

/* "-" is standard input, and NULL the installed policy. The findings are left to the caller. */
cli_policy_file *cli_policy_read(const char *path);

/* The same for a caller that needs a valid policy: errors go to stderr, and end the command. */
cli_policy_file *cli_policy_load(const char *path);

/* Prints each finding as "file:line:column: error: key: text", with its line beneath. */
void cli_findings_print(FILE *stream, const cli_policy_file *file);

#endif
