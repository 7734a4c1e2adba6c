/*
 * gpu-policy status: the policy in force, its drift, and the running jobs that do not keep to it.
 */
#include "metrics.h"

/* The partitions with GPUs that have this mode, for a sender whom no rule singles out. */
static gp_names partitions_in(gp_mode mode, const gp_policy *policy, gp_arena *arena)
{
    gp_names names = {0};
    GP_EACH (each, policy->cluster->partitions) {
        gp_settings settings;
        gp_settings_for(policy, &(gp_site){0}, &(gp_job){0}, each->name, NULL, arena, &settings);
        bool has_gpus = each->node_count > each->nodes_without_gpus;
        if (has_gpus && gp_setting_number(&settings, GP_SET_MODE) == mode)
            cli_names_add(&names, each->name, arena);
    }
    return names;
}

static void print_modes(const gp_policy *policy, gp_arena *arena)
{
    for (gp_mode mode = 0; mode <= GP_MODE_OFF; mode++) {
        gp_names names = partitions_in(mode, policy, arena);
        if (names.count)
            printf("Mode: %s in %s\n", gp_rule_keys[GP_SET_MODE].choices[mode],
                   cli_safe(arena, cli_joined(arena, names)));
    }
    for (size_t i = 0; i < policy->rule_count; i++) {
        const gp_rule *rule = &policy->rules[i];
        uint64_t by_sender = (rule->when.named | rule->unless.named) & ~GP_BIT(GP_MATCH_PARTITION);
        if (by_sender && rule->named & GP_BIT(GP_SET_MODE))
            printf("Mode: %s for the jobs that rules[%zu] matches\n",
                   gp_rule_keys[GP_SET_MODE].choices[rule->values[GP_SET_MODE].number], i);
    }
}

static json_t *modes_json(const gp_policy *policy, gp_arena *arena)
{
    json_t *modes = cli_need(json_object());
    for (gp_mode mode = 0; policy && mode <= GP_MODE_OFF; mode++)
        cli_json_set(modes, gp_rule_keys[GP_SET_MODE].choices[mode],
                     cli_json_names(partitions_in(mode, policy, arena)));
    return modes;
}

static void print_drift(const gp_policy *policy, gp_arena *arena)
{
    if (!policy->drift.count)
        return;
    cli_grid grid = {.arena = arena, .columns = 5, .has_heading = true};
    CLI_GRID_ADD(&grid, "node type", "hosts", "key", "policy", "cluster");
    for (size_t i = 0; i < policy->drift.count; i++) {
        const gp_drift *each = &policy->drift.items[i];
        CLI_GRID_ADD(&grid, each->type ? each->type->name : "-", each->hosts, each->key,
                     *each->policy ? each->policy : "-", *each->cluster ? each->cluster : "-");
    }
    cli_print_heading("Drift, which `gpu-policy check --cluster` says how to mend");
    cli_grid_print(&grid, "  ");
}

static json_t *drift_json(const gp_policy *policy)
{
    json_t *array = cli_need(json_array());
    for (size_t i = 0; policy && i < policy->drift.count; i++) {
        const gp_drift *each = &policy->drift.items[i];
        cli_json_append(
            array, json_pack("{so so so so so}", "node_type",
                             cli_json_string(each->type ? each->type->name : NULL), "hosts",
                             cli_json_text(each->hosts), "key", cli_json_text(each->key), "policy",
                             cli_json_text(each->policy), "cluster", cli_json_text(each->cluster)));
    }
    return array;
}

static void print_report(const violation_report *report, gp_arena *arena)
{
    for (const violation *found = report->first; found; found = found->next) {
        if (!violation_is_real(found))
            continue;
        printf("\n%sJob %s%s of %s, on %s\n", cli_paint(stdout, CLI_BOLD),
               GP_ESCAPED(found->job->full_id), cli_paint(stdout, CLI_PLAIN),
               GP_ESCAPED(found->job->user), gp_host_ranges(found->hosts, arena));
        violation_print(found, arena);
    }
    if (report->crowded.count)
        cli_print_heading("Nodes where jobs without GPUs leave too little for idle GPUs");
    GP_EACH (node, report->crowded)
        printf("  %s: %s, beside %s %s\n", node->host,
               cli_counted(arena, node->unusable_gpus, "GPU"),
               node->jobs.count == 1 ? "job" : "jobs", GP_ESCAPED(cli_joined(arena, node->jobs)));
    printf("\n%s: %zu over their share, %zu off their pair; %s left unusable\n",
           cli_counted(arena, report->gpu_jobs, "running GPU job"), report->over_share,
           report->off_pair, cli_counted(arena, report->unusable_gpus, "GPU"));
    if (report->unjudged)
        printf("Not judged: %s on GPUs that the policy lacks; see `gpu-policy check --cluster`\n",
               cli_counted(arena, report->unjudged, "job"));
}

