/* gpu-policy status: the policy in force, its drift, and the jobs that do not keep to it. */
#include "metrics.h"

#define MODE_NAME(mode) (gp_rule_keys[GP_SET_MODE].choices[mode])

/* The partitions with GPUs that have this mode, for a sender whom no rule singles out. */
static gp_names partitions_in(gp_mode mode, const gp_policy *policy)
{
    gp_names names = {0};
    GP_EACH (each, policy->cluster->partitions) {
        gp_settings settings =
            cli_settings(policy, &(gp_site){0}, &(gp_job){.partition = each->name}, NULL);
        bool has_gpus = each->node_count > each->nodes_without_gpus;
        if (has_gpus && gp_setting_number(&settings, GP_SET_MODE) == mode)
            CLI_APPEND(&names, each->name);
    }
    return names;
}

static void print_modes(const gp_policy *policy)
{
    for (gp_mode mode = 0; mode <= GP_MODE_OFF; mode++) {
        gp_names names = partitions_in(mode, policy);
        if (names.count)
            printf("Mode: %s in %s\n", MODE_NAME(mode), cli_safe(cli_joined(names)));
    }
    for (size_t i = 0; i < policy->rule_count; i++) {
        const gp_rule *rule = &policy->rules[i];
        uint64_t by_sender = (rule->when.named | rule->unless.named) & ~GP_BIT(GP_MATCH_PARTITION);
        if (by_sender && rule->named & GP_BIT(GP_SET_MODE))
            printf("Mode: %s for the jobs that rules[%zu] matches\n",
                   MODE_NAME(rule->values[GP_SET_MODE].number), i);
    }
}

static void print_drift(const gp_policy *policy)
{
    cli_grid grid = {.has_heading = true};
    CLI_GRID_ADD(&grid, "node type", "hosts", "key", "policy", "cluster");
    GP_EACH_OF (each, policy->drift.items, policy->drift.count)
        CLI_GRID_ADD(&grid, each->type ? each->type->name : "-", each->hosts, each->key,
                     *each->policy ? each->policy : "-", *each->cluster ? each->cluster : "-");
    cli_grid_print_under("Drift, which `gpu-policy check --cluster` says how to mend", &grid);
}

static json_t *drift_json(gp_drifts drift)
{
    json_t *array = json_array();
    GP_EACH_OF (each, drift.items, drift.count)
        cli_json_append(array, CLI_OBJECT("node_type", JSON(each->type ? each->type->name : NULL),
                                          "hosts", cli_json_text(each->hosts), "key",
                                          JSON(each->key), "policy", cli_json_text(each->policy),
                                          "cluster", cli_json_text(each->cluster)));
    return array;
}

static void print_report(const violation_report *report)
{
    GP_EACH_OF (found, report->jobs.items, report->jobs.count) {
        const char *job = cli_format("Job %s", GP_ESCAPED(found->job->full_id));
        printf("\n%s of %s, on %s\n", cli_painted(stdout, CLI_BOLD, job),
               GP_ESCAPED(found->job->user), cli_ranges(found->hosts));
        violation_print(found);
    }
    if (report->crowded.count)
        cli_print_heading("Nodes where jobs without GPUs leave too little for idle GPUs");
    GP_EACH (node, report->crowded)
        printf("  %s: %s, beside %s %s\n", node->host, cli_counted(node->unusable_gpus, "GPU"),
               node->jobs.count == 1 ? "job" : "jobs", GP_ESCAPED(cli_joined(node->jobs)));
    printf("\n%s: %zu over their share, %zu off their pair; %s left unusable\n",
           cli_counted(report->gpu_jobs, "running GPU job"), report->over_share, report->off_pair,
           cli_counted(report->unusable_gpus, "GPU"));
    if (report->unjudged)
        printf("Not judged: %s on GPUs that the policy lacks; see `gpu-policy check --cluster`\n",
               cli_counted(report->unjudged, "job"));
}

static json_t *report_json(const violation_report *report, const char *policy_path)
{
    json_t *jobs = json_array(), *crowded = json_array();
    GP_EACH_OF (found, report->jobs.items, report->jobs.count)
        cli_json_append(jobs, violation_json(found));
    GP_EACH (node, report->crowded)
        cli_json_append(crowded, CLI_OBJECT("host", JSON(node->host), "unusable_gpus",
                                            JSON(node->unusable_gpus), "jobs", JSON(node->jobs)));
    return CLI_OBJECT("judged_by", JSON(policy_path), "gpu_jobs", JSON(report->gpu_jobs),
                      "not_judged", JSON(report->unjudged), "unusable_gpus",
                      JSON(report->unusable_gpus), "jobs", jobs, "crowded_nodes", crowded);
}

