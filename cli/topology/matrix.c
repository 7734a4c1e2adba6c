/*
 * Reads `nvidia-smi topo -m`. A matrix has often been through a terminal, an e-mail or a ticket,
 * which turn tabs into spaces, put words before lines and wrap them. So it is read word by word,
 * and lines matter only for saying where a fault is.
 */
#include <string.h>

#include "node.h"

enum { MAX_CPU_NUMBER = 65535, MAX_NVLINKS = 255, ECHO_LIMIT = 40 };

typedef struct {
    matrix_cursor at; /* after a fault, its line is the one to blame */
    gp_arena *arena;
    gpu_matrix *matrix;
    uint32_t devices; /* columns of links: GPUs, then network cards */
    uint32_t header_line, row_line[MATRIX_MAX_GPUS];
    bool lacks_affinity[MATRIX_MAX_GPUS]; /* not even N/A */
} reader;

/* Skips a colour code, also one whose ESC was lost or spelled out on the way. */
static bool skip_colour(gp_span *rest)
{
    gp_span code = *rest;
    (void)(gp_span_skip(&code, "\033") || gp_span_skip(&code, "^[") || gp_span_skip(&code, "␛"));
    if (!gp_span_skip(&code, "["))
        return false;
    while (code.length && (gp_is_digit(code.start[0]) || code.start[0] == ';'))
        code = (gp_span){code.start + 1, code.length - 1};
    if (!gp_span_skip(&code, "m"))
        return false;
    *rest = code;
    return true;
}

/* Skips what can part two words: white space, the marks of quoting and tables, and colours. */
static bool skip_gap(gp_span *rest)
{
    if (rest->length && rest->start[0] && strchr(" \t\r\n>#|;\"`", rest->start[0])) {
        *rest = (gp_span){rest->start + 1, rest->length - 1};
        return true;
    }
    return gp_span_skip(rest, "\xc2\xa0") || gp_span_skip(rest, "\xef\xbb\xbf") ||
           skip_colour(rest);
}

