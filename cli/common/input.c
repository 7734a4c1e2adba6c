/* Reads lines from a file, a pipe or memory, and decodes them. */
#include "input.h"

#include <errno.h>
#include <fcntl.h>
#include <iconv.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "output.h"

#define UTF8_MARK "\xef\xbb\xbf"
enum { BLOCK_BYTES = 1 << 16, MAX_UTF16_BYTES = 1 << 30 };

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

/* Puts all that is left of the input into UTF-8. */
static void convert_from(cli_input *input, const char *encoding)
{
    gp_span bytes;
    if (!cli_input_bytes(input, MAX_UTF16_BYTES, &input->arena, &bytes))
        return;
    size_t room = 2 * bytes.length;
    char *text = cli_need(gp_arena_alloc(&input->arena, room, 1)), *end = text;
    iconv_t converter = iconv_open("UTF-8", encoding);
    if ((intptr_t)converter == -1) {
        cli_input_fail(input, "this machine cannot read UTF-16; save the file as UTF-8");
        return;
    }
    if (iconv(converter, (char **)&bytes.start, &bytes.length, &end, &room) == SIZE_MAX)
        cli_input_fail(input, "this UTF-16 text breaks off in the middle of a character");
    iconv_close(converter);
    input->pending = (gp_span){text, (size_t)(end - text)};
    input->bytes_read = 0;
}

/* Windows saves UTF-16, whose first character, a mark or ASCII, shows its byte order. */
static void start_text(cli_input *input)
{
    input->started = true;
    if (!fill(input, strlen(UTF8_MARK)))
        return;
    const char *first = input->pending.start;
    if (!memcmp(first, "\xff\xfe", 2) || (first[0] && !first[1]))
        convert_from(input, "UTF-16LE");
    else if (!memcmp(first, "\xfe\xff", 2) || (!first[0] && first[1]))
        convert_from(input, "UTF-16BE");
    gp_span_skip(&input->pending, UTF8_MARK);
}

static size_t length_before(gp_span text, char end)
{
    const char *found = memchr(text.start, end, text.length);
    return found ? (size_t)(found - text.start) : text.length;
}

/* Adds some of the pending input to the line. True where that ends it. */
static bool extend_line(cli_input *input)
{
    bool ends_crlf = input->after_return && input->pending.start[0] == '\n';
    take(input, ends_crlf);
    gp_span text = {input->pending.start, length_before(input->pending, '\n')};
    if (!input->keeps_returns)
        text.length = length_before(text, '\r');
    gp_text_add_span(&input->text, take(input, text.length));
    bool minds_nul = !input->forgives_nul || input->line == 1;
    if (minds_nul && length_before(text, '\0') < text.length)
        cli_input_fail(input, "this line holds a NUL byte, so the file is not plain text; unpack a "
                              "compressed file first");
    if (input->text.length > CLI_MAX_LINE_BYTES)
        cli_input_fail(input, "this line is longer than %u MiB", CLI_MAX_LINE_BYTES >> 20);
    bool ended = input->pending.length > 0;
    input->after_return = ended && take(input, 1).start[0] == '\r';
    return ended;
}

bool cli_input_line(cli_input *input, gp_span *line)
{
    if (!input->started)
        start_text(input);
    input->text.arena = &input->arena;
    input->text.length = 0;
    input->line++;

    bool ended = false;
    while (!ended && !input->error && fill(input, 1))
        ended = extend_line(input);
    cli_need_arena(&input->arena);
    *line = (gp_span){input->text.length ? input->text.bytes : "", input->text.length};
    if (!input->error && (ended || line->length))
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
