/* The words of slurm.conf and of scontrol: "Key=value", and the lists that such values are. */
#ifndef GP_FIELDS_H
#define GP_FIELDS_H

#include "tres.h"

/*
 * The value of the first word "Key=value" in `text`; empty for Slurm's "(null)". Its start is NULL
 * where there is no such word.
 */
gp_span gp_word_value(gp_span text, const char *key);

/* Whether a list such as "CR_CORE_MEMORY,CR_LLN" has a word, in any letter case. */
bool gp_list_has(gp_span list, const char *word);

/* Takes the next range off a list such as "0,2-3". False at its end, or at what is no range. */
bool gp_range_next(gp_span *list, uint64_t *first, uint64_t *last);

/* A bit for each number below 64 in a list such as "0,2-3". */
uint64_t gp_list_bits(gp_span list);

/* Adds such bits to a node's list of GPUs, as "(S:0,1)"; nothing for none. */
void gp_text_add_sockets(gp_text *text, uint64_t sockets);

/*
 * Moves the next item of a node's list, such as "gpu:a100:2(S:0,1),scratch:1", from `rest` to
 * `item`, and what stands in its brackets to `detail`. False at the list's end.
 */
bool gp_gres_next(gp_span *rest, gp_tres *item, gp_span *detail);

/* The same, for its GPUs alone. */
bool gp_gres_next_gpus(gp_span *rest, gp_tres *gpus, gp_span *detail);

#endif
