/* Prints the policy's state, the controller's counters and the running jobs as metrics. */
#include "metrics.h"
#include "plugin/state/state_files.h"

#define PREFIX "gpu_policy_"

static void describe(const char *name, const char *help)
{
    const char *last_word = strrchr(name, '_');
    printf("# HELP " PREFIX "%s %s\n# TYPE " PREFIX "%s %s\n", name, help, name,
           gp_same_text(last_word, "_total") ? "counter" : "gauge");
}

static void metric(const char *name, double value, const char *help)
{
    describe(name, help);
    printf(PREFIX "%s %.15g\n", name, value);
}

static double number_in(const json_t *object, const char *key)
{
    return json_number_value(json_object_get(object, key));
}

static void print_decisions(const json_t *counters)
{
    const json_t *verdicts = json_object_get(counters, COUNTERS_VERDICTS);
    const json_t *codes = json_object_get(counters, COUNTERS_CODES);
    describe("decisions_total", "Submissions and updates that were judged.");
    for (gp_verdict verdict = GP_ACCEPT; verdict <= GP_AUDIT; verdict++)
        printf(PREFIX "decisions_total{verdict=\"%s\"} %.15g\n", gp_verdict_name(verdict),
               number_in(verdicts, gp_verdict_name(verdict)));
    describe("codes_total", "Decisions with a fault or notice of this code.");
    for (gp_verdict verdict = GP_ACCEPT; verdict <= GP_AUDIT; verdict++)
        for (gp_code code = 0; code < GP_CODE_COUNT; code++) {
            const char *name = gp_verdict_name(verdict);
            double count = number_in(json_object_get(codes, name), gp_code_name(code));
            /* A code has its series from the start, or no rate would show its first job. */
            if (count > 0 || (verdict == GP_ACCEPT) == gp_code_is(code, GP_A_NOTICE))
                printf(PREFIX "codes_total{verdict=\"%s\",code=\"%s\"} %.15g\n", name,
                       gp_code_name(code), count);
        }
}

static void print_counters(const char *state_dir)
{
    json_t *counters = json_load_file(cli_format("%s/" STATE_COUNTERS_FILE, state_dir), 0, NULL);
    if (!counters)
        return;
    metric("start_time_seconds", number_in(counters, COUNTERS_SINCE), "When the counters started.");
    print_decisions(counters);
    metric("hook_calls_total", number_in(counters, COUNTERS_CALLS),
           "Calls of the hooks for jobs that the policy concerns.");
    metric("hook_seconds_total", number_in(counters, COUNTERS_NANOSECONDS) / 1e9,
           "Time spent in those calls.");
    json_decref(counters);
}

static void print_state(const policy_in_force *state)
{
    metric("in_force", state->has_policy, "Whether the controller has a policy in force.");
    metric("switched_off", state->is_off, "Whether `gpu-policy off` holds.");
    metric("file_differs", state->file_differs, "Whether the file is not the policy in force.");
    metric("load_errors_total", (double)state->load_errors, "Policy files that did not load.");
    metric("stale_backups", (double)state->stale_backups.count,
           "Backup controllers with another policy.");
    if (!state->has_policy)
        return;
    metric("checksum", state->checksum, "The cksum of the policy in force.");
    metric("age_seconds", (double)(time(NULL) - state->loaded_at), "Time since it was loaded.");
}

void metrics_print(const cluster_status *status)
{
    const violation_report *report = &status->running;
    const refresh_work *waiting = &status->waiting;
    if (!status->state.unknown)
        print_state(&status->state);
    if (status->state.state_dir)
        print_counters(status->state.state_dir);
    if (!status->policy)
        return;
    metric("drifts", (double)status->policy->drift.count,
           "Ways in which the table and the cluster differ.");
    metric("jobs_needing_refresh", (double)(waiting->changed + waiting->failed),
           "Waiting jobs whose steering is not today's.");
    metric("jobs_no_longer_fitting", (double)waiting->unfit,
           "Waiting jobs that would now be refused.");
    metric("running_gpu_jobs", (double)report->gpu_jobs, "Running jobs with GPUs.");
    metric("jobs_over_share", (double)report->over_share, "Those over their share.");
    metric("jobs_off_pair", (double)report->off_pair, "Those on GPUs that are not linked.");
    metric("stranded_gpus", (double)report->unusable_gpus,
           "Idle GPUs whose share of CPUs or memory other jobs hold.");
}
