/* Finds the groups of linked GPUs, for init and for topology alike. */
#include "live.h"

uint64_t gpus_of_group(const gp_link_group *group)
{
    uint64_t gpus = 0;
    for (size_t i = 0; i < group->gpu_count; i++)
        gpus |= group->gpus[i] < GPU_SET_SIZE ? GP_BIT(group->gpus[i]) : 0;
    return gpus;
}

uint64_t gpus_on_socket(const uint32_t *sockets, uint32_t count, uint32_t socket)
{
    uint64_t gpus = 0;
    for (uint32_t gpu = 0; gpu < count; gpu++)
        gpus |= sockets[gpu] == socket ? GP_BIT(gpu) : 0;
    return gpus;
}

uint64_t gpus_linked_around(const uint64_t peers[GPU_SET_SIZE], uint32_t gpu, uint64_t among)
{
    uint64_t group = GP_BIT(gpu);
    for (uint32_t other = 0; other < GPU_SET_SIZE; other++)
        if (among & GP_BIT(other) && (peers[other] & group) == group)
            group |= GP_BIT(other);
    return group;
}
