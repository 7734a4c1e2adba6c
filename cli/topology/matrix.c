/*
 * Reads `nvidia-smi topo -m`. A matrix has often been through a terminal, an e-mail or a ticket,
 * which turn tabs into spaces, put words before lines and wrap them. So it is read word by word,
 * and lines matter only for saying where a fault is.
 */
#include "node.h"

enum { MAX_CPU_NUMBER = 65535, MAX_NVLINKS = 255 };

typedef struct {
    matrix_cursor at;
    gpu_matrix *matrix;
    uint32_t devices; /* columns of links: GPUs, then network cards */
    uint32_t header_line, row_line[GPU_SET_SIZE];
    bool lacks_affinity[GPU_SET_SIZE]; /* not even N/A */
} reader;

#define BLAME(in, line, ...) cli_fault_at((in)->at.file, line, __VA_ARGS__)
#define EXPECTED(in, ...) matrix_expected(&(in)->at, cli_format(__VA_ARGS__))

/* Skips a colour code, also one whose ESC was lost or spelled out on the way. */
static bool skip_colour(gp_span *rest)
{
    gp_span code = *rest;
    (void)(gp_span_skip(&code, "\033") || gp_span_skip(&code, "^[") || gp_span_skip(&code, "␛"));
    if (!gp_span_skip(&code, "["))
        return false;
    do
        gp_span_digits(&code);
    while (gp_span_skip(&code, ";"));
    if (!gp_span_skip(&code, "m"))
        return false;
    *rest = code;
    return true;
}

/* Skips what can part two words: white space, the marks of quoting and tables, and colours. */
static bool skip_gap(gp_span *rest)
{
    if (rest->length && rest->start[0] && strchr(" \t\r\n>#|;\"`", rest->start[0]))
        return gp_span_take(rest, 1).length;
    return gp_span_skip(rest, CLI_NO_BREAK_SPACE) || gp_span_skip(rest, CLI_BYTE_ORDER_MARK) ||
           skip_colour(rest);
}

void matrix_next_word(matrix_cursor *at)
{
    uint32_t line = at->line;
    for (const char *gap = at->rest.start; skip_gap(&at->rest); gap = at->rest.start)
        line += *gap == '\n';
    at->word = (gp_span){at->rest.start, 0};
    for (gp_span probe = at->rest; probe.length && !skip_gap(&probe); probe = at->rest)
        at->word.length += gp_span_take(&at->rest, 1).length;
    if (at->word.length)
        at->line = line;
}

static bool ends_with(gp_span word, char last)
{
    return word.length && word.start[word.length - 1] == last;
}

void matrix_advance(matrix_cursor *at)
{
    at->previous = at->line;
    do
        matrix_next_word(at);
    while (ends_with(at->word, ':'));
}

static bool is_one_of(gp_span word, const char *list)
{
    return gp_list_has(gp_span_of(list), cli_copy(word));
}

/* Reads a word such as "GPU3" or "NV12", in any letter case. */
static bool is_numbered(gp_span word, const char *prefix, uint64_t *number)
{
    return gp_span_is_any_case(gp_span_take(&word, strlen(prefix)), prefix) &&
           gp_read_count(word, number);
}

static bool is_gpu(gp_span word, uint32_t gpu)
{
    uint64_t number;
    return is_numbered(word, "GPU", &number) && number == gpu;
}

static bool is_link(gp_span word, uint64_t *nvlinks)
{
    *nvlinks = 0;
    return is_one_of(word, "X,SYS,SOC,NODE,PHB,PXB,PIX,C2C") ||
           (is_numbered(word, "NV", nvlinks) && *nvlinks <= MAX_NVLINKS);
}

/* "GPU0 X" starts a matrix's rows. */
static bool is_first_row(matrix_cursor at)
{
    if (!is_gpu(at.word, 0))
        return false;
    matrix_advance(&at);
    return gp_span_is_any_case(at.word, "X");
}

/* "GPU2 SYS" starts a row. */
static bool is_row(matrix_cursor at, uint64_t *gpu)
{
    uint64_t nvlinks;
    if (!is_numbered(at.word, "GPU", gpu))
        return false;
    matrix_advance(&at);
    return is_link(at.word, &nvlinks);
}

void matrix_expected(const matrix_cursor *at, const char *what)
{
    if (!at->word.length)
        matrix_fail(at, "the text ends where %s should be; copy the whole matrix", what);
    matrix_fail(at, "expected %s, but found \"%s\"", what, GP_ESCAPED(cli_copy(at->word)));
}

