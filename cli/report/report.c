/* gpu-policy report: who was refused or warned, and for what, from slurmctld's log. */
#include "cli/cluster/live.h"
#include "log.h"

enum { MOST_REQUESTS = 20000, REQUESTS_KEPT = MOST_REQUESTS / 10 };

static cli_counts by_code = {.subject = "code"}, by_user = {.subject = "user"};
static cli_counts by_rule = {.subject = "rule"}, by_day = {.subject = "day"};
static cli_counts by_request = {.subject = "request"};
static cli_counts by_edit = {.subject = "edit"}; /* that `audit` would have made to accepted jobs */
static cli_counts *const views[] = {&by_code, &by_user, &by_rule, &by_day, &by_request, &by_edit};
static uint64_t outcomes[CLI_OUTCOME_COUNT], tests;
static bool dropped_requests;

static bool is_notice(gp_span name)
{
    for (gp_code code = 0; code < GP_CODE_COUNT; code++)
        if (gp_span_is(name, gp_code_name(code)))
            return gp_code_is(code, GP_A_NOTICE);
    return false;
}

static void count(cli_counts *counts, gp_span name, const log_decision *decision)
{
    cli_group *group = cli_count(counts, name, decision->outcome);
    if (!cli_group_wants_example(group, decision->user))
        return;
    gp_arena lasting = cli_arena_swap((gp_arena){0});
    gp_span codes = decision->codes, limit = decision->limit;
    const char *finding = cli_copy(gp_span_until(&codes, ","));
    if (limit.length && !gp_span_is(limit, "none"))
        finding = cli_format("%s, limit %s", finding, cli_copy(limit));
    cli_example example = {cli_copy(decision->name), cli_copy(decision->user),
                           cli_copy(decision->request), finding};
    cli_add_example(counts, group, example);
    cli_arena_end(cli_arena_swap(lasting));
}

static void count_edits(log_decision decision)
{
    static const gp_code harms[] = {GP_NARROWED, GP_MOVED};
    gp_span codes = decision.codes;
    decision.outcome = CLI_AUDITED;
    for (size_t i = 0; i < GP_COUNT_OF(harms); i++) {
        decision.codes = gp_span_of(gp_code_name(harms[i]));
        if (gp_list_has(codes, gp_code_name(harms[i])))
            count(&by_edit, decision.codes, &decision);
    }
}

static void add_decision(log_decision *decision)
{
    if (decision->is_test) {
        tests++;
        return;
    }
    outcomes[decision->outcome]++;
    if (gp_span_is(decision->user, "?"))
        decision->user = decision->uid;
    if (decision->outcome == CLI_UNCHANGED) {
        if (gp_span_is(decision->mode, "audit"))
            count_edits(*decision);
        return;
    }

    gp_span codes = decision->codes, last = gp_span_of(NULL);
    for (gp_span code; gp_span_next(&codes, ',', &code) && !is_notice(code); last = code)
        if (!gp_span_equals(code, last))
            count(&by_code, code, decision);
    count(&by_user, decision->user, decision);
    char rule[sizeof("rules[4294967295]")] = "no rule";
    uint64_t index;
    if (gp_read_count(decision->rule, &index))
        snprintf(rule, sizeof(rule), "rules[%u]", (unsigned)index);
    if (decision->rule.length)
        count(&by_rule, gp_span_of(rule), decision);
    if (decision->day.length)
        cli_count(&by_day, decision->day, decision->outcome);
    /* There may be no end to the kinds of request, so the rare ones make room now and then. */
    if (by_request.count == MOST_REQUESTS) {
        cli_counts_keep(&by_request, REQUESTS_KEPT);
        dropped_requests = true;
    }
    count(&by_request, decision->request, decision);
}

static void read_log(const char *path)
{
    cli_input input = cli_input_open(path);
    input.forgives_nul = true;
    bool has_any = false;
    for (gp_span line; cli_input_line(&input, &line);) {
        log_decision decision;
        if (!log_read_line(line, &decision))
            continue;
        add_decision(&decision);
        has_any = true;
    }
    if (!has_any)
        cli_note("%s holds no decision of the policy's", input.name);
    cli_input_close(&input);
}

