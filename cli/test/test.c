/* gpu-policy test: holds a policy to a file of requests and their expected verdicts. */
#include "case_file.h"

/* The job that the updates so far have left in the queue. */
typedef struct {
    bool exists;
    gp_job job;
} queued_job;

typedef struct {
    cli_case *test;
    gp_site site;
    const char *client_error;
    gp_decision decision;
    const gp_job *job; /* whose fields the case states */
    gp_names problems;
} outcome;

#define ADD_PROBLEM(result, ...) cli_names_printf(&(result)->problems, __VA_ARGS__)

static void compare_codes(outcome *result)
{
    const cli_case *test = result->test;
    gp_names codes = cli_verdict_codes(&result->decision);
    for (size_t i = 0; i < test->codes.count; i++)
        if (!gp_names_hold(&codes, gp_span_of(test->codes.items[i])))
            ADD_PROBLEM(result, "[%s] is missing", test->codes.items[i]);
    for (size_t i = 0; i < codes.count; i++)
        if (gp_names_hold(&test->absent_codes, gp_span_of(codes.items[i])))
            ADD_PROBLEM(result, "[%s] should be absent", codes.items[i]);
}

static void compare_fields(outcome *result)
{
    const cli_case *test = result->test;
    gp_edit *set;
    size_t count = gp_job_edits(&(gp_job){0}, result->job, &cli_arena, &set);
    for (size_t i = 0; i < test->fields.count; i++) {
        const char *value = "";
        for (size_t j = 0; j < count; j++)
            value = strcmp(set[j].field, test->fields.items[i]) ? value : set[j].to;
        if (strcmp(value, test->values.items[i]) != 0)
            ADD_PROBLEM(result, "%s is %s, not %s", test->fields.items[i], cli_field_text(value),
                        cli_field_text(test->values.items[i]));
    }
    const gp_job *edited = cli_verdict_job(&result->decision);
    count = test->unchanged ? gp_job_edits(&result->decision.asked, edited, &cli_arena, &set) : 0;
    for (size_t i = 0; i < count; i++)
        ADD_PROBLEM(result, "%s is changed to %s", set[i].field, cli_field_text(set[i].to));
}

static const char *client_of(const cli_case *test)
{
    return test->is_update ? "scontrol" : cli_client_names[test->request.options.client];
}

static void submit(const gp_policy *policy, outcome *result, queued_job *queued)
{
    gp_job job;
    queued->exists = false;
    result->client_error = cli_request_job(&result->test->request, &job);
    if (result->client_error)
        return;
    gp_decide(policy, &result->site, &job, &cli_arena, &result->decision);
    result->job = cli_verdict_job(&result->decision);
    *queued =
        (queued_job){!gp_decision_refuses(&result->decision), cli_record_of(&result->decision)};
}

static void update(const gp_policy *policy, outcome *result, queued_job *queued)
{
    gp_decision *decision = &result->decision;
    gp_update change = gp_update_of(&queued->job, &result->test->change);
    gp_decide_update(policy, &result->site, &change, &cli_arena, decision);
    result->job = &queued->job;
    if (gp_decision_refuses(decision))
        return;
    queued->job = change.requested;
    gp_job_copy_fields(&queued->job, &decision->edited,
                       gp_job_differences(&decision->asked, cli_verdict_job(decision)));
}

static void run_case(const gp_policy *policy, outcome *result, queued_job *queued)
{
    cli_case *test = result->test;
    result->site.context = &test->site.sender;
    if (test->site.partition)
        result->site.default_partition = test->site.partition;
    if (test->site.date)
        result->site.now = test->site.now;
    if (!test->is_update)
        submit(policy, result, queued);
    else if (queued->exists)
        update(policy, result, queued);
    else
        result->client_error = "there is no job to update";
    cli_need_arena(&cli_arena);
    if (result->client_error) {
        const char *who =
            test->is_update ? "" : cli_format("%s itself refuses this: ", client_of(test));
        ADD_PROBLEM(result, "%s%s", who, result->client_error);
        return;
    }
    const char *verdict = gp_verdict_name(gp_verdict_of(&result->decision));
    if (strcmp(verdict, test->verdict) != 0)
        ADD_PROBLEM(result, "the verdict is %s, not %s", verdict, test->verdict);
    compare_codes(result);
    compare_fields(result);
}