/* Says what is left of a matrix whose first row is not to be found, from the start of the text. */
static void explain_no_first_row(matrix_cursor at)
{
    uint64_t gpu;
    while (at.word.length && !is_row(at, &gpu))
        matrix_advance(&at);
    if (!at.word.length)
        cli_fault_at(at.file, 0,
                     "no matrix here: no row starts with \"GPU0 X\", parted by tabs or spaces, as "
                     "in the output of `nvidia-smi topo -m`, and there is no table of link types "
                     "from `rocm-smi --showtopo` or `amd-smi topology`");
    if (gpu == 0)
        matrix_fail(&at, "the row of GPU0 has lost the X that it starts with");
    matrix_fail(&at, "the row of GPU0 is missing above this one; copy the whole matrix");
}

/* Moves to the header: the last "GPU0" before the first row. */
static void find_header(reader *in)
{
    matrix_cursor start = in->at, header = {0};
    uint32_t second_column = 0;
    for (; in->at.word.length && !is_first_row(in->at); matrix_advance(&in->at)) {
        if (is_gpu(in->at.word, 0))
            header = in->at;
        if (is_gpu(in->at.word, 1))
            second_column = in->at.line;
    }
    if (!in->at.word.length)
        explain_no_first_row(start);
    if (!header.word.length && second_column)
        BLAME(in, second_column, "the column names have lost their first, GPU0");
    if (!header.word.length)
        matrix_fail(&in->at, "the line of column names above this row is missing");
    in->at = header;
}

static void read_header(reader *in)
{
    in->header_line = in->at.line;
    for (; is_gpu(in->at.word, in->devices) && !is_first_row(in->at); matrix_advance(&in->at))
        if (++in->devices > GPU_SET_SIZE)
            matrix_fail(&in->at, "a node may have at most %u GPUs", GPU_SET_SIZE);
    in->matrix->gpu_count = in->devices;
    for (bool past_devices = false; !is_first_row(in->at); matrix_advance(&in->at)) {
        uint64_t number;
        if (is_numbered(in->at.word, "GPU", &number))
            EXPECTED(in, "the GPUs' columns in nvidia-smi's own order");
        past_devices |= is_one_of(in->at.word, "CPU,NUMA,Affinity");
        /* The dashes are the rule under a Markdown table's header. */
        in->devices += !past_devices && !strchr("-:", in->at.word.start[0]);
    }
}

/* Takes "7" or "0-23" off a list. A word processor may have made the hyphen a dash. */
static bool read_range(gp_span *list, uint32_t *low, uint32_t *high)
{
    uint64_t first, last;
    if (!gp_take_count(list, &first))
        return false;
    last = first;
    if ((gp_span_skip(list, "-") || gp_span_skip(list, "–")) && !gp_take_count(list, &last))
        return false;
    *low = (uint32_t)first;
    *high = (uint32_t)last;
    return first <= last && last <= MAX_CPU_NUMBER && (!list->length || gp_span_skip(list, ","));
}

/* Adds a list's CPUs, which must all come after those that `affinity` has. */
static bool add_cpus(gp_span list, cpu_affinity *affinity)
{
    do {
        uint32_t low, high;
        if (!read_range(&list, &low, &high) || (affinity->runs && low <= affinity->last))
            return false;
        uint32_t length = high - low + 1;
        if (affinity->runs == 0)
            *affinity = (cpu_affinity){.first = low, .run_length = length};
        else if (affinity->runs == 1)
            affinity->stride = low - affinity->first;
        affinity->uneven |= length != affinity->run_length ||
                            low != affinity->first + affinity->runs * affinity->stride;
        affinity->runs++;
        affinity->count += length;
        affinity->last = high;
    } while (list.length);
    return true;
}

static bool has_row_ended(const reader *in)
{
    return !in->at.word.length || in->at.line != in->at.previous;
}

static void read_affinity(reader *in, uint32_t gpu)
{
    cpu_affinity *affinity = &in->matrix->affinity[gpu], longer = {0};
    if (gp_span_is_any_case(in->at.word, "N/A"))
        return;
    /* The list may have been spaced out, or wrapped, after a comma. */
    for (bool goes_on = true; goes_on && add_cpus(in->at.word, &longer); matrix_advance(&in->at)) {
        *affinity = longer;
        goes_on = ends_with(in->at.word, ',');
    }
    in->lacks_affinity[gpu] = !affinity->runs;
    if (!affinity->runs && !has_row_ended(in))
        EXPECTED(in, "GPU%u's CPU Affinity, such as 0-23", gpu);
}

