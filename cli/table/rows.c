/* Turns each model's offers into cells, and joins the rows that read the same. */
#include "gpu_table.h"

typedef struct {
    const gp_policy *policy;
    cli_customer who;
    gp_arena *arena;
    gp_names in_rules;   /* partitions to try on a node type that lists none; NULL is first */
    gp_names *old_names; /* of each model */
    gp_map by_text;
    table_row *first, **end;
    bool names_partitions;
} builder;

static const char *cuda_range(const gp_node_gpus *node_gpus, gp_arena *arena)
{
    gp_version least = node_gpus->model->min_cuda, most = node_gpus->model->max_cuda;
    if (node_gpus->node->max_cuda.text &&
        (!most.text || node_gpus->node->max_cuda.number < most.number))
        most = node_gpus->node->max_cuda;
    if (least.text && most.text)
        return gp_format(arena, "%s to %s", least.text, most.text);
    if (least.text)
        return gp_format(arena, "from %s", least.text);
    return most.text ? gp_format(arena, "up to %s", most.text) : NULL;
}

static void describe_hardware(const gp_node_gpus *node_gpus, gp_arena *arena, const char **cells)
{
    static const char *const links[] = {[GP_NVLINK_ALL] = "all",
                                        [GP_NVLINK_PER_SOCKET] = "by socket",
                                        [GP_NVLINK_PAIRS] = "pairs",
                                        [GP_NVLINK_PARTIAL] = "some"};
    const gp_model *model = node_gpus->model;
    cells[TABLE_SPECIFIER] = model->key;
    cells[TABLE_DESCRIPTION] = model->description;
    cells[TABLE_GPUS] = cli_figure(arena, node_gpus->count);
    cells[TABLE_GPU_MEMORY] = gp_property_of(GP_GPU_MEM, node_gpus, arena);
    cells[TABLE_CAPABILITY] = model->compute_capability.text;
    cells[TABLE_CUDA] = cuda_range(node_gpus, arena);
    cells[TABLE_DRIVER] = node_gpus->node->driver.text;
    cells[TABLE_NVLINK] = links[node_gpus->node->nvlink];
    cells[TABLE_FEATURES] = cli_joined(arena, node_gpus->node->features);
    cells[TABLE_CHARGE] = cli_thousandths(arena, model->charge_per_hour);
}

static const char *setting_text(const cli_offer *offer, gp_setting setting, gp_arena *arena)
{
    gp_value value = {.number = gp_setting_number(&offer->settings, setting)};
    return value.number ? cli_setting_text(arena, setting, value) : NULL;
}

static table_row describe(const builder *table, const cli_offer *offer)
{
    gp_arena *arena = table->arena;
    table_row row = {.old_names =
                         table->old_names[offer->node_gpus->model - table->policy->models]};
    describe_hardware(offer->node_gpus, arena, row.cells);
    if (offer->node_gpus->model->gpu_memory_mib)
        row.least_gpu_memory = cli_size(arena, offer->node_gpus->model->gpu_memory_mib);
    row.cells[TABLE_OLD_NAMES] = cli_joined(arena, row.old_names);
    row.cells[TABLE_CPUS] = cli_offer_share(offer, GP_CPUS, false, arena);
    row.cells[TABLE_MEMORY] = cli_offer_share(offer, GP_MEMORY, false, arena);
    for (gp_resource resource = 0; resource < GP_RESOURCE_COUNT; resource++)
        row.exact[resource] = cli_offer_share(offer, resource, true, arena);
    row.cells[TABLE_MIN_GPUS] = setting_text(offer, GP_SET_MIN_GPUS_PER_JOB, arena);
    row.cells[TABLE_MAX_GPUS] = setting_text(offer, GP_SET_MAX_GPUS_PER_JOB, arena);
    row.cells[TABLE_MIN_TIME] = setting_text(offer, GP_SET_MIN_TIME, arena);
    row.cells[TABLE_MAX_TIME] = setting_text(offer, GP_SET_MAX_TIME, arena);
    row.cells[TABLE_EXAMPLE] = offer->example;
    row.cells[TABLE_NOTE] = offer->note;
    return row;
}

/* The example is left out, as it differs with the partition. */
static const char *row_text(const table_row *row, gp_arena *arena)
{
    gp_text text = gp_text_in(arena);
    for (table_column column = 0; column < TABLE_COLUMN_COUNT; column++)
        if (column != TABLE_EXAMPLE)
            gp_text_printf(&text, "%s\n", row->cells[column] ? row->cells[column] : "");
    return gp_text_string(&text);
}

