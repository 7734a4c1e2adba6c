/* Cuts a host list into the `hosts` of whole node types, and other names. */
#include "filter.h"

#include <string.h>

#include "policy/slurm/notation.h"

enum { MANY_HOSTS = 16384 };

/* Of rack1n01, for rack[1-2]n[01-08,11]. GP_EACH_HOST would deepen the stack of every job. */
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

bool gp_next_host_part(const gp_policy *policy, gp_span *rest, gp_host_part *part)
{
    *part = (gp_host_part){0};
    if (!gp_hostlist_next(rest, &part->hosts))
        return false;
    const gp_node_type *node = type_of_first_host(policy, part->hosts);
    gp_span after = {part->hosts.start, part->hosts.length + rest->length};
    if (node && node->hosts && gp_span_skip(&after, node->hosts) &&
        (!after.length || *after.start == ',')) {
        *part = (gp_host_part){gp_span_of(node->hosts), node};
        *rest = after;
    }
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

/* A range is spelled out host by host only where some of it has to go. */
static gp_span open_hosts(const gp_policy *policy, gp_span hosts, const bool *closed,
                          gp_arena *arena)
{
    gp_text kept = gp_text_in(arena);
    bool has_dropped = false;
    GP_EACH_HOST (host, hosts) {
        const gp_node_type *node = gp_policy_host(policy, host->name);
        if (node && closed[gp_node_id(policy, node)])
            has_dropped = true;
        else
            gp_text_add_item(&kept, ",", host->name);
    }
    return has_dropped ? gp_span_of(kept.bytes) : hosts;
}

const char *gp_hosts_without(const gp_policy *policy, const char *list, const bool *closed,
                             gp_arena *arena)
{
    gp_text others = gp_text_in(arena);
    gp_span rest = gp_span_of(list);
    for (gp_host_part part; gp_next_host_part(policy, &rest, &part);) {
        if (part.whole && closed[gp_node_id(policy, part.whole)])
            continue;
        gp_span kept = open_hosts(policy, part.hosts, closed, arena);
        if (kept.length)
            gp_text_add_item(&others, ",", kept);
    }
    return others.bytes;
}
