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
    static const char *const links[] = {[GP_NVLINK_ALL] = "all",
                                        [GP_NVLINK_PER_SOCKET] = "by socket",
                                        [GP_NVLINK_PAIRS] = "pairs",
                                        [GP_NVLINK_PARTIAL] = "some"};
    const gp_node_gpus *gpus = offer->node_gpus;
    const gp_model *model = gpus->model;
    gp_names old_names = old_names_of(offer->policy, model);
    const char *cuda = gp_property_of(GP_CUDA, gpus, &cli_arena);
    if (model->min_cuda.text && !model->max_cuda.text && !gpus->node->max_cuda.text)
        cuda = cli_format("from %s", model->min_cuda.text);
    return (table_row){
        .cells = {[TABLE_SPECIFIER] = model->key,
                  [TABLE_OLD_NAMES] = cli_joined(old_names),
                  [TABLE_DESCRIPTION] = model->description,
                  [TABLE_GPUS] = cli_figure(gpus->count),
                  [TABLE_CPUS] = cli_offer_share(offer, GP_CPUS, false),
                  [TABLE_MEMORY] = cli_offer_share(offer, GP_MEMORY, false),
                  [TABLE_GPU_MEMORY] = gp_property_of(GP_GPU_MEM, gpus, &cli_arena),
                  [TABLE_CAPABILITY] = model->compute_capability.text,
                  [TABLE_CUDA] = cuda,
                  [TABLE_DRIVER] = gpus->node->driver.text,
                  [TABLE_NVLINK] = links[gpus->node->nvlink],
                  [TABLE_FEATURES] = cli_joined(gpus->node->features),
                  [TABLE_MIN_GPUS] = setting_text(offer, GP_SET_MIN_GPUS_PER_JOB),
                  [TABLE_MAX_GPUS] = setting_text(offer, GP_SET_MAX_GPUS_PER_JOB),
                  [TABLE_MIN_TIME] = setting_text(offer, GP_SET_MIN_TIME),
                  [TABLE_MAX_TIME] = setting_text(offer, GP_SET_MAX_TIME),
                  [TABLE_CHARGE] = cli_thousandths(model->charge_per_hour),
                  [TABLE_EXAMPLE] = offer->example,
                  [TABLE_NOTE] = offer->note},
        .exact = {cli_offer_share(offer, GP_CPUS, true), cli_offer_share(offer, GP_MEMORY, true)},
        .least_gpu_memory = model->gpu_memory_mib ? cli_size(model->gpu_memory_mib) : NULL,
        .old_names = old_names,
    };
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
    for (gp_resource resource = 0; resource < GP_RESOURCE_COUNT; resource++)
        if (!gp_same_text(row->exact[resource], described.exact[resource]))
            row->exact[resource] = row->cells[resource == GP_CPUS ? TABLE_CPUS : TABLE_MEMORY];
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
