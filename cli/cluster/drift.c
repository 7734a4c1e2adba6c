/* Asks the cluster once, fits the policy to it, and hands both to each kind of check. */
#include "drift_check.h"

static bool has_finding(const gp_findings *findings, const gp_finding *finding)
{
    for (size_t i = 0; i < findings->count; i++)
        if (gp_same_text(findings->items[i].key, finding->key) &&
            gp_same_text(findings->items[i].text, finding->text))
            return true;
    return false;
}

/* With `discover`, all that concerns hardware could not be checked until now. */
static void check_discovered(const drift_check *check, const gp_model *written, size_t count)
{
    const gp_policy *policy = check->policy;
    gp_names models = {0};
    for (size_t i = 0; i < policy->model_count; i++)
        cli_names_add(&models, policy->models[i].key, check->arena);
    for (size_t i = 0; i < count; i++)
        if (!gp_policy_model(policy, gp_span_of(written[i].key)))
            gp_findings_add(
                check->findings,
                (gp_finding){.place = written[i].place,
                             .text = drift_no_such(check, "GPU model", written[i].key, models),
                             .is_warning = true});

    gp_findings lint = {0};
    gp_policy_lint(policy, &lint);
    cli_need_arena(&lint.arena);
    for (size_t i = 0; i < lint.count; i++)
        if (lint.items[i].place.line && !has_finding(check->findings, &lint.items[i]))
            gp_findings_add(check->findings, lint.items[i]);
    gp_findings_free(&lint);
}

bool drift_find(gp_policy *policy, gp_findings *findings, gp_arena *arena)
{
    slurm_cluster cluster;
    const char *why = cluster_ask(arena, &cluster);
    if (why) {
        cli_error("%s", why);
        drift_hint_at_upgrade(arena);
        return false;
    }
    const gp_model *written_models = policy->models;
    size_t written_count = policy->model_count;
    cli_policy_adopt(policy, cluster.facts);

    drift_check check = {policy, &cluster, findings, arena};
    if (policy->discover)
        check_discovered(&check, written_models, written_count);
    drift_in_nodes(&check);
    drift_in_links(&check);
    drift_in_names(&check);
    drift_in_steering(&check);
    drift_in_settings(&check);
    drift_in_plugins(&check);
    return true;
}
