/* Finds the directives that sbatch would, and warns of those that it would pass over. */
#include "job.h"

enum { MAX_SCRIPT_BYTES = 512 << 20 }; /* as in sbatch */

typedef struct {
    cli_input *input;
    cli_script script;
    cli_quoting quoting;
    size_t first_command; /* its line; sbatch reads no directive after it */
    bool saw_foreign;
} reader;

#define WARN(read, ...)                                                        \
    cli_warning("%s: %s", cli_place((read)->input->name, (read)->input->line), \
                cli_format(__VA_ARGS__))

static void read_directive(reader *read, gp_span rest)
{
    if (strstr(rest.start, CLI_NO_BREAK_SPACE))
        WARN(read, "this line holds a no-break space, which is no blank to sbatch");
    if (cli_skip_hetjob(&rest)) {
        CLI_APPEND(&read->script, (cli_directives){0});
        if (gp_span_trim(rest).length && gp_span_trim(rest).start[0] != '#')
            WARN(read, "sbatch ignores what follows hetjob on its line");
        return;
    }
    cli_directives *last = &read->script.items[read->script.count - 1];
    gp_names words = cli_split_words(read->input, rest, read->quoting);
    GP_EACH (word, words) {
        CLI_APPEND(&last->words, word);
        cli_names_printf(&last->places, "%s:%zu", read->input->name, read->input->line);
    }
}

static bool looks_like_directive(gp_span text)
{
    return gp_span_is_any_case(gp_span_take(&text, strlen("#SBATCH")), "#SBATCH") &&
           gp_span_trim(text).start[0] == '-';
}

static void read_line(reader *read, gp_span line)
{
    gp_span text = gp_span_trim(line);
    if (!read->first_command && (gp_span_skip(&line, "#SBATCH") || gp_span_skip(&line, "#SLURM"))) {
        read_directive(read, line);
    } else if (looks_like_directive(text) && read->first_command) {
        WARN(read, "sbatch ignores this line: it follows the command on line %zu",
             read->first_command);
    } else if (looks_like_directive(text)) {
        WARN(read, "sbatch ignores this line: #SBATCH must start it, in capitals");
    } else if (gp_span_skip(&line, "#PBS ") || gp_span_skip(&line, "#BSUB ")) {
        if (!read->saw_foreign)
            WARN(read, "sbatch also reads #PBS and #BSUB lines, which are left out here");
        read->saw_foreign = true;
    } else if (!read->first_command && text.length && text.start[0] != '#') {
        read->first_command = read->input->line;
    }
}

/* Why sbatch would make nothing of this file, or NULL. */
static const char *flaw_in(gp_span bytes)
{
    if (gp_span_skip(&bytes, CLI_BYTE_ORDER_MARK))
        return "it starts with a byte-order mark; save it without one";
    if (memchr(bytes.start, '\0', bytes.length))
        return "it is UTF-16; save it as UTF-8";
    bool ends_in_cr = strchr(bytes.start, '\r') && !strchr(bytes.start, '\n');
    if (ends_in_cr || strstr(bytes.start, "\r\n"))
        return "its lines end in CRLF or CR; save it with Unix line ends";
    if (!gp_span_skip(&bytes, "#!"))
        return "its first line must name an interpreter, as #!/bin/bash does";
    return NULL;
}

cli_script cli_script_read(cli_input *input, uint32_t release)
{
    reader read = {input, .quoting = release >= 2405 ? CLI_SBATCH_WORDS : CLI_OLD_SBATCH_WORDS};
    CLI_APPEND(&read.script, (cli_directives){0});
    gp_span bytes = cli_input_bytes(input, MAX_SCRIPT_BYTES);

    /* A file that sbatch takes is read as it would be; any other, as it was meant. */
    const char *flaw = flaw_in(bytes);
    cli_input_close(input);
    *input = cli_input_over(input->name, bytes);
    input->keeps_returns = !flaw;
    bool has_text = false;
    for (gp_span line; cli_input_line(input, &line);) {
        has_text |= gp_span_trim(line).length > 0;
        read_line(&read, line);
    }
    if (!has_text)
        cli_fault_at(input->name, 0, "the script is empty");
    if (flaw)
        cli_warning("%s: sbatch will not take this file: %s", input->name, flaw);
    return read.script;
}
