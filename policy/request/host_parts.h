/*
 * A job that we keep off some node types has their `hosts` in its --exclude, letter for letter.
 * Reading those as wholes makes such a list cost by its node types, and not by its hosts.
 */
#ifndef GP_HOST_PARTS_H
#define GP_HOST_PARTS_H

#include "policy/config/policy.h"

typedef struct {
    gp_span hosts;             /* a host list of its own */
    const gp_node_type *whole; /* whose `hosts` it is; NULL for any other name or range */
} gp_host_part;

/* Moves the next part of a host list from `rest` to `part`; false at the list's end. */
bool gp_next_host_part(const gp_policy *policy, gp_span *rest, gp_host_part *part);

/*
 * The steps of effort in reading a list, where a node type's whole `hosts` is one name. 0 if bad.
 */
uint64_t gp_host_list_steps(const gp_policy *policy, const char *list);

#endif
