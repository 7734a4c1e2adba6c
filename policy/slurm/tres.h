/* Slurm's lists of trackable resources: "gres/gpu:a100:2,gres/scratch:1,cpu=4". */
#ifndef GP_TRES_H
#define GP_TRES_H

#include "policy/util/text.h"

typedef enum {
    GP_TRES_GPU,
    GP_TRES_BROKEN_GPU, /* "gpu:", "gpu:a:b" */
    GP_TRES_GPU_PART,   /* shard or mps */
    GP_TRES_OTHER,
} gp_tres_kind;

typedef struct {
    gp_tres_kind kind;
    gp_span whole;
    gp_span prefix; /* "gres:", "gres/" or nothing */
    gp_span name;   /* "gpu", "shard", "gpumem" */
    gp_span type;   /* empty where it names none */
    uint64_t count; /* 1 where it gives none; UINT64_MAX for any that is larger */
} gp_tres;

/* Moves the next item of a list from `rest` to `item`; false at the list's end. */
bool gp_tres_next(gp_span *rest, gp_tres *item);

/* The figure in a cpus_per_tres or mem_per_tres list: 8 for "gres/gpu:8". 0 where it has none. */
uint64_t gp_tres_per_gpu(const char *list);

/* How much a list has of one resource, and of one type of it unless that is empty. */
uint64_t gp_tres_count(const char *list, gp_span name, gp_span type);

/* An item, or a whole list, as a user would type it: with no "gres/" in front. */
gp_span gp_tres_without_prefix(const gp_tres *item);
void gp_tres_add_without_prefixes(gp_text *text, const char *list);

/* Adds "gres/gpu:a100:2" to a list, or "gres/gpu:2" for an empty type. */
void gp_tres_add_gpu(gp_text *list, gp_span prefix, gp_span type, uint64_t count);

#endif
