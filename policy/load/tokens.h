/* JSON text: its tokens, each with its line and column, and whether it is JSON at all. */
#ifndef GP_TOKENS_H
#define GP_TOKENS_H

#include "findings.h"

typedef struct {
    gp_span text; /* a string with its quotes, one of {}[],: or a bare word; empty at the end */
    gp_place place;
} gp_token;

typedef struct {
    gp_span rest;
    gp_place place; /* of the first byte of `rest` */
} gp_scanner;

gp_scanner gp_scanner_over(gp_span text);
gp_token gp_scanner_next(gp_scanner *scanner);

/* Whether a token starts with one of these bytes. */
bool gp_token_is(gp_token token, const char *first_bytes);

/* The place of byte number `offset`, counted from 0. */
gp_place gp_place_at(gp_span text, size_t offset);

/* True for one JSON value. Otherwise it adds the first fault. `text` has no byte-order mark. */
bool gp_syntax_check(gp_span text, gp_findings *findings);

#endif
