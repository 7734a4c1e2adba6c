/* Splits a line into words, with quotes, backslashes and # comments. */
#ifndef CLI_WORDS_H
#define CLI_WORDS_H

#include "input.h"

#define CLI_NO_BREAK_SPACE "\xc2\xa0" /* it comes with text copied from a web page */

typedef enum {
    CLI_SHELL_WORDS,  /* # starts a comment only at the start of a word; any space divides */
    CLI_SBATCH_WORDS, /* # does so anywhere, \ works in any quotes, and an empty word ends all */
} cli_quoting;

/* Adds the words of `line` to `words`. An open quote is an error of `input`. */
bool cli_split_words(cli_input *input, gp_span line, cli_quoting quoting, gp_arena *arena,
                     gp_names *words);

#endif
