/* Every option of sbatch, salloc and srun: to skip one, we must know whether it takes a value. */
#ifndef CLI_CLIENT_OPTIONS_H
#define CLI_CLIENT_OPTIONS_H

#include "cli/common/command.h"

/* Bit (1 << gp_client). */
enum { CLI_SBATCH = 1, CLI_SALLOC = 2, CLI_SRUN = 4, CLI_ANY_CLIENT = 7 };

typedef enum { CLI_NO_VALUE, CLI_VALUE, CLI_OPTIONAL_VALUE } cli_value_kind;

typedef struct {
    const char *name; /* without its dashes */
    char letter;      /* 0 where it has no short form */
    cli_value_kind value;
    unsigned clients;
} cli_client_option;

const char *cli_client_name(gp_client client);
bool cli_client_named(const char *word, gp_client *client);

/* The option of one of `clients` with this short form, or NULL. */
const cli_client_option *cli_client_option_by_letter(char letter, unsigned clients);

/*
 * The option with this name, or the only one that starts so. Otherwise NULL, and `*hint`, unless
 * that is NULL, says what may have been meant: "; did you mean --gres?", or "".
 */
const cli_client_option *cli_client_option_by_name(gp_span name, unsigned clients, gp_arena *arena,
                                                   const char **hint);

#endif
