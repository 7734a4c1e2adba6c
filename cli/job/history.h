/* Past jobs, one at a time: from a file of sacct's, or from sacct itself. */
#ifndef CLI_HISTORY_H
#define CLI_HISTORY_H

#include "sacct.h"

typedef struct {
    const char *path;          /* NULL to run sacct... */
    const char *since, *until; /* ...over these times; NULL for the last 30 days, and for now */
    bool reads_runs;           /* where and when jobs ran, in place of what they asked for */

    /* Called for each job. `scratch` holds the row, and lasts only as long as the call. */
    void (*visit)(void *context, const sacct_row *row, gp_arena *scratch);
    void *context;

    unsigned columns; /* once it is read: bit (1 << sacct_column) for those that it has */
} cli_history;

/* Shows its progress on a terminal. Anything but CLI_GOOD has been explained on stderr. */
cli_status cli_history_read(cli_history *history, gp_arena *arena);

#endif
