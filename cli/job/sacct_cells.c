/* Splits a row, and finds out which free text a surplus separator belongs to. */
#include "sacct_cells.h"

#include <string.h>

#include "cli/common/output.h"
#include "totals.h"

enum { MAX_SEARCH_STEPS = 20000, MINUTES_A_YEAR = 365 * 24 * 60 };

/* Where the quoted text that starts `rest` ends, or NULL if it does not. */
static const char *skip_quoted(gp_span rest)
{
    const char *at = rest.start, *end = rest.start + rest.length;
    while (at < end && *at == '"') {
        at = memchr(at + 1, '"', (size_t)(end - at - 1));
        if (!at)
            return NULL;
        at++;
    }
    return at;
}

sacct_cells sacct_split(const sacct_layout *layout, gp_span text, gp_arena *arena)
{
    sacct_cells cells = {0};
    const char *end = text.start + text.length;
    for (const char *start = text.start; start;) {
        const char *from =
            layout->has_quotes ? skip_quoted((gp_span){start, (size_t)(end - start)}) : start;
        const char *stop = from ? memmem(from, (size_t)(end - from), layout->separator.start,
                                         layout->separator.length)
                                : NULL;
        cells.quote_is_open = !from;
        cells.items = cli_need(gp_arena_grow(arena, cells.items, cells.count, sizeof(gp_span)));
        cells.items[cells.count++] = (gp_span){start, (size_t)((stop ? stop : end) - start)};
        start = stop ? stop + layout->separator.length : NULL;
    }
    return cells;
}

gp_span sacct_bare(const sacct_layout *layout, gp_span cell)
{
    cell = gp_span_trim(cell);
    bool quoted = layout->has_quotes && cell.length >= 2 && cell.start[0] == '"' &&
                  cell.start[cell.length - 1] == '"';
    return quoted ? gp_span_trim((gp_span){cell.start + 1, cell.length - 2}) : cell;
}

bool sacct_is_free_text(sacct_column column)
{
    return column == SACCT_CONSTRAINTS || column == SACCT_SUBMIT_LINE || column == SACCT_FREE_TEXT;
}

/* "12", "12_3", "12_[4-9%2]", "12+1", "12.batch" */
bool sacct_is_job_id(gp_span text)
{
    size_t digits = 0;
    while (digits < text.length && gp_is_digit(text.start[digits]))
        digits++;
    return digits && (digits == text.length || strchr("_+.", text.start[digits]));
}

/* Slurm records a year for a job that starts with no limit. */
bool sacct_read_minutes(gp_span text, uint32_t *minutes)
{
    *minutes = 0;
    if (!text.length || gp_span_is_any_case(text, "Partition_Limit") ||
        gp_span_is_any_case(text, "INVALID"))
        return true;
    if (!gp_read_minutes(text, minutes))
        return false;
    if (*minutes >= MINUTES_A_YEAR)
        *minutes = 0;
    return true;
}

static bool starts_with_client(gp_span text)
{
    gp_span program, name = {0};
    gp_span_next(&text, ' ', &program);
    for (gp_span part; gp_span_next(&program, '/', &part);)
        name = part;
    return gp_span_skip(&name, "sbatch") || gp_span_skip(&name, "salloc") ||
           gp_span_skip(&name, "srun") || gp_span_skip(&name, "scrontab");
}

static bool could_be(sacct_column column, gp_span text)
{
    switch (column) {
    case SACCT_JOB_ID:
        return sacct_is_job_id(text);
    case SACCT_REQ_TRES:
    case SACCT_ALLOC_TRES:
        return cli_totals_read(text, &(cli_totals){0});
    case SACCT_TIME_LIMIT:
        return sacct_read_minutes(text, &(uint32_t){0});
    case SACCT_CONSTRAINTS:
        return !memchr(text.start, ' ', text.length) && !memchr(text.start, '=', text.length);
    case SACCT_SUBMIT_LINE:
        return !text.length || starts_with_client(text);
    default:
        return true;
    }
}

typedef struct {
    const sacct_layout *layout;
    const sacct_cells *cells;
    size_t free_columns, last_free;
    gp_span *trial, *found;
    size_t ways, steps;
} search;

static void keep_trial(search *state)
{
    const sacct_layout *layout = state->layout;
    bool differs = !state->ways;
    for (size_t i = 0; i < layout->count; i++) {
        differs |= layout->columns[i] < SACCT_COLUMN_COUNT &&
                   (state->trial[i].start != state->found[i].start ||
                    state->trial[i].length != state->found[i].length);
        state->found[i] = state->trial[i];
    }
    state->ways += differs;
}

/* Gives `column` and those after it the cells from `first` on. */
static void place(search *state, size_t column, size_t first)
{
    const sacct_layout *layout = state->layout;
    if (column == layout->count) {
        keep_trial(state);
        return;
    }
    sacct_column kind = layout->columns[column];
    size_t surplus = (state->cells->count - first) - (layout->count - column);
    size_t most = sacct_is_free_text(kind) ? surplus : 0;
    for (size_t extra = column == state->last_free ? most : 0;
         extra <= most && state->ways < 2 && state->steps++ < MAX_SEARCH_STEPS; extra++) {
        const char *start = state->cells->items[first].start;
        gp_span last = state->cells->items[first + extra];
        state->trial[column] = (gp_span){start, (size_t)(last.start + last.length - start)};
        if (state->free_columns == 1 || could_be(kind, sacct_bare(layout, state->trial[column])))
            place(state, column + 1, first + extra + 1);
    }
}

bool sacct_rejoin(const sacct_layout *layout, sacct_cells *cells, gp_arena *arena)
{
    search state = {.layout = layout,
                    .cells = cells,
                    .trial = cli_need(GP_NEW(arena, gp_span, layout->count)),
                    .found = cli_need(GP_NEW(arena, gp_span, layout->count))};
    for (size_t i = 0; i < layout->count; i++) {
        state.free_columns += sacct_is_free_text(layout->columns[i]);
        state.last_free = sacct_is_free_text(layout->columns[i]) ? i : state.last_free;
    }
    if (state.free_columns)
        place(&state, 0, 0);
    if (state.ways != 1 || state.steps >= MAX_SEARCH_STEPS)
        return false;
    *cells = (sacct_cells){.items = state.found, .count = layout->count};
    return true;
}
