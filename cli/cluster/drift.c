/* Asks the cluster once, and hands its answer to each kind of check. */
#include "drift.h"

#include "cli/common/output.h"

GP_VPRINTF(5)
static void add_finding(const drift_check *check, const gp_node_type *type, const char *key,
                        bool is_warning, const char *format, va_list values)
{
    gp_findings *findings = check->findings;
    gp_text text = gp_text_in(&findings->arena);
    gp_text_vprintf(&text, format, values);
    const char *path = type
                           ? gp_format(&findings->arena, key ? "node_types.%s.%s" : "node_types.%s",
                                       GP_ESCAPED(type->name), key)
                           : "";
    gp_findings_add(findings, (gp_finding){.place = type ? type->place : (gp_place){0},
                                           .key = path,
                                           .text = gp_text_string(&text),
                                           .is_warning = is_warning});
}

void drift_error(const drift_check *check, const gp_node_type *type, const char *key,
                 const char *format, ...)
{
    va_list values;
    va_start(values, format);
    add_finding(check, type, key, false, format, values);
    va_end(values);
}

void drift_warning(const drift_check *check, const gp_node_type *type, const char *key,
                   const char *format, ...)
{
    va_list values;
    va_start(values, format);
    add_finding(check, type, key, true, format, values);
    va_end(values);
}

bool drift_find(const gp_policy *policy, gp_findings *findings, gp_arena *arena)
{
    slurm_cluster cluster;
    const char *why = cluster_ask(arena, &cluster);
    if (why) {
        cli_error("%s", why);
        drift_hint_at_upgrade(arena);
        return false;
    }
    drift_check check = {policy, &cluster, node_groups_matched(&cluster, policy, arena), findings,
                         arena};
    drift_in_nodes(&check);
    drift_in_settings(&check);
    drift_in_plugins(&check);
    return true;
}
