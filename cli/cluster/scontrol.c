/* scontrol's text is the one view of a cluster that every release and every build of Slurm has. */
#include "live.h"

uint64_t scontrol_number(gp_span text, const char *key)
{
    uint64_t number;
    return gp_read_count(gp_word_value(text, key), &number) ? gp_min(number, UINT32_MAX) : 0;
}

gp_span scontrol_setting(gp_span config, const char *key)
{
    for (gp_span line; gp_span_next(&config, '\n', &line);)
        if (gp_span_is(gp_span_trim(gp_span_until(&line, "=")), key) && gp_span_skip(&line, "="))
            return gp_span_is(gp_span_trim(line), "(null)") ? gp_span_of("") : gp_span_trim(line);
    return gp_span_of("");
}

plugin_list scontrol_plugins(gp_span config, const char *key)
{
    plugin_list plugins = {0};
    gp_span rest = scontrol_setting(config, key);
    for (gp_span name; gp_span_next(&rest, ',', &name);) {
        (void)(gp_span_skip(&name, "job_submit/") || gp_span_skip(&name, "cli_filter/"));
        bool is_ours = gp_span_is(name, "gpu_policy");
        if (!is_ours)
            CLI_APPEND(&plugins.others, cli_copy(name));
        if (!is_ours && plugins.has_ours)
            CLI_APPEND(&plugins.after_ours, cli_copy(name));
        plugins.has_ours |= is_ours;
    }
    return plugins;
}

slurm_gres scontrol_read_gres(gp_span list)
{
    slurm_gres gres = {0};
    gp_tres tres;
    /* Untyped GPUs in use are "gpu:(null):2(IDX:0-1)", which the list's own brackets would cut. */
    list = gp_span_of(cli_replaced(list, ":(null)", ""));
    for (gp_span detail; gp_gres_next_gpus(&list, &tres, &detail);) {
        if (tres.count > GP_MAX_GPUS_PER_NODE - gres.total)
            continue;
        size_t at = 0;
        while (at < gres.count && !gp_span_is(tres.type, gres.items[at].type))
            at++;
        if (at == gres.count)
            CLI_APPEND(&gres, (slurm_gpus){.type = cli_copy(tres.type)});
        slurm_gpus *gpus = &gres.items[at];
        gpus->count += (uint32_t)tres.count;
        if (gp_span_skip(&detail, "S:") && gp_list_bits(detail))
            gres.with_cores += (uint32_t)tres.count;
        if (gp_span_skip(&detail, "IDX:"))
            gpus->indexes |= gp_list_bits(detail);
        gres.total += (uint32_t)tres.count;
        gres.indexes |= gpus->indexes;
    }
    return gres;
}

/* "IDLE+DRAIN"; a `*` is the older mark of a node that does not respond. */
static bool takes_jobs(const char *state)
{
    static const char bars[] = "DOWN,DRAIN,FAIL,MAINTENANCE,RESERVED,NOT_RESPONDING,INVALID_REG";
    gp_names words = cli_split(gp_span_of(state), '+');
    GP_EACH (word, words)
        if (gp_list_has(gp_span_of(bars), word))
            return false;
    return !strchr(state, '*');
}

static slurm_node read_node(gp_span fields)
{
    const char *state = cli_copy(gp_word_value(fields, "State"));
    uint64_t memory = scontrol_number(fields, "RealMemory");
    uint64_t sockets = scontrol_number(fields, "Sockets");
    uint64_t cores = sockets * scontrol_number(fields, "CoresPerSocket");
    /* Not ThreadsPerCore: a site may have Slurm count each core with its threads as one CPU. */
    uint64_t threads = cores ? scontrol_number(fields, "CPUTot") / cores : 0;
    return (slurm_node){
        .name = cli_copy(gp_word_value(fields, "NodeName")),
        .gres = cli_copy(gp_word_value(fields, "Gres")),
        .spec_cpus = cli_copy(gp_word_value(fields, "CPUSpecList")),
        .gpus = scontrol_read_gres(gp_word_value(fields, "Gres")),
        .used_gpus = scontrol_read_gres(gp_word_value(fields, "GresUsed")),
        .cpus = (uint32_t)scontrol_number(fields, "CPUEfctv"),
        .used_cpus = (uint32_t)scontrol_number(fields, "CPUAlloc"),
        .memory_mib = memory - gp_min(scontrol_number(fields, "MemSpecLimit"), memory),
        .used_memory_mib = scontrol_number(fields, "AllocMem"),
        .sockets = (uint32_t)sockets,
        .cores_per_socket = (uint32_t)scontrol_number(fields, "CoresPerSocket"),
        .threads_per_core = threads ? (uint32_t)threads : 1,
        .features = cli_split(gp_word_value(fields, "AvailableFeatures"), ','),
        .active_features = cli_split(gp_word_value(fields, "ActiveFeatures"), ','),
        .is_dynamic = strstr(state, "DYNAMIC") != NULL,
        .partitions = cli_split(gp_word_value(fields, "Partitions"), ','),
        .has_registered = gp_word_value(fields, "Version").length > 0,
        .is_future = strstr(state, "FUTURE") != NULL,
        .takes_jobs = takes_jobs(state),
    };
}

/* All that we need stands between NodeName and BootTime, and all free text after that. */
slurm_nodes scontrol_read_nodes(gp_span text)
{
    slurm_nodes nodes = {0};
    const char *start = NULL;
    for (gp_span line; gp_span_next(&text, '\n', &line);) {
        gp_span words = gp_span_trim(line);
        if (gp_span_skip(&words, "NodeName=")) {
            start = line.start;
        } else if (start && gp_span_skip(&words, "BootTime=")) {
            CLI_APPEND(&nodes, read_node((gp_span){start, (size_t)(line.start - start)}));
            start = NULL;
        }
    }
    return nodes;
}

uint32_t gpus_of_type(const slurm_gres *some, const slurm_node *node, const char *type)
{
    if (node->gpus.count == 1)
        return some->total;
    uint64_t of_type = 0;
    for (size_t i = 0; i < node->used_gpus.count; i++)
        if (!strcmp(node->used_gpus.items[i].type, type))
            of_type = node->used_gpus.items[i].indexes;
    uint32_t count = 0;
    GP_EACH_OF (gpus, some->items, some->count)
        if (!strcmp(gpus->type, type))
            count += gpus->count;
        else if (!*gpus->type)
            count += gpu_count(gpus->indexes & of_type);
    return count;
}
