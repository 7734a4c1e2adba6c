/* Works out which node types a job's own constraint and host lists leave open. */
#include "filter.h"

#include <string.h>

#include "policy/slurm/notation.h"

enum { MOST_GRES = 16 }; /* that are read of one job, to bound the time */

typedef struct {
    const gp_policy *policy;
    gp_host_count *count;
    unsigned char *seen; /* a bit for each host, so that repeats count once */
    const gp_host *last;
} tally;

static uint32_t uncounted(const tally *into, const gp_node_type *node)
{
    uint32_t counted = into->count->by_node[gp_node_id(into->policy, node)];
    return gp_facts_of(into->policy, node)->hosts - counted;
}

static void count_host(tally *into, gp_span name)
{
    const gp_host *host = into->last = gp_listed_host(into->policy, into->last, name);
    if (host && (into->seen[host->id / 8] & 1U << host->id % 8 || !uncounted(into, host->node)))
        return;
    into->count->total++;
    if (!host) {
        into->count->unknown++;
        return;
    }
    into->seen[host->id / 8] |= (unsigned char)(1U << host->id % 8);
    into->count->by_node[gp_node_id(into->policy, host->node)]++;
}

static gp_hosts_status count_parts(gp_span hosts, tally *into)
{
    size_t names;
    gp_hosts_status status = gp_hostlist_count(hosts, &names);
    gp_host_part part;
    while (status == GP_HOSTS_OK && gp_next_host_part(into->policy, &hosts, &part)) {
        if (!part.whole) {
            GP_EACH_HOST (host, part.hosts)
                count_host(into, host->name);
            continue;
        }
        uint32_t more = uncounted(into, part.whole);
        into->count->total += more;
        into->count->by_node[gp_node_id(into->policy, part.whole)] += more;
    }
    return status;
}

static gp_diagnostic *count_hosts(const gp_policy *policy, const char *list, gp_option option,
                                  gp_arena *arena, gp_host_count *count)
{
    size_t known = policy->index->hosts.count;
    *count = (gp_host_count){.unknown = !known && !gp_is_empty(list)};
    if (!known || gp_is_empty(list))
        return NULL;
    gp_span hosts = {list, strnlen(list, GP_MAX_HOSTS_BYTES + 1)};
    tally into = {policy, count, GP_NEW(arena, unsigned char, known / 8 + 1), NULL};
    count->by_node = GP_NEW(arena, uint32_t, policy->node_type_count);
    if (!into.seen || !count->by_node)
        return NULL;
    gp_hosts_status status =
        hosts.length > GP_MAX_HOSTS_BYTES ? GP_HOSTS_TOO_MANY : count_parts(hosts, &into);
    if (status == GP_HOSTS_TOO_MANY)
        return gp_bad_request(arena, GP_OVER_LONG, gp_span_of(gp_option_name(option)));
    return status == GP_HOSTS_OK ? NULL : gp_bad_request(arena, GP_UNREADABLE, hosts);
}

gp_diagnostic *gp_node_filter_read_hosts(const gp_policy *policy, const gp_job *job,
                                         gp_arena *arena, gp_node_filter *filter)
{
    gp_diagnostic *fault =
        count_hosts(policy, job->nodelist, GP_OPT_NODELIST, arena, &filter->listed);
    filter->is_pool = job->max_nodes && filter->listed.total > job->max_nodes;
    return fault ? fault
                 : count_hosts(policy, job->exclude, GP_OPT_EXCLUDE, arena, &filter->excluded);
}

/* What no node type is known to have is left to Slurm: a saved cluster may not list it. */
static void read_other_gres(const gp_policy *policy, const gp_tres *wanted, gp_arena *arena,
                            gp_node_filter *filter)
{
    const gp_node_type *nodes = policy->node_types;
    bool is_known = false;
    for (size_t i = 0; i < policy->node_type_count && !is_known; i++)
        is_known = gp_tres_count(nodes[i].other_gres, wanted->name, gp_span_of(""));
    if (is_known && !filter->lacks_gres)
        filter->lacks_gres = GP_NEW(arena, bool, policy->node_type_count);
    for (size_t i = 0; is_known && filter->lacks_gres && i < policy->node_type_count; i++)
        if (nodes[i].other_gres && !nodes[i].may_have_more_hosts)
            filter->lacks_gres[i] |=
                gp_tres_count(nodes[i].other_gres, wanted->name, wanted->type) < wanted->count;
}

