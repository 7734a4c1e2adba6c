/* Runs the parts of the lint, and gives their warnings a place and a key. */
#include "linter.h"

#include "policy/slurm/units.h"

GP_VPRINTF(5)
static void warn(gp_linter *linter, gp_place place, const char *entry, const char *key,
                 const char *format, va_list values)
{
    gp_text text = gp_text_in(&linter->arena);
    gp_text_vprintf(&text, format, values);
    const char *path = *key ? gp_format(&linter->arena, "%s.%s", entry, key) : entry;
    gp_findings_add(linter->findings, (gp_finding){place, path, gp_text_string(&text), true});
}

void gp_warn_of_model(gp_linter *linter, const gp_model *model, const char *format, ...)
{
    va_list values;
    va_start(values, format);
    warn(linter, model->place, gp_format(&linter->arena, "models.%s", GP_ESCAPED(model->key)), "",
         format, values);
    va_end(values);
}

void gp_warn_of_node(gp_linter *linter, const gp_node_type *node, const char *key,
                     const char *format, ...)
{
    va_list values;
    va_start(values, format);
    warn(linter, node->place, gp_format(&linter->arena, "node_types.%s", GP_ESCAPED(node->name)),
         key, format, values);
    va_end(values);
}

void gp_warn_of_rule(gp_linter *linter, const gp_rule *rule, const char *key, const char *format,
                     ...)
{
    unsigned index = (unsigned)(rule - linter->policy->rules);
    va_list values;
    va_start(values, format);
    warn(linter, rule->place, gp_format(&linter->arena, "rules[%u]", index), key, format, values);
    va_end(values);
}

uint64_t gp_lint_total(const gp_node_type *node, gp_resource resource)
{
    return resource == GP_CPUS ? node->cpus * UINT64_C(1000) : node->memory_mib;
}

uint64_t gp_lint_share(const gp_node_gpus *node_gpus, gp_resource resource)
{
    const gp_node_type *node = node_gpus->node;
    if (node->by_gpu_count[resource])
        return node->by_gpu_count[resource][0];
    uint64_t stated = node_gpus->per_gpu[resource];
    return stated ? stated : gp_lint_total(node, resource) / node->gpus;
}

const char *gp_lint_amount(gp_linter *linter, gp_resource resource, uint64_t amount)
{
    gp_text text = gp_text_in(&linter->arena);
    if (resource == GP_MEMORY) {
        gp_text_add_size(&text, amount);
    } else {
        gp_text_add_thousandths(&text, amount);
        gp_text_add(&text, amount == 1000 ? " CPU" : " CPUs");
    }
    return gp_text_string(&text);
}

void gp_policy_lint(const gp_policy *policy, gp_findings *findings)
{
    gp_linter linter = {.policy = policy, .findings = findings};
    gp_lint_hardware(&linter);
    gp_lint_steering(&linter);
    gp_lint_rules(&linter);
    findings->arena.failed |= linter.arena.failed;
    gp_arena_free(&linter.arena);
    gp_findings_sort(findings);
}
