/* Reads lines from a file, a pipe or memory, and decodes them. */
#include <errno.h>
#include <fcntl.h>
#include <iconv.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common.h"

enum { MAX_UTF16_BYTES = 1 << 30 };

const char *cli_path_beside(const char *path, const char *name, gp_arena *arena)
{
    const char *slash = strrchr(path, '/');
    return gp_format(arena, "%.*s%s", slash ? (int)(slash + 1 - path) : 0, path, name);
}

cli_input cli_input_over(const char *name, gp_span bytes)
{
    char *start = (char *)(bytes.length ? bytes.start : "");
    return (cli_input){.name = name, .file = cli_need(fmemopen(start, bytes.length, "r"))};
}

bool cli_input_open(cli_input *input, const char *path)
{
    bool standard = !strcmp(path, "-");
    FILE *file =
        standard ? fdopen(fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0), "r") : fopen(path, "re");
    int error = file ? EISDIR : errno;
    struct stat status;
    *input = (cli_input){.name = standard ? "<stdin>" : path, .file = file};
    if (file && !(fstat(fileno(file), &status) == 0 && S_ISDIR(status.st_mode)))
        return true;
    cli_error("cannot read %s: %s", cli_safe(&input->arena, input->name), strerror(error));
    cli_input_discard(input);
    return false;
}

bool cli_input_fail(cli_input *input, const char *format, ...)
{
    if (input->error)
        return false;
    gp_text text = gp_text_in(&input->arena);
    gp_text_add(&text, cli_safe(&input->arena, input->name));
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

/* Windows saves UTF-16, with a mark whose first byte is in no UTF-8. */
static void convert_if_utf16(cli_input *input)
{
    gp_span bytes;
    int first = ungetc(getc(input->file), input->file);
    if (first < 0xfe || !cli_input_bytes(input, MAX_UTF16_BYTES, &input->arena, &bytes))
        return;
    size_t room = 2 * bytes.length;
    char *text = cli_need(gp_arena_alloc(&input->arena, room, 1)), *end = text;
    iconv_t converter = iconv_open("UTF-8", "UTF-16");
    if (iconv(converter, (char **)&bytes.start, &bytes.length, &end, &room) == SIZE_MAX)
        cli_input_fail(input, "cannot read it as UTF-16; save it as UTF-8");
    iconv_close(converter);
    fclose(input->file);
    input->file = cli_input_over(input->name, (gp_span){text, (size_t)(end - text)}).file;
}

/* Reads as far as the next LF. */
static bool refill(cli_input *input)
{
    ssize_t length = getline(&input->buffer, &input->capacity, input->file);
    if (length < 0)
        return !feof(input->file) && cli_input_fail(input, "cannot read it: %s", strerror(errno));
    length -= input->buffer[length - 1] == '\n';
    if (length && input->buffer[length - 1] == '\r' && !input->keeps_returns)
        length--;
    input->pending = (gp_span){input->buffer, (size_t)length};
    return true;
}

bool cli_input_line(cli_input *input, gp_span *line)
{
    if (!input->buffer)
        convert_if_utf16(input);
    if (input->error || (!input->pending.start && !refill(input)))
        return false;
    *line = input->pending;
    input->pending.start = NULL;
    const char *end = input->keeps_returns ? NULL : memchr(line->start, '\r', line->length);
    if (end) {
        input->pending = (gp_span){end + 1, line->length - (size_t)(end + 1 - line->start)};
        line->length = (size_t)(end - line->start);
    }
    ((char *)line->start)[line->length] = '\0';
    if (++input->line == 1)
        gp_span_skip(line, "\xef\xbb\xbf"); /* a byte-order mark */
    bool minds_nul = !input->forgives_nul || input->line == 1;
    if (minds_nul && strlen(line->start) < line->length)
        cli_input_fail(input, "this line holds a NUL byte, so the file is not plain text; unpack a "
                              "compressed file first, and save UTF-16 as UTF-8");
    if (line->length > CLI_MAX_LINE_BYTES)
        cli_input_fail(input, "this line is longer than %u MiB", CLI_MAX_LINE_BYTES >> 20);
    return !input->error;
}

bool cli_input_bytes(cli_input *input, size_t limit, gp_arena *arena, gp_span *bytes)
{
    gp_text text = gp_text_in(arena);
    char block[BUFSIZ];
    while (text.length <= limit && !feof(input->file) && !ferror(input->file)) {
        gp_text_add_span(&text, (gp_span){block, fread(block, 1, sizeof(block), input->file)});
        cli_need_arena(arena);
    }
    if (ferror(input->file))
        cli_input_fail(input, "cannot read it: %s", strerror(errno));
    if (text.length > limit)
        cli_input_fail(input, "it is larger than the limit of %ju bytes", (uint64_t)limit);
    *bytes = (gp_span){gp_text_string(&text), text.length};
    return !input->error;
}

void cli_input_discard(cli_input *input)
{
    if (input->file)
        fclose(input->file);
    free(input->buffer);
    gp_arena_free(&input->arena);
    *input = (cli_input){.name = input->name};
}

cli_status cli_input_close(cli_input *input)
{
    cli_status status = input->error ? CLI_FAULTS : CLI_GOOD;
    if (input->error)
        fprintf(stderr, "%s\n", input->error);
    cli_input_discard(input);
    return status;
}
