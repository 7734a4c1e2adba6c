/* gpu-policy report: who was refused or warned, and for what, from slurmctld's log. */
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cli/cluster/live.h"
#include "log.h"

enum { ROWS_SHOWN = 10, MOST_REQUESTS = 20000, REQUESTS_KEPT = MOST_REQUESTS / 10 };

typedef enum { BY_CODE, BY_USER, BY_RULE, BY_DAY, BY_REQUEST, VIEW_COUNT } view;

typedef struct {
    uint64_t outcomes[CLI_OUTCOME_COUNT], tests;
    cli_counts views[VIEW_COUNT];
    cli_counts edits; /* that `audit` would have made to accepted jobs */
    gp_arena request_arena;
    bool dropped_requests;
} report;

/* There may be no end to the kinds of request, so the rare ones make room now and then. */
static void drop_rare_requests(report *all)
{
    cli_counts *requests = &all->views[BY_REQUEST];
    gp_arena old = all->request_arena;
    cli_counts_sort(requests);
    all->request_arena = (gp_arena){0};
    *requests = cli_counts_copy(requests, REQUESTS_KEPT, &all->request_arena);
    all->dropped_requests = true;
    gp_arena_free(&old);
}

static bool is_notice(gp_span name)
{
    for (gp_code code = GP_RENAMED; code < GP_CODE_COUNT; code++)
        if (gp_span_is(name, gp_code_name(code)))
            return true;
    return false;
}

static bool is_given(gp_span field)
{
    return field.length && !gp_span_is(field, "none");
}

static void count(cli_counts *counts, gp_span name, const log_decision *decision)
{
    cli_group *group = cli_count(counts, name, decision->outcome);
    if (!cli_group_wants_example(group, decision->user))
        return;
    gp_arena scratch = {0};
    gp_span codes = decision->codes, first = gp_span_of(NULL);
    gp_span_next(&codes, ',', &first);
    const char *finding = cli_copy(&scratch, first);
    if (is_given(decision->limit))
        finding = gp_format(&scratch, "%s, limit %s", finding, cli_copy(&scratch, decision->limit));
    cli_group_add_example(group,
                          (cli_example){.job = cli_copy(&scratch, decision->name),
                                        .user = cli_copy(&scratch, decision->user),
                                        .request = cli_copy(&scratch, decision->request),
                                        .finding = finding},
                          counts->arena);
    gp_arena_free(&scratch);
}

static void count_edits(report *all, log_decision decision)
{
    static const gp_code harms[] = {GP_NARROWED, GP_MOVED};
    gp_span codes = decision.codes;
    decision.outcome = CLI_AUDITED;
    for (size_t i = 0; i < GP_COUNT_OF(harms); i++) {
        decision.codes = gp_span_of(gp_code_name(harms[i]));
        if (gp_list_has(codes, gp_code_name(harms[i])))
            count(&all->edits, decision.codes, &decision);
    }
}

static void add_decision(report *all, log_decision *decision)
{
    if (decision->is_test) {
        all->tests++;
        return;
    }
    all->outcomes[decision->outcome]++;
    if (gp_span_is(decision->user, "?"))
        decision->user = decision->uid;
    if (decision->outcome == CLI_UNCHANGED) {
        if (gp_span_is(decision->mode, "audit"))
            count_edits(all, *decision);
        return;
    }

    gp_span codes = decision->codes, last = gp_span_of(NULL);
    for (gp_span code; gp_span_next(&codes, ',', &code) && !is_notice(code); last = code)
        if (!gp_span_equals(code, last))
            count(&all->views[BY_CODE], code, decision);
    count(&all->views[BY_USER], decision->user, decision);
    char rule[sizeof("rules[4294967295]")] = "no rule";
    uint64_t index;
    if (gp_read_count(decision->rule, &index))
        snprintf(rule, sizeof(rule), "rules[%u]", (unsigned)index);
    if (decision->rule.length)
        count(&all->views[BY_RULE], gp_span_of(rule), decision);
    if (decision->day.length)
        cli_count(&all->views[BY_DAY], decision->day, decision->outcome);
    if (all->views[BY_REQUEST].count == MOST_REQUESTS)
        drop_rare_requests(all);
    count(&all->views[BY_REQUEST], decision->request, decision);
}

static cli_status read_log(report *all, const char *path)
{
    cli_input input;
    if (!cli_input_open(&input, path))
        return CLI_WRONG_CALL;
    input.forgives_nul = true;
    bool has_any = false;
    for (gp_span line; cli_input_line(&input, &line);) {
        log_decision decision;
        if (!log_read_line(line, &decision))
            continue;
        add_decision(all, &decision);
        has_any = true;
    }
    if (!has_any && !input.error)
        cli_note("%s holds no decision of the policy's", GP_ESCAPED(input.name));
    return cli_input_close(&input);
}

