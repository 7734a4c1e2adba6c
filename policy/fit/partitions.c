/* Lists a job's partitions, each with the settings that the job has there. */
#include "fit.h"

void gp_partition_read_settings(gp_partition *partition, uint64_t wanted)
{
    gp_apply_rules(&partition->subject, wanted, &partition->settings);
    partition->mode = (gp_mode)gp_setting_number(&partition->settings, GP_SET_MODE);
    if (partition->mode == GP_MODE_AUDIT && partition->subject.sender->site->ends_audit)
        partition->mode = GP_MODE_ENFORCE;
}

void gp_partition_set_request(const gp_eval *eval, gp_partition *partition,
                              const gp_request *request)
{
    gp_request *copy = GP_NEW(eval->arena, gp_request, 1);
    if (copy) {
        *copy = *request;
        partition->request = copy;
    }
}

static gp_partition *new_partition(gp_eval *eval, const char *name)
{
    gp_partition *partition = GP_NEW(eval->arena, gp_partition, 1);
    if (!partition)
        return NULL;
    static const gp_live_partition unknown;
    const gp_live_partition *live = gp_cluster_partition(eval->policy->cluster, name);
    partition->name = name;
    partition->live = live ? live : &unknown;
    partition->subject = (gp_subject){.sender = &eval->sender, .partition = name};
    partition->request = &eval->request;
    if (eval->request.gres_count || eval->faults)
        gp_partition_read_settings(partition, GP_ALL_SETTINGS);
    /* A recheck also asks where the job could run, which needs the candidates. */
    if (partition->mode == GP_MODE_OFF && eval->pass.kind == GP_RECHECK)
        partition->mode = GP_MODE_AUDIT;
    if (partition->mode != GP_MODE_OFF)
        partition->faults = eval->faults;
    return partition;
}

/* Slurm sends a new job on from a partition that is closed, to its Alternate. */
static const char *past_closed(const gp_eval *eval, const char *name)
{
    const gp_cluster *cluster = eval->policy->cluster;
    if (!cluster || eval->pass.kind != GP_SUBMISSION)
        return name;
    const gp_live_partition *live = gp_cluster_partition(cluster, name);
    for (size_t hops = 0; live && live->is_closed && hops < cluster->partitions.count; hops++)
        live = gp_cluster_partition(cluster, live->alternate);
    return live && !live->is_closed ? live->name : name;
}

static const char *partition_of_reservation(const gp_policy *policy, const gp_job *job)
{
    if (!policy->cluster)
        return NULL;
    const gp_live_reservation *live =
        gp_map_find(&policy->cluster->reservations_by_name, gp_span_of(job->reservation));
    return live ? live->partition : NULL;
}

const char *gp_default_partition(const gp_policy *policy, const gp_site *site, const gp_job *job)
{
    const char *reserved = partition_of_reservation(policy, job);
    return reserved ? reserved : site->default_partition;
}

/* Without repeats. Too many are a fault of the request, and come to one of unknown name. */
static gp_names named_partitions(gp_eval *eval)
{
    gp_names names = {0};
    gp_span rest = gp_span_of(eval->request.job.partition);
    for (gp_span name; names.count <= GP_MAX_PARTITIONS && gp_span_next(&rest, ',', &name);) {
        const char *copy = past_closed(eval, gp_span_copy(eval->arena, name));
        if (!gp_names_hold(&names, gp_span_of(copy)))
            GP_APPEND(eval->arena, &names, copy);
    }
    if (names.count <= GP_MAX_PARTITIONS)
        return names;
    if (!eval->faults)
        eval->faults = gp_bad_request(eval->arena, GP_OVER_MANY, gp_span_of("partitions"));
    names.items[0] = NULL;
    return (gp_names){names.items, 1};
}

static bool routes_to(gp_eval *eval, const char *name)
{
    gp_subject subject = {.sender = &eval->sender, .partition = name};
    gp_settings settings = {0};
    gp_apply_rules(&subject, GP_BIT(GP_SET_ROUTE), &settings);
    return gp_setting_number(&settings, GP_SET_ROUTE);
}

/* A reservation that has a partition of its own has named one for the job. */
static bool may_be_routed(const gp_eval *eval)
{
    return eval->policy->index->rules.all_settings & GP_BIT(GP_SET_ROUTE) &&
           eval->request.gres_count && !partition_of_reservation(eval->policy, &eval->request.job);
}

/* Slurm tries the highest PriorityTier first, so our edits do too. Equals keep their order. */
static void add_by_tier(gp_arena *arena, gp_partitions *partitions, gp_partition *partition)
{
    size_t at = partitions->count;
    GP_APPEND(arena, partitions, partition);
    if (partitions->count == at)
        return;
    for (; at && partitions->items[at - 1]->live->tier < partition->live->tier; at--)
        partitions->items[at] = partitions->items[at - 1];
    partitions->items[at] = partition;
}

/* Slurm refuses a job for a partition that it lacks, and takes none in a closed one. */
static bool takes_jobs(const gp_cluster *cluster, const char *name)
{
    const gp_live_partition *live = gp_cluster_partition(cluster, name);
    return live ? !live->is_closed : !cluster;
}

/* The default comes last, for the job that fits no route. */
static gp_partitions routes_and_default(gp_eval *eval, gp_partition *fallback)
{
    const gp_names *known = &eval->policy->index->partitions;
    gp_partitions partitions = {0};
    bool needs_fallback = true;
    for (size_t i = 0; i < known->count && may_be_routed(eval); i++) {
        if (!takes_jobs(eval->policy->cluster, known->items[i]) ||
            !routes_to(eval, known->items[i]))
            continue;
        gp_partition *route = new_partition(eval, known->items[i]);
        /* One that only audits moves no job, so it cannot stand in for a default that enforces. */
        if (!route || (!gp_mode_edits(route->mode) && gp_mode_edits(fallback->mode)))
            continue;
        route->routed = true;
        add_by_tier(eval->arena, &partitions, route);
        if (!fallback->name || gp_same_text(route->name, fallback->name))
            needs_fallback = false;
    }
    if (needs_fallback)
        GP_APPEND(eval->arena, &partitions, fallback);
    return partitions;
}

gp_partitions gp_list_partitions(gp_eval *eval)
{
    gp_names names = named_partitions(eval);
    gp_partitions partitions = {0};
    if (!names.count) {
        const char *name = gp_default_partition(eval->policy, eval->site, &eval->request.job);
        gp_partition *fallback = new_partition(eval, past_closed(eval, name));
        return fallback ? routes_and_default(eval, fallback) : partitions;
    }
    GP_EACH_OF (name, names.items, names.count) {
        gp_partition *partition = new_partition(eval, *name);
        if (partition)
            add_by_tier(eval->arena, &partitions, partition);
    }
    return partitions;
}
