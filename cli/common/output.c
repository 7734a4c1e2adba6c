/* Prints headings and sentences, in colour where a terminal wants that. */
#include "common.h"

const char *cli_painted(FILE *stream, cli_colour colour, const char *text)
{
    bool wanted = gp_is_empty(getenv("NO_COLOR")) && !gp_same_text(getenv("TERM"), "dumb");
    return wanted && isatty(fileno(stream)) ? cli_format("\033[1;%um%s\033[0m", colour, text)
                                            : text;
}

void cli_print_heading(const char *heading)
{
    printf("\n%s\n", cli_painted(stdout, CLI_BOLD, cli_format("%s:", heading)));
}

void cli_print_lines(const char *indent, gp_names lines)
{
    GP_EACH (line, lines)
        printf("%s%s\n", indent, line);
}

void cli_print_section(const char *heading, gp_names lines)
{
    if (lines.count)
        cli_print_heading(heading);
    cli_print_lines("  ", lines);
}

void cli_print_wrapped(const char *lead, const char *sentence)
{
    enum { WIDTH = 96 };
    gp_span rest = gp_span_of(sentence);
    size_t column = 0;
    fputs(lead, stdout);
    for (gp_span word; gp_span_next(&rest, ' ', &word); column += word.length + 1) {
        if (column + word.length > WIDTH) {
            printf("\n%*s", (int)strlen(lead), "");
            column = 0;
        }
        printf("%s%.*s", column ? " " : "", (int)word.length, word.start);
    }
    putchar('\n');
}

void cli_print_list(const char *heading, gp_names sentences)
{
    cli_print_heading(heading);
    GP_EACH (sentence, sentences)
        cli_print_wrapped("  - ", sentence);
}
