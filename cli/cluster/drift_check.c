/* Asks the cluster once, fits the policy to it, and hands both to each kind of check. */
#include "drift.h"

/* With `discover`, the lint has to wait until now. It passes over what is not in the file. */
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
        if (lint.items[i].place.line)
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
    if (!policy->discover)
        gp_policy_lint(policy, findings);
    cli_policy_adopt(policy, cluster.facts);

    drift_check check = {policy, &cluster, .findings = findings};
    GP_EACH (partition, cluster.facts->partitions)
        CLI_APPEND(&check.partitions, partition->name);
    if (policy->discover)
        check_discovered(&check, written_models, written_count);
    drift_in_nodes(&check);
    drift_in_hosts(&check);
    drift_in_names(&check);
    drift_in_settings(&check);
    drift_in_plugins(&check);
}
