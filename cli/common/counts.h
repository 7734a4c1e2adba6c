/* Jobs counted by name and outcome, with a few examples: the tables of replay, report and diff. */
#ifndef CLI_COUNTS_H
#define CLI_COUNTS_H

#include "output.h"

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

#endif