static json_t *report_json(const violation_report *report, const char *policy_path)
{
    json_t *jobs = cli_need(json_array()), *crowded = cli_need(json_array());
    for (const violation *found = report->first; found; found = found->next)
        if (violation_is_real(found))
            cli_json_append(jobs, violation_json(found));
    GP_EACH (node, report->crowded)
        cli_json_append(crowded, json_pack("{so so so}", "host", cli_json_string(node->host),
                                           "unusable_gpus", cli_json_count(node->unusable_gpus),
                                           "jobs", cli_json_names(node->jobs)));
    return json_pack("{so so so so so so}", "judged_by", cli_json_string(policy_path), "gpu_jobs",
                     cli_json_count(report->gpu_jobs), "not_judged",
                     cli_json_count(report->unjudged), "unusable_gpus",
                     cli_json_count(report->unusable_gpus), "jobs", jobs, "crowded_nodes", crowded);
}

static json_t *waiting_json(const refresh_work *waiting)
{
    return json_pack("{so so}", "need_refresh", cli_json_count(waiting->changed + waiting->failed),
                     "no_longer_fit", cli_json_count(waiting->unfit));
}

static void show(const cli_call *call, const policy_in_force *state, const cli_policy_file *file,
                 const violation_report *report, const refresh_work *waiting)
{
    if (cli_flag_value(call, "--prometheus")) {
        metrics_print(state, file->policy, report, waiting, call->arena);
        return;
    }
    if (cli_flag_value(call, "--json")) {
        cli_json_print(json_pack("{so so so so so}", "in_force", in_force_json(state), "modes",
                                 modes_json(file->policy, call->arena), "drift",
                                 drift_json(file->policy), "running",
                                 file->policy ? report_json(report, file->path) : json_null(),
                                 "waiting", file->policy ? waiting_json(waiting) : json_null()));
        return;
    }
    in_force_print(state, call->arena);
    if (!file->policy)
        return;
    if (cli_flag_value(call, "--policy") || !state->copy)
        printf("Jobs are judged here by %s\n", file->path);
    if (!state->is_off)
        print_modes(file->policy, call->arena);
    print_drift(file->policy, call->arena);
    print_report(report, call->arena);
    if (waiting->changed || waiting->failed || waiting->unfit)
        printf("Waiting jobs: %zu need `gpu-policy refresh`, %zu no longer fit\n",
               waiting->changed + waiting->failed, waiting->unfit);
}

/* With no policy in force there may still be a file, which shows what it would make of the jobs. */
static cli_status report_on(const cli_call *call, const slurm_cluster *cluster, running_jobs jobs)
{
    policy_in_force state = in_force_read(cluster, call->arena);
    const char *chosen = cli_flag_value(call, "--policy");
    cli_policy_file file = {0};
    cli_status status = CLI_FAULTS;
    if (chosen || state.copy || !state.path)
        status = cli_policy_load(&file, chosen ? chosen : state.copy, call->arena);
    violation_report report = {0};
    if (file.policy)
        cli_policy_adopt(file.policy, cluster->facts);
    if (file.policy)
        report = violations_of(file.policy, cluster, jobs, call->arena);
    refresh_work waiting = {file.policy, cluster, .is_dry = true, .is_quiet = true};
    const char *why = file.policy && !state.is_off ? refresh_jobs(&waiting, call->arena) : NULL;
    if (why)
        cli_warning("the waiting jobs are not counted: %s", why);
    cli_need_arena(call->arena);
    show(call, &state, &file, &report, &waiting);
    bool drifts = state.stale_backups.count || (file.policy && file.policy->drift.count);

    /* Bad news is what metrics are for, so it must not keep them from being installed. */
    if (cli_flag_value(call, "--prometheus"))
        return state.unknown ? CLI_WRONG_CALL : CLI_GOOD;
    if (status == CLI_WRONG_CALL || state.unknown)
        return CLI_WRONG_CALL;
    if (report.over_share || report.off_pair || (drifts && cli_flag_value(call, "--strict")))
        return CLI_FAULTS;
    return in_force_is_sound(&state) ? status : CLI_FAULTS;
}

static cli_status run(const cli_call *call)
{
    if (cli_flag_value(call, "--prometheus") && cli_flag_value(call, "--json"))
        return cli_wrong_call(call, "choose --prometheus or --json, not both");
    slurm_cluster cluster;
    running_jobs jobs;
    const char *why = cluster_ask(call->arena, &cluster);
    if (!why)
        why = running_jobs_ask(NULL, call->arena, &jobs);
    if (!why)
        return report_on(call, &cluster, jobs);
    return cli_error("%s", why);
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
