/*
 * nvidia-smi names the CPUs of each GPU's NUMA node, in the kernel's numbers. Those come in two
 * orders: in blocks ("0-23,48-71": the cores, then their second threads), or dealt out to the NUMA
 * nodes in turn ("0,2,4"). Slurm numbers cores socket by socket, so all that it needs from them is
 * each GPU's socket.
 */
#include "node.h"

enum { MAX_THREADS_PER_CORE = 8, USUAL_SOCKETS = 2, MAX_NUMA_NODES_PER_SOCKET = 8 };

typedef struct {
    uint32_t count; /* 0: no GPU has an affinity */
    uint32_t of_gpu[GPU_SET_SIZE];
    bool dealt;
    cpu_shape shown; /* what the lists show of the whole node */
} numa_nodes;

/* Whether every GPU's list is the same pattern, starting at the first CPU of some NUMA node. */
static bool is_regular(const gpu_matrix *matrix)
{
    const cpu_affinity *model = &matrix->affinity[0];
    for (uint32_t gpu = 0; gpu < matrix->gpu_count; gpu++) {
        const cpu_affinity *cpus = &matrix->affinity[gpu];
        if (!cpus->runs || cpus->uneven || cpus->runs != model->runs ||
            cpus->run_length != model->run_length || cpus->stride != model->stride ||
            cpus->first % cpus->run_length || cpus->stride % cpus->run_length ||
            (cpus->runs > 1 && cpus->first >= cpus->stride))
            return false;
    }
    return model->run_length == 1 || model->runs <= MAX_THREADS_PER_CORE;
}

static void find_regular_nodes(const gpu_matrix *matrix, cpu_shape known, numa_nodes *numa)
{
    const cpu_affinity *cpus = &matrix->affinity[0];
    numa->dealt = cpus->run_length == 1 && cpus->runs > 1;
    numa->count = cpus->stride / cpus->run_length;
    /* A single run does not show NUMA nodes that come after the last GPU's. */
    if (cpus->runs == 1 && known.cpus % cpus->run_length == 0)
        numa->count = known.cpus / cpus->run_length;
    for (uint32_t gpu = 0; gpu < matrix->gpu_count; gpu++) {
        numa->of_gpu[gpu] = matrix->affinity[gpu].first / cpus->run_length;
        if (numa->count <= numa->of_gpu[gpu])
            numa->count = numa->of_gpu[gpu] + 1;
    }
    numa->shown.cpus = numa->count * cpus->runs * cpus->run_length;
    numa->shown.threads_per_core = numa->dealt ? 1 : cpus->runs;
}

/* Lists without a pattern still tell NUMA nodes apart, in the order of their first CPUs. */
static void rank_nodes(const gpu_matrix *matrix, numa_nodes *numa)
{
    for (uint32_t gpu = 0; gpu < matrix->gpu_count; gpu++)
        if (!matrix->affinity[gpu].runs)
            return;
    for (uint32_t gpu = 0; gpu < matrix->gpu_count; gpu++) {
        uint32_t first = matrix->affinity[gpu].first, earlier = 0;
        while (matrix->affinity[earlier].first != first)
            earlier++;
        if (earlier < gpu)
            continue;
        numa->count++;
        for (uint32_t other = 0; other < matrix->gpu_count; other++)
            numa->of_gpu[other] += matrix->affinity[other].first > first;
    }
}

/* Without a count, the last socket is taken to have a GPU, and each 1, 2 or 4 NUMA nodes. */
static void take_named_nodes(const gpu_matrix *matrix, uint32_t sockets, numa_nodes *numa)
{
    numa->count = matrix->numa_count ? matrix->numa_count : sockets;
    for (uint32_t gpu = 0; gpu < matrix->gpu_count; gpu++) {
        numa->of_gpu[gpu] = matrix->numa_node[gpu];
        while (numa->count <= numa->of_gpu[gpu])
            numa->count *= 2;
    }
}

static uint32_t first_known(uint32_t best, uint32_t second)
{
    return best ? best : second ? second : 1;
}

