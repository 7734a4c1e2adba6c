/* Shares add up exactly, and only the sum is rounded: five GPUs at 4.8 CPUs have 24. */
#include "share.h"

#include "allocation.h"
#include "policy/util/arithmetic.h"

enum { THOUSANDTHS = 1000, FRACTION_BITS = 32 };

/* Each fraction is rounded up by less than any denominator could show, so the sum is exact. */
typedef struct {
    uint64_t whole, fraction;
} sum;

static uint64_t rule_for(const gp_part *part, gp_resource resource)
{
    return gp_setting_number(part->settings, resource == GP_CPUS ? GP_SET_MAX_CPUS_PER_GPU
                                                                 : GP_SET_MAX_MEMORY_PER_GPU);
}

/* One GPU's share times the node's GPUs, which is a whole number even for 1000G over 3. */
static uint64_t rate_of(const gp_part *part, gp_resource resource)
{
    const gp_node_type *node = part->node_gpus->node;
    uint64_t each = rule_for(part, resource);
    if (each)
        return gp_times(each, node->gpus);
    return gp_tighter(gp_share_times_gpus(part->node_gpus, resource), GP_NO_LIMIT);
}

static void add_by_rate(sum *total, const gp_part *part, gp_resource resource, uint64_t gpus)
{
    uint64_t amount = gp_times(rate_of(part, resource), gpus), over = part->node_gpus->node->gpus;
    total->whole = amount == GP_NO_LIMIT ? amount : gp_plus(total->whole, amount / over);
    total->fraction += gp_over_up(amount % over << FRACTION_BITS, over);
}

static const uint64_t *table_of(const gp_part *part, gp_resource resource)
{
    return rule_for(part, resource) ? NULL : part->node_gpus->node->by_gpu_count[resource];
}

/* The lower of an even split, and one that fills nodes in turn. */
static uint64_t by_table(const uint64_t *table, uint64_t capacity, uint64_t gpus, uint64_t nodes,
                         bool may_be_uneven)
{
    if (gpus >= gp_times(nodes, capacity))
        return gp_times(nodes, table[capacity - 1]);
    uint64_t each = gpus / nodes, odd = gpus % nodes;
    uint64_t even = gp_plus(gp_times(odd, table[each]), gp_times(nodes - odd, table[each - 1]));
    if (!may_be_uneven)
        return even;
    uint64_t full = gp_over(gpus - nodes, capacity - 1);
    uint64_t rest = gpus - nodes - full * (capacity - 1);
    uint64_t lone = nodes - full - 1;
    return gp_min(even, gp_plus(gp_plus(gp_times(full, table[capacity - 1]), table[rest]),
                                gp_times(lone, table[0])));
}

/* Slurm gives any GPUs that answer to the type, so count those with the smallest share first. */
static void add_poorest(sum *total, const gp_candidate *where, gp_resource resource, uint64_t gpus,
                        uint64_t nodes)
{
    uint64_t used = 0; /* a bit for each part */
    for (size_t left = where->part_count; gpus && left; left--) {
        const gp_part *poorest = NULL;
        for (const gp_part *part = where->parts; part < where->parts + where->part_count; part++)
            if (!(used >> (part - where->parts) & 1) &&
                (!poorest || rate_of(part, resource) < rate_of(poorest, resource)))
                poorest = part;
        if (!poorest)
            return;
        uint64_t taken =
            left == 1 ? gpus : gp_min(gpus, gp_times(poorest->node_gpus->count, nodes));
        add_by_rate(total, poorest, resource, taken);
        used |= UINT64_C(1) << (poorest - where->parts);
        gpus -= taken;
    }
}

static uint64_t total_of(sum total)
{
    return gp_plus(total.whole, total.fraction >> FRACTION_BITS);
}

static uint64_t amount_for_gpus(const gp_request *request, const gp_candidate *where,
                                gp_resource resource, uint64_t nodes)
{
    const gp_gres_request *gres = &request->gres[0];
    const uint64_t *table = table_of(where->parts, resource);
    uint64_t gpus = gp_gres_gpus(request, gres, nodes);
    sum total = {0};
    if (table)
        return by_table(table, where->gpus, gpus, nodes, !gp_gpus_each(request, gres, nodes));
    if (request->gres_count == 1)
        add_poorest(&total, where, resource, gpus, nodes);
    for (size_t i = 0; request->gres_count > 1 && i < request->gres_count; i++)
        add_by_rate(&total, &where->parts[i], resource, gp_gres_gpus(request, &gres[i], nodes));
    return total_of(total);
}

