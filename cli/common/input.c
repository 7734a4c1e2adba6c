/* Reads lines from a file, a pipe or memory, and decodes them. */
#include "input.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "output.h"

enum { BLOCK_BYTES = 1 << 16, LONGEST_CHARACTER = 4 };

cli_input cli_input_from(const char *name, int fd)
{
    return (cli_input){.name = name, .fd = fd, .pending = {"", 0}};
}

cli_input cli_input_over(const char *name, gp_span bytes)
{
    return (cli_input){.name = name, .fd = -1, .pending = bytes};
}

bool cli_input_open(cli_input *input, const char *path)
{
    bool standard = !strcmp(path, "-");
    int fd = standard ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0) : open(path, O_RDONLY | O_CLOEXEC);
    int error = errno;
    struct stat status;
    *input = cli_input_from(standard ? "<stdin>" : path, fd);
    if (fd >= 0 && !(fstat(fd, &status) == 0 && S_ISDIR(status.st_mode)))
        return true;
    cli_error("cannot read %s: %s", cli_printable(&input->arena, gp_span_of(input->name)),
              strerror(fd < 0 ? error : EISDIR));
    cli_input_discard(input);
    return false;
}

bool cli_input_fail(cli_input *input, const char *format, ...)
{
    if (input->error)
        return false;
    gp_text text = gp_text_in(&input->arena);
    gp_text_add(&text, cli_printable(&input->arena, gp_span_of(input->name)));
    if (input->line)
        gp_text_printf(&text, ":%ju", (uint64_t)input->line);
    gp_text_add(&text, ": error: ");
    va_list values;
    va_start(values, format);
    gp_text_vprintf(&text, format, values);
    va_end(values);
    input->error = gp_text_string(&text);
    return false;
}

static void close_file(cli_input *input)
{
    if (input->fd >= 0)
        close(input->fd);
    input->fd = -1;
}

/* Reads on until `wanted` bytes are pending. False where the input ends before that. */
static bool fill(cli_input *input, size_t wanted)
{
    while (input->pending.length < wanted && input->fd >= 0) {
        if (!input->block)
            input->block = cli_need(gp_arena_alloc(&input->arena, BLOCK_BYTES, 1));
        size_t kept = input->pending.length;
        input->pending.start = memmove(input->block, input->pending.start, kept);
        ssize_t count = read(input->fd, input->block + kept, BLOCK_BYTES - kept);
        if (count < 0 && errno == EINTR)
            continue;
        if (count < 0)
            cli_input_fail(input, "cannot read it: %s", strerror(errno));
        if (count <= 0)
            close_file(input);
        else
            input->pending.length += (size_t)count;
    }
    return input->pending.length >= wanted;
}

static gp_span take(cli_input *input, size_t count)
{
    gp_span taken = {input->pending.start, count};
    input->pending = (gp_span){taken.start + count, input->pending.length - count};
    input->bytes_read += count;
    return taken;
}

static bool starts_with(const cli_input *input, const char *bytes, size_t length)
{
    return input->pending.length >= length && !memcmp(input->pending.start, bytes, length);
}

static void detect_encoding(cli_input *input)
{
    static const struct {
        const char *magic;
        size_t length;
        const char *what;
    } unreadable[] = {
        {"\xff\xfe\0\0", 4, "UTF-32 text; save it as UTF-8"},
        {"\0\0\xfe\xff", 4, "UTF-32 text; save it as UTF-8"},
        {"\x1f\x8b", 2, "compressed with gzip; unpack it first"},
        {"\xfd\x37zX", 4, "compressed with xz; unpack it first"},
        {"\x28\xb5\x2f\xfd", 4, "compressed with zstd; unpack it first"},
        {"PK\3\4", 4, "a zip archive or a spreadsheet; save it as plain text"},
    };
    bool has_pair = fill(input, LONGEST_CHARACTER) || input->pending.length >= 2;
    for (size_t i = 0; i < GP_COUNT_OF(unreadable); i++)
        if (starts_with(input, unreadable[i].magic, unreadable[i].length))
            cli_input_fail(input, "this file is %s", unreadable[i].what);

    const char *first = input->pending.start;
    if (gp_span_skip(&input->pending, "\xef\xbb\xbf"))
        input->encoding = CLI_UTF8_BOM;
    else if (gp_span_skip(&input->pending, "\xff\xfe") || (has_pair && first[0] && !first[1]))
        input->encoding = CLI_UTF16_LE;
    else if (gp_span_skip(&input->pending, "\xfe\xff") || (has_pair && !first[0] && first[1]))
        input->encoding = CLI_UTF16_BE;
    else
        input->encoding = CLI_UTF8;
}