/* Inside a job or a container, nvidia-smi lists only the CPUs that it may run on. */
static const char *doubt_affinity(const gpu_matrix *matrix, cpu_shape known)
{
    uint32_t listed = 0, sharing = 0, last = 0;
    const cpu_affinity *first = &matrix->affinity[0];
    for (uint32_t gpu = 0; gpu < matrix->gpu_count; gpu++) {
        const cpu_affinity *cpus = &matrix->affinity[gpu];
        sharing += cpus->first == first->first;
        listed = (uint32_t)gp_max(listed, cpus->count);
        last = (uint32_t)gp_max(last, cpus->last);
    }
    if (!first->runs)
        return NULL;
    bool is_dealt = first->run_length == 1 && first->runs > 2; /* "0,64" is one core */
    uint32_t cores = is_dealt ? first->count : first->run_length;
    if (cores < sharing)
        return cli_format("it has %s for %u GPUs", cli_counted(cores, "core"), sharing);
    if (known.cpus && last >= known.cpus)
        return cli_format("it names CPU %u of a node with %u", last, known.cpus);
    /* nvidia-smi itself cuts a dealt list short. */
    uint64_t most_numa_nodes = MAX_NUMA_NODES_PER_SOCKET * gp_max(known.sockets, USUAL_SOCKETS);
    if (!is_dealt && listed * most_numa_nodes < known.cpus)
        return cli_format("it gives a GPU only %u of the node's %u CPUs", listed, known.cpus);
    return NULL;
}

/* NUMA nodes stand in for sockets only where that can keep linked GPUs together. */
static cpu_shape settle_shape(const gpu_matrix *matrix, const numa_nodes *numa, cpu_shape known,
                              bool needs_sockets)
{
    if (!known.cpus && !numa->shown.cpus)
        layout_fail(matrix, "the CPU Affinity column does not show how many CPUs the node has; "
                            "give --cpus, or put the output of `slurmd -C` above the matrix");
    cpu_shape shape = {.cpus = first_known(known.cpus, numa->shown.cpus)};
    shape.threads_per_core = first_known(known.threads_per_core, numa->shown.threads_per_core);
    bool must_guess = !known.sockets && numa->count > USUAL_SOCKETS;
    shape.numa_as_socket = known.numa_as_socket || (must_guess && needs_sockets);
    if (shape.numa_as_socket)
        shape.sockets = first_known(numa->count, 1);
    else if (must_guess)
        shape.sockets = numa->count % USUAL_SOCKETS ? 1 : USUAL_SOCKETS;
    else
        shape.sockets = first_known(known.sockets, numa->count);
    if (shape.cpus % ((uint64_t)shape.sockets * shape.threads_per_core))
        layout_fail(matrix,
                    "%u CPUs do not divide into %u sockets with %u threads a core; give --cpus, "
                    "--sockets and --threads-per-core as `slurmd -C` shows them",
                    shape.cpus, shape.sockets, shape.threads_per_core);
    return shape;
}

static void place_gpus(const gpu_matrix *matrix, const numa_nodes *numa, node_layout *layout)
{
    uint32_t sockets = layout->shape.sockets;
    layout->placed = sockets == 1 || (numa->count && numa->count % sockets == 0);
    if (sockets == 1 || !layout->placed)
        return;
    for (uint32_t gpu = 0; gpu < matrix->gpu_count; gpu++) {
        uint32_t node = numa->of_gpu[gpu];
        layout->wired_socket[gpu] = numa->dealt ? node % sockets : node / (numa->count / sockets);
        layout->socket[gpu] = layout->wired_socket[gpu];
    }
}

/* The GPUs that gres.conf gives to the socket of this one. */
#define NEAR(matrix, layout, gpu) \
    gpus_on_socket((layout)->socket, (matrix)->gpu_count, (layout)->socket[gpu])

/*
 * Slurm keeps GPUs together only by socket. So a bridge across sockets is declared on one of them:
 * the one with the fewest other GPUs that are already in a group.
 */
static void gather_on_one_socket(const gpu_matrix *matrix, uint64_t group, node_layout *layout)
{
    uint32_t best = 0, fewest = UINT32_MAX;
    for (uint32_t gpu = 0; gpu < matrix->gpu_count; gpu++) {
        uint32_t load = gpu_count(NEAR(matrix, layout, gpu) & layout->linked);
        if (group & GP_BIT(gpu) && load < fewest) {
            fewest = load;
            best = layout->socket[gpu];
        }
    }
    for (uint32_t gpu = 0; gpu < matrix->gpu_count; gpu++)
        if (group & GP_BIT(gpu))
            layout->socket[gpu] = best;
}

