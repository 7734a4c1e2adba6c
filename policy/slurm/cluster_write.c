/* Writes a cluster's text. Like nodes share a line, and each partition states all its settings. */
#include "cluster.h"
#include "notation.h"

const char *gp_gres_text(const gp_live_gres *gres, gp_arena *arena)
{
    gp_text text = gp_text_in(arena);
    GP_EACH_OF (gpus, gres->items, gres->count)
        gp_text_printf(&text, "%sgpu:%s%s%u", text.length ? "," : "", gpus->type,
                       *gpus->type ? ":" : "", gpus->count);
    return gp_text_string(&text);
}

static void add_number(gp_text *text, const char *key, uint64_t number)
{
    if (number)
        gp_text_printf(text, " %s=%ju", key, number);
}

static void add_name(gp_text *text, const char *key, const char *name)
{
    if (!gp_is_empty(name))
        gp_text_printf(text, " %s=%s", key, name);
}

/* A node in no partition gets no jobs, so only its name matters. */
static const char *facts_of(const gp_live_node *node, gp_arena *arena)
{
    gp_text text = gp_text_in(arena);
    if (!node->partitions.count)
        return "";
    gp_text_printf(&text, " CPUs=%u Sockets=%u ThreadsPerCore=%u RealMemory=%ju", node->cpus,
                   node->sockets, node->threads_per_core, node->memory_mib);
    add_name(&text, "CpuSpecList", node->spec_cpus);
    gp_text gres = gp_text_in(arena);
    gp_text_add(&gres, gp_gres_text(&node->gpus, arena));
    for (uint64_t all = node->gpus.sockets, rest = all; rest; rest &= rest - 1)
        gp_text_printf(&gres, "%s%d%s", rest == all ? "(S:" : ",", __builtin_ctzll(rest),
                       rest & (rest - 1) ? "" : ")");
    if (node->other_gres)
        gp_text_add_item(&gres, ",", gp_span_of(node->other_gres));
    add_name(&text, "Gres", gres.bytes);
    add_name(&text, "Features", gp_names_joined(arena, node->features, ","));
    add_name(&text, "ChangingFeatures", gp_names_joined(arena, node->changing_features, ","));
    return gp_text_string(&text);
}

static void add_nodes(gp_text *text, const gp_cluster *cluster)
{
    gp_names lines = {0};
    gp_map hosts_by_facts = {0};
    GP_EACH (node, cluster->nodes) {
        if (node->is_hidden)
            continue;
        const char *facts = facts_of(node, text->arena);
        gp_names *hosts = gp_map_entry_for(&hosts_by_facts, text->arena, facts, sizeof(*hosts));
        if (!hosts)
            return;
        if (!hosts->count)
            GP_APPEND(text->arena, &lines, facts);
        GP_APPEND(text->arena, hosts, node->name);
    }
    GP_EACH (facts, lines) {
        const gp_names *hosts = gp_map_find(&hosts_by_facts, gp_span_of(facts));
        gp_text_printf(text, "NodeName=%s%s\n", gp_host_ranges(*hosts, text->arena), facts);
    }
}

static void add_time(gp_text *text, const char *key, uint32_t minutes, uint32_t unsaid)
{
    if (minutes == unsaid)
        return;
    gp_text_printf(text, " %s=", key);
    gp_text_add_minutes(text, minutes);
}

static void add_access(gp_text *text, const gp_live_partition *partition)
{
    if (partition->tier != 1)
        gp_text_printf(text, " PriorityTier=%u", partition->tier);
    add_name(text, "QoS", partition->qos);
    add_name(text, "AllowGroups", partition->allowed_groups);
    const gp_live_door *accounts = &partition->account_door, *qos = &partition->qos_door;
    add_name(text, "AllowAccounts", accounts->allowed);
    add_name(text, "DenyAccounts", accounts->allowed ? NULL : accounts->denied);
    add_name(text, "AllowQos", qos->allowed);
    add_name(text, "DenyQos", qos->allowed ? NULL : qos->denied);
    add_name(text, "RootOnly", partition->is_root_only ? "YES" : NULL);
    add_name(text, "ReqResv", partition->needs_reservation ? "YES" : NULL);
    add_name(text, "Hidden", partition->is_hidden ? "YES" : NULL);
}

static void add_partition(gp_text *text, const gp_live_partition *partition, bool is_default)
{
    gp_text_printf(text, "PartitionName=%s", partition->name);
    add_name(text, "Nodes", partition->hosts);
    add_name(text, "Default", is_default ? "YES" : NULL);
    add_time(text, "MaxTime", partition->max_minutes, GP_FOREVER);
    add_time(text, "DefaultTime", partition->default_minutes, partition->max_minutes);
    add_number(text, "MinNodes", partition->min_nodes);
    add_number(text, "MaxNodes", partition->max_nodes);
    add_number(text, "MaxCPUsPerSocket", partition->max_cpus_per_socket);
    add_number(text, "DefCpuPerGPU", partition->def_cpus_per_gpu);
    add_number(text, "DefMemPerGPU", partition->def_mem_per_gpu);
    add_number(text, "DefMemPerCPU", partition->def_mem_per_cpu);
    add_number(text, "DefMemPerNode", partition->def_mem_per_node);
    add_number(text, "MaxMemPerCPU", partition->max_mem_per_cpu);
    add_number(text, "MaxMemPerNode", partition->max_mem_per_node);
    const char *unit = partition->single_threads ? "CPU" : "Core";
    gp_text_printf(text, " SelectTypeParameters=CR_%s%s%s",
                   partition->whole_sockets ? "Socket" : unit,
                   partition->tracks_memory ? "_Memory" : "",
                   partition->one_task_per_core ? ",CR_ONE_TASK_PER_CORE" : "");
    add_name(text, "LLN", partition->least_loaded ? "YES" : NULL);
    add_name(text, "OverSubscribe", partition->is_exclusive ? "EXCLUSIVE" : NULL);
    add_name(text, "State", partition->is_closed ? "INACTIVE" : NULL);
    add_name(text, "Alternate", partition->alternate);
    add_access(text, partition);
    gp_text_add(text, "\n");
}

static void add_reservation(gp_text *text, const gp_live_reservation *reservation)
{
    gp_text flags = gp_text_in(text->arena);
    if (reservation->is_magnetic)
        gp_text_add(&flags, "MAGNETIC");
    if (reservation->is_flexible)
        gp_text_add_item(&flags, ",", gp_span_of("FLEX"));
    gp_text_printf(text, "ReservationName=%s", reservation->name);
    add_name(text, "Nodes", reservation->hosts);
    add_name(text, "PartitionName", reservation->partition);
    add_name(text, "Flags", flags.bytes);
    gp_text_add(text, "\n");
}

void gp_text_add_cluster(gp_text *text, const gp_cluster *cluster)
{
    add_nodes(text, cluster);
    GP_EACH (partition, cluster->partitions)
        add_partition(text, partition, gp_same_text(partition->name, cluster->default_partition));
    GP_EACH (reservation, cluster->reservations)
        add_reservation(text, reservation);
}