void matrix_next_word(matrix_cursor *at)
{
    uint32_t line = at->line;
    for (const char *gap = at->rest.start; skip_gap(&at->rest); gap = at->rest.start)
        line += *gap == '\n';
    at->word = (gp_span){at->rest.start, 0};
    for (gp_span probe = at->rest; probe.length && !skip_gap(&probe); probe = at->rest) {
        at->rest = (gp_span){probe.start + 1, probe.length - 1};
        at->word.length++;
    }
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

/* Reads a word such as "GPU3" or "NV12", in any letter case. */
static bool is_numbered(gp_span word, const char *prefix, uint64_t *number)
{
    size_t length = strlen(prefix);
    return word.length > length && gp_span_is_any_case((gp_span){word.start, length}, prefix) &&
           gp_read_count((gp_span){word.start + length, word.length - length}, number);
}

static bool is_gpu(gp_span word, uint32_t gpu)
{
    uint64_t number;
    return is_numbered(word, "GPU", &number) && number == gpu;
}

static bool is_link(gp_span word, uint64_t *nvlinks)
{
    static const char *const others[] = {"X", "SYS", "SOC", "NODE", "PHB", "PXB", "PIX", "C2C"};
    *nvlinks = 0;
    for (size_t i = 0; i < GP_COUNT_OF(others); i++)
        if (gp_span_is_any_case(word, others[i]))
            return true;
    return is_numbered(word, "NV", nvlinks) && *nvlinks <= MAX_NVLINKS;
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

static const char *blame(reader *in, uint32_t line, const char *fault)
{
    in->at.line = line;
    return fault;
}

const char *matrix_expected(const matrix_cursor *at, const char *what, gp_arena *arena)
{
    if (!at->word.length)
        return gp_format(arena, "the text ends where %s should be; copy the whole matrix", what);
    gp_text text = gp_text_in(arena);
    gp_text_printf(&text, "expected %s, but found \"", what);
    gp_text_add_escaped(&text, at->word, ECHO_LIMIT);
    gp_text_add(&text, "\"");
    return gp_text_string(&text);
}

static const char *expected(const reader *in, const char *what)
{
    return matrix_expected(&in->at, what, in->arena);
}

/* Says what is left of a matrix whose first row is not to be found, from the start of the text. */
static const char *why_no_first_row(reader *in)
{
    uint64_t gpu;
    while (in->at.word.length && !is_row(in->at, &gpu))
        matrix_advance(&in->at);
    if (!in->at.word.length)
        return blame(
            in, 0,
            "no matrix here: no row starts with \"GPU0 X\", parted by tabs or spaces, as "
            "in the output of `nvidia-smi topo -m`, and there is no table of link types from "
            "`rocm-smi --showtopo` or `amd-smi topology`");
    if (gpu == 0)
        return "the row of GPU0 has lost the X that it starts with";
    return "the row of GPU0 is missing above this one; copy the whole matrix";
}

/* Moves to the header: the last "GPU0" before the first row. */
static const char *find_header(reader *in)
{
    matrix_cursor start = in->at, header = {0};
    uint32_t second_column = 0;
    for (; in->at.word.length && !is_first_row(in->at); matrix_advance(&in->at)) {
        if (is_gpu(in->at.word, 0))
            header = in->at;
        if (is_gpu(in->at.word, 1))
            second_column = in->at.line;
    }
    if (!in->at.word.length) {
        in->at = start;
        return why_no_first_row(in);
    }
    if (!header.word.length && second_column)
        return blame(in, second_column, "the column names have lost their first, GPU0");
    if (!header.word.length)
        return "the line of column names above this row is missing";
    in->at = header;
    return NULL;
}

static bool follows_devices(gp_span name)
{
    return gp_span_is_any_case(name, "CPU") || gp_span_is_any_case(name, "NUMA") ||
           gp_span_is_any_case(name, "Affinity");
}

static const char *read_header(reader *in)
{
    in->header_line = in->at.line;
    for (; is_gpu(in->at.word, in->devices) && !is_first_row(in->at); matrix_advance(&in->at))
        if (++in->devices > MATRIX_MAX_GPUS)
            return gp_format(in->arena, "a node may have at most %u GPUs", MATRIX_MAX_GPUS);
    in->matrix->gpu_count = in->devices;
    for (bool past_devices = false; !is_first_row(in->at); matrix_advance(&in->at)) {
        uint64_t number;
        if (is_numbered(in->at.word, "GPU", &number))
            return expected(in, "the GPUs' columns in nvidia-smi's own order");
        past_devices |= follows_devices(in->at.word);
        /* The dashes are the rule under a Markdown table's header. */
        in->devices += !past_devices && !strchr("-:", in->at.word.start[0]);
    }
    return NULL;
}

/* Takes "7" or "0-23" off a list. A word processor may have made the hyphen a dash. */
static bool read_range(gp_span *list, uint32_t *low, uint32_t *high)
{
    uint64_t ends[2];
    for (size_t end = 0; end < 2; end++) {
        gp_span digits = {list->start, 0};
        while (digits.length < list->length && gp_is_digit(digits.start[digits.length]))
            digits.length++;
        if (!gp_read_count(digits, &ends[end]) || ends[end] > MAX_CPU_NUMBER)
            return false;
        *list = (gp_span){digits.start + digits.length, list->length - digits.length};
        ends[1] = ends[end];
        if (end == 0 && !gp_span_skip(list, "-") && !gp_span_skip(list, "–"))
            break;
    }
    *low = (uint32_t)ends[0];
    *high = (uint32_t)ends[1];
    return *low <= *high && (!list->length || gp_span_skip(list, ","));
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

static const char *read_affinity(reader *in, uint32_t gpu)
{
    cpu_affinity *affinity = &in->matrix->affinity[gpu];
    gp_span list = in->at.word;
    if (gp_span_is_any_case(list, "N/A"))
        return NULL;
    bool row_has_ended = !list.length || in->at.line != in->at.previous;
    if (!add_cpus(list, affinity)) {
        if (!row_has_ended)
            return expected(in, gp_format(in->arena, "GPU%u's CPU Affinity, such as 0-23", gpu));
        *affinity = (cpu_affinity){0};
        in->lacks_affinity[gpu] = true;
        return NULL;
    }
    /* The list may have been spaced out, or wrapped, after a comma. */
    for (matrix_advance(&in->at); ends_with(list, ','); matrix_advance(&in->at)) {
        cpu_affinity longer = *affinity;
        list = in->at.word;
        if (!add_cpus(list, &longer))
            break;
        *affinity = longer;
    }
    return NULL;
}

static const char *no_link(reader *in, uint32_t gpu, uint32_t column)
{
    if (!in->at.word.length || in->at.line == in->at.previous)
        return expected(in, gp_format(in->arena, "link %u of GPU%u's %u, such as NV4 or SYS",
                                      column + 1, gpu, in->devices));
    return blame(in, in->at.previous,
                 gp_format(in->arena, "the row of GPU%u ends after %u of its %u links", gpu, column,
                           in->devices));
}

static const char *read_links(reader *in, uint32_t gpu)
{
    uint64_t nvlinks;
    for (uint32_t column = 0; column < in->devices; column++, matrix_advance(&in->at)) {
        if (!is_link(in->at.word, &nvlinks))
            return no_link(in, gpu, column);
        if (gp_span_is_any_case(in->at.word, "X") != (column == gpu))
            return expected(in,
                            gp_format(in->arena, "GPU%u's X in its own column and no other", gpu));
        if (column < in->matrix->gpu_count)
            in->matrix->links[gpu][column] = (uint8_t)nvlinks;
    }
    if (!is_link(in->at.word, &nvlinks))
        return NULL;
    if (gpu > 0 && in->at.line != in->at.previous)
        return "this row has lost the name of its GPU";
    if (gpu > 0)
        return gp_format(in->arena, "the row of GPU%u has more than %u links", gpu, in->devices);
    return blame(in, in->header_line,
                 gp_format(in->arena,
                           "the column names have lost one: they are for %u devices, but the row "
                           "of GPU0 has more links",
                           in->devices));
}

/* Passes over what follows CPU Affinity in the row before, and what precedes this row's name. */
static const char *find_row(reader *in, uint32_t gpu)
{
    uint64_t number;
    for (; in->at.word.length && !is_numbered(in->at.word, "GPU", &number); matrix_advance(&in->at))
        if (is_link(in->at.word, &number))
            return gp_format(in->arena, "expected the row of GPU%u, but this is not it", gpu);
    if (!in->at.word.length)
        in->at.line = in->row_line[gpu - 1];
    if (!is_gpu(in->at.word, gpu))
        return expected(in, gp_format(in->arena, "the row of GPU%u", gpu));
    in->row_line[gpu] = in->at.line;
    matrix_advance(&in->at);
    return NULL;
}

static const char *read_row(reader *in, uint32_t gpu)
{
    const char *fault = find_row(in, gpu);
    if (!fault)
        fault = read_links(in, gpu);
    if (fault)
        return fault;
    for (uint32_t other = 0; other < gpu; other++)
        if (in->matrix->links[gpu][other] != in->matrix->links[other][gpu])
            return blame(in, in->row_line[gpu],
                         gp_format(in->arena,
                                   "the rows of GPU%u and GPU%u disagree on their link; the "
                                   "first is on line %u",
                                   other, gpu, in->row_line[other]));
    return read_affinity(in, gpu);
}

/* A row that has lost its CPU Affinity has nothing there, or the number of its NUMA node. */
static const char *find_lost_affinity(reader *in)
{
    const gpu_matrix *matrix = in->matrix;
    bool some_row_has_list = false;
    for (uint32_t gpu = 0; gpu < matrix->gpu_count; gpu++)
        some_row_has_list |= matrix->affinity[gpu].count > 1;
    for (uint32_t gpu = 0; some_row_has_list && gpu < matrix->gpu_count; gpu++)
        if (in->lacks_affinity[gpu] || matrix->affinity[gpu].count == 1)
            return blame(in, in->row_line[gpu],
                         gp_format(in->arena,
                                   "the row of GPU%u lacks the list of CPUs that other rows have "
                                   "under CPU Affinity",
                                   gpu));
    return NULL;
}

/* Reading the first of two would silently describe the wrong node. `topo -p2p` is no matrix. */
static const char *refuse_more(reader *in)
{
    uint32_t gpus = in->matrix->gpu_count;
    for (; in->at.word.length; matrix_advance(&in->at)) {
        uint64_t number;
        if (in->at.line <= in->row_line[gpus - 1] + 1 && is_row(in->at, &number) && number == gpus)
            return gp_format(in->arena, "GPU%u has a row, but no column", gpus);
        matrix_cursor third = in->at;
        matrix_advance(&third);
        matrix_advance(&third);
        if (is_first_row(in->at) && is_link(third.word, &number))
            return "a second matrix starts here; give one node's at a time";
    }
    return NULL;
}

const char *matrix_read(gp_span text, gp_arena *arena, gpu_matrix *matrix, uint32_t *line)
{
    reader in = {.at = {.rest = text, .line = 1}, .arena = arena, .matrix = matrix};
    *matrix = (gpu_matrix){0};
    matrix_advance(&in.at);
    const char *fault = find_header(&in);
    if (!fault)
        fault = read_header(&in);
    for (uint32_t gpu = 0; !fault && gpu < matrix->gpu_count; gpu++)
        fault = read_row(&in, gpu);
    if (!fault)
        fault = find_lost_affinity(&in);
    if (!fault)
        fault = refuse_more(&in);
    *line = in.at.line;
    return fault;
}
