/* Sorts a job's excluded hosts by node type, and writes them back as a list. */
#include "updating.h"

#include "policy/slurm/notation.h"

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
    return (gp_exclusions){closed, gp_hosts_without(policy, list, closed, arena)};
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
