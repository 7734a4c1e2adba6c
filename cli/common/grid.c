/* Collects cells, measures them, and prints them. */
#include <string.h>

#include "common.h"

void cli_grid_add(cli_grid *grid, const char *const *cells)
{
    for (size_t i = 0; i < grid->columns; i++)
        cli_names_add(&grid->cells, cli_safe(grid->arena, cells[i]), grid->arena);
}

/* A column that is left out has the width 0. */
static const size_t *measure(const cli_grid *grid)
{
    size_t *widths = CLI_NEW(grid->arena, size_t, grid->columns);
    for (size_t i = grid->cells.count; i-- > 0;) {
        size_t width = cli_width(gp_span_of(grid->cells.items[i]));
        size_t *widest = &widths[i % grid->columns];
        bool heads_nothing = grid->has_heading && i < grid->columns && !*widest;
        if (width > *widest && !heads_nothing)
            *widest = width;
    }
    return widths;
}

static bool is_right_aligned(const cli_grid *grid, size_t column)
{
    return grid->right_aligned >> column & 1;
}

/* Blanks are held back until a cell follows them, so that no line ends in any. */
static void print_row(const cli_grid *grid, const size_t *widths, const char *const *cells)
{
    size_t blanks = 0;
    for (size_t i = 0; i < grid->columns; i++) {
        if (!widths[i])
            continue;
        size_t padding = widths[i] - cli_width(gp_span_of(cells[i]));
        size_t before = is_right_aligned(grid, i) ? padding : 0;
        blanks += before;
        if (*cells[i]) {
            printf("%*s%s", (int)blanks, "", cells[i]);
            blanks = 0;
        }
        blanks += padding - before + 2;
    }
}

void cli_grid_print(const cli_grid *grid, const char *indent)
{
    const size_t *widths = measure(grid);
    for (size_t at = 0; at < grid->cells.count; at += grid->columns) {
        bool bold = grid->has_heading && !at;
        printf("%s%s", indent, bold ? cli_paint(stdout, CLI_BOLD) : "");
        print_row(grid, widths, grid->cells.items + at);
        printf("%s\n", bold ? cli_paint(stdout, CLI_PLAIN) : "");
    }
}

void cli_grid_print_markdown(const cli_grid *grid)
{
    const size_t *widths = measure(grid);
    for (size_t at = 0; at < grid->cells.count; at += grid->columns) {
        putchar('|');
        for (size_t i = 0; i < grid->columns; i++)
            if (widths[i])
                printf(" %s |", cli_replaced(grid->arena, gp_span_of(grid->cells.items[at + i]),
                                             "|", "\\|"));
        putchar('\n');
        if (at)
            continue;
        for (size_t i = 0; i < grid->columns; i++)
            if (widths[i])
                fputs(is_right_aligned(grid, i) ? "|--:" : "|---", stdout);
        puts("|");
    }
}

void cli_print_html_text(const char *text)
{
    for (; *text; text++)
        printf(strchr("<>&\"'", *text) ? "&#%d;" : "%c", *text);
}

void cli_grid_print_html(const cli_grid *grid)
{
    const size_t *widths = measure(grid);
    puts("<table>");
    for (size_t at = 0; at < grid->cells.count; at += grid->columns) {
        const char *tag = grid->has_heading && !at ? "th" : "td";
        fputs("<tr>", stdout);
        for (size_t i = 0; i < grid->columns; i++) {
            if (!widths[i])
                continue;
            printf("<%s%s>", tag, is_right_aligned(grid, i) ? " class=\"figure\"" : "");
            cli_print_html_text(grid->cells.items[at + i]);
            printf("</%s>", tag);
        }
        puts("</tr>");
    }
    puts("</table>");
}
