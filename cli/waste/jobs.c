/* Turns each row of a history into a wait in a queue, and a stay on each of its GPU nodes. */
#include "study.h"

const double waste_factors[WASTE_FACTORS] = {1, 1.25, 1.5, 2};

waste_row *waste_row_of(waste_study *study, waste_view view, const char *name)
{
    waste_row *row = cli_entry(&study->tables[view].by_name, gp_span_of(name), sizeof(*row));
    if (!row->name) {
        row->name = cli_copy(gp_span_of(name));
        CLI_APPEND(&study->tables[view], row);
    }
    return row;
}

void waste_list_nodes(waste_study *study)
{
    const gp_policy *policy = study->judge.policy;
    GP_EACH_OF (type, policy->node_types, policy->node_type_count)
        GP_EACH_HOST (host, gp_span_of(type->gpus ? type->hosts : NULL)) {
            waste_node *node = cli_entry(&study->nodes_by_name, host->name, sizeof(*node));
            if (node->type)
                continue;
            const gp_live_node *live = gp_cluster_node(policy->cluster, host->name.start);
            bool is_live = live && live->cpus;
            node->type = type;
            node->size[GP_CPUS] = gp_tighter(is_live ? live->cpus : type->cpus, GP_NO_LIMIT);
            node->size[GP_MEMORY] =
                gp_tighter(is_live ? live->memory_mib : type->memory_mib, GP_NO_LIMIT);
            study->gpus += type->gpus;
            CLI_APPEND(&study->nodes, node);
        }
}

static const char *field(const sacct_row *row, sacct_column column)
{
    return row->fields[column] ? row->fields[column] : "";
}

static gp_span only_type(const cli_totals *totals)
{
    return totals->typed_count == 1 ? totals->typed[0].type : gp_span_of("");
}

static void add_wait(waste_study *study, const sacct_row *row, waste_span wait, gp_arena *scratch)
{
    const cli_totals *asked = row->fields[SACCT_REQ_TRES] ? &row->requested : &row->allocated;
    bool wants_gpus = asked->size.gpus || asked->shards;
    study->has_seen_gpus |= wants_gpus;
    if (!wants_gpus || !wait.start || wait.start >= wait.end)
        return;
    const char *name = gp_format(scratch, "%s %s", field(row, SACCT_PARTITION),
                                 gp_span_copy(scratch, only_type(asked)));
    waste_queue *queue = cli_entry(&study->queues_by_name, gp_span_of(name), sizeof(*queue));
    if (!queue->partitions) {
        queue->partitions = cli_copy(gp_span_of(row->fields[SACCT_PARTITION]));
        queue->gres_type = cli_copy(only_type(asked));
        CLI_APPEND(&study->queues, queue);
    }
    /* A history is nearly in order, so most waits only lengthen the one before. */
    waste_span *last = queue->waits.count ? &queue->waits.items[queue->waits.count - 1] : NULL;
    if (last && last->start <= wait.start && wait.start <= last->end)
        last->end = (uint32_t)gp_max(last->end, wait.end);
    else
        CLI_APPEND(&queue->waits, wait);
}

/* One job, as its hosts are visited. */
typedef struct {
    waste_study *study;
    past_job past;   /* with its row, and its scratch arena */
    waste_stay like; /* what its stays have in common */
    size_t hosts, visited;
    CLI_LIST(waste_stay *) stays;
    double held[GP_RESOURCE_COUNT], natural[GP_RESOURCE_COUNT]; /* on the nodes with its GPUs */
    bool is_untyped, is_elsewhere;
} placing;

/* Accounting has only totals. The first hosts get what does not divide. */
static uint32_t part_of(const placing *job, uint64_t total)
{
    return (uint32_t)gp_min(total / job->hosts + (job->visited < total % job->hosts), UINT32_MAX);
}

static uint32_t models_called(const gp_node_type *type, gp_span gres_type)
{
    for (size_t i = 0; i < type->model_count; i++)
        if (gp_span_is_any_case(gres_type, type->models[i].gres_type))
            return UINT32_C(1) << i;
    return UINT32_MAX;
}

/* A GPU's part of its node, in CPUs or MiB. Among GPUs of several sizes, the table has it. */
static double natural_share(const waste_node *node, const gp_node_gpus *model, gp_resource resource)
{
    if (node->type->model_count == 1 || !model->per_gpu[resource])
        return (double)node->size[resource] / node->type->gpus;
    return (double)model->per_gpu[resource] / (resource == GP_CPUS ? 1000 : 1);
}

/* Where its GPUs may be of several models, a job has the benefit of the doubt. */
static void weigh(placing *job, const waste_node *node, waste_stay *stay)
{
    gp_job sender = {.partition = job->past.row->fields[SACCT_PARTITION],
                     .reservation = job->past.row->fields[SACCT_RESERVATION]};
    uint32_t whole = stay->gpus < 1 ? 1 : (uint32_t)stay->gpus;
    uint64_t share[GP_RESOURCE_COUNT] = {0};
    double natural[GP_RESOURCE_COUNT] = {node->type->threads_per_core, 0};
    for (size_t i = 0; i < node->type->model_count; i++) {
        if (!(stay->models >> i & 1))
            continue;
        gp_holding holding = {&node->type->models[i], whole};
        gp_size size = gp_share_of(job->study->judge.policy, &job->past.site, &sender, &holding, 1,
                                   job->past.arena);
        share[GP_CPUS] = gp_max(share[GP_CPUS], size.cpus);
        share[GP_MEMORY] = gp_max(share[GP_MEMORY], size.memory_mib);
        for (gp_resource resource = 0; resource < GP_RESOURCE_COUNT; resource++) {
            double amount = stay->gpus * natural_share(node, holding.node_gpus, resource);
            if (amount > natural[resource])
                natural[resource] = amount;
        }
    }
    for (gp_resource resource = 0; resource < GP_RESOURCE_COUNT; resource++) {
        double over = stay->held[resource] - (double)share[resource] * stay->gpus / whole;
        stay->excess[resource] = over > 0 ? (uint32_t)over : 0;
        job->held[resource] += stay->held[resource];
        job->natural[resource] += natural[resource];
    }
}

