/* gpu-policy test: holds a policy to a file of requests and their expected verdicts. */
#include <string.h>

#include "case_file.h"
#include "cli/job/judged.h"

/* The job that the updates so far have left in the queue. */
typedef struct {
    bool exists;
    gp_job job;
} queued_job;

typedef struct {
    cli_case *test;
    gp_arena *arena;
    gp_site site;
    const char *client_error;
    gp_decision decision;
    const gp_job *job; /* whose fields the case states */
    gp_names problems;
} outcome;

#define ADD_PROBLEM(result, ...) cli_names_printf(&(result)->problems, (result)->arena, __VA_ARGS__)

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
    gp_arena *arena = result->arena;
    gp_edit *set;
    size_t count = gp_job_edits(&(gp_job){0}, result->job, arena, &set);
    for (size_t i = 0; i < test->fields.count; i++) {
        const char *value = "";
        for (size_t j = 0; j < count; j++)
            value = strcmp(set[j].field, test->fields.items[i]) ? value : set[j].to;
        if (strcmp(value, test->values.items[i]) != 0)
            ADD_PROBLEM(result, "%s is %s, not %s", test->fields.items[i],
                        cli_field_text(arena, value), cli_field_text(arena, test->values.items[i]));
    }
    const gp_job *edited = cli_verdict_job(&result->decision);
    count = test->unchanged ? gp_job_edits(&result->decision.asked, edited, arena, &set) : 0;
    for (size_t i = 0; i < count; i++)
        ADD_PROBLEM(result, "%s is changed to %s", set[i].field, cli_field_text(arena, set[i].to));
}

static const char *client_of(const cli_case *test)
{
    return test->is_update ? "scontrol" : cli_client_name(test->request.options.client);
}

static void submit(const gp_policy *policy, outcome *result, queued_job *queued)
{
    gp_job job;
    queued->exists = false;
    result->client_error = cli_request_job(&result->test->request, result->arena, &job);
    if (result->client_error)
        return;
    gp_decide(policy, &result->site, &job, result->arena, &result->decision);
    result->job = cli_verdict_job(&result->decision);
    *queued =
        (queued_job){!gp_decision_refuses(&result->decision), cli_record_of(&result->decision)};
}

static void update(const gp_policy *policy, outcome *result, queued_job *queued)
{
    gp_decision *decision = &result->decision;
    gp_update change = gp_update_of(&queued->job, &result->test->change);
    gp_decide_update(policy, &result->site, &change, result->arena, decision);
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
    if (test->is_update && !queued->exists) {
        result->client_error = "there is no job to update";
        ADD_PROBLEM(result, "%s", result->client_error);
        return;
    }
    (test->is_update ? update : submit)(policy, result, queued);
    if (result->client_error) {
        ADD_PROBLEM(result, "%s itself refuses this: %s", client_of(test), result->client_error);
        return;
    }
    cli_need_arena(result->arena);
    const char *verdict = gp_verdict_name(gp_verdict_of(&result->decision));
    if (strcmp(verdict, test->verdict) != 0)
        ADD_PROBLEM(result, "the verdict is %s, not %s", verdict, test->verdict);
    compare_codes(result);
    compare_fields(result);
}

static void print_failure(const char *file, const outcome *result)
{
    const cli_case *test = result->test;
    printf("%s%s:%ju: failed:%s %s", cli_paint(stdout, CLI_RED), file, (uint64_t)test->line,
           cli_paint(stdout, CLI_PLAIN), test->is_update ? "update" : client_of(test));
    for (size_t i = 0; i < test->arguments.count; i++)
        printf(" %s", cli_shell_word(result->arena, test->arguments.items[i]));
    printf("\n");
    for (size_t i = 0; i < result->problems.count; i++)
        printf("    %s\n", result->problems.items[i]);
    gp_span rest = gp_span_of(result->client_error ? "" : gp_decision_message(&result->decision));
    for (gp_span line; gp_span_next(&rest, '\n', &line);)
        printf("    | %s\n", cli_copy(result->arena, line));
}

