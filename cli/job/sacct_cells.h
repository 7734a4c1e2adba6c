/* Cutting a line of sacct's into its columns. Private to sacct*.c. */
#ifndef CLI_SACCT_CELLS_H
#define CLI_SACCT_CELLS_H

#include "sacct.h"

/* What lies between the separators of one text, quotes and all. */
typedef struct {
    gp_span *items;
    size_t count;
    bool quote_is_open;
} sacct_cells;

sacct_cells sacct_split(const sacct_reader *reader, gp_span text, gp_arena *arena);

/* A cell without its blanks and outer quotes. */
gp_span sacct_bare(const sacct_reader *reader, gp_span cell);

bool sacct_is_free_text(sacct_column column);
bool sacct_is_job_id(gp_span text);

/* A Timelimit; 0 for none of the job's own. */
bool sacct_read_minutes(gp_span text, uint32_t *minutes);

/*
 * sacct does not escape its separator, so a job's name or command can make too many cells. This
 * joins them into one for each column. False where there is not just one way to do so.
 */
bool sacct_rejoin(const sacct_reader *reader, sacct_cells *cells, gp_arena *arena);

#endif
