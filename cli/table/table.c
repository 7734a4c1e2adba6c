/* gpu-policy table: the page that tells users which GPUs there are, and how to ask for them. */
#include <string.h>

#include "cli/job/site.h"
#include "gpu_table.h"

typedef enum { WORDS, CODE, FIGURE } cell_kind;

static const struct {
    const char *heading, *key;
    cell_kind kind;
} columns[TABLE_COLUMN_COUNT] = {
    [TABLE_SPECIFIER] = {"specifier", "specifier", CODE},
    [TABLE_OLD_NAMES] = {"old names", "old_names", CODE},
    [TABLE_DESCRIPTION] = {"GPU", "description", WORDS},
    [TABLE_PARTITIONS] = {"partitions", "partitions", WORDS},
    [TABLE_HOSTS] = {"hosts", "hosts", CODE},
    [TABLE_GPUS] = {"GPUs/node", "gpus_per_node", FIGURE},
    [TABLE_CPUS] = {"CPUs/GPU", "cpus_per_gpu", FIGURE},
    [TABLE_MEMORY] = {"memory/GPU", "memory_per_gpu", FIGURE},
    [TABLE_GPU_MEMORY] = {"GPU memory", "gpu_memory", FIGURE},
    [TABLE_CAPABILITY] = {"capability", "compute_capability", FIGURE},
    [TABLE_CUDA] = {"CUDA", "cuda", WORDS},
    [TABLE_DRIVER] = {"driver", "driver", WORDS},
    [TABLE_NVLINK] = {"links", "nvlink", WORDS},
    [TABLE_FEATURES] = {"features", "features", CODE},
    [TABLE_MIN_GPUS] = {"fewest GPUs", "min_gpus_per_job", FIGURE},
    [TABLE_MAX_GPUS] = {"GPUs/job", "max_gpus_per_job", FIGURE},
    [TABLE_MIN_TIME] = {"least time", "min_time", FIGURE},
    [TABLE_MAX_TIME] = {"time limit", "max_time", FIGURE},
    [TABLE_CHARGE] = {"charge/hour", "charge_per_hour", FIGURE},
    [TABLE_EXAMPLE] = {"example", "example", CODE},
    [TABLE_NOTE] = {"note", "note", WORDS},
};

static const char *markdown_words(const char *words, gp_arena *arena)
{
    gp_text text = gp_text_in(arena);
    for (const char *c = words; *c; c++) {
        gp_text_add(&text, strchr("\\`*_[]<>&~$", *c) ? "\\" : "");
        gp_text_add_span(&text, (gp_span){c, 1});
    }
    return gp_text_string(&text);
}

static const char *markdown(const char *cell, cell_kind kind, gp_arena *arena)
{
    if (gp_is_empty(cell))
        return NULL;
    return kind == CODE && !strchr(cell, '`') ? gp_format(arena, "`%s`", cell)
                                              : markdown_words(cell, arena);
}

static void print_rows(const table_row *row, bool as_markdown, gp_arena *arena)
{
    cli_grid grid = {.arena = arena, .columns = TABLE_COLUMN_COUNT, .has_heading = true};
    const char *cells[TABLE_COLUMN_COUNT];
    for (size_t i = 0; i < TABLE_COLUMN_COUNT; i++) {
        cells[i] = columns[i].heading;
        grid.right_aligned |= (uint64_t)(columns[i].kind == FIGURE) << i;
    }
    cli_grid_add(&grid, cells);
    for (; row; row = row->next) {
        for (size_t i = 0; i < TABLE_COLUMN_COUNT; i++)
            cells[i] =
                as_markdown ? markdown(row->cells[i], columns[i].kind, arena) : row->cells[i];
        cli_grid_add(&grid, cells);
    }
    if (as_markdown)
        cli_grid_print_markdown(&grid);
    else
        cli_grid_print(&grid, "");
}

static void print_sentence(const char *sentence, bool as_markdown, gp_arena *arena)
{
    const char *safe = cli_safe(arena, sentence);
    printf("\n%s\n", as_markdown ? markdown_words(safe, arena) : safe);
}

static void print_footnotes(const gp_policy *policy, const table_row *row, bool as_markdown,
                            gp_arena *arena)
{
    while (row && gp_same_text(row->exact[GP_CPUS], row->cells[TABLE_CPUS]))
        row = row->next;
    if (row)
        print_sentence("Shares are rounded down here. Several GPUs together may get a little more.",
                       as_markdown, arena);
    for (const gp_model *model = policy->models; model < policy->models + policy->model_count;
         model++)
        if (model->retired)
            print_sentence(gp_format(arena, "Retired: %s. %s", model->key, model->retired),
                           as_markdown, arena);
    if (policy->help)
        print_sentence(gp_format(arena, "Help: %s", policy->help), as_markdown, arena);
}

