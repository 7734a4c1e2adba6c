/* The findings of check --cluster, and the look-ups that several of its parts need. */
#include "drift_check.h"

void drift_report(const drift_check *check, bool is_warning, const gp_node_type *type,
                  const char *key, const char *format, ...)
{
    gp_findings *findings = check->findings;
    gp_text text = gp_text_in(&findings->arena);
    va_list values;
    va_start(values, format);
    gp_text_vprintf(&text, format, values);
    va_end(values);
    const char *path = "";
    if (type && type->place.line) /* one that was discovered is not in the file */
        path = gp_format(&findings->arena, "node_types.%s%s%s", GP_ESCAPED(type->name),
                         key ? "." : "", key ? key : "");
    gp_findings_add(findings, (gp_finding){.place = type ? type->place : (gp_place){0},
                                           .key = path,
                                           .text = gp_text_string(&text),
                                           .is_warning = is_warning});
}

const char *drift_no_such(const drift_check *check, const char *noun, const char *name,
                          gp_names known)
{
    gp_speller speller = {.typed = gp_span_of(name)};
    for (size_t i = 0; i < known.count; i++)
        gp_speller_offer(&speller, known.items[i]);
    return gp_format(check->arena, "Slurm has no %s \"%s\"%s", noun, GP_ESCAPED(name),
                     cli_did_you_mean(&speller, check->arena));
}

gp_names drift_partitions(const drift_check *check)
{
    gp_names names = {0};
    GP_EACH (partition, check->cluster->facts->partitions)
        cli_names_add(&names, partition->name, check->arena);
    return names;
}
