/* The words for what was done to an accepted job. */
#ifndef GP_NOTICE_SENTENCE_H
#define GP_NOTICE_SENTENCE_H

#include "wording.h"

void gp_say_gpu_added(gp_sentence *s);
void gp_say_lowered(gp_sentence *s);
void gp_say_narrowed(gp_sentence *s);
void gp_say_renamed(gp_sentence *s);
void gp_say_moved(gp_sentence *s);
void gp_say_pair(gp_sentence *s);
void gp_say_no_pair(gp_sentence *s);
void gp_say_cost(gp_sentence *s);
void gp_say_adjusted(gp_sentence *s);

/* A fault, but one that gives the reasons of `moved`. */
void gp_say_partition_list(gp_sentence *s);

#endif
