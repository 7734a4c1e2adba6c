/* The lines that `gpu-policy topology` prints, each for the file that it goes into. */
#include "node.h"

#define STAND_IN_HOST "gpu01"

enum { FIRST_RENDER_DEVICE = 128 };

static bool has_groups(const node_plan *node)
{
    return node->layout.all_linked || node->layout.group_count;
}

static bool has_links(const node_plan *node)
{
    return has_groups(node) && !node->facts.shape.by_socket;
}

/* By this feature, jobs are kept off like nodes that have no groups. */
static const char *feature_of(const node_plan *node)
{
    if (node->facts.shape.by_socket)
        return "by_socket";
    return node->matrix.is_amd ? "xgmi" : "nvlink";
}

static const char *hosts_of(const node_plan *node)
{
    return node->facts.hosts ? node->facts.hosts : STAND_IN_HOST;
}

/* "gpu:a100:2", or "gpu:2" */
static const char *gres_of(const node_plan *node, uint32_t count)
{
    return cli_format("gpu:%s%s%u", node->facts.type, *node->facts.type ? ":" : "", count);
}

gp_names plan_gres_conf(const node_plan *node)
{
    gp_names lines = {0};
    for (uint32_t gpu = 0; gpu < node->matrix.gpu_count; gpu++) {
        gp_text line = cli_text();
        gp_text_printf(&line, "NodeName=%s AutoDetect=off Name=gpu%s%s", hosts_of(node),
                       *node->facts.type ? " Type=" : "", node->facts.type);
        /* Without the flag Slurm sets CUDA_VISIBLE_DEVICES too, and ROCm applies both lists. */
        if (node->matrix.is_amd)
            gp_text_printf(&line, " File=/dev/dri/renderD%u Flags=amd_gpu_env",
                           FIRST_RENDER_DEVICE + gpu);
        else
            gp_text_printf(&line, " File=/dev/nvidia%u", gpu);
        uint32_t first_core = node->layout.socket[gpu] * node->layout.cores;
        if (node->layout.placed && !node->layout.hides_sockets)
            gp_text_printf(&line, " Cores=%u-%u", first_core, first_core + node->layout.cores - 1);
        for (uint32_t other = 0; has_links(node) && other < node->matrix.gpu_count; other++)
            gp_text_printf(&line, other == gpu ? "%s-1" : "%s%u",
                           other ? "," : " Links=", node->matrix.links[gpu][other]);
        CLI_APPEND(&lines, gp_text_string(&line));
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
    CLI_APPEND(&lines, "GresTypes=gpu");
    CLI_APPEND(&lines, "SelectType=select/cons_tres");
    if (node->layout.shape.numa_as_socket)
        CLI_APPEND(&lines, "SlurmdParameters=numa_node_as_socket");
    if (needs_override && !overrides_node_alone())
        CLI_APPEND(&lines, "SlurmdParameters=config_overrides");
    gp_text line = cli_text();
    gp_text_printf(&line, "NodeName=%s Sockets=%u CoresPerSocket=%u ThreadsPerCore=%u",
                   hosts_of(node), node->layout.shape.sockets, node->layout.cores,
                   node->layout.shape.threads_per_core);
    if (node->facts.memory_mib)
        gp_text_printf(&line, " RealMemory=%ju", node->facts.memory_mib);
    gp_text_printf(&line, " Gres=%s", gres_of(node, node->matrix.gpu_count));
    if (has_groups(node))
        gp_text_printf(&line, " Features=%s", feature_of(node));
    if (needs_override && overrides_node_alone())
        gp_text_add(&line, " Parameters=config_overrides");
    CLI_APPEND(&lines, gp_text_string(&line));
    return lines;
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
                         .features = {(const char *[]){feature_of(node)}, has_groups(node)}};
    entry_nodes nodes = {.like = &like, .hosts = {(const char *[]){hosts_of(node)}, 1}};
    json_t *entry = entry_of_nodes(&nodes, NULL);
    if (has_groups(node))
        cli_json_set(entry, "nvlink", node->layout.all_linked ? json_string("all") : json_array());
    GP_EACH_OF (group, node->layout.groups, node->layout.group_count)
        cli_json_append(json_object_get(entry, "nvlink"),
                        entry_of_group(*group, node->layout.socket[__builtin_ctzll(*group)]));
    const char *name = cli_format("%ux-%s", gpus.count, entry_model_key(gpus.gres_type, NULL));
    json_t *policy = json_pack("{si s{so}}", "version", 1, "node_types", name, entry);
    if (node->facts.shape.by_socket)
        cli_json_set(policy, "rules",
                     json_pack("[{s{ss} ss}]", "when", "node_type", name, "links", "require"));
    return policy;
}

