/* The rows of `sacct --parsable2`, as it prints them and as people then save them. It streams. */
#ifndef CLI_SACCT_H
#define CLI_SACCT_H

#include "cli/common/input.h"
#include "sacct_cells.h"
#include "totals.h"

const char *sacct_column_name(sacct_column column);

typedef struct {
    size_t line;
    bool is_unclear; /* a field holds the separator, in a way that leaves all of them in doubt */
    const char *fields[SACCT_COLUMN_COUNT]; /* NULL where empty or absent */
    cli_totals requested, allocated;
    uint32_t minutes; /* 0 for no limit of the job's own */
} sacct_row;

/* Set `input`; the rest starts as zero. */
typedef struct {
    cli_input *input;
    unsigned present; /* bit (1 << sacct_column) */

    /* Private. */
    const char *header;
    sacct_layout layout;
    bool ends_in_separator; /* as from --parsable */
    bool may_continue;      /* the last row ended in free text */
} sacct_reader;

/* Reads the next row into `arena`. False at the end, or after an error, which the input holds. */
bool sacct_next(sacct_reader *reader, gp_arena *arena, sacct_row *row);

#endif
