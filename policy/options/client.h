/* The state of a client between its options and its job. Private to this folder. */
#ifndef GP_OPTIONS_CLIENT_H
#define GP_OPTIONS_CLIENT_H

#include "options.h"

typedef struct {
    const gp_options *options;
    const gp_slurm_quirks *quirks;
    gp_arena *arena;
    gp_job *job;
    uint64_t mem_per_gpu_mib;
    uint32_t cpus_per_gpu;
    bool nodes_set;  /* by --nodes, even to 0, or by --nodelist */
    bool layout_set; /* by -B */
} gp_client_state;

/* The steps, in the clients' own order. Each returns NULL, or why the client would refuse. */
const char *gp_client_read_values(gp_client_state *state);
const char *gp_client_write_tres(gp_client_state *state);
const char *gp_client_derive_counts(gp_client_state *state);
const char *gp_client_check_gpus(gp_client_state *state);

/* "invalid value ... for --option". */
static inline const char *gp_client_invalid(const gp_client_state *state, gp_option option)
{
    return gp_format(state->arena, "'%s' is not a valid value for %s",
                     GP_ESCAPED(state->options->values[option]), gp_option_name(option));
}

/* The count of the "cpu=4" in a tres_per_task list; false where it has no such item. */
bool gp_client_task_cpus(const char *list, uint64_t *cpus);

/* A count as an option's value; NULL for 0. */
static inline const char *gp_client_number(gp_arena *arena, uint64_t count)
{
    return count ? gp_format(arena, "%ju", count) : NULL;
}

/*
 * Completes `options` with the counts of nodes and tasks that give `job`. Of several readings that
 * do, it takes the one with the least typed, or with `typed_first` the most.
 */
void gp_client_guess_counts(const gp_job *job, const gp_slurm_quirks *quirks, gp_arena *arena,
                            bool typed_first, gp_options *options);

#endif