static json_t *status_json(const cluster_status *status)
{
    json_t *modes = json_object();
    for (gp_mode mode = 0; status->policy && mode <= GP_MODE_OFF; mode++)
        cli_json_set(modes, MODE_NAME(mode), JSON(partitions_in(mode, status->policy)));
    const refresh_work *waiting = &status->waiting;
    json_t *object =
        CLI_OBJECT("in_force", in_force_json(&status->state), "modes", modes, "drift",
                   drift_json(status->policy ? status->policy->drift : (gp_drifts){0}));
    if (!status->policy)
        return cli_json_set(object, "running", json_null(), "waiting", json_null());
    return cli_json_set(object, "running", report_json(&status->running, status->judged_by),
                        "waiting",
                        CLI_OBJECT("need_refresh", JSON(waiting->changed + waiting->failed),
                                   "no_longer_fit", JSON(waiting->unfit)));
}

static void print_status(const cluster_status *status)
{
    const refresh_work *waiting = &status->waiting;
    in_force_print(&status->state);
    if (!status->policy)
        return;
    if (cli_flag("--policy") || !status->state.copy)
        printf("Jobs are judged here by %s\n", status->judged_by);
    if (!status->state.is_off)
        print_modes(status->policy);
    print_drift(status->policy);
    print_report(&status->running);
    if (waiting->changed || waiting->failed || waiting->unfit)
        printf("Waiting jobs: %zu need `gpu-policy refresh`, %zu no longer fit\n",
               waiting->changed + waiting->failed, waiting->unfit);
}

/* With no policy in force there may still be a file, which shows what it would make of the jobs. */
static void judge_jobs(cluster_status *status, const slurm_cluster *cluster)
{
    const char *path = cli_flag("--policy") ? cli_flag("--policy") : status->state.copy;
    if (!path && (status->state.path || access(gp_policy_path(&cli_arena), R_OK) != 0))
        return;
    cli_policy_file *file = cli_policy_read(path);
    cli_findings_print(stderr, file);
    if (!file->policy)
        return;
    cli_policy_adopt(file->policy, cluster->facts);
    status->policy = file->policy;
    status->judged_by = file->path;
    status->running = violations_of(file->policy, cluster, NULL);
    status->waiting =
        (refresh_work){file->policy, cluster->facts, .is_dry = true, .is_quiet = true};
    if (!status->state.is_off)
        refresh_jobs(&status->waiting);
}

static bool is_well(const cluster_status *status)
{
    const policy_in_force *state = &status->state;
    if (!status->policy || !state->has_policy || state->is_off)
        return false;
    if (state->file_differs || state->file_error || state->kept_error)
        return false;
    if (cli_flag("--strict") && (state->stale_backups.count || status->policy->drift.count))
        return false;
    return !status->running.over_share && !status->running.off_pair;
}

static cli_status run(void)
{
    cli_not_both("--prometheus", "--json");
    slurm_cluster cluster = cluster_ask();
    cluster_status status = {.state = in_force_read(cluster.config)};
    judge_jobs(&status, &cluster);
    if (cli_flag("--prometheus"))
        metrics_print(&status);
    else if (cli_flag("--json"))
        cli_json_print(status_json(&status));
    else
        print_status(&status);
    if (status.state.unknown)
        return CLI_WRONG_CALL;
    /* Bad news is what metrics are for, so it must not keep them from being installed. */
    return cli_flag("--prometheus") || is_well(&status) ? CLI_GOOD : CLI_FAULTS;
}

const cli_command cli_status_command = {
    .name = "status",
    .summary = "show the policy in force, and running jobs that do not keep to it",
    .details =
        "Shows which policy the controller has in force, whether the file differs and why it\n"
        "was not loaded, where it has drifted from the cluster, and the running jobs that are\n"
        "over their share or off their linked GPUs. Run it on the controller, as root or\n"
        "SlurmUser. It exits 0 if all is well.",
    .example = "gpu-policy status --json | jq -r '.running.jobs[].job'",
    .flags = {{"--policy", "FILE", "judge the jobs by this policy, not the one in force"},
              {"--strict", NULL, "exit 1 for drift too, and for a backup with another policy"},
              {"--prometheus", NULL, "print metrics for node_exporter's textfile collector"},
              {"--json", NULL, "print the status for a program"}},
    .run = run,
};