static json_t *expected_json(const cli_case *test)
{
    json_t *fields = cli_need(json_object());
    for (size_t i = 0; i < test->fields.count; i++)
        cli_json_set(fields, test->fields.items[i], cli_json_string(test->values.items[i]));
    return json_pack("{ss so so sb so}", "verdict", test->verdict, "codes",
                     cli_json_names(test->codes), "absent_codes",
                     cli_json_names(test->absent_codes), "unchanged", test->unchanged, "fields",
                     fields);
}

static json_t *outcome_json(const outcome *result)
{
    const cli_case *test = result->test;
    json_t *defaults = json_pack(
        "{so so so so so}", "partition", cli_json_string(test->site.partition), "account",
        cli_json_string(test->site.sender.account), "qos", cli_json_string(test->site.sender.qos),
        "time", cli_json_string(test->site.time), "date", cli_json_string(test->site.date));
    return json_pack(
        "{sI sb so ss so so so so so so}", "line", (json_int_t)test->line, "passed",
        !result->problems.count, "problems", cli_json_names(result->problems), "client",
        client_of(test), "arguments", cli_json_names(test->arguments), "user",
        cli_json_string(test->change.by_admin ? "root" : test->site.sender.identity.user), "groups",
        cli_json_names(test->site.sender.identity.groups), "defaults", defaults, "expected",
        expected_json(test), "result",
        result->client_error ? cli_client_refusal_json(result->client_error)
                             : cli_verdict_json(&result->decision));
}

static cli_status run_cases(const cli_call *call, const gp_policy *policy, const gp_site *site,
                            const char *file, cli_cases cases)
{
    json_t *results = cli_flag_value(call, "--json") ? cli_need(json_array()) : NULL;
    uint64_t failed = 0;
    gp_arena arena = {0}; /* of one job and its updates */
    queued_job queued = {0};
    for (size_t i = 0; i < cases.count; i++) {
        if (!cases.items[i].is_update)
            gp_arena_free(&arena);
        outcome result = {.test = &cases.items[i], .arena = &arena, .site = *site};
        run_case(policy, &result, &queued);
        failed += result.problems.count != 0;
        if (results)
            cli_json_append(results, outcome_json(&result));
        else if (result.problems.count)
            print_failure(file, &result);
        cli_need_arena(&arena);
    }
    gp_arena_free(&arena);
    if (results)
        cli_json_print(json_pack("{sI sI so}", "passed", (json_int_t)(cases.count - failed),
                                 "failed", (json_int_t)failed, "cases", results));
    else
        printf("%s: %ju passed, %ju failed\n", file, cases.count - failed, failed);
    return failed ? CLI_FAULTS : CLI_GOOD;
}

static cli_status run(const cli_call *call)
{
    const char *release = cli_flag_value(call, "--release");
    if (release && !cli_choose_release(release))
        return cli_wrong_call(call, "'%s' is not one of the Slurm releases " GP_RELEASES,
                              GP_ESCAPED(release));
    cli_input input;
    cli_cases cases;
    if (!cli_input_open(&input, cli_operand(call)))
        return CLI_WRONG_CALL;
    cli_cases_read(&input, call->arena, &cases);
    if (cli_input_close(&input) != CLI_GOOD)
        return CLI_FAULTS;

    cli_policy_file file;
    cli_status status = cli_policy_load(&file, cli_flag_value(call, "--policy"), call->arena);
    if (status != CLI_GOOD)
        return status;
    /* The cases answer all that the cluster's users and accounts would. */
    cli_site site = {.arena = call->arena, .engine = cli_site_for(NULL, time(NULL))};
    status = cli_policy_fit(call, false, &site, file.policy);
    cli_site_print_warnings(&site);
    const char *name = cli_safe(call->arena, input.name);
    if (status == CLI_GOOD)
        status = run_cases(call, file.policy, &site.engine, name, cases);
    return status;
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
