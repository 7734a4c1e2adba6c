/* Asks the cluster once, fits the policy to it, and hands both to each kind of check. */
#include "drift.h"

static bool has_finding(const gp_findings *findings, const gp_finding *finding)
{
    GP_EACH_OF (each, findings->items, findings->count)
        if (gp_same_text(each->key, finding->key) && gp_same_text(each->text, finding->text))
            return true;
    return false;
}

/* With `discover`, all that concerns hardware could not be checked until now. */
static void check_discovered(const drift_check *check, const gp_model *written, size_t count)
{
    const gp_policy *policy = check->policy;
    gp_names models = {0};
    for (size_t i = 0; i < policy->model_count; i++)
        CLI_APPEND(&models, policy->models[i].key);
    GP_EACH_OF (model, written, count)
        if (!gp_policy_model(policy, gp_span_of(model->key)))
            gp_findings_add(check->findings,
                            (gp_finding){model->place, "",
                                         drift_no_such("GPU model", model->key, models), true});

    gp_findings lint = {0};
    gp_policy_lint(policy, &lint);
    cli_need_arena(&lint.arena);
    for (size_t i = 0; i < lint.count; i++)
        if (lint.items[i].place.line && !has_finding(check->findings, &lint.items[i]))
            gp_findings_add(check->findings, lint.items[i]);
    gp_findings_free(&lint);
}

void drift_find(gp_policy *policy, gp_findings *findings)
{
    slurm_cluster cluster;
    const char *why = cluster_try(&cluster);
    if (why) {
        cli_error("%s", why);
        drift_hint_at_upgrade();
        exit(CLI_WRONG_CALL);
    }
    const gp_model *written_models = policy->models;
    size_t written_count = policy->model_count;
    cli_policy_adopt(policy, cluster.facts);

    drift_check check = {policy, &cluster, findings};
    if (policy->discover)
        check_discovered(&check, written_models, written_count);
    drift_in_nodes(&check);
    drift_in_links(&check);
    drift_in_names(&check);
    drift_in_steering(&check);
    drift_in_settings(&check);
    drift_in_plugins(&check);
}