/* Groups within a socket come first, so that a mesh such as the DGX-1's is cut between sockets. */
static void find_groups(const gpu_matrix *matrix, node_layout *layout)
{
    for (int across_sockets = 0; across_sockets <= 1; across_sockets++)
        for (uint32_t gpu = 0; gpu < matrix->gpu_count; gpu++) {
            uint64_t near = across_sockets ? UINT64_MAX : NEAR(matrix, layout, gpu);
            uint64_t group = gpus_linked_around(matrix->peers, gpu, near & ~layout->linked);
            if (layout->linked & GP_BIT(gpu) || group == GP_BIT(gpu))
                continue;
            gather_on_one_socket(matrix, group, layout);
            layout->groups[layout->group_count++] = group;
            layout->linked |= group;
        }
}

static void group_by_socket(const gpu_matrix *matrix, node_layout *layout)
{
    for (uint32_t socket = 0; socket < layout->shape.sockets; socket++) {
        uint64_t gpus = gpus_on_socket(layout->socket, matrix->gpu_count, socket);
        if (gpus)
            layout->groups[layout->group_count++] = gpus;
    }
    if (layout->group_count == 1 || layout->group_count == matrix->gpu_count)
        layout_fail(matrix, "these GPUs are all on one socket, or each on its own, so --by-socket "
                            "has no groups to make");
}

node_layout layout_of(const gpu_matrix *matrix, cpu_shape known)
{
    node_layout layout = {.parts = 1, .doubt = doubt_affinity(matrix, known)};
    uint32_t linked = gpu_count(gpus_linked_around(matrix->peers, 0, UINT64_MAX));
    layout.all_linked = linked > 1 && linked == matrix->gpu_count;
    bool has_links = false;
    for (uint32_t gpu = 0; gpu < matrix->gpu_count; gpu++)
        has_links |= matrix->peers[gpu] != 0;
    if (known.by_socket && has_links)
        layout_fail(matrix,
                    "these GPUs have links, which make their groups; leave out --by-socket");
    if (matrix->is_amd && (!known.cpus || !known.sockets))
        layout_fail(matrix, "AMD's tools do not show the node's CPUs; give --cpus and --sockets, "
                            "or put the output of `slurmd -C` above the table");
    bool has_groups = known.by_socket || (has_links && !layout.all_linked);

    numa_nodes numa = {0};
    if (matrix->has_numa_nodes)
        take_named_nodes(matrix, known.sockets, &numa);
    else if (is_regular(matrix))
        find_regular_nodes(matrix, known, &numa);
    else
        rank_nodes(matrix, &numa);
    if (matrix->has_numa_nodes && !matrix->numa_count && known.sockets > 1)
        layout.guessed_numa = numa.count;
    layout.shape = settle_shape(matrix, &numa, known, has_groups && !known.socket_per_group);
    layout.cores = layout.shape.cpus / layout.shape.sockets / layout.shape.threads_per_core;
    place_gpus(matrix, &numa, &layout);

    if (has_groups && !layout.placed)
        layout_fail(
            matrix, "the %s does not show which of the %u sockets each GPU is on; %s",
            matrix->is_amd ? "text" : "CPU Affinity column", layout.shape.sockets,
            matrix->is_amd
                ? "add the output of `amd-smi static --numa`, or give all of `rocm-smi --showtopo`"
                : "run nvidia-smi outside any job or container, with NUMA on in the BIOS");
    if (known.by_socket)
        group_by_socket(matrix, &layout);
    else if (has_groups)
        find_groups(matrix, &layout);
    /* Slurm picks a job's CPUs first, and then looks for linked GPUs only on their socket. */
    for (uint32_t gpu = 0; layout.linked && !known.socket_per_group && gpu < matrix->gpu_count;
         gpu++) {
        uint64_t near = NEAR(matrix, &layout, gpu);
        layout.hides_sockets |= near != GP_BIT(gpu) && !(near & layout.linked);
    }
    return layout;
}
