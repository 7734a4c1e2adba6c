/* Holds what Slurm has allocated to the policy, whatever mode or policy let each job in. */
#include "violations.h"

#include <string.h>

#include "cli/cluster/node_match.h"
#include "cli/common/output.h"
#include "cli/job/site.h"

typedef struct {
    const gp_policy *policy;
    const slurm_cluster *cluster;
    gp_map types;   /* by host */
    gp_map sites;   /* by user, since looking up groups can be slow */
    gp_map counted; /* hosts whose unusable GPUs are in the report */
    gp_arena *arena;
    violation_report report;
} survey;

/* One job, as its hosts are visited. */
typedef struct {
    survey *all;
    gp_site site;
    gp_job job;
    const job_part *part;
    violation found;
    gp_holding *holdings;
    size_t holding_count;
    gp_size whole_nodes;  /* all that its nodes have */
    bool may_be_whole;    /* every node's rules let it take all of the node */
    bool is_off, unknown; /* the policy is off there; or does not describe its GPUs */
} job_survey;

static const gp_node_gpus *node_gpus_of(const gp_node_type *type, const char *gres_type)
{
    for (size_t i = 0; type && i < type->model_count; i++)
        if (!strcmp(type->models[i].gres_type, gres_type))
            return &type->models[i];
    return NULL;
}

/* How many of a node's GPUs of one type are among `some`. Slurm may name them by index alone. */
static uint32_t count_of_type(const slurm_gres *some, const slurm_node *node, const char *type)
{
    if (node->gpus.count == 1)
        return some->total;
    uint64_t of_type = 0;
    for (size_t i = 0; i < node->used_gpus.count; i++)
        if (!strcmp(node->used_gpus.items[i].type, type))
            of_type = node->used_gpus.items[i].indexes;
    uint32_t count = 0;
    for (const slurm_gpus *gpus = some->items; gpus < some->items + some->count; gpus++)
        if (!strcmp(gpus->type, type))
            count += gpus->count;
        else if (!*gpus->type)
            count += (uint32_t)__builtin_popcountll(gpus->indexes & of_type);
    return count;
}

static uint64_t gpus_in(const gp_link_group *group)
{
    uint64_t gpus = 0;
    for (size_t i = 0; i < group->gpu_count; i++)
        gpus |= group->gpus[i] < 64 ? UINT64_C(1) << group->gpus[i] : 0;
    return gpus;
}

static void check_pair(job_survey *one, const slurm_node *node, const gp_node_type *type)
{
    uint64_t held = one->part->gpus.indexes, unpaired = 0;
    if (type->nvlink == GP_NVLINK_NONE || type->nvlink == GP_NVLINK_ALL ||
        __builtin_popcountll(held) != 2)
        return;
    for (size_t i = 0; i < type->link_count; i++) {
        uint64_t group = gpus_in(&type->links[i]);
        if ((group & held) == held)
            return;
        unpaired += group & held && __builtin_popcountll(group & ~node->used_gpus.indexes) == 1;
    }
    cli_names_add(&one->found.split_hosts, node->name, one->all->arena);
    one->found.unpaired_gpus += unpaired;
}

/* Returns whether the rules want a pair for it. */
static bool add_holding(job_survey *one, const gp_node_gpus *node_gpus, uint32_t gpus)
{
    gp_settings settings;
    gp_settings_for(one->all->policy, &one->site, &one->job, one->job.partition, node_gpus,
                    one->all->arena, &settings);
    uint64_t whole_node = gp_setting_number(&settings, GP_SET_WHOLE_NODE);
    one->is_off |= gp_setting_number(&settings, GP_SET_MODE) == GP_MODE_OFF;
    one->may_be_whole &=
        whole_node == GP_WHOLE_ALLOW ||
        (whole_node == GP_WHOLE_ALL_GPUS && one->part->gpus.total == node_gpus->node->gpus);
    one->holdings = cli_need(
        gp_arena_grow(one->all->arena, one->holdings, one->holding_count, sizeof(gp_holding)));
    one->holdings[one->holding_count++] = (gp_holding){node_gpus, gpus};
    return !gp_setting_number(&settings, GP_SET_PAIRS);
}

static void visit_host(gp_span host, void *context)
{
    job_survey *one = context;
    const slurm_node *node = gp_map_find(&one->all->cluster->by_name, host);
    const gp_node_type *type = gp_map_find(&one->all->types, host);
    one->found.held.nodes++;
    one->found.held.gpus += one->part->gpus.total;
    one->found.held.memory_mib += one->part->memory_mib;
    if (!node) {
        one->unknown = true;
        return;
    }
    cli_names_add(&one->found.hosts, node->name, one->all->arena);
    one->whole_nodes.cpus += node->cpus;
    one->whole_nodes.memory_mib += node->memory_mib;
    bool wants_pair = false;
    for (size_t i = 0; i < node->gpus.count; i++) {
        uint32_t gpus = count_of_type(&one->part->gpus, node, node->gpus.items[i].type);
        const gp_node_gpus *node_gpus = node_gpus_of(type, node->gpus.items[i].type);
        one->unknown |= gpus && !node_gpus;
        if (gpus && node_gpus)
            wants_pair |= add_holding(one, node_gpus, gpus);
    }
    if (wants_pair && type)
        check_pair(one, node, type);
}

