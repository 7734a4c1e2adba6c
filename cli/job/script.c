/* Finds the directives that sbatch would, and warns of those that it would pass over. */
#include <string.h>

#include "typed.h"

enum { MAX_SCRIPT_BYTES = 512 << 20 }; /* as in sbatch */

typedef struct {
    cli_input *input;
    gp_arena *arena;
    cli_script *script;
    cli_quoting quoting;
    size_t first_command; /* its line; sbatch reads no directive after it */
    bool saw_foreign;
} reader;

static void warn(reader *read, size_t line, const char *sentence)
{
    const char *name = cli_safe(read->arena, read->input->name);
    const char *place = line ? gp_format(read->arena, "%s:%zu", name, line) : name;
    cli_names_printf(&read->script->warnings, read->arena, "%s: %s", place, sentence);
}

static void read_directive(reader *read, gp_span rest)
{
    gp_names words = {0};
    if (strstr(rest.start, CLI_NO_BREAK_SPACE))
        warn(read, read->input->line,
             "this line holds a no-break space, which is no blank to sbatch");
    if (cli_skip_hetjob(&rest)) {
        GP_APPEND(read->arena, read->script, (cli_directives){0});
        if (gp_span_trim(rest).length && gp_span_trim(rest).start[0] != '#')
            warn(read, read->input->line, "sbatch ignores what follows hetjob on its line");
        return;
    }
    cli_split_words(read->input, rest, read->quoting, read->arena, &words);
    for (size_t i = 0; i < words.count; i++) {
        cli_directives *last = &read->script->items[read->script->count - 1];
        last->lines =
            cli_need(gp_arena_grow(read->arena, last->lines, last->words.count, sizeof(size_t)));
        last->lines[last->words.count] = read->input->line;
        cli_names_add(&last->words, words.items[i], read->arena);
    }
}

static bool looks_like_directive(gp_span text)
{
    const size_t length = strlen("#SBATCH");
    return text.length > length && gp_span_is_any_case((gp_span){text.start, length}, "#SBATCH") &&
           gp_span_trim((gp_span){text.start + length, text.length - length}).start[0] == '-';
}

static void read_line(reader *read, gp_span line)
{
    size_t number = read->input->line;
    gp_span text = gp_span_trim(line);
    if (!read->first_command && (gp_span_skip(&line, "#SBATCH") || gp_span_skip(&line, "#SLURM"))) {
        read_directive(read, line);
    } else if (looks_like_directive(text)) {
        warn(read, number,
             read->first_command
                 ? gp_format(read->arena,
                             "sbatch ignores this line: it follows the command on line %ju",
                             (uint64_t)read->first_command)
                 : "sbatch ignores this line: #SBATCH must start it, in capitals");
    } else if (gp_span_skip(&line, "#PBS ") || gp_span_skip(&line, "#BSUB ")) {
        if (!read->saw_foreign)
            warn(read, number, "sbatch also reads #PBS and #BSUB lines, which are left out here");
        read->saw_foreign = true;
    } else if (!read->first_command && text.length && text.start[0] != '#') {
        read->first_command = number;
    }
}

/* Why sbatch would make nothing of this file, or NULL. */
static const char *flaw_in(gp_span bytes)
{
    if (gp_span_skip(&bytes, "\xef\xbb\xbf"))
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

bool cli_script_read(cli_input *input, uint32_t release, gp_arena *arena, cli_script *script)
{
    reader read = {.input = input, .arena = arena, .script = script};
    read.quoting = release >= 2405 ? CLI_SBATCH_WORDS : CLI_OLD_SBATCH_WORDS;
    *script = (cli_script){0};
    GP_APPEND(arena, script, (cli_directives){0});
    cli_need_arena(arena);
    gp_span bytes;
    if (!cli_input_bytes(input, MAX_SCRIPT_BYTES, arena, &bytes))
        return false;

    /* A file that sbatch takes is read as it would be; any other, as it was meant. */
    const char *flaw = flaw_in(bytes);
    cli_input_discard(input);
    *input = cli_input_over(input->name, bytes);
    input->keeps_returns = !flaw;
    bool has_text = false;
    for (gp_span line; cli_input_line(input, &line);) {
        has_text |= gp_span_trim(line).length > 0;
        read_line(&read, line);
    }
    if (!has_text && !input->error) {
        input->line = 0;
        cli_input_fail(input, "the script is empty");
    }
    if (flaw && !input->error)
        warn(&read, 0, gp_format(arena, "sbatch will not take this file: %s", flaw));
    return !input->error;
}
