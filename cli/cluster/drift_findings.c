/* Words the findings of check --cluster, and gives them their place. */
#include "drift.h"

void drift_report(const drift_check *check, bool is_warning, const gp_node_type *type,
                  const char *key, const char *text)
{
    gp_finding finding = {type ? type->place : (gp_place){0}, "", text, is_warning};
    if (type && type->place.line) /* one that was discovered is not in the file */
        finding.key =
            cli_format("node_types.%s%s%s", GP_ESCAPED(type->name), key ? "." : "", key ? key : "");
    gp_findings_add(check->findings, finding);
}

const char *drift_no_such(const char *noun, const char *name, gp_names known)
{
    gp_speller speller = {.typed = gp_span_of(name)};
    for (size_t i = 0; i < known.count; i++)
        gp_speller_offer(&speller, known.items[i]);
    return cli_format("Slurm has no %s \"%s\"%s", noun, GP_ESCAPED(name),
                      cli_did_you_mean(&speller));
}
