/*
 * Reads the table of link types from `rocm-smi --showtopo` or `amd-smi topology`, and each GPU's
 * NUMA node from rocm-smi or `amd-smi static --numa`. Neither tool lists CPUs.
 */
#include "node.h"

/* Moves past "Link Type between two GPUs" or "LINK TYPE TABLE:", as far as their second word. */
static bool find_table(matrix_cursor *at)
{
    while (at->rest.length) {
        bool follows_link = gp_span_is_any_case(at->word, "Link");
        matrix_next_word(at);
        if (follows_link && gp_span_is_any_case(at->word, "Type"))
            return true;
    }
    return false;
}

/* "GPU0", or a PCI address such as "0000:0c:00.0". */
static bool is_device(gp_span word)
{
    if (gp_span_skip(&word, "GPU"))
        return word.length && gp_is_digit(word.start[0]);
    return word.length == strlen("0000:0c:00.0") && word.start[4] == ':' && word.start[10] == '.';
}

static void read_row(matrix_cursor *at, uint32_t gpu, gpu_matrix *matrix)
{
    for (uint32_t other = 0; other < matrix->gpu_count; other++) {
        matrix_advance(at);
        bool is_linked = gp_span_is(at->word, "XGMI");
        bool is_self = gp_span_is(at->word, "0") || gp_span_is(at->word, "SELF");
        bool is_unlinked = gp_span_is(at->word, "PCIE") || gp_span_is(at->word, "N/A");
        if (other == gpu && !is_self)
            matrix_expected(at, "0 or SELF in a GPU's own column");
        if (other != gpu && !is_linked && !is_unlinked)
            matrix_expected(at, "XGMI or PCIE");
        if (other < gpu && matrix->links[other][gpu] != is_linked)
            matrix_fail(at, "the rows of GPU%u and GPU%u disagree on their link", other, gpu);
        matrix->links[gpu][other] = is_linked;
        matrix->peers[gpu] |= is_linked ? GP_BIT(other) : 0;
    }
    matrix_advance(at);
}

static void read_table(matrix_cursor *at, gpu_matrix *matrix)
{
    gp_span names[GPU_SET_SIZE] = {0};
    while (at->word.length && !is_device(at->word))
        matrix_advance(at);
    for (; is_device(at->word); matrix_advance(at)) {
        if (matrix->gpu_count && gp_span_equals(at->word, names[0]))
            break;
        if (matrix->gpu_count == GPU_SET_SIZE)
            matrix_fail(at, "a node may have at most %u GPUs", GPU_SET_SIZE);
        names[matrix->gpu_count++] = at->word;
    }
    if (!matrix->gpu_count)
        matrix_expected(at, "the table of link types");
    for (uint32_t gpu = 0; gpu < matrix->gpu_count; gpu++) {
        if (!gp_span_equals(at->word, names[gpu]))
            matrix_expected(at, cli_format("the row of GPU%u", gpu));
        read_row(at, gpu, matrix);
    }
    if (find_table(at))
        matrix_fail(at, "a second table starts here; give one node's at a time");
}

/* Both tools go through the GPUs in order. "NUMA node(s):" is from lscpu. */
static void read_numa_nodes(matrix_cursor at, gpu_matrix *matrix)
{
    uint32_t gpus = 0;
    while (at.rest.length) {
        gp_span label = at.word;
        uint64_t number;
        matrix_next_word(&at);
        if (!gp_read_count(at.word, &number) || number > GP_MAX_SOCKETS)
            continue;
        if (gp_span_is(label, "node(s):"))
            matrix->numa_count = (uint32_t)number;
        if (gp_span_is_any_case(label, "Node:") && gpus < matrix->gpu_count)
            matrix->numa_node[gpus++] = (uint32_t)number;
    }
    matrix->has_numa_nodes = gpus == matrix->gpu_count;
}

bool xgmi_read(gp_span text, gpu_matrix *matrix)
{
    matrix_cursor start = {matrix->file, text, .line = 1}, at = start;
    matrix->is_amd = find_table(&at);
    if (!matrix->is_amd)
        return false;
    read_table(&at, matrix);
    read_numa_nodes(start, matrix);
    return true;
}
