/* How Slurm writes numbers, sizes and times, lists of resources and of hosts, and Key=value. */
#ifndef GP_NOTATION_H
#define GP_NOTATION_H

#include "policy/util/text.h"

#define GP_FOREVER UINT32_MAX /* minutes */

/* Digits only. False for anything else, and on overflow. */
bool gp_read_count(gp_span text, uint64_t *count);
bool gp_take_count(gp_span *rest, uint64_t *count); /* those at the front */

/* 1 for "k", 3 for "G", "gb" or "GiB"; 0 for anything that is no unit. */
unsigned gp_unit_power(gp_span unit);

/* "4.5" is 4500. False for a sign, an exponent or a fourth decimal. */
bool gp_read_thousandths(gp_span text, uint64_t *thousandths);

/* "48G", "48 GiB", "17.5gb": binary units, at most three decimals, rounded down to MiB. */
bool gp_read_size(gp_span text, uint64_t *mib);

/* The forms of --time, rounded up to minutes. As there, 0 and "unlimited" give GP_FOREVER. */
bool gp_read_minutes(gp_span text, uint32_t *minutes);

/* Up to three dotted numbers as one that sorts as they do. "460" equals "460.0.0". */
bool gp_read_version(gp_span text, uint64_t *version);

/* Each writes a form that reads back as the same value. */
void gp_text_add_size(gp_text *text, uint64_t mib);           /* "48G" or "1500M", as for --mem */
void gp_text_add_minutes(gp_text *text, uint32_t minutes);    /* "12:00:00" or "2-00:00:00" */
void gp_text_add_thousandths(gp_text *text, uint64_t number); /* 4500 is "4.5", 6000 is "6" */
const char *gp_size_text(gp_arena *arena, uint64_t mib);

/* Slurm's lists of trackable resources: "gres/gpu:a100:2,gres/scratch:1,cpu=4". */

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
    gp_span bare;   /* what follows that */
    gp_span name;   /* "gpu", "shard", "gpumem" */
    gp_span type;   /* empty where it names none */
    uint64_t count; /* 1 where it gives none; UINT64_MAX for any that is larger */
} gp_tres;

/* Moves the next item of a list from `rest` to `item`; false at the list's end. */
bool gp_tres_next(gp_span *rest, gp_tres *item);

/* The figure in a cpus_per_tres or mem_per_tres list: 8 for "gres/gpu:8". 0 where it has none. */
uint64_t gp_tres_per_gpu(const char *list);

/* The reverse: such a list. */
const char *gp_tres_for_each_gpu(gp_arena *arena, const char *prefix, uint64_t amount);

/* How much a list has of one resource, and of one type of it unless that is empty. */
uint64_t gp_tres_count(const char *list, gp_span name, gp_span type);

/* Adds a list as a user would type it: with no "gres/" in front of its items. */

void gp_tres_add_without_prefixes(gp_text *text, const char *list);

/* Adds "gres/gpu:a100:2" to a list, or "gres/gpu:2" for an empty type. */
void gp_tres_add_gpu(gp_text *list, gp_span prefix, gp_span type, uint64_t count);

/* The words of slurm.conf and of scontrol: "Key=value", and the lists that such values are. */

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

/*
 * Moves the next item of a node's list, such as "gpu:a100:2(S:0,1),scratch:1", from `rest` to
 * `item`, and what stands in its brackets to `detail`. False at the list's end.
 */
bool gp_gres_next(gp_span *rest, gp_tres *item, gp_span *detail);

/* The same, for its GPUs alone. */
bool gp_gres_next_gpus(gp_span *rest, gp_tres *gpus, gp_span *detail);

/* Slurm's host lists: "gpu[01-04,07],rack[1-2]n[1-8]". */

enum { GP_MAX_HOSTS = 200000, GP_MAX_HOST_NAME = 255 };

typedef enum { GP_HOSTS_OK, GP_HOSTS_MALFORMED, GP_HOSTS_TOO_MANY } gp_hosts_status;

/* Like gp_span_next, but a comma between brackets separates nothing. */
bool gp_hostlist_next(gp_span *rest, gp_span *name);

/* Checks a list, and counts its names; repeats count. */
gp_hosts_status gp_hostlist_count(gp_span list, size_t *count);

/* Where a walk stands in one pair of brackets. */
typedef struct {
    gp_span ranges, rest; /* what is left inside them, and what follows them */
    uint64_t next, end;   /* of the range in hand */
    size_t width, start;  /* of its numbers, and where in the host's name they go */
} gp_host_bracket;

/* Each bracket lengthens a host's name, so GP_MAX_HOST_NAME bounds their number. */
typedef struct {
    gp_span name; /* of the host in hand; terminated, and good until the next */
    gp_span list;
    size_t depth;
    char bytes[GP_MAX_HOST_NAME + 1];
    gp_host_bracket brackets[GP_MAX_HOST_NAME];
} gp_host_walk;

/* Visits each `host->name`, and allocates nothing. A list that fails the check has no hosts. */
#define GP_EACH_HOST(host, list) \
    for (gp_host_walk host##_walk, *(host) = gp_walk_hosts(&host##_walk, list); gp_next_host(host);)
gp_host_walk *gp_walk_hosts(gp_host_walk *walk, gp_span list);
bool gp_next_host(gp_host_walk *walk);

/* Looking for repeats takes memory, and nobody repeats a host in a list longer than this. */
enum { GP_MOST_HOSTS_COMPARED = 1024 };

typedef struct {
    size_t count;
    const char *first; /* a list of as many as were wanted */
} gp_distinct_hosts;

gp_distinct_hosts gp_hostlist_distinct(const char *list, size_t wanted, gp_arena *arena);

/* "big1,gpu[01-04,07]": sorted, whatever the order of `hosts`. "" when memory runs out. */
const char *gp_host_ranges(gp_names hosts, gp_arena *arena);

#endif
