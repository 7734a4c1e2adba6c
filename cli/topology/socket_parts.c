/*
 * Slurm keeps GPUs together only by socket, but its sockets need not be the machine's. It numbers
 * cores through the real sockets in order, so cutting those into equal parts moves no core.
 */
#include "node.h"

static uint32_t first_of(uint64_t gpus)
{
    return (uint32_t)__builtin_ctzll(gpus);
}

static uint32_t place_of(const gpu_matrix *matrix, uint32_t gpu)
{
    return matrix->is_amd ? matrix->numa_node[gpu] : matrix->affinity[gpu].first;
}

/* A group's place among those of its socket, in the order of their CPUs and then of their GPUs. */
static uint32_t rank_on_socket(const gpu_matrix *matrix, const node_layout *layout, uint32_t group)
{
    uint32_t gpu = first_of(layout->groups[group]), rank = 0;
    for (uint32_t i = 0; i < layout->group_count; i++) {
        uint32_t other = first_of(layout->groups[i]);
        uint32_t ours = place_of(matrix, gpu), theirs = place_of(matrix, other);
        bool comes_first = theirs < ours || (theirs == ours && other < gpu);
        rank += comes_first && layout->socket[other] == layout->socket[gpu];
    }
    return rank;
}

/*
 * All of Slurm's sockets have the same number of cores. A part or two more than the groups need is
 * the better way to that: it keeps every core, and keeps each part within a real socket.
 */
static uint32_t parts_for(uint32_t groups, uint32_t cores)
{
    for (uint32_t parts = groups; parts < 2 * groups; parts++)
        if (cores % parts == 0)
            return parts;
    return groups;
}

void give_each_group_a_socket(const gpu_matrix *matrix, node_layout *layout)
{
    /* Each unlinked GPU is a group of one, so that no socket has two GPUs that are no pair. */
    for (uint32_t gpu = 0; gpu < matrix->gpu_count; gpu++)
        if (!(layout->linked & GP_BIT(gpu)))
            layout->groups[layout->group_count++] = GP_BIT(gpu);
    uint32_t ranks[GPU_SET_SIZE], most_groups = 1;
    for (uint32_t i = 0; i < layout->group_count; i++) {
        ranks[i] = rank_on_socket(matrix, layout, i);
        most_groups = (uint32_t)gp_max(most_groups, ranks[i] + 1);
    }
    cpu_shape *shape = &layout->shape;
    uint32_t cores = layout->cores;
    if (cores < most_groups)
        layout_fail(
            matrix,
            "a socket of %s cannot be cut into %u; put the output of `slurmd -C` above the matrix",
            cli_counted(cores, "core"), most_groups);
    layout->parts = parts_for(most_groups, cores);
    layout->cores = cores / layout->parts;
    layout->unused_cores = cores % layout->parts;
    shape->cpus -= layout->unused_cores * shape->sockets * shape->threads_per_core;
    shape->sockets *= layout->parts;
    for (uint32_t i = 0; i < layout->group_count; i++)
        for (uint64_t rest = layout->groups[i]; rest; rest &= rest - 1) {
            uint32_t *socket = &layout->socket[first_of(rest)];
            *socket = *socket * layout->parts + ranks[i];
        }
}
