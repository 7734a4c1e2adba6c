/* Sorts a job's excluded hosts by node type, and writes them back as a list. */
#include "updating.h"

#include "policy/config/index.h"
#include "policy/request/host_parts.h"
#include "policy/request/node_filter.h"
#include "policy/slurm/notation.h"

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

static const char *others_in(const gp_policy *policy, const char *list, const bool *closed,
                             gp_arena *arena)
{
    gp_text others = gp_text_in(arena);
    gp_span rest = gp_span_of(list);
    for (gp_host_part part; gp_next_host_part(policy, &rest, &part);) {
        if (part.whole)
            continue;
        gp_span kept = open_hosts(policy, part.hosts, closed, arena);
        if (kept.length)
            gp_text_add_item(&others, ",", kept);
    }
    return others.bytes;
}

gp_exclusions gp_exclusions_read(const gp_pass *pass, const char *list)
{
    const gp_policy *policy = pass->policy;
    gp_arena *arena = pass->arena;
    gp_exclusions as_it_is = {.others = list};
    gp_node_filter filter = {0};
    uint64_t steps = gp_host_list_steps(policy, list);
    if (!gp_spend(pass->effort, steps) ||
        gp_node_filter_read_hosts(policy, &(gp_job){.exclude = list}, arena, &filter) ||
        !filter.excluded.by_node)
        return as_it_is;
    bool *closed = GP_NEW(arena, bool, policy->node_type_count);
    uint64_t closed_hosts = 0;
    for (size_t i = 0; closed && i < policy->node_type_count; i++) {
        closed[i] = !gp_hosts_open(policy, &filter, &policy->node_types[i]);
        closed_hosts += closed[i] ? filter.excluded.by_node[i] : 0;
    }
    if (!closed_hosts)
        return as_it_is;
    if (closed_hosts == filter.excluded.total)
        return (gp_exclusions){closed, NULL};
    if (!gp_spend(pass->effort, steps))
        return as_it_is;
    return (gp_exclusions){closed, others_in(policy, list, closed, arena)};
}

const char *gp_exclusions_write(const gp_pass *pass, gp_exclusions exclusions)
{
    if (!exclusions.closed)
        return exclusions.others;
    gp_text list = gp_text_in(pass->arena);
    gp_text_add(&list, exclusions.others);
    for (size_t i = 0; i < pass->policy->node_type_count; i++)
        if (exclusions.closed[i])
            gp_text_add_item(&list, ",", gp_span_of(pass->policy->node_types[i].hosts));
    return list.bytes;
}

const char *gp_exclusions_tidy(const gp_pass *pass, const char *list)
{
    return gp_exclusions_write(pass, gp_exclusions_read(pass, list));
}
