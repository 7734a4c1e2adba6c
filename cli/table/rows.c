/* Turns each model's offers into cells, and joins the rows that read the same. */
#include "gpu_table.h"

typedef struct {
    const gp_policy *policy;
    const gp_site *site;
    gp_options who;
    gp_names in_rules; /* partitions to try on a node type that lists none; NULL is first */
    gp_map is_in_rules, by_text;
    table_rows rows;
    bool names_partitions;
} builder;

static const char *cuda_range(const gp_node_gpus *node_gpus)
{
    gp_version least = node_gpus->model->min_cuda, most = node_gpus->model->max_cuda;
    if (node_gpus->node->max_cuda.text &&
        (!most.text || node_gpus->node->max_cuda.number < most.number))
        most = node_gpus->node->max_cuda;
    if (least.text && most.text)
        return cli_format("%s to %s", least.text, most.text);
    if (least.text)
        return cli_format("from %s", least.text);
    return most.text ? cli_format("up to %s", most.text) : NULL;
}

static void describe_hardware(const gp_node_gpus *node_gpus, const char **cells)
{
    static const char *const links[] = {[GP_NVLINK_ALL] = "all",
                                        [GP_NVLINK_PER_SOCKET] = "by socket",
                                        [GP_NVLINK_PAIRS] = "pairs",
                                        [GP_NVLINK_PARTIAL] = "some"};
    const gp_model *model = node_gpus->model;
    cells[TABLE_SPECIFIER] = model->key;
    cells[TABLE_DESCRIPTION] = model->description;
    cells[TABLE_GPUS] = cli_figure(node_gpus->count);
    cells[TABLE_GPU_MEMORY] = gp_property_of(GP_GPU_MEM, node_gpus, &cli_arena);
    cells[TABLE_CAPABILITY] = model->compute_capability.text;
    cells[TABLE_CUDA] = cuda_range(node_gpus);
    cells[TABLE_DRIVER] = node_gpus->node->driver.text;
    cells[TABLE_NVLINK] = links[node_gpus->node->nvlink];
    cells[TABLE_FEATURES] = cli_joined(node_gpus->node->features);
    cells[TABLE_CHARGE] = cli_thousandths(model->charge_per_hour);
}

static const char *setting_text(const cli_offer *offer, gp_setting setting)
{
    return gp_setting_number(&offer->settings, setting)
               ? cli_setting_text(&offer->settings, setting)
               : NULL;
}

/* A model also goes by the types that Slurm knows it by. */
static gp_names old_names_of(const gp_policy *policy, const gp_model *model)
{
    gp_names all = {0}, names = {0};
    GP_EACH (alias, model->aliases)
        CLI_APPEND(&all, alias);
    GP_EACH (gpus, policy->index->all_gpus)
        if (gpus->model == model && *gpus->gres_type)
            cli_names_add_once(&all, gpus->gres_type);
    GP_EACH (name, all)
        if (gp_policy_model(policy, gp_span_of(name)) == model &&
            !gp_span_is_any_case(gp_span_of(name), model->key))
            cli_names_add_once(&names, name);
    return names;
}

static table_row describe(const cli_offer *offer)
{
    const gp_model *model = offer->node_gpus->model;
    table_row row = {.old_names = old_names_of(offer->policy, model)};
    describe_hardware(offer->node_gpus, row.cells);
    if (model->gpu_memory_mib)
        row.least_gpu_memory = cli_size(model->gpu_memory_mib);
    row.cells[TABLE_OLD_NAMES] = cli_joined(row.old_names);
    row.cells[TABLE_CPUS] = cli_offer_share(offer, GP_CPUS, false);
    row.cells[TABLE_MEMORY] = cli_offer_share(offer, GP_MEMORY, false);
    for (gp_resource resource = 0; resource < GP_RESOURCE_COUNT; resource++)
        row.exact[resource] = cli_offer_share(offer, resource, true);
    row.cells[TABLE_MIN_GPUS] = setting_text(offer, GP_SET_MIN_GPUS_PER_JOB);
    row.cells[TABLE_MAX_GPUS] = setting_text(offer, GP_SET_MAX_GPUS_PER_JOB);
    row.cells[TABLE_MIN_TIME] = setting_text(offer, GP_SET_MIN_TIME);
    row.cells[TABLE_MAX_TIME] = setting_text(offer, GP_SET_MAX_TIME);
    row.cells[TABLE_EXAMPLE] = offer->example;
    row.cells[TABLE_NOTE] = offer->note;
    return row;
}

