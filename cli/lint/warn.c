/* Gives the lint's warnings a place and a key. */
#include "linter.h"

#include "policy/slurm/notation.h"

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

uint64_t gp_lint_share(const gp_node_gpus *node_gpus, gp_resource resource)
{
    const gp_node_type *node = node_gpus->node;
    if (node->by_gpu_count[resource])
        return node->by_gpu_count[resource][0];
    return gp_share_times_gpus(node_gpus, resource) / node->gpus;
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
