/* The counts of a replay. They grow with the users and partitions, not with the jobs. */
#ifndef CLI_TALLY_H
#define CLI_TALLY_H

#include <jansson.h>

#include "cli/job/past_job.h"

typedef enum {
    TALLY_REFUSED,
    TALLY_WARNED,  /* with faults, but let in by the mode `warn`... */
    TALLY_AUDITED, /* ...or `audit` */
    TALLY_CHANGED,
    TALLY_UNCHANGED,
    TALLY_OUTCOME_COUNT
} tally_outcome;

typedef enum { TALLY_CODE, TALLY_EDIT, TALLY_PARTITION, TALLY_USER, TALLY_VIEW_COUNT } tally_view;

enum { TALLY_MAX_EXAMPLES = 3 };

typedef struct {
    const char *job, *user, *request, *finding;
} tally_example;

/* The jobs with one code, edit, partition or user. Only the first two kinds have examples. */
typedef struct {
    const char *name;
    uint64_t jobs[TALLY_OUTCOME_COUNT];
    tally_example examples[TALLY_MAX_EXAMPLES];
    size_t example_count;
} tally_group;

typedef struct {
    tally_group **items;
    size_t count;
    gp_map by_name;
} tally_groups;

/* Set `arena`; the rest starts as zero. */
typedef struct {
    gp_arena *arena;
    uint64_t jobs, gpu_jobs;
    uint64_t outcomes[TALLY_OUTCOME_COUNT], bases[PAST_BASIS_COUNT];
    size_t first_unclear_line;
    unsigned columns; /* of the history: bit (1 << sacct_column) */
    tally_groups views[TALLY_VIEW_COUNT];
} cli_tally;

void tally_add(cli_tally *tally, const past_job *job);

/* Puts the groups with the most faults, and then the most changes, first. */
void tally_sort(cli_tally *tally);

/* The report. As text, it lists at most `most` partitions and users. */
void tally_print(const cli_tally *tally, size_t most);
json_t *tally_json(const cli_tally *tally);

#endif
