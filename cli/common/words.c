/* The two kinds of quoting that we read: a shell's, and that of #SBATCH lines. */
#include "words.h"

#include <string.h>

#include "output.h"

/* Removes one blank from the front of `rest`, if it starts with one. */
static bool skip_blank(gp_span *rest, cli_quoting quoting)
{
    if (!rest->length || (*rest->start != ' ' && (*rest->start < '\t' || *rest->start > '\r')))
        return quoting == CLI_SHELL_WORDS && gp_span_skip(rest, CLI_NO_BREAK_SPACE);
    *rest = (gp_span){rest->start + 1, rest->length - 1};
    return true;
}

static bool escapes(gp_span rest, char quote, cli_quoting quoting)
{
    if (rest.start[0] != '\\' || rest.length < 2)
        return false;
    return quoting == CLI_SBATCH_WORDS || !quote ||
           (quote == '"' && strchr("\"\\$`", rest.start[1]));
}

/* Moves one word from `rest` to `word`. Returns the quote that is still open, or 0. */
static char take_word(gp_span *rest, cli_quoting quoting, gp_text *word)
{
    char quote = 0;
    for (; rest->length; *rest = (gp_span){rest->start + 1, rest->length - 1}) {
        char c = rest->start[0];
        if (!quote && (skip_blank(rest, quoting) || (c == '#' && quoting == CLI_SBATCH_WORDS)))
            break;
        if (escapes(*rest, quote, quoting)) {
            *rest = (gp_span){rest->start + 1, rest->length - 1};
            gp_text_add_span(word, (gp_span){rest->start, 1});
        } else if (quote && c == quote) {
            quote = 0;
        } else if (!quote && (c == '"' || c == '\'')) {
            quote = c;
        } else {
            gp_text_add_span(word, (gp_span){rest->start, 1});
        }
    }
    return quote;
}

bool cli_split_words(cli_input *input, gp_span line, cli_quoting quoting, gp_arena *arena,
                     gp_names *words)
{
    while (line.length && line.start[0] != '#') {
        if (skip_blank(&line, quoting))
            continue;
        gp_text word = gp_text_in(arena);
        char quote = take_word(&line, quoting, &word);
        if (quote)
            return cli_input_fail(input, "a %s is never closed", quote == '"' ? "\"" : "'");
        if (!word.length && quoting == CLI_SBATCH_WORDS)
            break;
        cli_names_add(words, gp_text_string(&word), arena);
    }
    return true;
}
