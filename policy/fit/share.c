/* A node's shares add up exactly, and only the sum is rounded: five GPUs at 4.8 CPUs have 24. */
#include "size.h"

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

/* Slurm gives any GPUs that answer to the type, so count those with the smallest share first. */
static void add_poorest(sum *total, const gp_candidate *where, gp_resource resource, uint64_t gpus)
{
    uint64_t used = 0; /* a bit for each part */
    for (size_t left = where->part_count; gpus && left; left--) {
        size_t poorest = (size_t)__builtin_ctzll(~used);
        for (size_t i = poorest + 1; i < where->part_count; i++) {
            bool is_poorer =
                rate_of(&where->parts[i], resource) < rate_of(&where->parts[poorest], resource);
            if (is_poorer && !(used & GP_BIT(i)))
                poorest = i;
        }
        const gp_part *part = &where->parts[poorest];
        uint64_t taken = left == 1 ? gpus : gp_min(gpus, part->node_gpus->count);
        add_by_rate(total, part, resource, taken);
        used |= GP_BIT(poorest);
        gpus -= taken;
    }
}

static uint64_t total_of(sum total)
{
    return gp_plus(total.whole, total.fraction >> FRACTION_BITS);
}

/* One node of a job of `nodes`, which gives `gpus`. */
typedef struct {
    const gp_request *request;
    const gp_candidate *where;
    uint64_t nodes, gpus;
} giving;

static uint64_t on_each_node(const giving *node, const gp_gres_request *gres)
{
    return gp_gres_gpus(node->request, gres, node->nodes) / node->nodes;
}

static uint64_t amount_for_gpus(const giving *node, gp_resource resource)
{
    const gp_candidate *where = node->where;
    const uint64_t *table = table_of(where->parts, resource);
    sum total = {0};
    if (table)
        return table[gp_min(node->gpus, where->gpus) - 1];
    if (node->request->gres_count == 1) {
        add_poorest(&total, where, resource, node->gpus);
        return total_of(total);
    }
    for (size_t i = 0; i < node->request->gres_count; i++)
        add_by_rate(&total, &where->parts[i], resource,
                    on_each_node(node, &node->request->gres[i]));
    return total_of(total);
}

static uint64_t amount_for(const giving *node, gp_resource resource)
{
    uint64_t amount = amount_for_gpus(node, resource);
    if (!gp_is_shard_job(node->request) || amount == GP_NO_LIMIT)
        return amount;
    uint64_t shards = on_each_node(node, &node->request->shards);
    return gp_max(gp_over(gp_times(amount, shards), node->where->node->shards_per_gpu), 1);
}

/* Slurm gives out whole cores, and at least one on each node. */
static uint64_t whole_cores(uint64_t thousandths, uint64_t threads, uint64_t nodes)
{
    if (thousandths == GP_NO_LIMIT)
        return GP_NO_LIMIT;
    return gp_times(gp_max(thousandths / THOUSANDTHS / threads, nodes), threads);
}

static gp_size within_node(const giving *node, uint64_t thousandths, uint64_t memory_mib)
{
    const gp_node_type *type = node->where->node;
    uint64_t cpus = whole_cores(thousandths, type->threads_per_core, 1);
    if (type->memory_mib)
        memory_mib = gp_min(memory_mib, type->memory_mib);
    return (gp_size){1, node->gpus, gp_tighter(cpus, type->cpus), memory_mib};
}

static uint64_t allowance(const gp_settings *settings, gp_resource resource, uint64_t gpus)
{
    gp_setting setting =
        resource == GP_CPUS ? GP_SET_ALLOW_CPUS_PER_GPU : GP_SET_ALLOW_MEMORY_PER_GPU;
    return gp_times(gp_setting_number(settings, setting), gpus);
}

gp_share gp_share_of_node(const gp_request *request, const gp_candidate *where, uint64_t nodes,
                          uint64_t gpus)
{
    /* An exclusive partition gives every job whole nodes, whatever it asks for. */
    if (where->live->is_exclusive) {
        gp_size all = {1, gpus, GP_NO_LIMIT, GP_NO_LIMIT};
        return (gp_share){all, all};
    }
    giving node = {request, where, nodes, gpus};
    uint64_t cpus = amount_for(&node, GP_CPUS), memory_mib = amount_for(&node, GP_MEMORY);
    return (gp_share){
        .fair = within_node(&node, cpus, memory_mib),
        .allowed = within_node(&node, gp_max(cpus, allowance(where->settings, GP_CPUS, gpus)),
                               gp_max(memory_mib, allowance(where->settings, GP_MEMORY, gpus)))};
}

static void add_nodes(gp_size *total, uint64_t nodes, gp_size each)
{
    total->cpus = gp_plus(total->cpus, gp_times(nodes, each.cpus));
    total->memory_mib = gp_plus(total->memory_mib, gp_times(nodes, each.memory_mib));
}

gp_share gp_share_on(const gp_request *request, const gp_candidate *where, uint64_t nodes)
{
    uint64_t gpus = gp_request_gpus(request, nodes), odd = gpus % nodes;
    gp_share total = {{nodes, gpus, 0, 0}, {nodes, gpus, 0, 0}};
    gp_share each = gp_share_of_node(request, where, nodes, gp_max(gpus / nodes, 1));
    add_nodes(&total.fair, nodes - odd, each.fair);
    add_nodes(&total.allowed, nodes - odd, each.allowed);
    if (!odd)
        return total;
    each = gp_share_of_node(request, where, nodes, gpus / nodes + 1);
    add_nodes(&total.fair, odd, each.fair);
    add_nodes(&total.allowed, odd, each.allowed);
    return total;
}

static void add_holding(sum *total, const gp_part *part, gp_resource resource, uint64_t gpus)
{
    const uint64_t *table = table_of(part, resource);
    sum own = {0};
    if (table)
        own.whole = table[gp_min(gpus, part->node_gpus->count) - 1];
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
    GP_EACH_OF (held, holdings, count) {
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
