/* Lists a job's partitions, each with the settings that the job has there. */
#include "partitions.h"

void gp_partition_read_settings(gp_partition *partition, uint64_t wanted)
{
    gp_apply_rules(&partition->subject, wanted, &partition->settings);
    partition->mode = (gp_mode)gp_setting_number(&partition->settings, GP_SET_MODE);
}

bool gp_partitions_hold(gp_partitions partitions, const gp_partition *partition)
{
    GP_EACH (each, partitions)
        if (each == partition)
            return true;
    return false;
}

bool gp_node_types_hold(const gp_node_types *nodes, const gp_node_type *node)
{
    for (size_t i = 0; i < nodes->count; i++)
        if (nodes->items[i] == node)
            return true;
    return false;
}

static gp_partition *new_partition(gp_eval *eval, const char *name)
{
    gp_partition *partition = GP_NEW(eval->arena, gp_partition, 1);
    if (!partition)
        return NULL;
    partition->name = name;
    partition->subject = (gp_subject){.sender = &eval->sender, .partition = name};
    partition->request = &eval->request;
    if (eval->request.gres_count || eval->faults)
        gp_partition_read_settings(partition, GP_ALL_SETTINGS);
    if (partition->mode != GP_MODE_OFF)
        partition->faults = eval->faults;
    return partition;
}

/* Without repeats. Too many are a fault of the request, and come to one of unknown name. */
static gp_names named_partitions(gp_eval *eval)
{
    gp_names names = {0};
    gp_span rest = gp_span_of(eval->request.job.partition);
    for (gp_span name; names.count <= GP_MAX_PARTITIONS && gp_span_next(&rest, ',', &name);) {
        if (gp_names_hold(&names, name))
            continue;
        const char *copy = gp_arena_copy(eval->arena, name.start, name.length);
        if (copy)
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

/* A reservation has its own nodes, which a route could miss. */
static bool may_be_routed(const gp_eval *eval)
{
    return eval->policy->index->rules.all_settings & GP_BIT(GP_SET_ROUTE) &&
           eval->request.gres_count && gp_is_empty(eval->request.job.reservation);
}

/* The default comes last, for the job that fits no route. */
static gp_partitions routes_and_default(gp_eval *eval, gp_partition *fallback)
{
    const gp_names *known = &eval->policy->index->partitions;
    gp_partitions partitions = {0};
    bool needs_fallback = true;
    for (size_t i = 0; i < known->count && may_be_routed(eval); i++) {
        if (!routes_to(eval, known->items[i]))
            continue;
        gp_partition *route = new_partition(eval, known->items[i]);
        /* One that only audits moves no job, so it cannot stand in for a default that enforces. */
        if (!route || (!gp_mode_edits(route->mode) && gp_mode_edits(fallback->mode)))
            continue;
        route->routed = true;
        GP_APPEND(eval->arena, &partitions, route);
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
        gp_partition *fallback = new_partition(eval, eval->site->default_partition);
        return fallback ? routes_and_default(eval, fallback) : partitions;
    }
    for (size_t i = 0; i < names.count; i++) {
        gp_partition *partition = new_partition(eval, names.items[i]);
        if (partition)
            GP_APPEND(eval->arena, &partitions, partition);
    }
    return partitions;
}
