/* What a subcommand is. Each has a file of its own, and a row in main.c. */
#ifndef CLI_COMMAND_H
#define CLI_COMMAND_H

#include "output.h"

enum { CLI_MAX_FLAGS = 16 };

typedef struct {
    const char *name;  /* "--policy" */
    const char *value; /* "FILE"; NULL where it takes none */
    const char *help;
} cli_flag;

typedef struct {
    const struct cli_command *command;
    gp_arena *arena; /* lasts until the program ends */
    const char *values[CLI_MAX_FLAGS];
    gp_names operands;
} cli_call;

typedef struct cli_command {
    const char *name;
    const char *operands; /* for the usage line: "[FILE]" */
    const char *summary;  /* a line for the list of subcommands */
    const char *details;  /* a paragraph for its own --help */
    const char *example;
    cli_flag flags[CLI_MAX_FLAGS];
    size_t min_operands, max_operands;
    bool passes_on; /* its operands are another program's options: ours end at the first */
    cli_status (*run)(const cli_call *call);
} cli_command;

extern const cli_command cli_check, cli_apply, cli_refresh, cli_off, cli_on, cli_diff, cli_explain,
    cli_test, cli_table, cli_replay, cli_waste, cli_status_command, cli_why, cli_report, cli_init,
    cli_cluster, cli_topology, cli_schema;

/* Runs a subcommand or prints its help. `argv` starts with its name, and ends in NULL. */
cli_status cli_command_run(const cli_command *command, const char *const *argv, gp_arena *arena);
#define CLI_RUN(command, arena, ...) \
    cli_command_run(command, (const char *const[]){(command)->name, __VA_ARGS__, NULL}, arena)

/* A flag's value: "" for one that takes none, NULL where it was not given. */
const char *cli_flag_value(const cli_call *call, const char *name);

/* The first operand, or NULL. */
const char *cli_operand(const cli_call *call);

/* Says what is wrong, as gp_format would, and points to --help. Returns CLI_WRONG_CALL. */
cli_status cli_wrong_call(const cli_call *call, const char *format, ...) GP_PRINTF(2);

/* The Slurm release that the command was built against, unless another has been chosen. */
gp_slurm_quirks cli_quirks(void);

/* False for what is not one of GP_RELEASES. */
bool cli_choose_release(const char *release);

#endif
