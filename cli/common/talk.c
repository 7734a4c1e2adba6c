/* Prints notes, warnings and errors. */
#include "common.h"

gp_names cli_warnings;

void cli_talk(const char *who, cli_colour colour, const char *kind, const char *text)
{
    fflush(stdout); /* so that the two streams stay in order where they share a file */
    fprintf(stderr, "%s: %s %s\n", who, cli_painted(stderr, colour, kind), text);
    if (colour == CLI_YELLOW)
        CLI_APPEND(&cli_warnings, text);
}

void cli_die(cli_status status, const char *who, const char *text)
{
    cli_talk(who, CLI_RED, "error:", text);
    exit(status);
}
