/* The lines that `gpu-policy topology` prints, each for the file that it goes into. */
#include "node_plan.h"

#include "cli/cluster/node_entry.h"

#define STAND_IN_HOST "gpu01"

static bool has_nvlink(const node_plan *node)
{
    return node->layout.all_linked || node->layout.group_count;
}

static uint32_t cores_per_socket(const node_plan *node)
{
    const cpu_shape *shape = &node->layout.shape;
    return shape->cpus / shape->sockets / shape->threads_per_core;
}

static const char *hosts_of(const node_plan *node)
{
    return node->facts.hosts ? node->facts.hosts : STAND_IN_HOST;
}

/* "gpu:a100:2", or "gpu:2" */
static const char *gres_of(const node_plan *node, uint32_t count)
{
    return gp_format(node->arena, "gpu:%s%s%u", node->facts.type, *node->facts.type ? ":" : "",
                     count);
}

gp_names plan_gres_conf(const node_plan *node)
{
    gp_names lines = {0};
    for (uint32_t gpu = 0; gpu < node->matrix.gpu_count; gpu++) {
        gp_text line = gp_text_in(node->arena);
        gp_text_printf(&line, "NodeName=%s AutoDetect=off Name=gpu%s%s File=/dev/nvidia%u",
                       hosts_of(node), *node->facts.type ? " Type=" : "", node->facts.type, gpu);
        uint32_t first_core = node->layout.socket[gpu] * cores_per_socket(node);
        if (node->layout.placed && !node->layout.hides_sockets)
            gp_text_printf(&line, " Cores=%u-%u", first_core,
                           first_core + cores_per_socket(node) - 1);
        for (uint32_t other = 0; has_nvlink(node) && other < node->matrix.gpu_count; other++)
            gp_text_printf(&line, other == gpu ? "%s-1" : "%s%u",
                           other ? "," : " Links=", node->matrix.nvlinks[gpu][other]);
        cli_names_add(&lines, gp_text_string(&line), node->arena);
    }
    return lines;
}

/* From 25.11, a node can have parameters of its own. */
static bool overrides_node_alone(void)
{
    return cli_quirks().release >= 2511;
}

gp_names plan_slurm_conf(const node_plan *node)
{
    gp_names lines = {0};
    bool needs_override = node->layout.parts > 1;
    cli_names_add(&lines, "GresTypes=gpu", node->arena);
    cli_names_add(&lines, "SelectType=select/cons_tres", node->arena);
    if (node->layout.shape.numa_as_socket)
        cli_names_add(&lines, "SlurmdParameters=numa_node_as_socket", node->arena);
    if (needs_override && !overrides_node_alone())
        cli_names_add(&lines, "SlurmdParameters=config_overrides", node->arena);
    gp_text line = gp_text_in(node->arena);
    gp_text_printf(&line, "NodeName=%s Sockets=%u CoresPerSocket=%u ThreadsPerCore=%u",
                   hosts_of(node), node->layout.shape.sockets, cores_per_socket(node),
                   node->layout.shape.threads_per_core);
    if (node->facts.memory_mib)
        gp_text_printf(&line, " RealMemory=%ju", node->facts.memory_mib);
    gp_text_printf(&line, " Gres=%s%s", gres_of(node, node->matrix.gpu_count),
                   has_nvlink(node) ? " Features=nvlink" : "");
    if (needs_override && overrides_node_alone())
        gp_text_add(&line, " Parameters=config_overrides");
    cli_names_add(&lines, gp_text_string(&line), node->arena);
    return lines;
}

static json_t *link_groups(const node_layout *layout)
{
    json_t *groups = cli_need(json_array());
    for (uint32_t i = 0; i < layout->group_count; i++) {
        json_t *gpus = cli_need(json_array());
        for (uint64_t rest = layout->groups[i]; rest; rest &= rest - 1)
            cli_json_append(gpus, json_integer(__builtin_ctzll(rest)));
        int socket = (int)layout->socket[__builtin_ctzll(layout->groups[i])];
        cli_json_append(groups, json_pack("{so si}", "gpus", gpus, "socket", socket));
    }
    return groups;
}

json_t *plan_policy(const node_plan *node)
{
    const cpu_shape *shape = &node->layout.shape;
    gp_node_gpus gpus = {.gres_type = node->facts.type, .count = node->matrix.gpu_count};
    gp_node_type like = {.models = &gpus,
                         .model_count = 1,
                         .cpus = shape->cpus,
                         .memory_mib = node->facts.memory_mib,
                         .sockets = shape->sockets,
                         .threads_per_core = shape->threads_per_core,
                         .features = {(const char *[]){"nvlink"}, has_nvlink(node)}};
    entry_nodes nodes = {&like, {(const char *[]){hosts_of(node)}, 1}};
    json_t *entry = entry_of_nodes(&nodes, NULL, node->arena);
    if (has_nvlink(node))
        cli_json_set(entry, "nvlink",
                     node->layout.all_linked ? json_string("all") : link_groups(&node->layout));
    return json_pack("{si s{so}}", "version", 1, "node_types",
                     gp_format(node->arena, "%ux-%s", gpus.count,
                               entry_model_key(gpus.gres_type, NULL, node->arena)),
                     entry);
}

