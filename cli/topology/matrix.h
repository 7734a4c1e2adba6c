/* The table of links between a node's GPUs, as NVIDIA's or AMD's tools print it. */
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
    uint8_t links[MATRIX_MAX_GPUS][MATRIX_MAX_GPUS]; /* how many join two GPUs */
    cpu_affinity affinity[MATRIX_MAX_GPUS];

    /* AMD's tools give NUMA nodes in place of `affinity`. */
    bool is_amd, has_numa_nodes;
    uint32_t numa_node[MATRIX_MAX_GPUS];
    uint32_t numa_count; /* 0 where the text does not say */
} gpu_matrix;

/*
 * Finds the one matrix in `text`, whatever stands above and below it. Returns NULL, or why it
 * cannot be read, with the place in `*line`: 0 for the text as a whole.
 */
const char *matrix_read(gp_span text, gp_arena *arena, gpu_matrix *matrix, uint32_t *line);

/* The same for a text that has one of AMD's tables. */
bool xgmi_is_in(gp_span text);
const char *xgmi_read(gp_span text, gp_arena *arena, gpu_matrix *matrix, uint32_t *line);

/* Both readers go word by word. */
typedef struct {
    gp_span rest;
    gp_span word;            /* empty at the end of the text */
    uint32_t line, previous; /* of this word, and of the one before it */
} matrix_cursor;

void matrix_next_word(matrix_cursor *at);

/* Passes over labels too, such as the "gpu01:" that pdsh puts before each line. */
void matrix_advance(matrix_cursor *at);

/* Says that the word at hand is not `what`. */
const char *matrix_expected(const matrix_cursor *at, const char *what, gp_arena *arena);

#endif
