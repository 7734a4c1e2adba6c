/* What the command reads of a cluster: scontrol, squeue, nvidia-smi and a plugin's ELF file. */
#include "cli/cluster/cluster.h"
#include "cli/cluster/node_group.h"
#include "cli/cluster/plugin_file.h"
#include "cli/cluster/running.h"
#include "cli/topology/layout.h"
#include "fuzz.h"

static void read_cluster(gp_span text, gp_arena *arena)
{
    slurm_cluster cluster = {.config = text, .nodes = scontrol_read_nodes(text, arena)};
    cluster_read_partitions(text, arena, &cluster);
    cluster_plugins_after_ours(&cluster, "JobSubmitPlugins", arena);
    for (size_t i = 0; i < cluster.nodes.count; i++) {
        REQUIRE(cluster.nodes.items[i].gpus.total <= GP_MAX_GPUS_PER_NODE);
        REQUIRE(cluster.nodes.items[i].threads_per_core > 0);
    }
    node_groups groups = node_groups_of(&cluster, NULL, &(gp_map){0}, arena);
    for (size_t i = 0; i < groups.count; i++)
        host_list_of(groups.items[i].hosts, arena);
}

static void read_jobs(gp_span text, gp_arena *arena)
{
    running_jobs jobs = running_jobs_read(text, "@", arena);
    running_jobs_read_parts(text, "@", jobs, jobs.count == 1, arena);
}

static void read_matrix(gp_span text, gp_arena *arena)
{
    static const cpu_shape known[] = {
        {0}, {.cpus = 12, .sockets = 2}, {.threads_per_core = 2}, {.sockets = 1}};
    gpu_matrix matrix;
    node_layout layout;
    uint32_t line;
    const char *fault = matrix_read(text, arena, &matrix, &line);
    REQUIRE(!fault || fuzz_is_printable(fault, false));
    for (size_t i = 0; !fault && i < GP_COUNT_OF(known); i++)
        if (!layout_of(&matrix, known[i], arena, &layout))
            for (uint32_t gpu = 0; gpu < matrix.gpu_count; gpu++)
                REQUIRE(layout.socket[gpu] < layout.shape.sockets);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    const gp_span text = {(const char *)data, size};
    gp_arena arena = {0};
    read_cluster(text, &arena);
    read_jobs(text, &arena);
    read_matrix(text, &arena);
    plugin_slurm_version(text, &arena);
    gp_arena_free(&arena);
    return 0;
}
