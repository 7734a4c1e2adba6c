/* gpu-policy refresh: steers the waiting jobs by today's policy and cluster. */
#include "cli/job/job.h"

static gp_policy *policy_in_force_on(const slurm_cluster *cluster)
{
    policy_in_force state = in_force_read(cluster->config);
    cli_must(state.unknown);
    if (!state.copy)
        cli_fail("no policy is in force");
    gp_policy *policy = cli_policy_load(state.copy)->policy;
    cli_policy_adopt(policy, cluster->facts);
    if (state.is_off && !gp_policy_switch_off(policy))
        cli_need(NULL);
    return policy;
}

static cli_status run(void)
{
    const char *without = cli_flag("--without");
    size_t hosts;
    if (without && (gp_hostlist_count(gp_span_of(without), &hosts) || !hosts))
        cli_wrong_call("'%s' is not a list of hosts, such as gpu[01-04]", GP_ESCAPED(without));
    slurm_cluster cluster = cluster_ask();
    refresh_work work = {without ? NULL : policy_in_force_on(&cluster), cluster.facts, without,
                         .is_dry = cli_flag("--dry-run")};
    refresh_jobs(&work);
    return work.unfit || work.failed ? CLI_FAULTS : CLI_GOOD;
}

const cli_command cli_refresh = {
    .name = "refresh",
    .summary = "steer the waiting jobs again, by today's policy and cluster",
    .details =
        "Gives each waiting job the features, exclusions and partitions that it would get today,\n"
        "and lists those that no longer fit. It cancels and holds none. Run it on the\n"
        "controller, as root or SlurmUser. It exits 1 if a job is left as it should not be.",
    .example = "sudo gpu-policy refresh --dry-run",
    .flags = {{"--dry-run", NULL, "show what would change, and change nothing"},
              {"--without", "HOSTS",
               "only drop these from the jobs' exclusions, before they are retired"}},
    .run = run,
};