static void print_failure(const char *file, const outcome *result)
{
    const cli_case *test = result->test;
    const char *place =
        cli_painted(stdout, CLI_RED, cli_format("%s:%zu: failed:", file, test->line));
    printf("%s %s", place, test->is_update ? "update" : client_of(test));
    for (size_t i = 0; i < test->arguments.count; i++)
        printf(" %s", cli_shell_word(test->arguments.items[i]));
    printf("\n");
    cli_print_lines("    ", result->problems);
    if (!result->client_error)
        cli_print_lines("    | ",
                        cli_split(gp_span_of(gp_decision_message(&result->decision)), '\n'));
}

static json_t *expected_json(const cli_case *test)
{
    json_t *fields = json_object();
    for (size_t i = 0; i < test->fields.count; i++)
        cli_json_set(fields, test->fields.items[i], JSON(test->values.items[i]));
    return CLI_OBJECT("verdict", JSON(test->verdict), "codes", JSON(test->codes), "absent_codes",
                      JSON(test->absent_codes), "unchanged", JSON(test->unchanged), "fields",
                      fields);
}

static json_t *outcome_json(const outcome *result)
{
    const cli_case *test = result->test;
    json_t *defaults = CLI_OBJECT(
        "partition", JSON(test->site.partition), "account", JSON(test->site.sender.account), "qos",
        JSON(test->site.sender.qos), "time", JSON(test->site.time), "date", JSON(test->site.date));
    return CLI_OBJECT(
        "line", JSON(test->line), "passed", json_boolean(!result->problems.count), "problems",
        JSON(result->problems), "client", JSON(client_of(test)), "arguments", JSON(test->arguments),
        "user", JSON(test->change.by_admin ? "root" : test->site.sender.identity.user), "groups",
        JSON(test->site.sender.identity.groups), "defaults", defaults, "expected",
        expected_json(test), "result", cli_verdict_json(&result->decision, result->client_error));
}

static cli_status run(void)
{
    cli_input input = cli_input_open(cli_operand());
    cli_cases cases = cli_cases_read(&input);
    cli_input_close(&input);
    gp_policy *policy = cli_policy_load(cli_flag("--policy"))->policy;
    cli_site *site = cli_site_new(); /* the cases answer all that users and accounts would */
    cli_policy_fit(policy, site, false);

    json_t *results = cli_flag("--json") ? cli_need(json_array()) : NULL;
    size_t failed = 0;
    queued_job queued = {0};
    gp_arena lasting = cli_arena_swap((gp_arena){0});
    GP_EACH_OF (test, cases.items, cases.count) {
        if (!test->is_update) /* a job's memory lasts through its updates */
            cli_arena_end(cli_arena_swap((gp_arena){0}));
        outcome result = {.test = test, .site = site->engine};
        run_case(policy, &result, &queued);
        failed += result.problems.count != 0;
        if (results)
            cli_json_append(results, outcome_json(&result));
        else if (result.problems.count)
            print_failure(input.name, &result);
    }
    cli_arena_end(cli_arena_swap(lasting));
    if (results)
        cli_json_print(CLI_OBJECT("passed", JSON(cases.count - failed), "failed", JSON(failed),
                                  "cases", results));
    else
        printf("%s: %zu passed, %zu failed\n", input.name, cases.count - failed, failed);
    return failed ? CLI_FAULTS : CLI_GOOD;
}

const cli_command cli_test = {
    .name = "test",
    .operands = "CASES",
    .summary = "run a file of requests against their expected verdicts",
    .details =
        "Runs each line of CASES against the policy, and exits 1 if any comes out otherwise\n"
        "than it says. It needs no Slurm. The lines look like these:\n\n"
        "  default partition=gpu\n"
        "  --gres=gpu:v100:1 -c 16        => refuse too-many-cpus\n"
        "  user=ada srun --gpus=V100:1    => accept renamed tres_per_job=gpu:v100:1\n"
        "  update MinMemoryNode=400000    => refuse too-much-memory",
    .example = "gpu-policy test --policy gpu_policy.json gpu_policy.cases",
    .flags = {{"--policy", "FILE", "the policy to test, in place of the installed one"},
              CLI_FACTS_FLAG,
              CLI_DATE_FLAG,
              {"--release", "YY.MM", "judge as that release of Slurm would, such as 24.11"},
              {"--json", NULL, "print every case and its result for a program"}},
    .min_operands = 1,
    .max_operands = 1,
    .run = run,
};
