/* gpu-policy table: the page that tells users which GPUs there are, and how to ask for them. */
#include "gpu_table.h"

typedef enum { WORDS, CODE, FIGURE } cell_kind;

#define ROW(column, ...) {__VA_ARGS__},

static const struct {
    const char *heading, *key;
    cell_kind kind;
} columns[] = {TABLE_COLUMNS(ROW)};

/* As it is, or with --markdown as that. */
static const char *shown(const char *text, cell_kind kind)
{
    if (gp_is_empty(text) || !cli_flag("--markdown"))
        return text;
    if (kind == CODE && !strchr(text, '`'))
        return cli_format("`%s`", text);
    gp_text escaped = cli_text();
    for (; *text; text++)
        gp_text_printf(&escaped, strchr("\\`*_[]<>&~$", *text) ? "\\%c" : "%c", *text);
    return gp_text_string(&escaped);
}

static void print_rows(table_rows rows)
{
    cli_grid grid = {.has_heading = true};
    const char *cells[TABLE_COLUMN_COUNT];
    for (size_t i = 0; i < TABLE_COLUMN_COUNT; i++) {
        cells[i] = columns[i].heading;
        grid.right_aligned |= (uint64_t)(columns[i].kind == FIGURE) << i;
    }
    cli_grid_add(&grid, cells, TABLE_COLUMN_COUNT);
    GP_EACH (row, rows) {
        for (size_t i = 0; i < TABLE_COLUMN_COUNT; i++)
            cells[i] = shown(row->cells[i], columns[i].kind);
        cli_grid_add(&grid, cells, TABLE_COLUMN_COUNT);
    }
    if (cli_flag("--markdown"))
        cli_grid_print_markdown(&grid);
    else
        cli_grid_print(&grid, "");
}

static void print_footnotes(const gp_policy *policy, table_rows rows)
{
    gp_names notes = {0};
    GP_EACH (row, rows)
        if (!gp_same_text(row->exact[GP_CPUS], row->cells[TABLE_CPUS]))
            cli_names_add_once(
                &notes,
                "Shares are rounded down here. Several GPUs together may get a little more.");
    GP_EACH_OF (model, policy->models, policy->model_count)
        if (model->retired)
            cli_names_printf(&notes, "Retired: %s. %s", model->key, model->retired);
    if (policy->help)
        cli_names_printf(&notes, "Help: %s", policy->help);
    GP_EACH (note, notes)
        printf("\n%s\n", shown(cli_safe(note), WORDS));
}

/* Some fields say more, or less, than their cells. */
static json_t *row_json(const table_row *row)
{
    json_t *object = json_object();
    for (size_t i = 0; i < TABLE_COLUMN_COUNT; i++)
        cli_json_set(object, columns[i].key, cli_json_text(row->cells[i]));
    json_t *rounded = CLI_OBJECT("cpus", cli_json_text(row->cells[TABLE_CPUS]), "memory",
                                 cli_json_text(row->cells[TABLE_MEMORY]));
    return cli_json_set(object, "old_names", JSON(row->old_names), "partitions",
                        JSON(row->partitions), "gpu_memory", JSON(row->least_gpu_memory), "one_gpu",
                        rounded, "cpus_per_gpu", cli_json_text(row->exact[GP_CPUS]),
                        "memory_per_gpu", cli_json_text(row->exact[GP_MEMORY]));
}

static json_t *table_json(const gp_policy *policy, table_rows rows)
{
    json_t *array = json_array(), *retired = json_object();
    GP_EACH (row, rows)
        cli_json_append(array, row_json(row));
    GP_EACH_OF (model, policy->models, policy->model_count)
        if (model->retired)
            cli_json_set(retired, model->key, JSON(model->retired));
    return CLI_OBJECT("rows", array, "retired", retired, "help", JSON(policy->help));
}

static cli_status run(void)
{
    const char *partition = cli_flag("--partition");
    cli_not_both("--markdown", "--json");
    if (partition && strchr(partition, ','))
        cli_wrong_call("--partition takes one name");
    /* Without --user, the table is not the caller's, but that of one whom no rule singles out. */
    cli_site *site = cli_flag("--user") ? cli_site_of(cli_flag("--user")) : cli_site_new();
    gp_names groups = cli_split(gp_span_of(cli_flag("--group")), ',');
    GP_EACH (group, groups)
        CLI_APPEND(&site->sender.identity.groups, group);
    gp_policy *policy = cli_policy_load(cli_operand())->policy;
    cli_policy_fit(policy, site, policy->discover);

    gp_options who = {.values = {[GP_OPT_PARTITION] = partition,
                                 [GP_OPT_ACCOUNT] = cli_flag("--account"),
                                 [GP_OPT_QOS] = cli_flag("--qos"),
                                 [GP_OPT_RESERVATION] = cli_flag("--reservation")}};
    table_rows rows = table_rows_of(policy, &site->engine, who);
    if (!rows.count && partition) {
        gp_speller speller = {.typed = gp_span_of(partition)};
        GP_EACH_OF (node, policy->node_types, policy->node_type_count)
            GP_EACH (name, node->partitions)
                gp_speller_offer(&speller, name);
        cli_fault("the policy has no GPUs in partition '%s'%s", GP_ESCAPED(partition),
                  cli_did_you_mean(&speller));
    }
    if (cli_flag("--json")) {
        cli_json_print(table_json(policy, rows));
    } else {
        print_rows(rows);
        print_footnotes(policy, rows);
    }
    return CLI_GOOD;
}

const cli_command cli_table = {
    .name = "table",
    .operands = "[FILE]",
    .summary = "print the table of GPUs for users",
    .details =
        "Prints each GPU's specifier, old names, share, properties and charge, with an example\n"
        "request that has passed the policy. FILE defaults to the installed policy; - is\n"
        "standard input.",
    .example = "gpu-policy table --markdown >gpus.md",
    .flags = {{"--partition", "NAME", "only this partition, with its rules"},
              {"--account", "NAME", "with the rules for this account"},
              {"--qos", "NAME", "with the rules for this QOS"},
              {"--user", "NAME", "with the rules for this user and their groups"},
              {"--group", "LIST", "with the rules for these groups"},
              {"--reservation", "NAME", "with the rules for this reservation"},
              CLI_CLUSTER_FLAG,
              CLI_FACTS_FLAG,
              CLI_DATE_FLAG,
              {"--markdown", NULL, "print a Markdown table"},
              {"--json", NULL, "print the rows for a program"}},
    .max_operands = 1,
    .run = run,
};