/* Standard input, if something is piped to it; otherwise the log that the controller writes. */
static const char *default_log(gp_arena *arena)
{
    struct stat status;
    if (fstat(STDIN_FILENO, &status) == 0 && (S_ISFIFO(status.st_mode) || S_ISREG(status.st_mode)))
        return "-";
    gp_span config;
    const char *why = SLURM_ASK(arena, &config, "scontrol", "show", "config");
    gp_span path = scontrol_setting(config, "SlurmctldLogFile");
    if (why)
        cli_error("cannot tell where the log is, so name it: %s", why);
    else if (!gp_span_skip(&(gp_span){path.start, path.length}, "/"))
        cli_error("slurmctld logs to syslog; try: journalctl -u slurmctld | gpu-policy report");
    else
        return cli_copy(arena, path);
    return NULL;
}

static int compare_days(const void *a, const void *b)
{
    return log_compare_days((*(cli_group *const *)a)->name, (*(cli_group *const *)b)->name);
}

static void print_requests(const report *all, size_t most)
{
    const cli_counts *requests = &all->views[BY_REQUEST];
    if (requests->count)
        cli_print_heading("Commonest requests");
    for (size_t i = 0; i < requests->count && i < most; i++) {
        const cli_group *group = requests->items[i];
        printf("  %s: %s, from ", cli_counted(requests->arena, cli_group_faults(group), "job"),
               group->examples[0].finding);
        for (size_t j = 0; j < group->example_count; j++) {
            const cli_example *example = &group->examples[j];
            printf("%s%s", j ? ", " : "", cli_safe(requests->arena, example->user));
            if (*example->job)
                printf(" (%s)", example->job);
        }
        printf("\n    %s\n", group->examples[0].request);
    }
    if (all->dropped_requests)
        printf("  Rare requests were dropped along the way, so these counts may be low.\n");
}

static void print_report(const report *all, size_t most)
{
    const uint64_t *outcomes = all->outcomes;
    printf("%ju refused, %ju warned, %ju audited; %ju accepted and logged\n", outcomes[CLI_REFUSED],
           outcomes[CLI_WARNED], outcomes[CLI_AUDITED], outcomes[CLI_UNCHANGED]);
    if (all->tests)
        printf("Left out: %ju from --test-only\n", all->tests);
    for (view by = 0; by < BY_REQUEST; by++)
        cli_counts_print(&all->views[by], by == BY_USER ? most : SIZE_MAX);
    print_requests(all, most);
    if (all->edits.count)
        cli_print_heading("Accepted under audit, and to be edited under warn or enforce");
    GP_EACH (group, all->edits) {
        printf("  %s would be %s, such as\n",
               cli_counted(all->edits.arena, cli_group_faults(group), "job"), group->name);
        for (size_t i = 0; i < group->example_count; i++)
            printf("    %s: %s\n", GP_ESCAPED(group->examples[i].user), group->examples[i].request);
    }
}

static json_t *report_json(const report *all)
{
    json_t *object = cli_need(json_object());
    for (cli_outcome outcome = 0; outcome < CLI_CHANGED; outcome++)
        cli_json_set(object, cli_outcome_name(outcome), cli_json_count(all->outcomes[outcome]));
    cli_json_set(object, "accepted", cli_json_count(all->outcomes[CLI_UNCHANGED]));
    cli_json_set(object, "test_only", cli_json_count(all->tests));
    for (view by = 0; by < VIEW_COUNT; by++)
        cli_counts_json(&all->views[by], CLI_CHANGED, object);
    cli_counts_json(&all->edits, CLI_CHANGED, object);
    cli_json_set(object, "dropped_requests", json_boolean(all->dropped_requests));
    return object;
}

static void show(const cli_call *call, report *all)
{
    if (all->dropped_requests)
        drop_rare_requests(all);
    for (view by = 0; by < VIEW_COUNT; by++)
        cli_counts_sort(&all->views[by]);
    cli_counts *days = &all->views[BY_DAY];
    CLI_SORT(*days, compare_days);
    if (cli_flag_value(call, "--json"))
        cli_json_print(report_json(all));
    else
        print_report(all, cli_flag_value(call, "--all") ? SIZE_MAX : ROWS_SHOWN);
}

static cli_status run(const cli_call *call)
{
    static const char *const subjects[VIEW_COUNT] = {"code", "user", "rule", "day", "request"};
    report all = {.edits = {.arena = call->arena, .subject = "edit"}};
    for (view by = 0; by < VIEW_COUNT; by++)
        all.views[by] = (cli_counts){.arena = call->arena, .subject = subjects[by]};
    all.views[BY_REQUEST].arena = &all.request_arena;

    const char *first = call->operands.count ? cli_operand(call) : default_log(call->arena);
    cli_status status = first ? read_log(&all, first) : CLI_WRONG_CALL;
    for (size_t i = 1; status == CLI_GOOD && i < call->operands.count; i++)
        status = read_log(&all, call->operands.items[i]);
    if (status == CLI_GOOD)
        show(call, &all);
    gp_arena_free(&all.request_arena);
    return status;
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
