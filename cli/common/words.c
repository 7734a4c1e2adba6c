/* Splits a line into words by the two kinds of quoting that we read: a shell's, and sbatch's. */
#include <ctype.h>

#include "common.h"

static char take(gp_span *rest)
{
    return *gp_span_take(rest, 1).start;
}

static bool at_blank(gp_span rest)
{
    return rest.length && isspace((unsigned char)*rest.start);
}

static bool skip_blank(gp_span *rest, cli_quoting quoting)
{
    if (at_blank(*rest))
        return take(rest);
    return quoting == CLI_SHELL_WORDS && gp_span_skip(rest, CLI_NO_BREAK_SPACE);
}

/* Adds what a backslash stands for, and takes what it escapes from `rest`. */
static void unescape(gp_span *rest, char quote, cli_quoting quoting, gp_text *word)
{
    bool escapes = rest->length > 0;
    if (quoting == CLI_SHELL_WORDS)
        escapes &= !quote || (quote == '"' && strchr("\"\\$`", *rest->start));
    else if (!quote && at_blank(*rest))
        escapes = quoting == CLI_SBATCH_WORDS && *rest->start == ' ';
    if (escapes)
        gp_text_printf(word, "%c", take(rest));
    else if (quoting == CLI_SHELL_WORDS)
        gp_text_add(word, "\\");
}

/* Moves one word from `rest` to `word`. Returns the quote that is still open, or 0. */
static char take_word(gp_span *rest, cli_quoting quoting, gp_text *word)
{
    char quote = 0;
    while (rest->length) {
        bool at_comment = quoting != CLI_SHELL_WORDS && *rest->start == '#';
        if (!quote && (at_comment || skip_blank(rest, quoting)))
            break;
        char c = take(rest);
        if (c == '\\')
            unescape(rest, quote, quoting, word);
        else if (c == quote)
            quote = 0;
        else if (!quote && (c == '"' || c == '\''))
            quote = c;
        else
            gp_text_add_span(word, (gp_span){&c, 1});
    }
    return quote;
}

bool cli_skip_hetjob(gp_span *text)
{
    gp_span rest = gp_span_trim(*text), word = gp_span_until(&rest, " \t\n\v\f\r");
    if (!gp_span_is_any_case(word, "hetjob") && !gp_span_is_any_case(word, "packjob"))
        return false;
    *text = rest;
    return true;
}

gp_names cli_split_words(const cli_input *input, gp_span line, cli_quoting quoting)
{
    gp_names words = {0};
    bool for_sbatch = quoting != CLI_SHELL_WORDS;
    while (line.length && line.start[0] != '#') {
        if (skip_blank(&line, quoting))
            continue;
        if (for_sbatch && cli_skip_hetjob(&line))
            break;
        if (for_sbatch && line.start[0] == ':')
            cli_input_fail(input, "no word may start with ':'; #SBATCH hetjob divides a job");
        gp_text word = cli_text();
        char quote = take_word(&line, quoting, &word);
        if (quote)
            cli_input_fail(input, "a %c is never closed", quote);
        if (for_sbatch && !word.length)
            break;
        CLI_APPEND(&words, gp_text_string(&word));
    }
    return words;
}