gp_names plan_usage(const node_plan *node)
{
    gp_names lines = {0};
    const char *gres = gres_of(node, has_groups(node) ? 2 : 1);
    cli_names_printf(&lines, "sbatch --gres=%s job.sh", gres);
    cli_names_printf(&lines, "srun --gres=%s --pty bash", gres);
    return lines;
}

#define NOTE(...) cli_names_printf(notes, __VA_ARGS__)

static void note_guesses(const node_plan *node, gp_names *notes)
{
    const cpu_shape *known = &node->facts.shape;
    if (node->layout.guessed_numa)
        NOTE("Cores= takes the node to have %u NUMA nodes; to be sure, put the output of `lscpu` "
             "above the table",
             node->layout.guessed_numa);
    bool is_shape_known =
        known->cpus && known->threads_per_core && (known->sockets || known->numa_as_socket);
    if (!is_shape_known && !node->matrix.is_amd)
        NOTE("a matrix only hints at CPUs, sockets and threads, and nvidia-smi cuts long CPU lists "
             "short; for the true ones, put the output of `slurmd -C` above it");
    if (node->layout.shape.numa_as_socket)
        NOTE("these sockets are NUMA nodes, and numa_node_as_socket holds for the whole cluster; "
             "to do without it, give the real number as --sockets");
    if (!node->facts.hosts)
        NOTE(STAND_IN_HOST " stands for your nodes; name them with --hosts");
    if (!node->facts.memory_mib)
        NOTE("without --memory, there is no RealMemory and no share of memory");
}

static void note_cost_of_parts(const node_plan *node, gp_names *notes)
{
    const node_layout *layout = &node->layout;
    if (overrides_node_alone())
        NOTE("with config_overrides, these nodes' slurmd takes slurm.conf's word for the sockets; "
             "slurmctld still checks their memory and GPUs");
    else
        NOTE("config_overrides holds for the whole cluster: Slurm no longer drains a node that has "
             "less memory, or fewer CPUs or GPUs, than slurm.conf says, so have a health check do "
             "that; add it to any SlurmdParameters you have");
    NOTE("each real socket is cut into %u, so only a job with at most %s on a node is sure of "
         "linked GPUs",
         layout->parts, cli_counted(layout->shape.cpus / layout->shape.sockets, "CPU"));
    if (layout->unused_cores)
        NOTE("the cores do not divide evenly: Slurm leaves the node's last %u unused, and a part "
             "that starts a real socket takes some of the one before",
             layout->unused_cores * layout->shape.sockets / layout->parts);
}

gp_names plan_notes(const node_plan *node)
{
    gp_names all = {0}, *notes = &all;
    const node_layout *layout = &node->layout;
    note_guesses(node, notes);
    if (layout->parts > 1)
        note_cost_of_parts(node, notes);
    uint32_t largest = 0;
    for (uint32_t i = 0; i < layout->group_count; i++)
        largest = (uint32_t)gp_max(largest, gpu_count(layout->groups[i]));
    if (has_links(node) && largest > 2)
        NOTE("the rule {\"links\": \"require\"} keeps jobs of three or more GPUs in one group too");
    if (layout->hides_sockets)
        NOTE("there is no Cores= on purpose: with it, a job whose CPUs are on a socket without a "
             "bridge would get two unlinked GPUs, even on an idle node");
    for (uint32_t gpu = 0; !layout->hides_sockets && gpu < node->matrix.gpu_count; gpu++)
        if (layout->socket[gpu] / layout->parts != layout->wired_socket[gpu])
            NOTE("GPU%u is wired to socket %u, but has the Cores= of its linked peer's socket: "
                 "Slurm keeps GPUs together only on one socket",
                 gpu, layout->wired_socket[gpu]);
    if (node->matrix.is_amd)
        NOTE("File= takes the GPUs to be renderD128, renderD129 and so on; where `ls -l "
             "/dev/dri/by-path` shows others, put those in File= and keep the order of the lines");
    else if (has_groups(node))
        NOTE("File= takes GPU N to be /dev/nvidiaN; where `nvidia-smi -q` shows other Minor "
             "Numbers, put those in File= and keep the order of the lines");
    else if (node->matrix.gpu_count > 1)
        NOTE("`nvidia-smi topo -mp` hides NVLinks; only `-m` shows them");
    return all;
}
