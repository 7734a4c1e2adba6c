/* Runs Slurm's own commands, with no shell between. */
#ifndef CLI_PROCESS_H
#define CLI_PROCESS_H

#include <sys/types.h>

#include "input.h"

typedef struct {
    cli_input output; /* its stdout */
    pid_t pid;
    int errors; /* a file in memory that holds its stderr */
} cli_process;

/*
 * Starts `argv`, which ends in NULL, from PATH. The variables with which a user filters or
 * reformats Slurm's listings (SQUEUE_*, SACCT_*...) are kept from it. With `seconds` other than 0
 * it is ended after that long. As in a shell, NAME=VALUE words may come first. Returns NULL, or why
 * it did not start.
 */
const char *cli_process_start(cli_process *process, const char *const *argv, unsigned seconds,
                              gp_arena *arena);

/*
 * Waits for the end. Returns NULL, or why it failed, in its own words. `output` is still the
 * caller's to close.
 */
const char *cli_process_finish(cli_process *process, gp_arena *arena);

/* Both of those, with all of its stdout in `arena`; cli_input_over reads that by lines. */
const char *cli_run(const char *const *argv, unsigned seconds, gp_arena *arena, gp_span *output);

#endif
