/* The table that `nvidia-smi topo -m` prints. */
#ifndef CLI_MATRIX_H
#define CLI_MATRIX_H

#include "policy/gpu_policy.h"

enum { MATRIX_MAX_GPUS = 64 };

/* A GPU's CPUs in the kernel's numbers: "0-23,48-71" is 2 runs of 24, with a stride of 48. */
typedef struct {
    uint32_t first, last, count;
    uint32_t runs, run_length, stride; /* no runs: the matrix does not say */
    bool uneven;                       /* not all runs have that length and stride */
} cpu_affinity;

typedef struct {
    uint32_t gpu_count;
    uint8_t nvlinks[MATRIX_MAX_GPUS][MATRIX_MAX_GPUS]; /* how many join two GPUs */
    cpu_affinity affinity[MATRIX_MAX_GPUS];
} gpu_matrix;

/*
 * Finds the one matrix in `text`, whatever stands above and below it. Returns NULL, or why it
 * cannot be read, with the place in `*line`: 0 for the text as a whole.
 */
const char *matrix_read(gp_span text, gp_arena *arena, gpu_matrix *matrix, uint32_t *line);

#endif
