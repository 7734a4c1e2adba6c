/* Cutting a line of sacct's into its columns. */
#ifndef CLI_SACCT_CELLS_H
#define CLI_SACCT_CELLS_H

#include "policy/gpu_policy.h"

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
    SACCT_COLUMN_COUNT,
    SACCT_FREE_TEXT = SACCT_COLUMN_COUNT, /* of no use, but it may hold anything */
    SACCT_OTHER,
} sacct_column;

enum { SACCT_MAX_COLUMNS = 256 };

/* What a history's header says of its rows. */
typedef struct {
    gp_span separator;
    bool has_quotes;
    sacct_column columns[SACCT_MAX_COLUMNS];
    size_t count;
} sacct_layout;

/* What lies between the separators of one text, quotes and all. */
typedef struct {
    gp_span *items;
    size_t count;
    bool quote_is_open;
} sacct_cells;

sacct_cells sacct_split(const sacct_layout *layout, gp_span text, gp_arena *arena);

/* A cell without its blanks and outer quotes. */
gp_span sacct_bare(const sacct_layout *layout, gp_span cell);

bool sacct_is_free_text(sacct_column column);
bool sacct_is_job_id(gp_span text);

/* A Timelimit; 0 for none of the job's own. */
bool sacct_read_minutes(gp_span text, uint32_t *minutes);

/*
 * sacct does not escape its separator, so a job's name or command can make too many cells. This
 * joins them into one for each column. False where there is not just one way to do so.
 */
bool sacct_rejoin(const sacct_layout *layout, sacct_cells *cells, gp_arena *arena);

#endif
