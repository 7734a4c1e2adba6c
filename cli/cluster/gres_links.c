/* Turns the Links= and Cores= of each node into the linked groups of a policy. */
#include "live.h"

/* The nodes of one entry that have the same links, or the same reason for none. */
typedef struct {
    const char *links; /* their "nvlink", as JSON; or NULL */
    const char *why;   /* they have links that cannot be used; or NULL */
    gp_names hosts;
} kind;

typedef CLI_LIST(kind) kinds;

/* A GPU that is alone on its socket is a group of one. */
static kind groups_of(const uint64_t *peers, const uint32_t *sockets, uint32_t count)
{
    json_t *groups = json_array();
    uint64_t taken = 0;
    for (uint32_t gpu = 0; gpu < count; gpu++) {
        uint64_t near = gpus_on_socket(sockets, count, sockets[gpu]);
        uint64_t group = gpus_linked_around(peers, gpu, near & ~taken);
        bool is_linked = group != GP_BIT(gpu);
        if (taken & GP_BIT(gpu) || (!is_linked && near != group))
            continue;
        cli_json_append(groups, entry_of_group(group, sockets[gpu]));
        taken |= is_linked ? group : 0;
    }
    const char *links = entry_on_one_line(groups);
    if (!taken)
        return (kind){.why = "their linked GPUs have the Cores= of different sockets"};
    return (kind){.links = links};
}

static kind kind_of(const slurm_node *node, gres_devices devices)
{
    uint64_t peers[GPU_SET_SIZE] = {0}, cores = gp_max(node->cores_per_socket, 1), seen = 0;
    uint32_t sockets[GPU_SET_SIZE] = {0}, links = 0;
    bool spans_sockets = false, is_whole = devices.count == node->gpus.total;
    GP_EACH_OF (gpu, devices.items, devices.count) {
        uint64_t socket = gpu->has_cores ? gpu->first_core / cores : 0;
        spans_sockets |= gpu->last_core / cores != socket || socket >= node->sockets;
        is_whole &= gpu->gpu_count == devices.count && !(seen & GP_BIT(gpu->index));
        seen |= GP_BIT(gpu->index);
        links += gpu_count(gpu->peers);
        peers[gpu->index] = gpu->peers;
        sockets[gpu->index] = (uint32_t)socket;
    }
    if (!links)
        return (kind){0};
    if (!is_whole)
        return (kind){.why = "Links= does not have one line and one column for each of their GPUs"};
    if (links == devices.count * (devices.count - 1))
        return (kind){.links = "\"all\""};
    if (spans_sockets)
        return (kind){.why = "a GPU's Cores= are not those of one socket"};
    return groups_of(peers, sockets, node->gpus.total);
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

static void add_to_kind(kinds *all, kind found, const char *host)
{
    size_t at = 0;
    while (at < all->count &&
           !(gp_same_text(all->items[at].links, found.links) && all->items[at].why == found.why))
        at++;
    if (at == all->count)
        CLI_APPEND(all, found);
    CLI_APPEND(&all->items[at].hosts, host);
}

/* Nodes that `slurmd -G` was not run on are taken to be like the others, if those agree. */
static kinds kinds_of(gp_names hosts, gres_conf *conf)
{
    kinds all = {0};
    gp_names unsampled = {0};
    bool takes_unnamed = false;
    GP_EACH (host, hosts) {
        const slurm_node *node = cli_need(gp_map_find(&conf->cluster->by_name, gp_span_of(host)));
        const gres_devices *devices = gp_map_find(&conf->by_host, gp_span_of(host));
        if (!devices && fits_unnamed(conf, node))
            devices = &conf->unnamed;
        takes_unnamed |= devices == &conf->unnamed;
        if (!devices && conf->is_from_slurmd)
            CLI_APPEND(&unsampled, host);
        else
            add_to_kind(&all, devices ? kind_of(node, *devices) : (kind){0}, host);
    }
    conf->takers += takes_unnamed;
    kind like = all.count == 1 ? all.items[0] : (kind){0};
    if (like.links && unsampled.count)
        cli_note("%s: taken to have the links of %s", cli_ranges(unsampled),
                 cli_ranges(like.hosts));
    GP_EACH (host, unsampled)
        add_to_kind(&all, like, host);
    return all;
}

static json_t *node_types_of(entry_list entries, gres_conf *conf)
{
    json_t *types = json_object();
    gp_map names = {0};
    GP_EACH (nodes, entries)
        cli_is_new(&names, nodes->like->name);
    GP_EACH (nodes, entries) {
        kinds all = kinds_of(nodes->hosts, conf);
        GP_EACH_OF (each, all.items, all.count) {
            json_t *entry =
                entry_of_nodes(&(entry_nodes){nodes->like, each->hosts, nodes->discovered}, NULL);
            if (each->links)
                cli_json_set(entry, "nvlink", json_loads(each->links, JSON_DECODE_ANY, NULL));
            if (each->why)
                cli_warning(
                    "no groups for %s, as %s; `gpu-policy topology` writes lines that give some",
                    cli_ranges(each->hosts), each->why);
            const char *name = nodes->like->name;
            cli_json_set(types, each == all.items ? name : entry_unused_name(name, &names), entry);
        }
    }
    return types;
}

json_t *gres_node_types(entry_list entries, const char *path, const slurm_cluster *cluster)
{
    static const char how[] = "save `slurmd -C; slurmd -G 2>&1` from a node of each kind in one "
                              "file, and give that as --gres";
    /* It is beside slurm.conf, but not on a machine that fetches its files from the controller. */
    const char *slurm_conf = cli_copy(scontrol_setting(cluster->config, "SLURM_CONF"));
    const char *file = path ? path : cli_path_beside(slurm_conf, "gres.conf");
    bool has_file = path || access(file, R_OK) == 0;
    gres_conf conf = {.cluster = cluster};
    if (has_file)
        gres_conf_read(file, 0, &conf);
    if (path && !conf.by_host.count && !conf.unnamed.count)
        cli_fail("%s has no Links= for a GPU of this cluster; %s", GP_ESCAPED(path), how);
    if (!has_file || conf.autodetects)
        cli_note("for the links of GPUs that %s, %s", has_file ? "are autodetected" : "have some",
                 how);
    json_t *types = node_types_of(entries, &conf);
    if (conf.is_from_slurmd && conf.unnamed.count && conf.takers != 1)
        cli_fail("%s names no node, and fits %zu kinds of them; %s", GP_ESCAPED(file), conf.takers,
                 how);
    return types;
}