static uint32_t take_unit(cli_input *input)
{
    const unsigned char *bytes = (const unsigned char *)take(input, 2).start;
    return input->encoding == CLI_UTF16_LE ? bytes[1] << 8 | bytes[0] : bytes[0] << 8 | bytes[1];
}

static void add_character(gp_text *text, uint32_t point)
{
    static const unsigned char leads[] = {0, 0, 0xc0, 0xe0, 0xf0};
    char bytes[LONGEST_CHARACTER];
    size_t length = point < 0x80 ? 1 : point < 0x800 ? 2 : point < 0x10000 ? 3 : 4;
    for (size_t i = length - 1; i > 0; i--, point >>= 6)
        bytes[i] = (char)(0x80 | (point & 0x3f));
    bytes[0] = (char)(leads[length] | point);
    gp_text_add_span(text, (gp_span){bytes, length});
}

static bool ends_line(uint32_t point)
{
    return point == '\n' || point == '\r' || point == '\0';
}

enum { NO_END = -1 };

/* Each adds some of the pending input to the line, and returns what ended the line, or NO_END. */
static int read_utf8(cli_input *input)
{
    size_t length = 0;
    while (length < input->pending.length && !ends_line(input->pending.start[length] & 0xff))
        length++;
    gp_text_add_span(&input->text, take(input, length));
    return input->pending.length ? take(input, 1).start[0] : NO_END;
}

static int read_utf16(cli_input *input)
{
    bool whole = fill(input, 2);
    uint32_t point = whole ? take_unit(input) : 0;
    if ((point & 0xf800) == 0xd800) {
        uint32_t second = point < 0xdc00 && fill(input, 2) ? take_unit(input) : 0;
        whole = (second & 0xfc00) == 0xdc00;
        point = 0x10000 + ((point & 0x3ff) << 10 | (second & 0x3ff));
    }
    if (!whole)
        cli_input_fail(input, "this UTF-16 text breaks off in the middle of a character");
    else if (ends_line(point))
        return (int)point;
    else
        add_character(&input->text, point);
    return NO_END;
}

bool cli_input_line(cli_input *input, gp_span *line)
{
    if (input->encoding == CLI_UNSEEN)
        detect_encoding(input);
    input->text.arena = &input->arena;
    input->text.length = 0;
    input->line++;

    int end = NO_END;
    while (end == NO_END && !input->error && fill(input, 1)) {
        end = input->encoding >= CLI_UTF16_LE ? read_utf16(input) : read_utf8(input);
        if (end == '\n' && input->after_return && !input->text.length)
            end = NO_END;
        input->after_return = end == '\r';
        input->saw_return |= end == '\r';
        if (end == '\0')
            cli_input_fail(input, "this line holds a NUL byte, so the file is not plain text");
        if (input->text.length > CLI_MAX_LINE_BYTES)
            cli_input_fail(input, "this line is longer than %u MiB", CLI_MAX_LINE_BYTES >> 20);
    }
    cli_need_arena(&input->arena);
    *line = (gp_span){input->text.length ? input->text.bytes : "", input->text.length};
    if (!input->error && (end != NO_END || line->length))
        return true;
    input->line--;
    return false;
}

bool cli_input_bytes(cli_input *input, size_t limit, gp_arena *arena, gp_span *bytes)
{
    gp_text text = gp_text_in(arena);
    while (text.length <= limit && fill(input, 1))
        gp_text_add_span(&text, take(input, input->pending.length));
    cli_need_arena(arena);
    if (text.length > limit)
        cli_input_fail(input, "it is larger than the limit of %ju bytes", (uint64_t)limit);
    *bytes = (gp_span){gp_text_string(&text), text.length};
    return !input->error;
}

void cli_input_discard(cli_input *input)
{
    close_file(input);
    gp_arena_free(&input->arena);
    *input = cli_input_over(input->name, gp_span_of(NULL));
}

cli_status cli_input_close(cli_input *input)
{
    cli_status status = input->error ? CLI_FAULTS : CLI_GOOD;
    if (input->error)
        fprintf(stderr, "%s\n", input->error);
    cli_input_discard(input);
    return status;
}
