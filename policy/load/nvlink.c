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
    if (gpus && gp_json_length(gpus) < 2)
        gp_value_error(document, gpus, "a group links at least two GPUs; leave unlinked ones out");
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

static gp_nvlink classify(const gp_node_type *node)
{
    bool socket_has_group[GP_MAX_SOCKETS] = {0}, socket_has_several = false;
    size_t linked = 0;
    for (size_t i = 0; i < node->link_count; i++) {
        const gp_link_group *group = &node->links[i];
        linked += group->gpu_count;
        socket_has_several |= socket_has_group[group->socket];
        socket_has_group[group->socket] = true;
    }
    if (linked < node->gpus)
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
    if (!gp_json_find(entry, "sockets"))
        gp_key_error(&loader->document, nvlink, "a list of groups needs the node's 'sockets' too");
    gp_link_group *groups = GP_NEW(&loader->policy->arena, gp_link_group, gp_json_length(nvlink));
    if (!groups)
        return;
    bool linked[GP_MAX_GPUS_PER_NODE] = {0};
    GP_EACH_ITEM (group, nvlink)
        read_group(loader, group, node, linked, &groups[node->link_count++]);
    node->links = groups;
    node->nvlink = classify(node);
}
