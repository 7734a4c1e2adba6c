/* Reads lines from a file, a pipe or memory, and decodes them. */
#include <fcntl.h>
#include <iconv.h>

#include "common.h"

enum { MAX_UTF16_BYTES = 1 << 30 };

const char *cli_path_beside(const char *path, const char *name)
{
    const char *slash = strrchr(path, '/');
    return cli_format("%.*s%s", slash ? (int)(slash + 1 - path) : 0, path, name);
}

cli_input cli_input_open(const char *path)
{
    bool standard = !strcmp(path, "-");
    const char *name = standard ? "<stdin>" : cli_safe(path);
    FILE *file =
        standard ? fdopen(fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0), "r") : fopen(path, "re");
    struct stat status;
    if (!file || (fstat(fileno(file), &status) == 0 && S_ISDIR(status.st_mode)))
        cli_fail("cannot read %s: %s", name, strerror(file ? EISDIR : errno));
    return (cli_input){.name = name, .file = file};
}

cli_input cli_input_over(const char *name, gp_span bytes)
{
    char *start = (char *)(bytes.length ? bytes.start : "");
    return (cli_input){.name = name, .file = cli_need(fmemopen(start, bytes.length, "r"))};
}

void cli_input_close(cli_input *input)
{
    fclose(input->file);
    free(input->buffer);
}

/* Windows saves UTF-16, with a mark whose first byte is in no UTF-8. */
static void convert_if_utf16(cli_input *input)
{
    if (ungetc(getc(input->file), input->file) < 0xfe)
        return;
    gp_span bytes = cli_input_bytes(input, MAX_UTF16_BYTES);
    size_t room = 2 * bytes.length;
    char *text = CLI_NEW(char, room), *end = text;
    iconv_t converter = iconv_open("UTF-8", "UTF-16");
    size_t converted = iconv(converter, (char **)&bytes.start, &bytes.length, &end, &room);
    iconv_close(converter);
    if (converted == SIZE_MAX)
        cli_input_fail(input, "cannot read it as UTF-16; save it as UTF-8");
    fclose(input->file);
    input->file = cli_input_over(input->name, (gp_span){text, (size_t)(end - text)}).file;
}

/* Reads as far as the next LF. */
static bool refill(cli_input *input)
{
    if (!input->buffer)
        convert_if_utf16(input);
    ssize_t length = getline(&input->buffer, &input->capacity, input->file);
    if (length < 0 && !feof(input->file))
        cli_input_fail(input, "cannot read it: %s", strerror(errno));
    if (length < 0)
        return false;
    length -= input->buffer[length - 1] == '\n';
    if (length && input->buffer[length - 1] == '\r' && !input->keeps_returns)
        length--;
    input->pending = (gp_span){input->buffer, (size_t)length};
    return true;
}

bool cli_input_line(cli_input *input, gp_span *line)
{
    gp_span *rest = &input->pending;
    if (!rest->start && !refill(input))
        return false;
    const char *end = input->keeps_returns ? NULL : memchr(rest->start, '\r', rest->length);
    *line = gp_span_take(rest, end ? (size_t)(end - rest->start) : rest->length);
    if (!gp_span_skip(rest, "\r"))
        rest->start = NULL;
    ((char *)line->start)[line->length] = '\0';
    if (++input->line == 1)
        gp_span_skip(line, CLI_BYTE_ORDER_MARK);
    bool minds_nul = !input->forgives_nul || input->line == 1;
    if (minds_nul && strlen(line->start) < line->length)
        cli_input_fail(input, "this line holds a NUL byte, so the file is not plain text; unpack a "
                              "compressed file first, and save UTF-16 as UTF-8");
    if (line->length > CLI_MAX_LINE_BYTES)
        cli_input_fail(input, "this line is longer than %u MiB", CLI_MAX_LINE_BYTES >> 20);
    return true;
}

gp_span cli_input_bytes(cli_input *input, size_t limit)
{
    gp_text text = cli_text();
    for (char block[BUFSIZ]; !feof(input->file);) {
        gp_text_add_span(&text, (gp_span){block, fread(block, 1, sizeof(block), input->file)});
        cli_need_arena(&cli_arena);
        if (ferror(input->file))
            cli_input_fail(input, "cannot read it: %s", strerror(errno));
        if (text.length > limit)
            cli_input_fail(input, "it is larger than the limit of %zu bytes", limit);
    }
    return (gp_span){gp_text_string(&text), text.length};
}
