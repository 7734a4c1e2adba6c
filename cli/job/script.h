/* The #SBATCH lines of a batch script. */
#ifndef CLI_SCRIPT_H
#define CLI_SCRIPT_H

#include "cli/common/input.h"

/* The directives of one job, or of one component of a heterogeneous job. */
typedef struct {
    gp_names words;
    size_t *lines; /* of each word */
} cli_directives;

typedef struct {
    cli_directives *items;
    size_t count;      /* at least 1 */
    gp_names warnings; /* where sbatch would not do what the file's author meant */
} cli_script;

/* Reads all of `input` as that release's sbatch does. False after an error, which `input` holds. */
bool cli_script_read(cli_input *input, uint32_t release, gp_arena *arena, cli_script *script);

#endif
