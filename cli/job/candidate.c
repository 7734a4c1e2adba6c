/* A candidate's limits and faults, each with the rule behind it, as text and as JSON. */
#include "judged.h"

size_t cli_candidate_limits(const gp_candidate *candidate, gp_arena *arena,
                            cli_limit limits[CLI_MAX_LIMITS])
{
    const gp_settings *settings = candidate->settings;
    gp_size share = candidate->share;
    limits[GP_CPUS] = (cli_limit){"cpus", NULL, NULL};
    limits[GP_MEMORY] = (cli_limit){"memory", NULL, NULL};
    if (share.cpus != GP_NO_LIMIT)
        limits[GP_CPUS].value = gp_format(arena, "%ju", share.cpus);
    if (share.memory_mib != GP_NO_LIMIT)
        limits[GP_MEMORY].value = cli_size(arena, share.memory_mib);
    if (gp_setting_number(settings, GP_SET_MAX_CPUS_PER_GPU))
        limits[GP_CPUS].rule = settings->source[GP_SET_MAX_CPUS_PER_GPU];
    if (gp_setting_number(settings, GP_SET_MAX_MEMORY_PER_GPU))
        limits[GP_MEMORY].rule = settings->source[GP_SET_MAX_MEMORY_PER_GPU];
    if (share.cpus > candidate->fair_share.cpus)
        limits[GP_CPUS].rule = settings->source[GP_SET_ALLOW_CPUS_PER_GPU];
    if (share.memory_mib > candidate->fair_share.memory_mib)
        limits[GP_MEMORY].rule = settings->source[GP_SET_ALLOW_MEMORY_PER_GPU];

    size_t count = GP_RESOURCE_COUNT;
    for (gp_setting setting = 0; setting < GP_SETTING_COUNT; setting++) {
        if (!gp_setting_number(settings, setting) && !gp_setting_text(settings, setting))
            continue;
        const gp_rule *rule = settings->source[setting];
        limits[count++] = (cli_limit){
            gp_setting_key(setting), cli_setting_text(arena, setting, rule->values[setting]), rule};
    }
    return count;
}

const char *cli_candidate_title(const gp_candidate *candidate, gp_arena *arena)
{
    gp_text title = gp_text_in(arena);
    gp_text_add(&title, candidate->node->name);
    if (candidate->partition)
        gp_text_printf(&title, " in partition %s", candidate->partition);
    if (candidate->asked.gpus) {
        gp_text_printf(&title, ", %s", cli_counted(arena, candidate->asked.gpus, "GPU"));
        if (candidate->node_gpus)
            gp_text_printf(&title, " (%s)", candidate->node_gpus->model->key);
        gp_text_printf(&title, " on %s", cli_counted(arena, candidate->asked.nodes, "node"));
    }
    return cli_safe(arena, title.bytes);
}

const char *cli_rule_name(const gp_decision *decision, const gp_rule *rule)
{
    return gp_format(decision->arena, "rules[%td], line %u", rule - decision->policy->rules,
                     rule->place.line);
}

void cli_print_diagnostic(const gp_decision *decision, const gp_candidate *where,
                          const gp_diagnostic *diagnostic, const char *indent)
{
    printf("%s%s [%s]", indent, gp_diagnostic_sentence(decision, where, diagnostic),
           gp_code_name(diagnostic->code));
    if (diagnostic->rule)
        printf(" (%s)", cli_rule_name(decision, diagnostic->rule));
    putchar('\n');
}

void cli_print_diagnostics(const gp_decision *decision, const gp_candidate *where,
                           const gp_diagnostic *first, const char *indent)
{
    for (const gp_diagnostic *each = first; each; each = each->next)
        cli_print_diagnostic(decision, where, each, indent);
}

static json_t *rule_json(const gp_decision *decision, const gp_rule *rule)
{
    return rule ? json_pack("{sI sI}", "index", (json_int_t)(rule - decision->policy->rules),
                            "line", (json_int_t)rule->place.line)
                : json_null();
}

json_t *cli_diagnostics_json(const gp_decision *decision, const gp_candidate *where,
                             const gp_diagnostic *first)
{
    json_t *faults = cli_need(json_array());
    for (const gp_diagnostic *fault = first; fault; fault = fault->next)
        cli_json_append(faults,
                        json_pack("{ss so so}", "code", gp_code_name(fault->code), "sentence",
                                  cli_json_string(gp_diagnostic_sentence(decision, where, fault)),
                                  "rule", rule_json(decision, fault->rule)));
    return faults;
}

static json_t *limits_json(const gp_decision *decision, const gp_candidate *candidate)
{
    cli_limit limits[CLI_MAX_LIMITS];
    size_t count = cli_candidate_limits(candidate, decision->arena, limits);
    json_t *object = cli_need(json_object());
    for (size_t i = 0; i < count; i++)
        cli_json_set(object, limits[i].name,
                     json_pack("{so so}", "value", cli_json_string(limits[i].value), "rule",
                               rule_json(decision, limits[i].rule)));
    return object;
}

json_t *cli_candidate_json(const gp_decision *decision, const gp_candidate *candidate)
{
    const gp_size *asked = &candidate->asked, *share = &candidate->share;
    return json_pack(
        "{so so so sb sb s{so so so so} s{so so} so so}", "partition",
        cli_json_string(candidate->partition), "node_type", cli_json_string(candidate->node->name),
        "model", cli_json_string(candidate->node_gpus ? candidate->node_gpus->model->key : NULL),
        "fits", !candidate->faults, "kept", GP_HOLDS(decision->kept, candidate), "asked", "nodes",
        cli_json_count(asked->nodes), "gpus", cli_json_count(asked->gpus), "cpus",
        cli_json_count(asked->cpus), "memory_mib", cli_json_count(asked->memory_mib), "share",
        "cpus", cli_json_count(share->cpus), "memory_mib", cli_json_count(share->memory_mib),
        "limits", limits_json(decision, candidate), "faults",
        cli_diagnostics_json(decision, candidate, candidate->faults));
}
