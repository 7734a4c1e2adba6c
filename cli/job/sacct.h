/* The rows of `sacct --parsable2`, as it prints them and as people then save them. It streams. */
#ifndef CLI_SACCT_H
#define CLI_SACCT_H

#include "cli/common/input.h"
#include "totals.h"

/* The columns that we use. */
typedef enum {
    SACCT_JOB_ID,
    SACCT_USER,
    SACCT_GROUP,
    SACCT_ACCOUNT,
    SACCT_PARTITION,
    SACCT_QOS,
    SACCT_RESERVATION,
    SACCT_REQ_TRES,
    SACCT_ALLOC_TRES,
    SACCT_TIME_LIMIT,
    SACCT_SUBMIT_TIME,
    SACCT_CONSTRAINTS,
    SACCT_SUBMIT_LINE,
    SACCT_NODE_LIST,
    SACCT_ELIGIBLE,
    SACCT_START,
    SACCT_END,
    SACCT_COLUMN_COUNT,
    SACCT_FREE_TEXT = SACCT_COLUMN_COUNT, /* of no use, but it may hold anything */
    SACCT_OTHER,
} sacct_column;

/* Sets of columns: what a job asked for; and where and when it ran, for whom. */
#define SACCT_REQUESTS (GP_BIT(SACCT_NODE_LIST) - 1)
#define SACCT_RUN_NEEDS                                                            \
    (GP_BIT(SACCT_ALLOC_TRES) | GP_BIT(SACCT_NODE_LIST) | GP_BIT(SACCT_ELIGIBLE) | \
     GP_BIT(SACCT_START) | GP_BIT(SACCT_END))
#define SACCT_RUNS ((GP_BIT(SACCT_TIME_LIMIT) - 1) | SACCT_RUN_NEEDS)

const char *sacct_column_name(sacct_column column);

typedef struct {
    size_t line;
    bool is_unclear; /* a field holds the separator, in a way that leaves all of them in doubt */
    const char *fields[SACCT_COLUMN_COUNT]; /* NULL where empty or absent */
    cli_totals requested, allocated;
    uint32_t minutes;              /* 0 for no limit of the job's own */
    uint32_t eligible, start, end; /* seconds since 1970; 0 for what has not happened */
} sacct_row;

enum { SACCT_MAX_COLUMNS = 256 };

/* Set `input`, and perhaps `reads_runs`; the rest starts as zero. */
typedef struct {
    cli_input *input;
    bool reads_runs;  /* SACCT_RUNS, in place of SACCT_REQUESTS */
    unsigned present; /* bit (1 << sacct_column) */

    /* Private: mostly what the header says of the rows. */
    const char *header;
    gp_span separator;
    bool has_quotes;
    sacct_column columns[SACCT_MAX_COLUMNS];
    size_t count;           /* of those */
    bool ends_in_separator; /* as from --parsable */
    gp_map hours;           /* the start of each hour that the rows have named */
    bool may_continue;      /* the last row ended in free text */
} sacct_reader;

/* Reads the next row into `arena`. False at the end, or after an error, which the input holds. */
bool sacct_next(sacct_reader *reader, gp_arena *arena, sacct_row *row);

#endif
