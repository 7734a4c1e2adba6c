/* gpu-policy refresh: steers the waiting jobs by today's policy and cluster. */
#include "cli/job/queued.h"

static cli_status run(const cli_call *call)
{
    slurm_cluster cluster;
    refresh_work work = {.cluster = &cluster,
                         .without = cli_flag_value(call, "--without"),
                         .is_dry = cli_flag_value(call, "--dry-run")};
    size_t hosts = 1;
    if (work.without && (gp_hostlist_count(gp_span_of(work.without), &hosts) || !hosts))
        return cli_wrong_call(call, "'%s' is not a list of hosts, such as gpu[01-04]",
                              GP_ESCAPED(work.without));
    const char *why = cluster_ask(call->arena, &cluster);
    if (why)
        return cli_error("%s", why);
    policy_in_force state = in_force_read(&cluster, call->arena);
    cli_policy_file file = {0};
    if (!work.without && !state.copy)
        why = state.unknown ? state.unknown : "no policy is in force";
    else if (!work.without && cli_policy_load(&file, state.copy, call->arena) != CLI_GOOD)
        why = "the policy in force cannot be read";
    if (file.policy)
        cli_policy_adopt(file.policy, cluster.facts);
    if (file.policy && state.is_off && !gp_policy_switch_off(file.policy))
        cli_need(NULL);
    work.policy = file.policy;
    if (!why)
        why = refresh_jobs(&work, call->arena);
    if (why)
        return cli_error("%s", why);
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