static json_t *table_json(const gp_policy *policy, const table_row *row)
{
    json_t *rows = cli_need(json_array()), *retired = cli_need(json_object());
    for (; row; row = row->next) {
        json_t *object = cli_need(json_object());
        for (size_t i = 0; i < TABLE_COLUMN_COUNT; i++)
            cli_json_set(object, columns[i].key, cli_json_text(row->cells[i]));
        cli_json_set(object, columns[TABLE_OLD_NAMES].key, cli_json_names(row->old_names));
        cli_json_set(object, columns[TABLE_PARTITIONS].key, cli_json_names(row->partitions));
        cli_json_set(object, columns[TABLE_GPU_MEMORY].key, cli_json_text(row->least_gpu_memory));
        json_t *rounded =
            json_pack("{sO sO}", "cpus", json_object_get(object, columns[TABLE_CPUS].key), "memory",
                      json_object_get(object, columns[TABLE_MEMORY].key));
        cli_json_set(object, "one_gpu", rounded);
        cli_json_set(object, columns[TABLE_CPUS].key, cli_json_text(row->exact[GP_CPUS]));
        cli_json_set(object, columns[TABLE_MEMORY].key, cli_json_text(row->exact[GP_MEMORY]));
        cli_json_append(rows, object);
    }
    for (size_t i = 0; i < policy->model_count; i++)
        if (policy->models[i].retired)
            cli_json_set(retired, policy->models[i].key,
                         cli_json_string(policy->models[i].retired));
    return json_pack("{so so so}", "rows", rows, "retired", retired, "help",
                     cli_json_string(policy->help));
}

static cli_status no_such_partition(const gp_policy *policy, const char *partition, gp_arena *arena)
{
    gp_speller speller = {.typed = gp_span_of(partition)};
    for (size_t i = 0; i < policy->node_type_count; i++)
        for (size_t j = 0; j < policy->node_types[i].partitions.count; j++)
            gp_speller_offer(&speller, policy->node_types[i].partitions.items[j]);
    cli_error("the policy has no GPUs in partition '%s'%s", GP_ESCAPED(partition),
              cli_did_you_mean(&speller, arena));
    return CLI_FAULTS;
}

/* Without --user, the table is not the caller's, but that of a user whom no rule singles out. */
static void choose_user(const cli_call *call, cli_site *site)
{
    const char *user = cli_flag_value(call, "--user");
    *site = (cli_site){.arena = call->arena, .sender.identity.user = ""};
    site->engine = cli_site_for(&site->sender, time(NULL));
    if (user)
        cli_site_start(site, user, call->arena);
    gp_span groups = gp_span_of(cli_flag_value(call, "--group"));
    for (gp_span group; gp_span_next(&groups, ',', &group);)
        cli_names_add(&site->sender.identity.groups, cli_copy(call->arena, group), call->arena);
}

static cli_status run(const cli_call *call)
{
    if (cli_flag_value(call, "--markdown") && cli_flag_value(call, "--json"))
        return cli_wrong_call(call, "choose --markdown or --json, not both");
    if (strchr(gp_span_of(cli_flag_value(call, "--partition")).start, ','))
        return cli_wrong_call(call, "--partition takes one name");
    cli_policy_file file;
    cli_site site;
    choose_user(call, &site);
    cli_status status = cli_policy_load(&file, cli_operand(call), call->arena);
    if (status == CLI_GOOD)
        status = cli_policy_fit(call, file.policy->discover, &site, file.policy);
    if (status != CLI_GOOD)
        return status;
    const gp_policy *policy = file.policy;
    const char *partition = cli_flag_value(call, "--partition");
    cli_customer who = {
        .site = site.engine,
        .options.values = {[GP_OPT_PARTITION] = partition,
                           [GP_OPT_ACCOUNT] = cli_flag_value(call, "--account"),
                           [GP_OPT_QOS] = cli_flag_value(call, "--qos"),
                           [GP_OPT_RESERVATION] = cli_flag_value(call, "--reservation")}};
    const table_row *rows = table_rows(policy, &who, call->arena);
    cli_site_print_warnings(&site);
    bool as_markdown = cli_flag_value(call, "--markdown");
    if (!rows && partition)
        return no_such_partition(policy, partition, call->arena);
    if (cli_flag_value(call, "--json")) {
        cli_json_print(table_json(policy, rows));
    } else {
        print_rows(rows, as_markdown, call->arena);
        print_footnotes(policy, rows, as_markdown, call->arena);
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