/* The example is left out, as it differs with the partition. */
static const char *row_text(const table_row *row)
{
    gp_text text = cli_text();
    for (table_column column = 0; column < TABLE_COLUMN_COUNT; column++)
        if (column != TABLE_EXAMPLE)
            gp_text_printf(&text, "%s\n", row->cells[column] ? row->cells[column] : "");
    return gp_text_string(&text);
}

static void add_offer(builder *table, const cli_offer *offer)
{
    table_row described = describe(offer);
    table_row *row = cli_entry(&table->by_text, gp_span_of(row_text(&described)), sizeof(*row));
    if (!row->hosts.count) {
        *row = described;
        CLI_APPEND(&table->rows, row);
    }
    /* Like nodes may differ in what is rounded away; the row then states only what all give. */
    if (!gp_same_text(row->exact[GP_CPUS], described.exact[GP_CPUS]))
        row->exact[GP_CPUS] = row->cells[TABLE_CPUS];
    if (!gp_same_text(row->exact[GP_MEMORY], described.exact[GP_MEMORY]))
        row->exact[GP_MEMORY] = row->cells[TABLE_MEMORY];
    const gp_node_type *node = offer->node_gpus->node;
    cli_names_add_once(&row->hosts, node->hosts ? node->hosts : cli_format("type %s", node->name));
    row->anywhere |= !offer->partition;
    if (row->anywhere)
        row->partitions = (gp_names){0};
    else
        cli_names_add_once(&row->partitions, offer->partition);
    table->names_partitions |= !row->anywhere;
}

/* A partition that refuses these GPUs gets a row only where every one does. */
static void add_node_gpus(builder *table, const gp_node_gpus *node_gpus)
{
    gp_names partitions =
        node_gpus->node->partitions.count ? node_gpus->node->partitions : table->in_rules;
    if (table->who.values[GP_OPT_PARTITION])
        partitions = (gp_names){&table->who.values[GP_OPT_PARTITION], 1};
    cli_offer *offers = CLI_NEW(cli_offer, partitions.count);
    bool any_open = false;
    for (size_t i = 0; i < partitions.count; i++) {
        gp_options who = table->who;
        who.values[GP_OPT_PARTITION] = partitions.items[i];
        offers[i] = cli_offer_of(table->policy, table->site, who, node_gpus);
        any_open |= offers[i].example != NULL;
    }
    for (size_t i = 0; i < partitions.count; i++)
        if (offers[i].example || !any_open)
            add_offer(table, &offers[i]);
}

static void add_literal_partitions(builder *table, const gp_condition *condition)
{
    GP_EACH (pattern, condition->patterns[GP_MATCH_PARTITION])
        if (gp_pattern_is_literal(pattern) && cli_is_new(&table->is_in_rules, pattern))
            CLI_APPEND(&table->in_rules, pattern);
}

static bool look_alike(const table_row *a, const table_row *b)
{
    bool meet = a->anywhere && b->anywhere;
    for (size_t i = 0; i < a->partitions.count; i++)
        meet |= gp_names_hold(&b->partitions, gp_span_of(a->partitions.items[i]));
    return meet && gp_same_text(a->cells[TABLE_SPECIFIER], b->cells[TABLE_SPECIFIER]) &&
           gp_same_text(a->cells[TABLE_FEATURES], b->cells[TABLE_FEATURES]);
}

table_rows table_rows_of(const gp_policy *policy, const gp_site *site, gp_options who)
{
    builder table = {.policy = policy, .site = site, .who = who};
    CLI_APPEND(&table.in_rules, NULL);
    GP_EACH_OF (rule, policy->rules, policy->rule_count) {
        add_literal_partitions(&table, &rule->when);
        add_literal_partitions(&table, &rule->unless);
    }
    GP_EACH (gpus, policy->index->all_gpus)
        if (!gpus->model->retired && gp_node_in_partition(gpus->node, who.values[GP_OPT_PARTITION]))
            add_node_gpus(&table, gpus);
    GP_EACH (row, table.rows) {
        if (table.names_partitions)
            row->cells[TABLE_PARTITIONS] =
                row->anywhere ? "any other" : cli_joined(row->partitions);
        GP_EACH (other, table.rows)
            if (other != row && !row->cells[TABLE_HOSTS] && look_alike(row, other))
                row->cells[TABLE_HOSTS] = cli_joined(row->hosts);
    }
    return table.rows;
}