/* Where Slurm does not count memory, it may record all of the node's for each job. */
static bool holds_memory(const placing *job)
{
    const gp_cluster *cluster = job->study->judge.policy->cluster;
    const gp_live_partition *partition =
        gp_cluster_partition(cluster, job->past.row->fields[SACCT_PARTITION]);
    if (!partition && cluster && cluster->partitions.count)
        partition = cluster->partitions.items[0];
    return !partition || partition->tracks_memory;
}

static void add_stay(placing *job, waste_node *node)
{
    const cli_totals *given = &job->past.row->allocated;
    waste_stay *stay = CLI_NEW(waste_stay, 1);
    *stay = job->like;
    stay->gpus = (float)part_of(job, given->size.gpus);
    if (!given->size.gpus && given->shards)
        stay->gpus = (float)part_of(job, given->shards) / (float)node->type->shards_per_gpu;
    stay->models = models_called(node->type, only_type(given));
    stay->held[GP_CPUS] = part_of(job, given->size.cpus);
    stay->held[GP_MEMORY] = holds_memory(job) ? part_of(job, given->size.memory_mib) : 0;
    memcpy(stay->excess, stay->held, sizeof(stay->excess));
    if (stay->gpus > 0) {
        job->is_untyped |= stay->models == UINT32_MAX && node->type->model_count > 1;
        weigh(job, node, stay);
    }
    stay->next = node->stays;
    node->stays = stay;
    GP_APPEND(job->past.arena, &job->stays, stay);
}

static waste_row **owners_of(waste_study *study, const sacct_row *row, gp_arena *scratch)
{
    const char *names[OWNER_VIEWS] = {field(row, SACCT_ACCOUNT), field(row, SACCT_USER),
                                      field(row, SACCT_PARTITION)};
    const char *key = gp_format(scratch, "%s\n%s\n%s", names[0], names[1], names[2]);
    waste_row **owners = cli_entry(&study->owners_by_name, gp_span_of(key), sizeof(names));
    for (size_t view = 0; view < OWNER_VIEWS && !owners[view]; view++)
        owners[view] = waste_row_of(study, view, *names[view] ? names[view] : "(none)");
    return owners;
}

static uint8_t greed_of(const placing *job)
{
    static const double rounding = 1 + 1e-9;
    uint8_t greed = 0;
    for (gp_resource resource = 0; resource < GP_RESOURCE_COUNT; resource++)
        while (greed < WASTE_FACTORS &&
               job->held[resource] > waste_factors[greed] * job->natural[resource] * rounding)
            greed++;
    return greed;
}

static void count_job(waste_study *study, placing *job)
{
    study->assumed.elsewhere += job->is_elsewhere;
    if (!job->stays.count)
        return;
    waste_row **owners = owners_of(study, job->past.row, job->past.arena);
    uint8_t greed = greed_of(job);
    GP_EACH (stay, job->stays) {
        stay->owners = owners;
        stay->greed = greed;
    }
    study->jobs++;
    study->assumed.split += job->hosts > 1;
    study->assumed.untyped += job->is_untyped;
    study->assumed.running += !job->past.row->end;
    if (job->natural[GP_CPUS] == 0)
        return;
    study->gpu_jobs++;
    study->jobs_by_greed[greed]++;
    owners[BY_USER]->has_gpu_jobs = true;
    owners[BY_USER]->greed = (uint8_t)gp_max(owners[BY_USER]->greed, greed);
}

static uint32_t hash_of(const char *id)
{
    uint32_t hash = 0;
    for (; *id; id++)
        hash = hash * 131 + (unsigned char)*id;
    return hash;
}

void waste_add_job(void *context, const sacct_row *row, gp_arena *scratch)
{
    waste_study *study = context;
    gp_span hosts = gp_span_of(row->fields[SACCT_NODE_LIST]);
    uint32_t end = row->end ? row->end : WASTE_NOT_ENDED;
    /* A job that is cancelled while it waits may have a Start all the same. */
    bool has_run = row->start && hosts.length && !gp_span_is(hosts, "None assigned");
    study->assumed.unclear += row->is_unclear;
    study->has_seen_gpus |= row->allocated.size.gpus > 0;
    study->last_event = (uint32_t)gp_max(study->last_event, gp_max(row->start, row->end));
    add_wait(study, row, (waste_span){row->eligible, has_run ? row->start : end}, scratch);
    if (!has_run || end <= study->since || row->start >= study->until)
        return;
    study->first_start = (uint32_t)gp_tighter(study->first_start, row->start);

    placing job = {study, .like = {{row->start, end}, .id = hash_of(field(row, SACCT_JOB_ID))}};
    past_job_start(&study->judge, row, scratch, &job.past);
    job.past.site.now = row->start;
    gp_hostlist_count(hosts, &job.hosts);
    const cli_totals *given = &row->allocated;
    bool shares_a_gpu = !given->size.gpus && (given->shards || given->has_mps);
    GP_EACH_HOST (host, hosts) {
        waste_node *node = gp_map_find(&study->nodes_by_name, host->name);
        if (node && (!shares_a_gpu || (given->shards && node->type->shards_per_gpu)))
            add_stay(&job, node);
        else if (given->size.gpus || shares_a_gpu)
            job.is_elsewhere = true;
        job.visited++;
    }
    count_job(study, &job);
}
