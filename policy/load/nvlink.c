/* A node type's linked groups, and the kind of layout that they make. */
#include "loader.h"

/* `linked` says, for each of the node's GPUs, whether a group has it already. */
static void read_group(gp_loader *loader, const gp_json *entry, const gp_node_type *node,
                       bool *linked, gp_link_group *group)
{
    gp_document *document = &loader->document;
    const gp_json *socket = gp_json_get(entry, "socket"), *gpus = gp_json_get(entry, "gpus");
    uint32_t *indices = GP_NEW(&loader->policy->arena, uint32_t, gp_json_length(gpus));
    *group = (gp_link_group){.gpus = indices, .socket = (uint32_t)gp_load_number(socket)};
    if (socket && node->sockets && socket->number >= node->sockets)
        gp_value_error(document, socket, "the node's sockets are numbered from 0 to %u",
                       node->sockets - 1);
    GP_EACH_ITEM (gpu, gpus) {
        if (gpu->number >= node->gpus) {
            gp_value_error(document, gpu, "the node's GPUs are numbered from 0 to %u",
                           node->gpus - 1);
        } else if (linked[gpu->number]) {
            gp_value_error(document, gpu, "GPU %ju is listed twice; it can be in one group only",
                           gpu->number);
        } else if (indices) {
            linked[gpu->number] = true;
            indices[group->gpu_count++] = (uint32_t)gpu->number;
        }
    }
}

/* An unlinked GPU is listed only to say that it has a socket to itself. */
static void check_small_groups(gp_loader *loader, const gp_json *nvlink, const gp_node_type *node,
                               const uint32_t *groups_on_socket)
{
    const gp_link_group *group = node->links;
    GP_EACH_ITEM (entry, nvlink) {
        const gp_json *gpus = gp_json_get(entry, "gpus");
        size_t least = groups_on_socket[group->socket] > 1 ? 2 : 1;
        if (gpus && gp_json_length(gpus) < least)
            gp_value_error(&loader->document, gpus,
                           "a group links at least two GPUs; leave unlinked ones out");
        group++;
    }
}

static gp_nvlink classify(const gp_node_type *node, const uint32_t *groups_on_socket)
{
    bool socket_has_several = false;
    size_t listed = 0;
    for (size_t i = 0; i < node->link_count; i++) {
        listed += node->links[i].gpu_count;
        socket_has_several |= groups_on_socket[node->links[i].socket] > 1;
    }
    if (listed == node->link_count)
        return GP_NVLINK_NONE;
    if (listed < node->gpus)
        return GP_NVLINK_PARTIAL;
    if (node->link_count == 1)
        return GP_NVLINK_ALL;
    return socket_has_several ? GP_NVLINK_PAIRS : GP_NVLINK_PER_SOCKET;
}

void gp_load_nvlink(gp_loader *loader, const gp_json *entry, gp_node_type *node)
{
    const gp_json *nvlink = gp_json_get(entry, "nvlink");
    if (!gp_json_length(nvlink))
        return;
    if (nvlink->type == GP_JSON_STRING) {
        node->nvlink = node->gpus > 1 ? GP_NVLINK_ALL : GP_NVLINK_NONE;
        return;
    }
    if (!gp_json_find(entry, "sockets") && !loader->policy->discover)
        gp_key_error(&loader->document, nvlink, "a list of groups needs the node's 'sockets' too");
    gp_link_group *groups = GP_NEW(&loader->policy->arena, gp_link_group, gp_json_length(nvlink));
    if (!groups)
        return;
    bool linked[GP_MAX_GPUS_PER_NODE] = {0};
    uint32_t groups_on_socket[GP_MAX_SOCKETS] = {0};
    GP_EACH_ITEM (item, nvlink) {
        gp_link_group *group = &groups[node->link_count++];
        read_group(loader, item, node, linked, group);
        groups_on_socket[group->socket]++;
    }
    node->links = groups;
    check_small_groups(loader, nvlink, node, groups_on_socket);
    node->nvlink = classify(node, groups_on_socket);
}
