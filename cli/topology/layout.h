/* A node as Slurm should see it: sockets, cores and linked GPUs, worked out from a matrix. */
#ifndef CLI_LAYOUT_H
#define CLI_LAYOUT_H

#include "matrix.h"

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
    uint32_t parts;        /* how many of Slurm's sockets each real one is cut into; at least 1 */
    uint32_t unused_cores; /* of each real socket, which its parts leave over */
    uint32_t wired_socket[MATRIX_MAX_GPUS]; /* the real one */
    uint32_t socket[MATRIX_MAX_GPUS];       /* for gres.conf: a group is never split over two */
    uint64_t groups[MATRIX_MAX_GPUS];       /* bit (1 << gpu); any two of a group are linked */
    uint32_t group_count;
} node_layout;

/* What is `known` overrides the matrix. Returns NULL, or what is missing or does not add up. */
const char *layout_of(const gpu_matrix *matrix, cpu_shape known, gp_arena *arena,
                      node_layout *layout);

/* Those in any of its groups, a bit each. */
uint64_t linked_gpus(const node_layout *layout);

#endif