static void add_offer(builder *table, const cli_offer *offer)
{
    gp_arena *arena = table->arena;
    table_row described = describe(table, offer);
    void **place = cli_need(gp_map_place(&table->by_text, arena, row_text(&described, arena)));
    table_row *row = *place;
    if (!row) {
        *place = *table->end = row = CLI_NEW(arena, table_row, 1);
        *row = described;
        table->end = &row->next;
    }
    /* Like nodes may differ in what is rounded away; the row then states only what all give. */
    if (!gp_same_text(row->exact[GP_CPUS], described.exact[GP_CPUS]))
        row->exact[GP_CPUS] = row->cells[TABLE_CPUS];
    if (!gp_same_text(row->exact[GP_MEMORY], described.exact[GP_MEMORY]))
        row->exact[GP_MEMORY] = row->cells[TABLE_MEMORY];
    const gp_node_type *node = offer->node_gpus->node;
    cli_names_add_once(&row->hosts,
                       node->hosts ? node->hosts : gp_format(arena, "type %s", node->name), arena);
    row->anywhere |= !offer->partition;
    if (row->anywhere)
        row->partitions = (gp_names){0};
    else
        cli_names_add_once(&row->partitions, offer->partition, arena);
    table->names_partitions |= !row->anywhere;
}

/* A partition that refuses these GPUs gets a row only where every one does. */
static void add_node_gpus(builder *table, const gp_node_gpus *node_gpus)
{
    const char **wanted = &table->who.options.values[GP_OPT_PARTITION];
    gp_names partitions = *wanted                             ? (gp_names){wanted, 1}
                          : node_gpus->node->partitions.count ? node_gpus->node->partitions
                                                              : table->in_rules;
    cli_offer *offers = CLI_NEW(table->arena, cli_offer, partitions.count);
    bool any_open = false;
    for (size_t i = 0; i < partitions.count; i++) {
        cli_customer who = table->who;
        who.options.values[GP_OPT_PARTITION] = partitions.items[i];
        offers[i] = cli_offer_of(table->policy, node_gpus, &who, table->arena);
        any_open |= offers[i].example != NULL;
    }
    for (size_t i = 0; i < partitions.count; i++)
        if (offers[i].example || !any_open)
            add_offer(table, &offers[i]);
}

static void add_literal_partitions(builder *table, const gp_condition *condition)
{
    const gp_names *patterns = &condition->patterns[GP_MATCH_PARTITION];
    for (size_t i = 0; i < patterns->count; i++)
        if (gp_pattern_is_literal(patterns->items[i]) &&
            !gp_names_hold(&(gp_names){table->in_rules.items + 1, table->in_rules.count - 1},
                           gp_span_of(patterns->items[i])))
            cli_names_add(&table->in_rules, patterns->items[i], table->arena);
}

static void add_old_name(builder *table, const gp_model *model, const char *name)
{
    gp_names *names = &table->old_names[model - table->policy->models];
    if (*name && gp_policy_model(table->policy, gp_span_of(name)) == model &&
        !gp_span_is_any_case(gp_span_of(name), model->key) &&
        !gp_names_hold(names, gp_span_of(name)))
        cli_names_add(names, name, table->arena);
}

/* A model also goes by the types that Slurm knows it by. */
static void list_old_names(builder *table)
{
    const gp_policy *policy = table->policy;
    table->old_names = CLI_NEW(table->arena, gp_names, policy->model_count);
    for (size_t i = 0; i < policy->model_count; i++)
        for (size_t j = 0; j < policy->models[i].aliases.count; j++)
            add_old_name(table, &policy->models[i], policy->models[i].aliases.items[j]);
    GP_EACH (gpus, policy->index->all_gpus)
        add_old_name(table, gpus->model, gpus->gres_type);
}

static bool look_alike(const table_row *a, const table_row *b)
{
    bool meet = a->anywhere && b->anywhere;
    for (size_t i = 0; i < a->partitions.count; i++)
        meet |= gp_names_hold(&b->partitions, gp_span_of(a->partitions.items[i]));
    return meet && gp_same_text(a->cells[TABLE_SPECIFIER], b->cells[TABLE_SPECIFIER]) &&
           gp_same_text(a->cells[TABLE_FEATURES], b->cells[TABLE_FEATURES]);
}

table_row *table_rows(const gp_policy *policy, const cli_customer *who, gp_arena *arena)
{
    builder table = {.policy = policy, .who = *who, .arena = arena, .end = &table.first};
    list_old_names(&table);
    cli_names_add(&table.in_rules, NULL, arena);
    for (size_t i = 0; i < policy->rule_count; i++) {
        add_literal_partitions(&table, &policy->rules[i].when);
        add_literal_partitions(&table, &policy->rules[i].unless);
    }
    GP_EACH (gpus, policy->index->all_gpus)
        if (!gpus->model->retired &&
            gp_node_in_partition(gpus->node, who->options.values[GP_OPT_PARTITION]))
            add_node_gpus(&table, gpus);
    for (table_row *row = table.first; row && table.names_partitions; row = row->next)
        row->cells[TABLE_PARTITIONS] =
            row->anywhere ? "any other" : cli_joined(arena, row->partitions);
    for (table_row *row = table.first; row; row = row->next)
        for (const table_row *other = table.first; other && !row->cells[TABLE_HOSTS];
             other = other->next)
            if (other != row && look_alike(row, other))
                row->cells[TABLE_HOSTS] = cli_joined(arena, row->hosts);
    return table.first;
}
