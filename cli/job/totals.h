/* A job known only by its totals, and options that ask for just those. */
#ifndef CLI_TOTALS_H
#define CLI_TOTALS_H

#include "cli/common/command.h"

typedef struct {
    gp_size size; /* 0 is unsaid; with no `nodes`, Slurm takes as many as the GPUs need */
    struct {
        gp_span type;
        uint64_t count;
    } typed[GP_MAX_GPU_TYPES];
    size_t typed_count; /* 0: GPUs of any type */
    uint64_t shards;
    bool has_mps;
} cli_totals;

/*
 * Reads a list such as "cpu=4,gres/gpu=1,gres/gpu:a100=1,mem=16G,node=1", to which `totals` then
 * points. False where it is no such list.
 */
bool cli_totals_read(gp_span list, cli_totals *totals);

/*
 * Sets the options for GPUs, nodes, CPUs and memory. It keeps clear of the `forbidden` ones, bit
 * (1 << gp_option), where there is another way, and rounds down what does not divide evenly.
 */
void cli_totals_spell(const cli_totals *totals, uint64_t forbidden, gp_arena *arena,
                      gp_options *options);

#endif
