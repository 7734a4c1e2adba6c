/* Collects cells, measures them, and prints them. */
#include "common.h"

void cli_grid_add(cli_grid *grid, const char *const *cells, size_t columns)
{
    grid->columns = columns;
    for (size_t i = 0; i < columns; i++)
        CLI_APPEND(&grid->cells, cli_safe(cells[i]));
}

/* The columns that UTF-8 text takes, at one for each character. */
static int width_of(const char *text)
{
    int width = 0;
    for (; *text; text++)
        width += (*text & 0xc0) != 0x80;
    return width;
}

/* As printf takes them: negative where the column is aligned to the left. 0 leaves it out. */
static const int *measure(const cli_grid *grid)
{
    int *widths = CLI_NEW(int, grid->columns);
    for (size_t i = grid->cells.count; i-- > 0;) {
        size_t column = i % grid->columns;
        int width = width_of(grid->cells.items[i]);
        bool heads_nothing = grid->has_heading && i == column && !widths[column];
        if (width > abs(widths[column]) && !heads_nothing)
            widths[column] = grid->right_aligned & GP_BIT(column) ? width : -width;
    }
    return widths;
}

void cli_grid_print(const cli_grid *grid, const char *indent)
{
    const int *widths = measure(grid);
    gp_text row = cli_text();
    for (size_t at = 0; at < grid->cells.count; at += grid->columns) {
        gp_text_cut(&row, 0);
        for (size_t i = 0; i < grid->columns; i++) {
            const char *cell = grid->cells.items[at + i];
            int unseen = (int)strlen(cell) - width_of(cell); /* printf counts bytes */
            if (widths[i])
                gp_text_printf(&row, "%*s  ", widths[i] + (widths[i] > 0 ? unseen : -unseen), cell);
        }
        while (row.length && row.bytes[row.length - 1] == ' ')
            gp_text_cut(&row, row.length - 1);
        const char *text = gp_text_string(&row);
        printf("%s%s\n", indent,
               grid->has_heading && !at ? cli_painted(stdout, CLI_BOLD, text) : text);
    }
}

void cli_grid_print_under(const char *heading, const cli_grid *grid)
{
    if (grid->cells.count == grid->columns)
        return;
    cli_print_heading(heading);
    cli_grid_print(grid, "  ");
}

void cli_grid_print_markdown(const cli_grid *grid)
{
    const int *widths = measure(grid);
    for (size_t at = 0; at < grid->cells.count; at += grid->columns) {
        for (size_t i = 0; i < grid->columns; i++)
            if (widths[i])
                printf("| %s ", cli_replaced(gp_span_of(grid->cells.items[at + i]), "|", "\\|"));
        puts("|");
        if (at)
            continue;
        for (size_t i = 0; i < grid->columns; i++)
            if (widths[i])
                fputs(widths[i] > 0 ? "|--:" : "|---", stdout);
        puts("|");
    }
}

const char *cli_html(const char *text)
{
    gp_text escaped = cli_text();
    for (; *text; text++)
        gp_text_printf(&escaped, strchr("<>&\"'", *text) ? "&#%d;" : "%c", *text);
    return gp_text_string(&escaped);
}

void cli_grid_print_html(const cli_grid *grid)
{
    const int *widths = measure(grid);
    puts("<table>");
    for (size_t at = 0; at < grid->cells.count; at += grid->columns) {
        const char *tag = grid->has_heading && !at ? "th" : "td";
        fputs("<tr>", stdout);
        for (size_t i = 0; i < grid->columns; i++)
            if (widths[i])
                printf("<%s%s>%s</%s>", tag, widths[i] > 0 ? " class=\"figure\"" : "",
                       cli_html(grid->cells.items[at + i]), tag);
        puts("</tr>");
    }
    puts("</table>");
}