static uint64_t amount_for(const gp_request *request, const gp_candidate *where,
                           gp_resource resource, uint64_t nodes)
{
    if (!gp_is_shard_job(request))
        return amount_for_gpus(request, where, resource, nodes);
    uint64_t of_a_gpu = amount_for_gpus(request, where, resource, 1);
    if (of_a_gpu == GP_NO_LIMIT)
        return GP_NO_LIMIT;
    uint64_t shards = gp_gres_gpus(request, &request->shards, nodes);
    return gp_max(gp_over(gp_times(of_a_gpu, shards), where->node->shards_per_gpu), 1);
}

/* Slurm gives out whole cores, and at least one on each node. */
static uint64_t whole_cores(uint64_t thousandths, uint64_t threads, uint64_t nodes)
{
    if (thousandths == GP_NO_LIMIT)
        return GP_NO_LIMIT;
    return gp_times(gp_max(thousandths / THOUSANDTHS / threads, nodes), threads);
}

/* `cpus` are in thousandths. */
static gp_size within_nodes(gp_size share, const gp_node_type *node)
{
    uint64_t cpus = whole_cores(share.cpus, node->threads_per_core, share.nodes);
    share.cpus = gp_tighter(cpus, gp_times(share.nodes, node->cpus));
    share.memory_mib = gp_tighter(share.memory_mib, gp_times(share.nodes, node->memory_mib));
    return share;
}

gp_size gp_share_on(const gp_request *request, const gp_candidate *where, uint64_t nodes)
{
    /* An exclusive partition gives every job whole nodes, whatever it asks for. */
    if (where->live->is_exclusive)
        return (gp_size){nodes, gp_request_gpus(request, nodes), GP_NO_LIMIT, GP_NO_LIMIT};
    gp_size share = {nodes, gp_request_gpus(request, nodes),
                     amount_for(request, where, GP_CPUS, nodes),
                     amount_for(request, where, GP_MEMORY, nodes)};
    return within_nodes(share, where->node);
}

static uint64_t allowance(const gp_settings *settings, gp_resource resource, uint64_t gpus)
{
    gp_setting setting =
        resource == GP_CPUS ? GP_SET_ALLOW_CPUS_PER_GPU : GP_SET_ALLOW_MEMORY_PER_GPU;
    return gp_times(gp_setting_number(settings, setting), gpus);
}

gp_size gp_with_allowance(gp_size share, const gp_candidate *where)
{
    gp_size allowed = {share.nodes, share.gpus, allowance(where->settings, GP_CPUS, share.gpus),
                       allowance(where->settings, GP_MEMORY, share.gpus)};
    if (allowed.cpus)
        share.cpus = gp_max(share.cpus, within_nodes(allowed, where->node).cpus);
    if (allowed.memory_mib)
        share.memory_mib = gp_max(share.memory_mib, within_nodes(allowed, where->node).memory_mib);
    return share;
}

static void add_holding(sum *total, const gp_part *part, gp_resource resource, uint64_t gpus)
{
    const uint64_t *table = table_of(part, resource);
    sum own = {0};
    if (table)
        own.whole = by_table(table, part->node_gpus->count, gpus, 1, false);
    else
        add_by_rate(&own, part, resource, gpus);
    if (allowance(part->settings, resource, gpus) > own.whole)
        own = (sum){allowance(part->settings, resource, gpus), 0};
    *total = (sum){gp_plus(total->whole, own.whole), total->fraction + own.fraction};
}

gp_size gp_share_of(const gp_policy *policy, const gp_site *site, const gp_job *job,
                    const gp_holding *holdings, size_t count, gp_arena *arena)
{
    sum totals[GP_RESOURCE_COUNT] = {{0}};
    uint64_t gpus = 0, threads = 1;
    for (const gp_holding *held = holdings; held < holdings + count; held++) {
        gp_settings settings;
        gp_settings_for(policy, site, job, job->partition, held->node_gpus, arena, &settings);
        gp_part part = {held->node_gpus, &settings};
        for (gp_resource resource = 0; held->gpus && resource < GP_RESOURCE_COUNT; resource++)
            add_holding(&totals[resource], &part, resource, held->gpus);
        gpus += held->gpus;
        threads = held->node_gpus->node->threads_per_core;
    }
    return (gp_size){count, gpus, whole_cores(total_of(totals[GP_CPUS]), threads, count),
                     total_of(totals[GP_MEMORY])};
}
