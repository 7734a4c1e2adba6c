/* Holds what Slurm has allocated to the policy, whatever mode or policy let each job in. */
#include "job.h"

typedef struct {
    const gp_policy *policy;
    const slurm_cluster *cluster;
    bool keeps_all; /* also the jobs that are in order */
    gp_map counted; /* hosts whose unusable GPUs are in the report */
    gp_map crowded; /* by host: those with a job that has no GPU */
    violation_report report;
} survey;

/* One job, as its hosts are visited. */
typedef struct {
    survey *all;
    const gp_site *site;
    const gp_job *job;
    const gp_live_partition *partition; /* NULL where it has gone */
    violation found;
    CLI_LIST(gp_holding) holdings;
    uint64_t socket_cpus; /* of one socket on each of its nodes */
    gp_size whole_nodes;  /* all that its nodes have */
    bool is_uneven;       /* its nodes gave different numbers of GPUs */
    bool may_be_whole;    /* every node's rules let it take all of the node */
    bool is_off, unknown; /* the policy is off there; or does not describe its GPUs */
} job_survey;

static void check_links(violation *found, const slurm_gres *gpus, const slurm_node *node,
                        const gp_node_type *type)
{
    uint64_t held = gpus->indexes, unpaired = 0;
    if (type->nvlink == GP_NVLINK_ALL || gpu_count(held) != gpus->total)
        return;
    GP_EACH_OF (links, type->links, type->link_count) {
        uint64_t group = gpus_of_group(links);
        if ((group & held) == held)
            return;
        unpaired += group & held && gpu_count(group & ~node->used_gpus.indexes) == 1;
    }
    CLI_APPEND(&found->split_hosts, node->name);
    found->unpaired_gpus += unpaired;
}

/* Returns whether the rules want its `in_all` GPUs on the node linked. */
static bool add_holding(job_survey *one, gp_holding holding, uint32_t in_all)
{
    const gp_node_type *type = holding.node_gpus->node;
    gp_settings settings = cli_settings(one->all->policy, one->site, one->job, holding.node_gpus);
    uint64_t whole = gp_setting_number(&settings, GP_SET_WHOLE_NODE);
    one->is_off |= gp_setting_number(&settings, GP_SET_MODE) == GP_MODE_OFF;
    one->may_be_whole &=
        whole == GP_WHOLE_ALLOW || (whole == GP_WHOLE_ALL_GPUS && in_all == type->gpus);
    CLI_APPEND(&one->holdings, holding);
    return gp_wants_link(type, &settings, in_all);
}

/* Nobody is at fault for the least that a partition gives: a whole node, or a whole socket. */
static gp_size share_from(const job_survey *one, size_t first, uint64_t socket_cpus)
{
    gp_size share = gp_share_of(one->all->policy, one->site, one->job, one->holdings.items + first,
                                one->holdings.count - first, &cli_arena);
    if (one->partition && one->partition->whole_sockets)
        share.cpus = gp_max(share.cpus, socket_cpus);
    return share;
}

static bool is_over(gp_size held, gp_size share)
{
    return held.cpus > share.cpus || held.memory_mib > share.memory_mib;
}

static const gp_node_gpus *node_gpus_of(const gp_node_type *type, const char *gres_type)
{
    for (size_t i = 0; type && i < type->model_count; i++)
        if (!strcmp(type->models[i].gres_type, gres_type))
            return &type->models[i];
    return NULL;
}

static void visit_host(job_survey *one, const job_part *part, gp_span host)
{
    const slurm_node *node = gp_map_find(&one->all->cluster->by_name, host);
    const gp_node_type *type = gp_policy_host(one->all->policy, host);
    gp_size held = {1, part->gpus.total, part->cpus, part->memory_mib};
    one->found.held.nodes++;
    one->found.held.gpus += held.gpus;
    one->found.held.memory_mib += held.memory_mib;
    one->unknown |= !node;
    if (!node)
        return;
    CLI_APPEND(&one->found.hosts, node->name);
    uint64_t socket_cpus = node->cpus / gp_max(node->sockets, 1);
    one->is_uneven |= held.gpus != one->found.job->parts.items[0].gpus.total;
    one->socket_cpus += socket_cpus;
    one->whole_nodes.cpus += node->cpus;
    one->whole_nodes.memory_mib += node->memory_mib;

    bool wants_links = false;
    size_t first = one->holdings.count;
    GP_EACH_OF (kind, node->gpus.items, node->gpus.count) {
        gp_holding holding = {node_gpus_of(type, kind->type),
                              gpus_of_type(&part->gpus, node, kind->type)};
        one->unknown |= holding.gpus && !holding.node_gpus;
        if (holding.gpus && holding.node_gpus)
            wants_links |= add_holding(one, holding, part->gpus.total);
    }
    gp_size share = first < one->holdings.count ? share_from(one, first, socket_cpus) : held;
    if (!one->found.over.host && is_over(held, share))
        one->found.over = (excess){node->name, held, share};
    if (wants_links && type)
        check_links(&one->found, &part->gpus, node, type);
}

