/* For the targets that call the command's readers, which end the program on what they refuse. */
#ifndef GP_TESTS_FUZZ_COMMAND_H
#define GP_TESTS_FUZZ_COMMAND_H

#include <setjmp.h>

#include "cli/common/common.h"
#include "fuzz.h"

static jmp_buf fuzz_refused;

/* These two stand in for cli/common/talk.c. */
void cli_talk(const char *who, cli_colour colour, const char *kind, const char *text)
{
    (void)colour, (void)kind;
    REQUIRE(fuzz_is_printable(who, false) && fuzz_is_printable(text, false));
}

void cli_die(cli_status status, const char *who, const char *text)
{
    REQUIRE(status == CLI_FAULTS && *text);
    cli_talk(who, CLI_RED, "error:", text);
    longjmp(fuzz_refused, 1);
}

/* Runs a reader as far as its first error. */
static inline void fuzz_read(void (*reader)(cli_input *input), gp_span text)
{
    static cli_input input;
    input = cli_input_over("input", text);
    if (!setjmp(fuzz_refused))
        reader(&input);
    cli_input_close(&input);
    gp_arena_free(&cli_arena);
}

#endif