static void read_links(reader *in, uint32_t gpu)
{
    uint64_t nvlinks;
    uint32_t all = in->devices;
    for (uint32_t column = 0; column < all; column++, matrix_advance(&in->at)) {
        bool is_read = is_link(in->at.word, &nvlinks);
        if (!is_read && in->at.word.length && has_row_ended(in))
            BLAME(in, in->at.previous, "the row of GPU%u ends after %u of its %u links", gpu,
                  column, all);
        if (!is_read)
            EXPECTED(in, "link %u of GPU%u's %u, such as NV4 or SYS", column + 1, gpu, all);
        if (gp_span_is_any_case(in->at.word, "X") != (column == gpu))
            EXPECTED(in, "GPU%u's X in its own column and no other", gpu);
        if (column < in->matrix->gpu_count)
            in->matrix->links[gpu][column] = (uint8_t)nvlinks;
        if (column < in->matrix->gpu_count && nvlinks)
            in->matrix->peers[gpu] |= GP_BIT(column);
    }
    if (!is_link(in->at.word, &nvlinks))
        return;
    if (gpu > 0 && has_row_ended(in))
        matrix_fail(&in->at, "this row has lost the name of its GPU");
    if (gpu > 0)
        matrix_fail(&in->at, "the row of GPU%u has more than %u links", gpu, all);
    BLAME(in, in->header_line,
          "the column names have lost one: they are for %u devices, but the row of GPU0 has more "
          "links",
          all);
}

static void read_row(reader *in, uint32_t gpu)
{
    /* Passes over what follows CPU Affinity in the row before, and what precedes this name. */
    uint64_t number;
    for (; in->at.word.length && !is_numbered(in->at.word, "GPU", &number); matrix_advance(&in->at))
        if (is_link(in->at.word, &number))
            matrix_fail(&in->at, "expected the row of GPU%u, but this is not it", gpu);
    if (!in->at.word.length)
        in->at.line = in->row_line[gpu - 1];
    if (!is_gpu(in->at.word, gpu))
        EXPECTED(in, "the row of GPU%u", gpu);
    in->row_line[gpu] = in->at.line;
    matrix_advance(&in->at);

    read_links(in, gpu);
    for (uint32_t other = 0; other < gpu; other++)
        if (in->matrix->links[gpu][other] != in->matrix->links[other][gpu])
            BLAME(in, in->row_line[gpu],
                  "the rows of GPU%u and GPU%u disagree on their link; the first is on line %u",
                  other, gpu, in->row_line[other]);
    read_affinity(in, gpu);
}

/* A row that has lost its CPU Affinity has nothing there, or the number of its NUMA node. */
static void find_lost_affinity(const reader *in)
{
    const gpu_matrix *matrix = in->matrix;
    bool some_row_has_list = false;
    for (uint32_t gpu = 0; gpu < matrix->gpu_count; gpu++)
        some_row_has_list |= matrix->affinity[gpu].count > 1;
    for (uint32_t gpu = 0; some_row_has_list && gpu < matrix->gpu_count; gpu++)
        if (in->lacks_affinity[gpu] || matrix->affinity[gpu].count == 1)
            BLAME(in, in->row_line[gpu],
                  "the row of GPU%u lacks the list of CPUs that other rows have under CPU Affinity",
                  gpu);
}

/* Reading the first of two would silently describe the wrong node. `topo -p2p` is no matrix. */
static void refuse_more(reader *in)
{
    uint32_t gpus = in->matrix->gpu_count;
    for (uint64_t number; in->at.word.length; matrix_advance(&in->at)) {
        if (in->at.line <= in->row_line[gpus - 1] + 1 && is_row(in->at, &number) && number == gpus)
            matrix_fail(&in->at, "GPU%u has a row, but no column", gpus);
        matrix_cursor third = in->at;
        matrix_advance(&third);
        matrix_advance(&third);
        if (is_first_row(in->at) && is_link(third.word, &number))
            matrix_fail(&in->at, "a second matrix starts here; give one node's at a time");
    }
}

void matrix_read(gp_span text, gpu_matrix *matrix)
{
    reader in = {.at = {matrix->file, text, .line = 1}, .matrix = matrix};
    matrix_advance(&in.at);
    find_header(&in);
    read_header(&in);
    for (uint32_t gpu = 0; gpu < matrix->gpu_count; gpu++)
        read_row(&in, gpu);
    find_lost_affinity(&in);
    refuse_more(&in);
}
