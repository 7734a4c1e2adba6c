/* gpu-policy status: the policy in force, and the running jobs that do not keep to it. */
#include "cli/cluster/in_force.h"
#include "cli/cluster/node_group.h"
#include "cli/common/policy_file.h"
#include "violations.h"

static void print_excess(const violation *found, gp_arena *arena)
{
    const char *gpus = cli_counted(arena, found->held.gpus, "GPU");
    if (found->too_many_cpus)
        printf("  has %ju CPUs; the share of its %s is %ju\n", found->held.cpus, gpus,
               found->share.cpus);
    if (found->too_much_memory)
        printf("  has %s of memory; the share of its %s is %s\n",
               cli_size(arena, found->held.memory_mib), gpus,
               cli_size(arena, found->share.memory_mib));
    if (found->unusable_gpus)
        printf("  leaves too little for the share of %s\n",
               cli_counted(arena, found->unusable_gpus, "idle GPU"));
}

static void print_report(const violation_report *report, gp_arena *arena)
{
    uint64_t over = 0, split = 0;
    for (const violation *found = report->first; found; found = found->next) {
        printf("\n%sJob %s%s of %s, on %s\n", cli_paint(stdout, CLI_BOLD),
               GP_ESCAPED(found->job->full_id), cli_paint(stdout, CLI_PLAIN),
               GP_ESCAPED(found->job->user), host_list_of(found->hosts, arena));
        print_excess(found, arena);
        if (found->split_hosts.count)
            printf("  has two GPUs on %s that are not an NVLink pair\n",
                   host_list_of(found->split_hosts, arena));
        if (found->unpaired_gpus)
            printf("  leaves %s without a partner\n",
                   cli_counted(arena, found->unpaired_gpus, "idle GPU"));
        over += found->too_many_cpus || found->too_much_memory;
        split += found->split_hosts.count > 0;
    }
    printf("\n%s: %ju over their share, %ju off their pair; %s left unusable\n",
           cli_counted(arena, report->gpu_jobs, "running GPU job"), over, split,
           cli_counted(arena, report->unusable_gpus, "GPU"));
    if (report->unjudged)
        printf("Not judged: %s on GPUs that the policy lacks; see `gpu-policy check --cluster`\n",
               cli_counted(arena, report->unjudged, "job"));
}

static json_t *violation_json(const violation *found)
{
    return json_pack(
        "{so so so so sI sI sI so so sb so sI sI}", "job", cli_json_string(found->job->full_id),
        "user", cli_json_string(found->job->user), "partition",
        cli_json_string(found->job->partition), "hosts", cli_json_names(found->hosts), "gpus",
        (json_int_t)found->held.gpus, "cpus", (json_int_t)found->held.cpus, "memory_mib",
        (json_int_t)found->held.memory_mib, "share_cpus", cli_json_count(found->share.cpus),
        "share_memory_mib", cli_json_count(found->share.memory_mib), "over_share",
        found->too_many_cpus || found->too_much_memory, "off_pair_on",
        cli_json_names(found->split_hosts), "unusable_gpus", (json_int_t)found->unusable_gpus,
        "unpaired_gpus", (json_int_t)found->unpaired_gpus);
}

static json_t *report_json(const violation_report *report, const char *policy_path)
{
    json_t *jobs = cli_need(json_array());
    for (const violation *found = report->first; found; found = found->next)
        cli_json_append(jobs, violation_json(found));
    return json_pack("{so sI sI sI so}", "judged_by", cli_json_string(policy_path), "gpu_jobs",
                     (json_int_t)report->gpu_jobs, "not_judged", (json_int_t)report->unjudged,
                     "unusable_gpus", (json_int_t)report->unusable_gpus, "jobs", jobs);
}

static cli_status worse_of(cli_status a, cli_status b)
{
    return a > b ? a : b;
}

/* With no policy in force there may still be a file, which shows what it would make of the jobs. */
static cli_status report_on(const cli_call *call, const slurm_cluster *cluster, running_jobs jobs)
{
    policy_in_force state = in_force_read(cluster, call->arena);
    const char *chosen = cli_flag_value(call, "--policy");
    bool wants_policy = chosen || state.copy || !state.path;
    cli_policy_file file = {0};
    cli_status status = wants_policy
                            ? cli_policy_load(&file, chosen ? chosen : state.copy, call->arena)
                            : CLI_FAULTS;
    violation_report report = {0};
    if (file.policy)
        report = violations_of(file.policy, cluster, jobs, call->arena);
    cli_need_arena(call->arena);

    if (cli_flag_value(call, "--json")) {
        cli_json_print(json_pack("{so so}", "in_force", in_force_json(&state), "running",
                                 file.policy ? report_json(&report, file.path) : json_null()));
    } else {
        in_force_print(&state, call->arena);
        if (file.policy && (chosen || !state.copy))
            printf("Jobs are judged here by %s\n", file.path);
        if (file.policy)
            print_report(&report, call->arena);
    }
    cli_policy_free(&file);
    return worse_of(worse_of(status, in_force_status(&state)),
                    report.first ? CLI_FAULTS : CLI_GOOD);
}

static cli_status run(const cli_call *call)
{
    slurm_cluster cluster;
    running_jobs jobs;
    const char *why = cluster_ask(call->arena, &cluster);
    if (!why)
        why = running_jobs_ask(call->arena, &jobs);
    if (!why)
        return report_on(call, &cluster, jobs);
    cli_error("%s", why);
    return CLI_WRONG_CALL;
}

const cli_command cli_status_command = {
    .name = "status",
    .summary = "show the policy in force, and running jobs that do not keep to it",
    .details =
        "Shows which policy the controller has in force, whether the file differs and why it\n"
        "was not loaded, and the running jobs that are over their share or off their NVLink\n"
        "pair. Run it on the controller, as root or SlurmUser. It exits 0 if all is well.",
    .example = "gpu-policy status --json | jq -r '.running.jobs[].job'",
    .flags = {{"--policy", "FILE", "judge the jobs by this policy, not the one in force"},
              {"--json", NULL, "print the status for a program"}},
    .run = run,
};
