/* A candidate's limits and faults, each with the rule behind it, as text and as JSON. */
#include "job.h"

/* One limit or other setting in force on a candidate. */
typedef struct {
    const char *name;    /* "cpus" and "memory" for the share; otherwise the setting's key */
    const char *value;   /* NULL for no limit */
    const gp_rule *rule; /* NULL where the node type gives it */
} limit;

typedef CLI_LIST(limit) limits; /* the share first, in the order of gp_resource */

static const gp_rule *rule_behind(const gp_settings *settings, gp_setting setting)
{
    bool is_set = gp_setting_number(settings, setting) || gp_setting_text(settings, setting);
    return is_set ? settings->source[setting] : NULL;
}

static limits limits_on(const gp_candidate *candidate)
{
    const gp_settings *settings = candidate->settings;
    gp_size share = candidate->share, fair = candidate->fair_share;
    limit cpus = {"cpus", NULL, rule_behind(settings, GP_SET_MAX_CPUS_PER_GPU)};
    limit memory = {"memory", NULL, rule_behind(settings, GP_SET_MAX_MEMORY_PER_GPU)};
    cpus.value = share.cpus == GP_NO_LIMIT ? NULL : cli_format("%ju", share.cpus);
    memory.value = share.memory_mib == GP_NO_LIMIT ? NULL : cli_size(share.memory_mib);
    if (share.cpus > fair.cpus)
        cpus.rule = settings->source[GP_SET_ALLOW_CPUS_PER_GPU];
    if (share.memory_mib > fair.memory_mib)
        memory.rule = settings->source[GP_SET_ALLOW_MEMORY_PER_GPU];
    limits all = {0};
    CLI_APPEND(&all, cpus);
    CLI_APPEND(&all, memory);
    for (gp_setting setting = 0; setting < GP_SETTING_COUNT; setting++)
        if (rule_behind(settings, setting))
            CLI_APPEND(&all, (limit){gp_setting_key(setting), cli_setting_text(settings, setting),
                                     settings->source[setting]});
    return all;
}

const char *cli_candidate_title(const gp_candidate *candidate)
{
    gp_text title = cli_text();
    gp_text_add(&title, candidate->node->name);
    if (candidate->partition)
        gp_text_printf(&title, " in partition %s", candidate->partition);
    if (candidate->asked.gpus) {
        gp_text_printf(&title, ", %s", cli_counted(candidate->asked.gpus, "GPU"));
        if (candidate->node_gpus)
            gp_text_printf(&title, " (%s)", candidate->node_gpus->model->key);
        gp_text_printf(&title, " on %s", cli_counted(candidate->asked.nodes, "node"));
    }
    return cli_safe(title.bytes);
}

static const char *rule_name(const gp_decision *decision, const gp_rule *rule)
{
    return cli_format("rules[%td], line %u", rule - decision->policy->rules, rule->place.line);
}

void cli_print_limits(const gp_decision *decision, const gp_candidate *candidate)
{
    const gp_size *size = &candidate->asked;
    const char *memory = size->memory_mib ? cli_size(size->memory_mib) : "the default";
    const char *asked[] = {[GP_CPUS] = cli_format("%ju", size->cpus), [GP_MEMORY] = memory};
    const gp_node_type *node = candidate->node;
    const char *table = "as Slurm has the node";
    if (node->place.line)
        table = cli_format("node_types.%s, line %u", node->name, node->place.line);
    limits all = limits_on(candidate);
    cli_grid grid = {0};
    for (size_t i = size->gpus ? 0 : GP_RESOURCE_COUNT; i < all.count; i++) {
        limit each = all.items[i];
        const char *most = each.value ? cli_format("the limit is %s", each.value) : "no limit";
        if (i < GP_RESOURCE_COUNT)
            each.value = cli_format("asks for %s; %s", asked[i], most);
        CLI_GRID_ADD(&grid, each.name, each.value,
                     each.rule ? rule_name(decision, each.rule) : table);
    }
    cli_grid_print(&grid, "    ");
}

gp_names cli_diagnostic_lines(const gp_decision *decision, const gp_candidate *where,
                              const gp_diagnostic *first, const char *told)
{
    gp_names lines = {0};
    for (const gp_diagnostic *each = first; each; each = each->next) {
        const char *sentence = gp_diagnostic_sentence(decision, where, each);
        const char *rule = each->rule ? cli_format(" (%s)", rule_name(decision, each->rule)) : "";
        if (!strstr(told, sentence))
            cli_names_printf(&lines, "%s [%s]%s", sentence, gp_code_name(each->code), rule);
    }
    return lines;
}

static json_t *rule_json(const gp_decision *decision, const gp_rule *rule)
{
    if (!rule)
        return json_null();
    return CLI_OBJECT("index", json_integer(rule - decision->policy->rules), "line",
                      JSON(rule->place.line));
}

json_t *cli_diagnostics_json(const gp_decision *decision, const gp_candidate *where,
                             const gp_diagnostic *first)
{
    json_t *faults = json_array();
    for (const gp_diagnostic *fault = first; fault; fault = fault->next)
        cli_json_append(faults, CLI_OBJECT("code", JSON(gp_code_name(fault->code)), "sentence",
                                           JSON(gp_diagnostic_sentence(decision, where, fault)),
                                           "rule", rule_json(decision, fault->rule)));
    return faults;
}

json_t *cli_candidate_json(const gp_decision *decision, const gp_candidate *candidate)
{
    limits all = limits_on(candidate);
    json_t *by_name = json_object();
    GP_EACH_OF (each, all.items, all.count)
        cli_json_set(
            by_name, each->name,
            CLI_OBJECT("value", JSON(each->value), "rule", rule_json(decision, each->rule)));
    const char *model = candidate->node_gpus ? candidate->node_gpus->model->key : NULL;
    const gp_size *asked = &candidate->asked, *share = &candidate->share;
    return CLI_OBJECT(
        "partition", JSON(candidate->partition), "node_type", JSON(candidate->node->name), "model",
        JSON(model), "fits", json_boolean(!candidate->faults), "kept",
        JSON(GP_HOLDS(decision->kept, candidate)), "asked",
        CLI_OBJECT("nodes", JSON(asked->nodes), "gpus", JSON(asked->gpus), "cpus",
                   JSON(asked->cpus), "memory_mib", JSON(asked->memory_mib)),
        "share", CLI_OBJECT("cpus", JSON(share->cpus), "memory_mib", JSON(share->memory_mib)),
        "limits", by_name, "faults", cli_diagnostics_json(decision, candidate, candidate->faults));
}
