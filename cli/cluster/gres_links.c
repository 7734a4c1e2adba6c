/* Turns the Links= and Cores= of each node into the linked groups of a policy. */
#include "live.h"

typedef struct {
    uint32_t count;
    uint64_t peers[64], socket[64];
} linked_node;

/* The GPUs from `first` on that are not `taken`, are on its socket, and are all linked. */
static uint64_t group_from(const linked_node *node, uint32_t first, uint64_t taken)
{
    uint64_t group = UINT64_C(1) << first;
    for (uint32_t gpu = first + 1; gpu < node->count; gpu++) {
        bool is_near = node->socket[gpu] == node->socket[first];
        if (!(taken >> gpu & 1) && is_near && (node->peers[gpu] & group) == group)
            group |= UINT64_C(1) << gpu;
    }
    return group;
}

static bool is_alone_on_socket(const linked_node *node, uint32_t gpu)
{
    for (uint32_t other = 0; other < node->count; other++)
        if (other != gpu && node->socket[other] == node->socket[gpu])
            return false;
    return true;
}

/* NULL where no two linked GPUs share a socket. */
static json_t *groups_of(const linked_node *node)
{
    json_t *groups = json_array();
    uint64_t taken = 0;
    for (uint32_t gpu = 0; gpu < node->count; gpu++) {
        uint64_t group = group_from(node, gpu, taken);
        bool is_linked = gpu_count(group) > 1;
        if (taken >> gpu & 1 || (!is_linked && !is_alone_on_socket(node, gpu)))
            continue;
        cli_json_append(groups, entry_of_group(group, (uint32_t)node->socket[gpu]));
        taken |= is_linked ? group : 0;
    }
    if (taken)
        return groups;
    json_decref(groups);
    return NULL;
}

/* A node's "nvlink"; or NULL, with `*why` set where it has links that cannot be used. */
static json_t *links_of(const slurm_node *live, gres_devices devices, const char **why)
{
    linked_node node = {.count = devices.items[0].gpu_count};
    uint64_t cores = gp_max(live->cores_per_socket, 1), seen = 0;
    size_t links = 0;
    bool spans_sockets = false, is_whole = devices.count == live->gpus.total;
    GP_EACH_OF (gpu, devices.items, devices.count) {
        is_whole &= gpu->gpu_count == devices.count && !(seen >> gpu->index & 1);
        seen |= UINT64_C(1) << gpu->index;
        links += gpu_count(gpu->peers);
        node.peers[gpu->index] = gpu->peers;
        node.socket[gpu->index] = gpu->has_cores ? gpu->first_core / cores : 0;
        spans_sockets |= gpu->last_core / cores != node.socket[gpu->index] ||
                         node.socket[gpu->index] >= live->sockets;
    }
    if (!links)
        return NULL;
    if (is_whole && links == devices.count * (devices.count - 1))
        return json_string("all");
    json_t *groups = is_whole && !spans_sockets ? groups_of(&node) : NULL;
    if (!is_whole)
        *why = "Links= does not have one line and one column for each of their GPUs";
    else if (spans_sockets)
        *why = "a GPU's Cores= are not those of one socket";
    else if (!groups)
        *why = "their linked GPUs have the Cores= of different sockets";
    return groups;
}

/* Lines that name no node are for those with such GPUs. A detected type is often the longer. */
static bool fits_unnamed(const gres_conf *conf, const slurm_node *node)
{
    if (!conf->unnamed.count || conf->unnamed.items[0].gpu_count != node->gpus.total)
        return false;
    const char *type = conf->unnamed.items[0].type;
    for (size_t i = 0; i < node->gpus.count; i++)
        if (!*type || strcasestr(type, node->gpus.items[i].type))
            return true;
    return false;
}

/* The nodes of one entry that have the same links, or the same reason for none. */
typedef struct {
    json_t *links;
    const char *why;
    gp_names hosts;
} kind;

typedef struct {
    const gres_conf *conf;
    kind *items;
    size_t count;
    gp_names unsampled; /* `slurmd -G` was not run on them */
    bool takes_unnamed;
} kinds;

