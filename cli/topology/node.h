/* From a table of links to the layout of a node, and from that to its configuration. */
#ifndef CLI_NODE_H
#define CLI_NODE_H

#include "cli/cluster/live.h"

/* --- matrix.c: the table of links between a node's GPUs, as NVIDIA's or AMD's tools print it. */

/* A GPU's CPUs in the kernel's numbers: "0-23,48-71" is 2 runs of 24, with a stride of 48. */
typedef struct {
    uint32_t first, last, count;
    uint32_t runs, run_length, stride; /* no runs: the matrix does not say */
    bool uneven;                       /* not all runs have that length and stride */
} cpu_affinity;

typedef struct {
    const char *file; /* that errors name */
    uint32_t gpu_count;
    uint8_t links[GPU_SET_SIZE][GPU_SET_SIZE]; /* how many join two GPUs */
    uint64_t peers[GPU_SET_SIZE];              /* those that any join to each */
    cpu_affinity affinity[GPU_SET_SIZE];

    /* AMD's tools give NUMA nodes in place of `affinity`. */
    bool is_amd, has_numa_nodes;
    uint32_t numa_node[GPU_SET_SIZE];
    uint32_t numa_count; /* 0 where the text does not say */
} gpu_matrix;

/* Finds the one matrix in `text`, whatever stands above and below it. Set `file`, and no more. */
void matrix_read(gp_span text, gpu_matrix *matrix);

/* The same for one of AMD's tables. False where the text has none. */
bool xgmi_read(gp_span text, gpu_matrix *matrix);

/* Both readers go word by word. */
typedef struct {
    const char *file;
    gp_span rest;
    gp_span word;            /* empty at the end of the text */
    uint32_t line, previous; /* of this word, and of the one before it */
} matrix_cursor;

void matrix_next_word(matrix_cursor *at);

/* Passes over labels too, such as the "gpu01:" that pdsh puts before each line. */
void matrix_advance(matrix_cursor *at);

/* Each ends the command, and blames the cursor's line. The second: its word is not `what`. */
#define matrix_fail(at, ...) cli_fault_at((at)->file, (at)->line, __VA_ARGS__)
_Noreturn void matrix_expected(const matrix_cursor *at, const char *what);

/* --- layout.c: a node as Slurm should see it: sockets, cores and linked GPUs. */

/* 0 where a figure is not known. */
typedef struct {
    uint32_t cpus, sockets, threads_per_core;
    bool numa_as_socket;   /* the sockets are NUMA nodes, as Slurm must be told */
    bool socket_per_group; /* each linked group is to have a socket of its own */
    bool by_socket;        /* the GPUs of each socket are to be a group, without any link */
} cpu_shape;

typedef struct {
    cpu_shape shape;       /* complete, and as slurm.conf is to have it */
    bool all_linked;       /* in which case there are no groups */
    bool placed;           /* the GPUs' sockets are known */
    bool hides_sockets;    /* gres.conf must not name them, or Slurm would pass over the links */
    const char *doubt;     /* why the CPU Affinity column cannot be the node's; or NULL */
    uint32_t guessed_numa; /* the NUMA nodes that it is taken to have, where that decides sockets */
    uint32_t cores;        /* on each of the sockets of `shape` */
    uint32_t parts;        /* how many of Slurm's sockets each real one is cut into; at least 1 */
    uint32_t unused_cores; /* of each real socket, which its parts leave over */
    uint32_t wired_socket[GPU_SET_SIZE]; /* the real one */
    uint32_t socket[GPU_SET_SIZE];       /* for gres.conf: a group is never split over two */
    uint64_t groups[GPU_SET_SIZE];       /* bit (1 << gpu); any two of a group are linked */
    uint32_t group_count;
    uint64_t linked; /* the GPUs of all groups that have links */
} node_layout;

/* What is `known` overrides the matrix. What is missing or does not add up is an error. */
node_layout layout_of(const gpu_matrix *matrix, cpu_shape known);
#define layout_fail(matrix, ...) cli_fault_at((matrix)->file, 0, __VA_ARGS__)

/* --- socket_parts.c: cuts the real sockets of a layout up, so that each group has a part. */

void give_each_group_a_socket(const gpu_matrix *matrix, node_layout *layout);

/* --- node_plan.c: how to configure nodes of one layout, so that 2-GPU jobs get a linked pair. */

/* What a matrix does not say: from the options, or else from the output of `slurmd -C`. */
typedef struct {
    const char *hosts;   /* NULL where unknown */
    const char *type;    /* "" for none */
    uint64_t memory_mib; /* 0 where unknown */
    cpu_shape shape;
} node_facts;

typedef struct {
    node_facts facts;
    gpu_matrix matrix;
    node_layout layout;
} node_plan;

/* The lines for each file. */
gp_names plan_gres_conf(const node_plan *node);
gp_names plan_slurm_conf(const node_plan *node);

/* A whole policy with this one node type. The caller owns it. */
json_t *plan_policy(const node_plan *node);

/* The commands that users type. */
gp_names plan_usage(const node_plan *node);

/* What was guessed, or bent to suit Slurm, and so needs the admin's eye. */
gp_names plan_notes(const node_plan *node);

#endif
