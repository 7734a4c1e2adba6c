/* Gives the lint's warnings a place and a key. */
#include "linter.h"
#include "policy/slurm/notation.h"

void gp_lint_enter(gp_linter *linter, gp_place place, const char *section, const char *name)
{
    linter->place = place;
    linter->entry = gp_format(&linter->arena, "%s.%s", section, GP_ESCAPED(name));
}

void gp_warn(gp_linter *linter, const char *key, const char *format, ...)
{
    gp_text text = gp_text_in(&linter->arena);
    va_list values;
    va_start(values, format);
    gp_text_vprintf(&text, format, values);
    va_end(values);
    const char *path = gp_format(&linter->arena, "%s%s%s", linter->entry, *key ? "." : "", key);
    if (linter->place.line) /* what was discovered is not in the file */
        gp_findings_add(linter->findings,
                        (gp_finding){linter->place, path, gp_text_string(&text), true});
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
    if (resource == GP_MEMORY)
        return gp_size_text(&linter->arena, amount);
    gp_text text = gp_text_in(&linter->arena);
    gp_text_add_thousandths(&text, amount);
    gp_text_add(&text, amount == 1000 ? " CPU" : " CPUs");
    return gp_text_string(&text);
}