gp_diagnostic *gp_node_filter_read(const gp_policy *policy, const gp_job *job, uint64_t most_nodes,
                                   gp_arena *arena, gp_node_filter *filter)
{
    *filter = (gp_node_filter){.most_nodes = most_nodes};
    if (job->reservation)
        filter->reserved = gp_map_find(&policy->index->reservations, gp_span_of(job->reservation));
    gp_span gres = gp_span_of(job->tres[GP_PER_NODE]);
    int left = MOST_GRES;
    for (gp_tres item; left && gp_tres_next(&gres, &item); left--)
        if (item.kind == GP_TRES_OTHER)
            read_other_gres(policy, &item, arena, filter);
    if (!gp_constraint_read(policy, job->constraint, arena, &filter->constraint))
        return gp_bad_request(arena, GP_UNREADABLE, gp_span_of(job->constraint));
    if (!gp_constraint_read(policy, job->prefer, arena, &filter->prefer))
        return gp_bad_request(arena, GP_UNREADABLE, gp_span_of(job->prefer));
    if (!gp_constraint_split(&filter->constraint, arena, &filter->ours))
        return gp_bad_request(arena, GP_MIXED_TERMS, gp_span_of(job->constraint));
    return gp_node_filter_read_hosts(policy, job, arena, filter);
}

static uint32_t hosts_of(const gp_policy *policy, const gp_host_count *count,
                         const gp_node_type *node)
{
    return count->by_node ? count->by_node[gp_node_id(policy, node)] : 0;
}

/* A name that no `hosts` has is of a node type that lists none; failing those, a node set. */
static bool may_be_listed(const gp_policy *policy, const gp_host_count *listed,
                          const gp_node_type *node)
{
    if (!listed->by_node || hosts_of(policy, listed, node))
        return true;
    return listed->unknown &&
           (!node->hosts || node->may_have_more_hosts || policy->index->knows_all_hosts);
}

static uint64_t hosts_left_by_lists(const gp_policy *policy, const gp_node_filter *filter,
                                    const gp_node_type *node)
{
    uint32_t hosts = gp_facts_of(policy, node)->hosts;
    if (filter->is_pool && !filter->listed.unknown)
        return hosts_of(policy, &filter->listed, node);
    if (!hosts)
        return GP_NO_LIMIT;
    uint32_t left = hosts - hosts_of(policy, &filter->excluded, node);
    return left && node->may_have_more_hosts ? GP_NO_LIMIT : left;
}

uint64_t gp_hosts_open(const gp_policy *policy, const gp_node_filter *filter,
                       const gp_node_type *node)
{
    uint64_t left = hosts_left_by_lists(policy, filter, node);
    return filter->reserved ? gp_min(left, filter->reserved[gp_node_id(policy, node)]) : left;
}

gp_node_access gp_access_to(const gp_policy *policy, const gp_node_filter *filter,
                            const gp_node_type *node)
{
    bool listed = may_be_listed(policy, &filter->listed, node);
    if (!gp_hosts_open(policy, filter, node) ||
        (!listed && filter->most_nodes <= filter->listed.total))
        return GP_EXCLUDED_BY_HOSTS;
    if (filter->lacks_gres && filter->lacks_gres[gp_node_id(policy, node)])
        return GP_EXCLUDED_BY_GRES;
    if (gp_constraint_holds(policy, &filter->constraint, node->models, filter->most_nodes))
        return listed ? GP_WANTED : GP_EXTRA;
    /* While --prefer can be met, Slurm uses it in place of the constraint. */
    bool preferred = filter->prefer.count &&
                     gp_constraint_holds(policy, &filter->prefer, node->models, filter->most_nodes);
    return preferred ? GP_EXTRA : GP_EXCLUDED_BY_CONSTRAINT;
}

bool gp_is_required(const gp_policy *policy, const gp_node_filter *filter, const gp_node_type *node)
{
    return !filter->is_pool && hosts_of(policy, &filter->listed, node);
}
