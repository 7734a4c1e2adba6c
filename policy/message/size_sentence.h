/* The words for a job's faults of size: what was asked, and what is allowed. */
#ifndef GP_SIZE_SENTENCE_H
#define GP_SIZE_SENTENCE_H

#include "wording.h"

void gp_say_unclear_gpus(gp_sentence *s);
void gp_say_too_many_gpus(gp_sentence *s);
void gp_say_too_few_gpus(gp_sentence *s);
void gp_say_gpu_count(gp_sentence *s);
void gp_say_too_many_nodes(gp_sentence *s);
void gp_say_whole_node(gp_sentence *s);
void gp_say_too_many_tasks(gp_sentence *s);
void gp_say_too_many_cpus(gp_sentence *s);
void gp_say_too_few_cpus(gp_sentence *s);
void gp_say_too_much_memory(gp_sentence *s);
void gp_say_too_long(gp_sentence *s);
void gp_say_too_short(gp_sentence *s);

#endif