/* Hands out the free GPUs with their shares, and counts those that are left over. */
stranded_gpus stranded_in(const node_room *room, const gp_policy *policy, const char *partition,
                          time_t now, gp_arena *arena)
{
    gp_site site = {.quirks = cli_quirks(), .now = now};
    gp_job anyone = {.partition = partition};
    gp_holding given[GP_MAX_MODELS_PER_NODE];
    stranded_gpus stranded = {0};
    size_t kinds = 0;
    for (size_t model = 0; model < room->type->model_count; model++) {
        gp_holding *holding = &given[kinds];
        *holding = (gp_holding){&room->type->models[model], room->gpus[model]};
        for (; holding->gpus; holding->gpus--) {
            gp_size share = gp_share_of(policy, &site, &anyone, given, kinds + 1, arena);
            bool lacks_cpus = room->cpus < (share.cpus == GP_NO_LIMIT ? share.gpus : share.cpus);
            bool lacks_memory =
                share.memory_mib != GP_NO_LIMIT && room->memory_mib < share.memory_mib;
            if (!lacks_cpus && !lacks_memory)
                break;
            stranded.lacks[GP_CPUS] |= lacks_cpus;
            stranded.lacks[GP_MEMORY] |= lacks_memory;
            stranded.gpus[model]++;
            stranded.total++;
        }
        kinds += holding->gpus > 0;
    }
    return stranded;
}

/* Those of one host, which then count in the report's total. */
static uint64_t count_unusable(const job_survey *one, const char *host)
{
    survey *all = one->all;
    const slurm_node *node = gp_map_find(&all->cluster->by_name, gp_span_of(host));
    node_room room = {.type = gp_policy_host(all->policy, gp_span_of(host))};
    if (!room.type)
        return 0;
    room.cpus = node->cpus - gp_min(node->used_cpus, node->cpus);
    room.memory_mib = node->memory_mib - gp_min(node->used_memory_mib, node->memory_mib);
    GP_EACH_OF (gpus, node->gpus.items, node->gpus.count) {
        const gp_node_gpus *model = node_gpus_of(room.type, gpus->type);
        uint32_t used = gpus_of_type(&node->used_gpus, node, gpus->type);
        if (model && used < gpus->count)
            room.gpus[model - room.type->models] = gpus->count - used;
    }
    uint64_t unusable = stranded_in(&room, all->policy, one->job->partition, 0, &cli_arena).total;
    if (cli_is_new(&all->counted, host))
        all->report.unusable_gpus += unusable;
    return unusable;
}

/* No rule bounds what jobs without GPUs take together, so none of them is at fault. */
static void check_crowding(const job_survey *one)
{
    survey *all = one->all;
    GP_EACH (host, one->found.hosts) {
        crowded_node *node = cli_entry(&all->crowded, gp_span_of(host), sizeof(*node));
        if (!node->host) {
            *node = (crowded_node){.host = host, .unusable_gpus = count_unusable(one, host)};
            if (node->unusable_gpus)
                CLI_APPEND(&all->report.crowded, node);
        }
        CLI_APPEND(&node->jobs, one->found.job->full_id);
    }
}