static void add_to_kind(kinds *all, kind found, const char *host)
{
    GP_EACH_OF (each, all->items, all->count) {
        if (each->links ? json_equal(each->links, found.links)
                        : !found.links && each->why == found.why) {
            CLI_APPEND(&each->hosts, host);
            json_decref(found.links);
            return;
        }
    }
    CLI_APPEND(&found.hosts, host);
    CLI_APPEND(all, found);
}

static void sort_host(kinds *all, gp_span host)
{
    const gres_conf *conf = all->conf;
    const slurm_node *node = cli_need(gp_map_find(&conf->cluster->by_name, host));
    const gres_devices *devices = gp_map_find(&conf->by_host, host);
    if (!devices && fits_unnamed(conf, node)) {
        devices = &conf->unnamed;
        all->takes_unnamed = true;
    }
    kind found = {0};
    if (devices)
        found.links = links_of(node, *devices, &found.why);
    if (!devices && conf->is_from_slurmd)
        CLI_APPEND(&all->unsampled, node->name);
    else
        add_to_kind(all, found, node->name);
}

/* Nodes that were not asked are taken to be like those that were, if those agree. */
static kinds kinds_of(const json_t *entry, const gres_conf *conf)
{
    kinds all = {.conf = conf};
    GP_EACH_HOST (host, gp_span_of(json_string_value(json_object_get(entry, "hosts"))))
        sort_host(&all, host->name);
    kind like = all.count == 1 ? all.items[0] : (kind){0};
    if (like.links && all.unsampled.count)
        cli_note("%s: taken to have the links of %s", cli_ranges(all.unsampled),
                 cli_ranges(like.hosts));
    for (size_t i = 0; i < all.unsampled.count; i++)
        add_to_kind(&all, (kind){.links = json_incref(like.links), .why = like.why},
                    all.unsampled.items[i]);
    return all;
}

/* Returns how many entries took the lines that name no node. */
static size_t add_links(json_t *node_types, const gres_conf *conf)
{
    json_t *plain = cli_need(json_deep_copy(node_types)), *entry;
    gp_map names = {0};
    const char *name;
    size_t takers = 0;
    json_object_foreach (plain, name, entry)
        entry_unused_name(name, &names);
    json_object_foreach (plain, name, entry) {
        kinds all = kinds_of(entry, conf);
        takers += all.takes_unnamed;
        for (size_t i = 0; i < all.count; i++) {
            const kind *each = &all.items[i];
            const char *hosts = cli_ranges(each->hosts);
            json_t *linked = cli_need(json_deep_copy(entry));
            cli_json_set(linked, "hosts", JSON(hosts));
            if (each->links)
                cli_json_set(linked, "nvlink", each->links);
            if (each->why)
                cli_warning(
                    "no groups for %s, as %s; `gpu-policy topology` writes lines that give some",
                    hosts, each->why);
            cli_json_set(node_types, i ? entry_unused_name(name, &names) : name, linked);
        }
    }
    json_decref(plain);
    return takers;
}

/* It is beside slurm.conf, but not on a machine that fetches its files from the controller. */
static const char *own_gres_conf(const slurm_cluster *cluster)
{
    const char *slurm_conf = cli_copy(scontrol_setting(cluster->config, "SLURM_CONF"));
    const char *path = cli_path_beside(slurm_conf, "gres.conf");
    return access(path, R_OK) ? NULL : path;
}

void gres_add_links(json_t *node_types, const char *path, const slurm_cluster *cluster)
{
    static const char how[] = "save `slurmd -C; slurmd -G 2>&1` from a node of each kind in one "
                              "file, and give that as --gres";
    gres_conf conf = {.cluster = cluster};
    const char *file = path ? path : own_gres_conf(cluster);
    if (file)
        gres_conf_read(file, 0, &conf);
    if (path && !conf.by_host.count && !conf.unnamed.count)
        cli_fail("%s has no Links= for a GPU of this cluster; %s", GP_ESCAPED(path), how);
    if (!file || conf.autodetects)
        cli_note("for the links of GPUs that %s, %s", file ? "are autodetected" : "have some", how);
    size_t takers = add_links(node_types, &conf);
    if (conf.is_from_slurmd && conf.unnamed.count && takers != 1)
        cli_fail("%s names no node, and fits %zu kinds of them; %s", GP_ESCAPED(file), takers, how);
}