gp_names plan_usage(const node_plan *node)
{
    gp_names lines = {0};
    const char *gres = gres_of(node, has_nvlink(node) ? 2 : 1);
    cli_names_add(&lines, gp_format(node->arena, "sbatch --gres=%s job.sh", gres), node->arena);
    cli_names_add(&lines, gp_format(node->arena, "srun --gres=%s --pty bash", gres), node->arena);
    return lines;
}

static void note_guesses(const node_plan *node, gp_names *notes)
{
    const cpu_shape *known = &node->facts.shape;
    if (!known->cpus || !known->threads_per_core || !(known->sockets || known->numa_as_socket))
        cli_names_add(notes,
                      "a matrix only hints at CPUs, sockets and threads, and nvidia-smi cuts long "
                      "CPU lists short; for the true ones, put the output of `slurmd -C` above it",
                      node->arena);
    if (node->layout.shape.numa_as_socket)
        cli_names_add(notes,
                      "these sockets are NUMA nodes, and numa_node_as_socket holds for the whole "
                      "cluster; to do without it, give the real number as --sockets",
                      node->arena);
    if (!node->facts.hosts)
        cli_names_add(notes, STAND_IN_HOST " stands for your nodes; name them with --hosts",
                      node->arena);
    if (!node->facts.memory_mib)
        cli_names_add(notes, "without --memory, there is no RealMemory and no share of memory",
                      node->arena);
}

static void note_cost_of_parts(const node_plan *node, gp_names *notes)
{
    const node_layout *layout = &node->layout;
    gp_arena *arena = node->arena;
    cli_names_add(notes,
                  overrides_node_alone()
                      ? "with config_overrides, these nodes' slurmd takes slurm.conf's word for "
                        "the sockets; slurmctld still checks their memory and GPUs"
                      : "config_overrides holds for the whole cluster: Slurm no longer drains a "
                        "node that has less memory, or fewer CPUs or GPUs, than slurm.conf says, "
                        "so have a health check do that; add it to any SlurmdParameters you have",
                  arena);
    cli_names_add(notes,
                  gp_format(arena,
                            "each real socket is cut into %u, so only a job with at most %s on a "
                            "node is sure of linked GPUs",
                            layout->parts,
                            cli_counted(arena, layout->shape.cpus / layout->shape.sockets, "CPU")),
                  arena);
    if (layout->unused_cores)
        cli_names_add(notes,
                      gp_format(arena,
                                "the cores do not divide evenly: Slurm leaves the node's last %u "
                                "unused, and a part that starts a real socket takes some of the "
                                "one before",
                                layout->unused_cores * layout->shape.sockets / layout->parts),
                      arena);
}

static bool has_group_past_a_pair(const node_layout *layout)
{
    for (uint32_t i = 0; i < layout->group_count; i++)
        if (__builtin_popcountll(layout->groups[i]) > 2)
            return true;
    return false;
}

const char *plan_warning(const node_plan *node)
{
    if (!node->layout.doubt)
        return NULL;
    return gp_format(node->arena,
                     "this CPU Affinity cannot be the node's, as %s, so the sockets and Cores= "
                     "are likely wrong; run nvidia-smi outside any job or container, and copy "
                     "all of its columns",
                     node->layout.doubt);
}

gp_names plan_notes(const node_plan *node)
{
    const node_layout *layout = &node->layout;
    gp_names notes = {0};
    note_guesses(node, &notes);
    if (layout->parts > 1)
        note_cost_of_parts(node, &notes);
    if (has_group_past_a_pair(layout))
        cli_names_add(&notes,
                      "the rule {\"links\": \"require\"} keeps jobs of three or more GPUs in one "
                      "group too",
                      node->arena);
    if (layout->hides_sockets)
        cli_names_add(&notes,
                      "there is no Cores= on purpose: with it, a job whose CPUs are on a socket "
                      "without a bridge would get two unlinked GPUs, even on an idle node",
                      node->arena);
    for (uint32_t gpu = 0; !layout->hides_sockets && gpu < node->matrix.gpu_count; gpu++)
        if (layout->socket[gpu] / layout->parts != layout->wired_socket[gpu])
            cli_names_add(&notes,
                          gp_format(node->arena,
                                    "GPU%u is wired to socket %u, but has the Cores= of its NVLink "
                                    "peer's socket: Slurm keeps GPUs together only on one socket",
                                    gpu, layout->wired_socket[gpu]),
                          node->arena);
    if (has_nvlink(node))
        cli_names_add(&notes,
                      "File= takes GPU N to be /dev/nvidiaN; where `nvidia-smi -q` shows other "
                      "Minor Numbers, put those in File= and keep the order of the lines",
                      node->arena);
    else if (node->matrix.gpu_count > 1)
        cli_names_add(&notes, "`nvidia-smi topo -mp` hides NVLinks; only `-m` shows them",
                      node->arena);
    return notes;
}
