/* topology --socket-per-group: cutting real sockets up, so that each linked group has a part. */
#ifndef CLI_SOCKET_PARTS_H
#define CLI_SOCKET_PARTS_H

#include "layout.h"

/* Rewrites a layout that has groups. Returns NULL, or why its sockets cannot be cut. */
const char *give_each_group_a_socket(const gpu_matrix *matrix, gp_arena *arena,
                                     node_layout *layout);

#endif