/* Standard input, if something is piped to it; otherwise the log that the controller writes. */
static const char *default_log(void)
{
    struct stat status;
    if (fstat(STDIN_FILENO, &status) == 0 && (S_ISFIFO(status.st_mode) || S_ISREG(status.st_mode)))
        return "-";
    gp_span config;
    const char *why = SLURM_ASK(&config, "scontrol", "show", "config");
    if (why)
        cli_fail("cannot tell where the log is, so name it: %s", why);
    const char *path = cli_copy(scontrol_setting(config, "SlurmctldLogFile"));
    if (*path != '/')
        cli_fail("slurmctld logs to syslog; try: journalctl -u slurmctld | gpu-policy report");
    return path;
}

static void print_requests(size_t most)
{
    if (by_request.count)
        cli_print_heading("Commonest requests");
    for (size_t i = 0; i < by_request.count && i < most; i++) {
        const cli_group *group = by_request.items[i];
        printf("  %s: %s, from ", cli_counted(cli_group_faults(group), "job"),
               cli_safe(group->examples[0].finding));
        for (size_t j = 0; j < group->example_count; j++) {
            const cli_example *example = &group->examples[j];
            printf("%s%s", j ? ", " : "", cli_safe(example->user));
            if (*example->job)
                printf(" (%s)", cli_safe(example->job));
        }
        printf("\n    %s\n", cli_safe(group->examples[0].request));
    }
    if (dropped_requests)
        printf("  Rare requests were dropped along the way, so these counts may be low.\n");
}

static void print_report(size_t most)
{
    printf("%ju refused, %ju warned, %ju audited; %ju accepted and logged\n", outcomes[CLI_REFUSED],
           outcomes[CLI_WARNED], outcomes[CLI_AUDITED], outcomes[CLI_UNCHANGED]);
    if (tests)
        printf("Left out: %ju from --test-only\n", tests);
    for (size_t i = 0; views[i] != &by_request; i++)
        cli_counts_print(views[i], views[i] == &by_user ? most : SIZE_MAX);
    print_requests(most);
    if (by_edit.count)
        cli_print_heading("Accepted under audit, and to be edited under warn or enforce");
    GP_EACH (group, by_edit) {
        printf("  %s would be %s, such as\n", cli_counted(cli_group_faults(group), "job"),
               group->name);
        GP_EACH_OF (example, group->examples, group->example_count)
            printf("    %s: %s\n", GP_ESCAPED(example->user), cli_safe(example->request));
    }
}

static json_t *report_json(void)
{
    json_t *object = cli_outcomes_json(json_object(), outcomes, CLI_CHANGED);
    cli_json_set(object, "accepted", JSON(outcomes[CLI_UNCHANGED]), "test_only", JSON(tests));
    for (size_t i = 0; i < GP_COUNT_OF(views); i++)
        cli_counts_json(object, views[i], CLI_CHANGED);
    return cli_json_set(object, "dropped_requests", JSON(dropped_requests));
}

static cli_status run(void)
{
    if (!cli_operands.count)
        read_log(default_log());
    GP_EACH (path, cli_operands)
        read_log(path);

    if (dropped_requests)
        cli_counts_keep(&by_request, REQUESTS_KEPT);
    for (size_t i = 0; i < GP_COUNT_OF(views); i++)
        cli_counts_sort(views[i]);
    CLI_SORT(by_day, log_compare_days);
    if (cli_flag("--json"))
        cli_json_print(report_json());
    else
        print_report(cli_rows_shown());
    return CLI_GOOD;
}

const cli_command cli_report = {
    .name = "report",
    .operands = "[LOG...]",
    .summary = "count the refusals and warnings in slurmctld's log",
    .details = "Counts refusals and warnings by code, user, rule and day, and lists the commonest\n"
               "requests. With no LOG it reads what is piped to it, or else SlurmctldLogFile.",
    .example = "zcat -f /var/log/slurm/slurmctld.log* | gpu-policy report",
    .flags = {{"--all", NULL, "list every user and request, not just the first ten"},
              {"--json", NULL, "print the counts for a program"}},
    .max_operands = SIZE_MAX,
    .run = run,
};
