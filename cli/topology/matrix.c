/*
 * Reads `nvidia-smi topo -m`. A matrix has often been through a terminal, an e-mail or a ticket,
 * which turn tabs into spaces, quote lines and wrap them. So it is read word by word, and lines
 * matter only for saying where a fault is.
 */
#include "matrix.h"

#include <string.h>

enum { MAX_CPU_NUMBER = 65535, MAX_NVLINKS = 255, MAX_WORDS_AFTER_AFFINITY = 2, ECHO_LIMIT = 40 };

typedef struct {
    gp_span rest;
    gp_span word; /* empty at the end of the text */
    uint32_t line;
} cursor;

typedef struct {
    cursor at;
    gp_arena *arena;
    gpu_matrix *matrix;
    uint32_t devices; /* columns of links: GPUs, then network cards */
    bool has_affinity;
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

static void advance(cursor *at)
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
static bool is_first_row(cursor at)
{
    if (!is_gpu(at.word, 0))
        return false;
    advance(&at);
    return gp_span_is_any_case(at.word, "X");
}

static const char *expected(const reader *in, const char *what)
{
    if (!in->at.word.length)
        return gp_format(in->arena, "the text ends where %s should be; copy the whole matrix",
                         what);
    gp_text text = gp_text_in(in->arena);
    gp_text_printf(&text, "expected %s, but found \"", what);
    gp_text_add_escaped(&text, in->at.word, ECHO_LIMIT);
    gp_text_add(&text, "\"");
    return gp_text_string(&text);
}

/* Moves to the header: the last "GPU0" before the first row. */
static const char *find_header(reader *in)
{
    cursor header = {0};
    for (; in->at.word.length && !is_first_row(in->at); advance(&in->at))
        if (is_gpu(in->at.word, 0))
            header = in->at;
    if (!in->at.word.length) {
        in->at.line = 0;
        return "no matrix here: no row starts with \"GPU0 X\", parted by tabs or spaces, as in "
               "the output of `nvidia-smi topo -m`";
    }
    if (!header.word.length)
        return "the line of column names above this row is missing";
    in->at = header;
    return NULL;
}

static const char *read_header(reader *in)
{
    for (; is_gpu(in->at.word, in->devices) && !is_first_row(in->at); advance(&in->at))
        if (++in->devices > MATRIX_MAX_GPUS)
            return gp_format(in->arena, "a node may have at most %u GPUs", MATRIX_MAX_GPUS);
    in->matrix->gpu_count = in->devices;
    for (; !is_first_row(in->at); advance(&in->at)) {
        uint64_t number;
        if (is_numbered(in->at.word, "GPU", &number))
            return expected(in, "the GPUs' columns in nvidia-smi's own order");
        in->has_affinity |= gp_span_is_any_case(in->at.word, "CPU");
        /* The dashes are the rule under a Markdown table's header. */
        in->devices += !in->has_affinity && !strchr("-:", in->at.word.start[0]);
    }
    return NULL;
}

static bool read_range(gp_span item, uint32_t *low, uint32_t *high)
{
    const char *dash = memchr(item.start, '-', item.length);
    gp_span from = {item.start, dash ? (size_t)(dash - item.start) : item.length};
    gp_span to = dash ? (gp_span){dash + 1, item.length - from.length - 1} : from;
    uint64_t first, last;
    if (!gp_read_count(from, &first) || !gp_read_count(to, &last) || first > last ||
        last > MAX_CPU_NUMBER)
        return false;
    *low = (uint32_t)first;
    *high = (uint32_t)last;
    return true;
}

static bool read_affinity(gp_span list, cpu_affinity *affinity)
{
    if (gp_span_is_any_case(list, "N/A"))
        return true;
    uint32_t low, high, next_free = 0;
    for (gp_span item; gp_span_next(&list, ',', &item); next_free = high + 1) {
        if (!read_range(item, &low, &high) || low < next_free)
            return false;
        if (affinity->runs == 0)
            *affinity = (cpu_affinity){.first = low, .run_length = high - low + 1};
        else if (affinity->runs == 1)
            affinity->stride = low - affinity->first;
        affinity->uneven |= high - low + 1 != affinity->run_length ||
                            low != affinity->first + affinity->runs * affinity->stride;
        affinity->runs++;
    }
    return affinity->runs > 0;
}

static const char *read_links(reader *in, uint32_t gpu)
{
    gpu_matrix *matrix = in->matrix;
    for (uint32_t column = 0; column < in->devices; column++, advance(&in->at)) {
        uint64_t nvlinks;
        if (!is_link(in->at.word, &nvlinks))
            return expected(in, gp_format(in->arena, "link %u of GPU%u's %u, such as NV4 or SYS",
                                          column + 1, gpu, in->devices));
        if (gp_span_is_any_case(in->at.word, "X") != (column == gpu))
            return expected(in,
                            gp_format(in->arena, "GPU%u's X in its own column and no other", gpu));
        if (column < gpu && nvlinks != matrix->nvlinks[column][gpu])
            return gp_format(in->arena, "the rows of GPU%u and GPU%u disagree on their link",
                             column, gpu);
        if (column < matrix->gpu_count)
            matrix->nvlinks[gpu][column] = (uint8_t)nvlinks;
    }
    return NULL;
}

static const char *read_row(reader *in, uint32_t gpu)
{
    /* NUMA Affinity and GPU NUMA ID, of the row before, add nothing to CPU Affinity. */
    for (int i = 0; i < MAX_WORDS_AFTER_AFFINITY && in->at.word.length; i++)
        if (gp_is_digit(in->at.word.start[0]) || gp_span_is_any_case(in->at.word, "N/A"))
            advance(&in->at);
    if (!is_gpu(in->at.word, gpu))
        return expected(in, gp_format(in->arena, "the row of GPU%u", gpu));
    uint32_t row_line = in->at.line;
    advance(&in->at);
    const char *fault = read_links(in, gpu);
    if (fault || !in->has_affinity)
        return fault;
    if (read_affinity(in->at.word, &in->matrix->affinity[gpu]))
        advance(&in->at);
    else if (in->at.word.length && (in->at.line == row_line || gp_is_digit(in->at.word.start[0])))
        return expected(in, gp_format(in->arena, "GPU%u's CPU Affinity, such as 0-23,48-71", gpu));
    return NULL;
}

/* Reading the first of two would silently describe the wrong node. `topo -p2p` is no matrix. */
static const char *refuse_more(reader *in)
{
    for (uint32_t last_row = in->at.line; in->at.word.length; advance(&in->at)) {
        cursor after = in->at;
        advance(&after);
        uint64_t nvlinks;
        if (in->at.line <= last_row + 1 && is_gpu(in->at.word, in->matrix->gpu_count) &&
            is_link(after.word, &nvlinks))
            return gp_format(in->arena, "GPU%u has a row, but no column", in->matrix->gpu_count);
        advance(&after);
        if (is_first_row(in->at) && is_link(after.word, &nvlinks))
            return "a second matrix starts here; give one node's at a time";
    }
    return NULL;
}

const char *matrix_read(gp_span text, gp_arena *arena, gpu_matrix *matrix, uint32_t *line)
{
    reader in = {.at = {.rest = text, .line = 1}, .arena = arena, .matrix = matrix};
    *matrix = (gpu_matrix){0};
    advance(&in.at);
    const char *fault = find_header(&in);
    if (!fault)
        fault = read_header(&in);
    for (uint32_t gpu = 0; !fault && gpu < matrix->gpu_count; gpu++)
        fault = read_row(&in, gpu);
    if (!fault)
        fault = refuse_more(&in);
    *line = in.at.line;
    return fault;
}
