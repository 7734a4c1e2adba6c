/* Text in aligned columns. */
#ifndef CLI_GRID_H
#define CLI_GRID_H

#include "command.h"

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

#endif
