/*
 * Slurm keeps GPUs together only by socket, but its sockets need not be the machine's. It numbers
 * cores through the real sockets in order, so cutting those into equal parts moves no core.
 */
#include "node.h"

static uint32_t first_of(uint64_t gpus)
{
    return (uint32_t)__builtin_ctzll(gpus);
}

/* Orders groups by their CPUs, and then by their GPUs. */
static uint64_t order_of(const gpu_matrix *matrix, uint64_t group)
{
    uint32_t gpu = first_of(group);
    uint64_t place = matrix->is_amd ? matrix->numa_node[gpu] : matrix->affinity[gpu].first;
    return place * GPU_SET_SIZE + gpu;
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
    uint32_t ranks[GPU_SET_SIZE] = {0}, most_groups = 1; /* each group's place on its socket */
    for (uint32_t i = 0; i < layout->group_count; i++) {
        uint64_t group = layout->groups[i];
        GP_EACH_OF (other, layout->groups, layout->group_count)
            if (layout->socket[first_of(*other)] == layout->socket[first_of(group)])
                ranks[i] += order_of(matrix, *other) < order_of(matrix, group);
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
