/*
 * Text as people really save it, a line at a time: UTF-8, or UTF-16 with a byte-order mark, and
 * with any system's line ends. UTF-8 streams, so such a file may be of any size.
 */
#ifndef CLI_INPUT_H
#define CLI_INPUT_H

#include "command.h"

enum { CLI_MAX_LINE_BYTES = 4 << 20 };

typedef struct {
    const char *name;  /* for messages */
    size_t line;       /* the number of the line last read, from 1 */
    const char *error; /* the first, as "name:line: error: text"; no line is read after it */
    FILE *file;

    /* For the caller to set. */
    bool keeps_returns; /* only LF ends a line, and CR is part of it */
    bool forgives_nul;  /* after the first line: a crash leaves them in a log */

    /* Private. */
    gp_arena arena;
    char *buffer;
    size_t capacity;
    gp_span pending; /* what follows a CR in the buffer */
} cli_input;

/* The file `name` in the folder that `path` is in. */
const char *cli_path_beside(const char *path, const char *name, gp_arena *arena);

/* Opens a file, or standard input for "-". Where it cannot, it says why, and returns false. */
bool cli_input_open(cli_input *input, const char *path);

/* Reads from memory, which it borrows. It too must be closed. */
cli_input cli_input_over(const char *name, gp_span bytes);

/*
 * The next line as terminated UTF-8, without its line end; it lasts until the next call. False at
 * the end, or after an error.
 */
bool cli_input_line(cli_input *input, gp_span *line);

/* Instead of lines: all the bytes as they are, in `arena`. More than `limit` is an error. */
bool cli_input_bytes(cli_input *input, size_t limit, gp_arena *arena, gp_span *bytes);

/* Records an error, as gp_format would, at the current line (set `line` to 0 for none). False. */
bool cli_input_fail(cli_input *input, const char *format, ...) GP_PRINTF(2);

/* Prints the error, if there is one, and frees the input. CLI_FAULTS after an error. */
cli_status cli_input_close(cli_input *input);

/* The same without a word, for a caller that has its own use for the error. */
void cli_input_discard(cli_input *input);

#endif