static void check_share(job_survey *one)
{
    violation *found = &one->found;
    found->share = share_from(one, 0, one->socket_cpus);
    if (one->partition && one->partition->is_exclusive)
        return;
    if (one->may_be_whole && (found->held.cpus >= one->whole_nodes.cpus ||
                              found->held.memory_mib >= one->whole_nodes.memory_mib))
        return;
    if (found->held.nodes == 1 || is_over(found->held, found->share) || !found->over.host)
        found->over = (excess){NULL, found->held, found->share};
    found->too_many_cpus = found->over.held.cpus > found->over.share.cpus;
    found->too_much_memory = found->over.held.memory_mib > found->over.share.memory_mib;
    if (!found->too_many_cpus && !found->too_much_memory)
        return;
    one->all->report.over_share++;
    for (size_t i = 0; i < found->hosts.count; i++)
        found->unusable_gpus += count_unusable(one, found->hosts.items[i]);
}

/* It adds no job to the report that the policy gives no share. */
static void judge(survey *all, const running_job *job)
{
    job_survey one = {all, &cli_site_of(job->user)->engine, &job->sent, .may_be_whole = true};
    one.partition = gp_cluster_partition(all->policy->cluster, job->sent.partition);
    one.found = (violation){.job = job, .held.cpus = job->cpus};
    GP_EACH_OF (part, job->parts.items, job->parts.count)
        GP_EACH_HOST (host, gp_span_of(part->hosts))
            visit_host(&one, part, host->name);
    if (!one.found.held.gpus) {
        if (job->parts.count && !job->parts.items[0].has_shards)
            check_crowding(&one);
        return;
    }
    all->report.gpu_jobs++;
    all->report.unjudged += one.unknown;
    if (one.unknown || one.is_off)
        return;
    /* Three GPUs on one node and two on another were never promised a pair. */
    if (one.is_uneven)
        one.found.split_hosts.count = one.found.unpaired_gpus = 0;
    all->report.off_pair += one.found.split_hosts.count > 0;
    check_share(&one);
    if (all->keeps_all || one.found.too_many_cpus || one.found.too_much_memory ||
        one.found.split_hosts.count)
        CLI_APPEND(&all->report.jobs, one.found);
}

violation_report violations_of(const gp_policy *policy, const slurm_cluster *cluster,
                               const char *id)
{
    survey all = {.policy = policy, .cluster = cluster, .keeps_all = id};
    running_jobs jobs = running_jobs_ask(id);
    GP_EACH_OF (job, jobs.items, jobs.count)
        judge(&all, job);
    return all.report;
}

void violation_print(const violation *found)
{
    const excess *over = &found->over;
    const char *gpus = cli_counted(over->held.gpus, "GPU");
    const char *where = over->host ? cli_format(" on %s", over->host) : "";
    if (found->too_many_cpus)
        printf("  has %ju CPUs%s; the share of its %s is %ju\n", over->held.cpus, where, gpus,
               over->share.cpus);
    if (found->too_much_memory)
        printf("  has %s of memory%s; the share of its %s is %s\n", cli_size(over->held.memory_mib),
               where, gpus, cli_size(over->share.memory_mib));
    if (found->unusable_gpus)
        printf("  leaves too little for the share of %s\n",
               cli_counted(found->unusable_gpus, "idle GPU"));
    if (!found->split_hosts.count)
        return;
    const char *hosts = cli_ranges(found->split_hosts);
    uint64_t on_each = found->held.gpus / found->held.nodes;
    if (on_each == 2)
        printf("  has two GPUs on %s that are not a linked pair\n", hosts);
    else
        printf("  has %ju GPUs on %s that are not one linked group\n", on_each, hosts);
    if (found->unpaired_gpus)
        printf("  leaves %s without a partner\n", cli_counted(found->unpaired_gpus, "idle GPU"));
}

json_t *violation_json(const violation *found)
{
    return CLI_OBJECT("job", JSON(found->job->full_id), "user", JSON(found->job->user), "partition",
                      JSON(found->job->sent.partition), "hosts", JSON(found->hosts), "gpus",
                      JSON(found->held.gpus), "cpus", JSON(found->held.cpus), "memory_mib",
                      JSON(found->held.memory_mib), "share_cpus", JSON(found->share.cpus),
                      "share_memory_mib", JSON(found->share.memory_mib), "over_share",
                      json_boolean(found->too_many_cpus || found->too_much_memory), "off_pair_on",
                      JSON(found->split_hosts), "unusable_gpus", JSON(found->unusable_gpus),
                      "unpaired_gpus", JSON(found->unpaired_gpus));
}
