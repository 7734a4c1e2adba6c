/* Splits a line into words, with quotes, backslashes and # comments. */
#ifndef CLI_WORDS_H
#define CLI_WORDS_H

#include "input.h"

#define CLI_NO_BREAK_SPACE "\xc2\xa0" /* it comes with text copied from a web page */

typedef enum {
    /* # starts a comment only at the start of a word, and any space divides. */
    CLI_SHELL_WORDS,
    /* # does so anywhere, \ works in any quotes, and "hetjob" or an empty word ends the line. */
    CLI_SBATCH_WORDS,
    /* The same before Slurm 24.05, where no backslash keeps a space from ending a word. */
    CLI_OLD_SBATCH_WORDS,
} cli_quoting;

/* Removes the first word of `text`, if it is one that divides a script's heterogeneous job. */
bool cli_skip_hetjob(gp_span *text);

/* Adds the words of `line` to `words`. An open quote is an error of `input`. */
bool cli_split_words(cli_input *input, gp_span line, cli_quoting quoting, gp_arena *arena,
                     gp_names *words);

#endif
