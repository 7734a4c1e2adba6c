/* Cuts a host list into the `hosts` of whole node types, and other names. */
#include "host_parts.h"

#include <string.h>

#include "policy/config/index.h"
#include "policy/slurm/notation.h"
#include "request.h"

enum { MANY_HOSTS = 16384 };

/* All up to the first comma outside brackets. */
static gp_span first_name(gp_span list)
{
    size_t length = 0;
    for (bool inside = false; length < list.length; length++) {
        char c = list.start[length];
        if (c == ',' && !inside)
            break;
        inside = c == '[' || (inside && c != ']');
    }
    return (gp_span){list.start, length};
}

/* The node type of a name's first host: of rack1n01, for rack[1-2]n[01-08,11]. */
static const gp_node_type *type_of_first_host(const gp_policy *policy, gp_span name)
{
    char host[GP_MAX_HOST_NAME];
    size_t length = 0;
    bool inside = false, is_past_first = false;
    for (size_t i = 0; i < name.length && length < sizeof(host); i++) {
        char c = name.start[i];
        if (c == '[' || c == ']') {
            inside = c == '[';
            is_past_first = false;
            continue;
        }
        is_past_first |= inside && !gp_is_digit(c);
        if (!is_past_first)
            host[length++] = c;
    }
    return gp_policy_host(policy, (gp_span){host, length});
}

static bool starts_with_list(gp_span list, const char *hosts)
{
    return gp_span_skip(&list, hosts) && (!list.length || list.start[0] == ',');
}

bool gp_next_host_part(const gp_policy *policy, gp_span *rest, gp_host_part *part)
{
    while (gp_span_skip(rest, ","))
        continue;
    if (!rest->length)
        return false;
    *part = (gp_host_part){.hosts = first_name(*rest)};
    const gp_node_type *node = type_of_first_host(policy, part->hosts);
    if (node && node->hosts && starts_with_list(*rest, node->hosts))
        *part = (gp_host_part){gp_span_of(node->hosts), node};
    *rest = (gp_span){rest->start + part->hosts.length, rest->length - part->hosts.length};
    return true;
}

uint64_t gp_host_list_steps(const gp_policy *policy, const char *list)
{
    if (!list || !policy->index->hosts.count)
        return 0;
    uint64_t total = 0;
    size_t count;
    gp_span rest = {list, strnlen(list, GP_MAX_HOSTS_BYTES)};
    if (gp_hostlist_count(rest, &count) != GP_HOSTS_OK)
        return 0;
    for (gp_host_part part; gp_next_host_part(policy, &rest, &part); total += count) {
        count = 1;
        if (!part.whole)
            gp_hostlist_count(part.hosts, &count);
    }
    /* A table of many hosts outgrows the processor's caches. */
    return policy->index->hosts.count > MANY_HOSTS ? 2 * total : total;
}