static bool leaves_room(const slurm_node *node, gp_size share, uint64_t gpus)
{
    uint64_t cpus = share.cpus == GP_NO_LIMIT ? gpus : share.cpus;
    uint64_t memory = share.memory_mib == GP_NO_LIMIT ? 0 : share.memory_mib;
    return node->used_cpus + cpus <= node->cpus &&
           node->used_memory_mib + memory <= node->memory_mib;
}

/* Hands out a node's idle GPUs with their shares, and counts those that are left over. */
static uint64_t unusable_on(const job_survey *one, const slurm_node *node)
{
    const gp_node_type *type = gp_map_find(&one->all->types, gp_span_of(node->name));
    gp_site site = {.quirks = one->site.quirks};
    gp_job anyone = {.partition = one->job.partition};
    gp_holding *given = cli_need(GP_NEW(one->all->arena, gp_holding, node->gpus.count));
    uint64_t idle = 0, usable = 0;
    size_t kinds = 0;
    for (const slurm_gpus *gpus = node->gpus.items; gpus < node->gpus.items + node->gpus.count;
         gpus++) {
        gp_holding *holding = &given[kinds];
        *holding = (gp_holding){node_gpus_of(type, gpus->type), 0};
        uint32_t used = count_of_type(&node->used_gpus, node, gpus->type);
        for (; holding->node_gpus && used < gpus->count; used++, idle++) {
            holding->gpus++;
            gp_size share =
                gp_share_of(one->all->policy, &site, &anyone, given, kinds + 1, one->all->arena);
            bool fits = leaves_room(node, share, usable + 1);
            usable += fits;
            holding->gpus -= !fits;
        }
        kinds += holding->gpus > 0;
    }
    return idle - usable;
}

static void check_share(job_survey *one)
{
    violation *found = &one->found;
    found->share = gp_share_of(one->all->policy, &one->site, &one->job, one->holdings,
                               one->holding_count, one->all->arena);
    if (one->may_be_whole && (found->held.cpus >= one->whole_nodes.cpus ||
                              found->held.memory_mib >= one->whole_nodes.memory_mib))
        return;
    found->too_many_cpus = found->held.cpus > found->share.cpus;
    found->too_much_memory = found->held.memory_mib > found->share.memory_mib;
    for (size_t i = 0; (found->too_many_cpus || found->too_much_memory) && i < found->hosts.count;
         i++) {
        const char *host = found->hosts.items[i];
        uint64_t unusable =
            unusable_on(one, gp_map_find(&one->all->cluster->by_name, gp_span_of(host)));
        found->unusable_gpus += unusable;
        if (name_set_add(&one->all->counted, host, one->all->arena))
            one->all->report.unusable_gpus += unusable;
    }
}

static gp_site site_of(survey *all, const char *user)
{
    cli_site **site = cli_need(gp_map_place(&all->sites, all->arena, user));
    if (!*site) {
        *site = cli_need(GP_NEW(all->arena, cli_site, 1));
        cli_site_start(*site, user, all->arena);
    }
    return (*site)->engine;
}

/* NULL where the job is in order. */
static violation *judge(survey *all, const running_job *job)
{
    job_survey one = {
        .all = all,
        .site = site_of(all, job->user),
        .job = {.partition = job->partition,
                .account = job->account,
                .qos = job->qos,
                .reservation = job->reservation,
                .flags = job->is_batch ? 0 : GP_JOB_INTERACTIVE},
        .found = {.job = job, .held.cpus = job->cpus},
        .may_be_whole = true,
    };
    for (one.part = job->parts; one.part; one.part = one.part->next)
        gp_hostlist_each(gp_span_of(one.part->hosts), visit_host, &one);
    if (!one.found.held.gpus)
        return NULL;
    all->report.gpu_jobs++;
    all->report.unjudged += one.unknown;
    if (one.unknown || one.is_off)
        return NULL;
    /* Three GPUs on one node and two on another were never promised a pair. */
    if (one.found.held.gpus != 2 * one.found.held.nodes)
        one.found.split_hosts.count = one.found.unpaired_gpus = 0;
    check_share(&one);
    if (!one.found.too_many_cpus && !one.found.too_much_memory && !one.found.split_hosts.count)
        return NULL;
    return memcpy(cli_need(GP_NEW(all->arena, violation, 1)), &one.found, sizeof(violation));
}

violation_report violations_of(const gp_policy *policy, const slurm_cluster *cluster,
                               running_jobs jobs, gp_arena *arena)
{
    survey all = {.policy = policy, .cluster = cluster, .arena = arena};
    node_groups groups = node_groups_matched(cluster, policy, arena);
    for (const node_group *group = groups.items; group < groups.items + groups.count; group++)
        for (size_t i = 0; i < group->hosts.count; i++)
            *(const void **)cli_need(gp_map_place(&all.types, arena, group->hosts.items[i])) =
                group->type;
    violation **end = &all.report.first;
    for (size_t i = 0; i < jobs.count; i++)
        if ((*end = judge(&all, &jobs.items[i])))
            end = &(*end)->next;
    return all.report;
}
