/* Which counts of GPUs the rules want linked to each other, on which nodes. */
#ifndef GP_LINKS_H
#define GP_LINKS_H

#include "policy/config/rules.h"
#include "policy/util/arithmetic.h"

/* The most GPUs of a node that are all linked to each other. */
static inline uint64_t gp_largest_group(const gp_node_type *node)
{
    uint64_t largest = node->nvlink == GP_NVLINK_ALL ? node->gpus : 0;
    for (size_t i = 0; i < node->link_count; i++)
        largest = gp_max(largest, node->links[i].gpu_count);
    return largest;
}

/* On the fullest socket, where they are spread as evenly as can be. */
static inline uint64_t gp_gpus_on_a_socket(const gp_node_type *node)
{
    return gp_over_up(node->gpus, gp_max(node->sockets, 1));
}

/* Whether a job with this many GPUs on the node is to get them from one of its groups. */
static inline bool gp_wants_link(const gp_node_type *node, const gp_settings *settings,
                                 uint64_t gpus)
{
    if (gpus < 2 || gpus > gp_largest_group(node))
        return false;
    if (gpus == 2)
        return gp_setting_number(settings, GP_SET_PAIRS) != GP_PAIRS_OFF;
    return gp_setting_number(settings, GP_SET_LINKS);
}

#endif
