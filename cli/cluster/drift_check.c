/* Asks the cluster once, fits the policy to it, and hands both to each kind of check. */
#include "drift.h"

/* Those that the file describes, and no node has. */
static void check_models(const drift_check *check, const gp_model *written, size_t count)
{
    gp_names models = {0};
    GP_EACH_OF (model, check->policy->models, check->policy->model_count)
        CLI_APPEND(&models, model->key);
    GP_EACH_OF (model, written, count)
        if (!gp_policy_model(check->policy, gp_span_of(model->key)))
            gp_findings_add(check->findings,
                            (gp_finding){model->place, "",
                                         drift_no_such("GPU model", model->key, models), true});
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
    const gp_model *written = policy->models;
    size_t written_count = policy->model_count;
    /* With `discover`, all that concerns hardware cannot be checked until it is known. */
    if (!policy->discover)
        gp_policy_lint(policy, findings);
    cli_policy_adopt(policy, cluster.facts);
    if (policy->discover)
        gp_policy_lint(policy, findings);

    drift_check check = {policy, &cluster, .findings = findings};
    GP_EACH (partition, cluster.facts->partitions)
        CLI_APPEND(&check.partitions, partition->name);
    if (policy->discover)
        check_models(&check, written, written_count);
    drift_in_nodes(&check);
    drift_in_hosts(&check);
    drift_in_names(&check);
    drift_in_settings(&check);
    drift_in_plugins(&check);
}
