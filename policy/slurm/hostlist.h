/* Slurm's host lists: "gpu[01-04,07],rack[1-2]n[1-8]". */
#ifndef GP_HOSTLIST_H
#define GP_HOSTLIST_H

#include "policy/util/text.h"

enum { GP_MAX_HOSTS = 200000, GP_MAX_HOST_NAME = 255 };

typedef enum { GP_HOSTS_OK, GP_HOSTS_MALFORMED, GP_HOSTS_TOO_MANY } gp_hosts_status;

/*
 * Calls `visit` for each host in turn; `host` lasts only for the call. A list that is malformed,
 * or names more than GP_MAX_HOSTS, is found out before the first call. Allocates nothing.
 */
gp_hosts_status gp_hostlist_each(gp_span list, void (*visit)(gp_span host, void *context),
                                 void *context);

/* The same check, with the number of names (repeats count) in place of the visits. */
gp_hosts_status gp_hostlist_count(gp_span list, size_t *count);

/* Looking for repeats takes memory, and nobody repeats a host in a list longer than this. */
enum { GP_MOST_HOSTS_COMPARED = 1024 };

typedef struct {
    size_t count;
    const char *first; /* a list of as many as were wanted */
} gp_distinct_hosts;

gp_distinct_hosts gp_hostlist_distinct(const char *list, size_t wanted, gp_arena *arena);

#endif
