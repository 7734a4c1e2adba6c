/* gpu-policy waste: the GPU hours that greedy jobs have cost a site, from its accounting. */
#include <string.h>

#include "cli/job/site.h"
#include "study.h"

enum { ROWS_SHOWN = 10, THIRTY_DAYS = 30 * 24 * 3600 };

/* "-90days", as sacct has it after "now". */
static bool read_offset(gp_span text, uint64_t *seconds)
{
    static const struct {
        const char *name;
        uint64_t seconds;
    } units[] = {
        {"seconds", 1}, {"minutes", 60}, {"hours", 3600}, {"days", 86400}, {"weeks", 604800}};
    if (!gp_span_skip(&text, "-"))
        return !text.length;
    gp_span count = {text.start, strspn(text.start, "0123456789")};
    for (size_t i = 0; gp_read_count(count, seconds) && i < GP_COUNT_OF(units); i++) {
        if (!strncmp(units[i].name, text.start + count.length, text.length - count.length)) {
            *seconds = gp_times(*seconds, units[i].seconds);
            return true;
        }
    }
    return false;
}

/* Leaves `bound` as it is where the flag is not given. */
static bool read_bound(const cli_call *call, const char *flag, uint32_t *bound)
{
    const char *text = cli_flag_value(call, flag);
    if (!text)
        return true;
    gp_span rest = gp_span_of(text);
    time_t moment = time(NULL);
    uint64_t ago = 0;
    bool is_read =
        gp_span_skip(&rest, "now") ? read_offset(rest, &ago) : gp_read_date(text, false, &moment);
    *bound = (uint32_t)((uint64_t)moment - ago);
    if (is_read && ago < (uint64_t)moment && moment < WASTE_NOT_ENDED)
        return true;
    cli_wrong_call(call,
                   "%s needs a time such as 2030-01-31, 2030-01-31T08:00 or now-90days, not '%s'",
                   flag, GP_ESCAPED(text));
    return false;
}

static cli_status find_nodes(const cli_call *call, waste_study *study)
{
    const char *path = cli_flag_value(call, "--policy");
    cli_policy_file file = {.policy = cli_policy_of_discovery()};
    cli_status status = path ? cli_policy_load(&file, path, call->arena) : CLI_GOOD;
    cli_site site;
    cli_site_start(&site, NULL, call->arena);
    if (status == CLI_GOOD)
        status = cli_policy_fit(call, true, &site, file.policy);
    if (status != CLI_GOOD)
        return status;
    study->judge = (past_judge){.policy = file.policy, .arena = call->arena};
    study->has_policy = path != NULL;
    waste_list_nodes(study);
    /* With a cluster, the warnings are only that it does not run the plugin yet. */
    if (!site.cluster || !study->nodes.count)
        cli_site_print_warnings(&site);
    if (study->nodes.count)
        return CLI_GOOD;
    return cli_error("no node with GPUs is known; run this on the cluster, or give --facts");
}

static cli_status read_history(const cli_call *call, waste_study *study)
{
    cli_history history = {
        .path = cli_operand(call), .reads_runs = true, .visit = waste_add_job, .context = study};
    if (!history.path) {
        study->until = (uint32_t)gp_min(study->until, (uint64_t)time(NULL));
        if (!study->since)
            study->since = study->until - (uint32_t)gp_min(THIRTY_DAYS, study->until);
        history.since = waste_date(call->arena, study->since);
        history.until = waste_date(call->arena, study->until);
    }
    cli_status status = cli_history_read(&history, call->arena);
    if (status != CLI_GOOD)
        return status;
    if (!study->first_start) {
        cli_error("no job of the history ran in the period");
        return CLI_FAULTS;
    }
    /* Every job would seem to strand the GPUs that it used. A file may be a selection. */
    if (!study->has_seen_gpus && !history.path) {
        cli_error(WASTE_NO_GPUS);
        return CLI_FAULTS;
    }
    if (!study->has_seen_gpus)
        cli_warning(WASTE_NO_GPUS);
    if (!cli_flag_value(call, "--since"))
        study->since = (uint32_t)gp_max(study->since, study->first_start);
    bool runs_to_now = !history.path && study->assumed.running;
    if (!cli_flag_value(call, "--until") && !runs_to_now)
        study->until = (uint32_t)gp_max(study->since, gp_min(study->until, study->last_event));
    return CLI_GOOD;
}

static void print_text(const waste_report *report)
{
    printf("%s\n\n", report->period);
    cli_print_wrapped("", report->headline);
    for (size_t i = 0; i < report->sections.count; i++) {
        const waste_section *section = &report->sections.items[i];
        cli_print_heading(section->heading);
        cli_grid_print(&section->grid, "  ");
        if (section->remark)
            printf("  %s\n", section->remark);
    }
    cli_print_heading("Assumptions");
    for (size_t i = 0; i < report->assumptions.count; i++)
        cli_print_wrapped("  - ", report->assumptions.items[i]);
}

/* `chosen` is the bit of the table that --by names, or 0. */
static void show(const cli_call *call, const waste_study *study, uint64_t chosen)
{
    if (cli_flag_value(call, "--json")) {
        cli_json_print(waste_json(study));
        return;
    }
    bool is_page = cli_flag_value(call, "--html");
    uint64_t usual = is_page ? UINT64_MAX : GP_BIT(BY_ACCOUNT) | GP_BIT(BY_USER);
    waste_report report = chosen ? waste_report_of(study, chosen, SIZE_MAX)
                                 : waste_report_of(study, usual, ROWS_SHOWN);
    if (is_page)
        waste_print_page(study, &report);
    else
        print_text(&report);
}

static cli_status run(const cli_call *call)
{
    const char *by = cli_flag_value(call, "--by");
    uint64_t chosen = 0;
    for (waste_view view = 0; view < WASTE_VIEWS; view++)
        if (gp_same_text(by, waste_view_names[view]))
            chosen = GP_BIT(view);
    if (by && !chosen)
        return cli_wrong_call(call, "--by takes account, user, partition, model or month");
    if (cli_flag_value(call, "--json") && cli_flag_value(call, "--html"))
        return cli_wrong_call(call, "choose --json or --html, not both");
    waste_study study = {.arena = call->arena, .until = WASTE_NOT_ENDED};
    if (!read_bound(call, "--since", &study.since) || !read_bound(call, "--until", &study.until))
        return CLI_WRONG_CALL;
    if (study.since >= study.until)
        return cli_wrong_call(call, "--since must be before --until");

    cli_status status = find_nodes(call, &study);
    if (status == CLI_GOOD)
        status = read_history(call, &study);
    if (status == CLI_GOOD) {
        waste_sweep(&study);
        show(call, &study, chosen);
    }
    return status;
}

const cli_command cli_waste = {
    .name = "waste",
    .operands = "[SACCT-FILE]",
    .summary = "show the GPU hours that greedy jobs have cost",
    .details =
        "Adds up the hours in which a GPU was free while other jobs held its share of CPUs or\n"
        "memory, and shows whose jobs those were. It needs no plugin, no policy and no root.\n"
        "It runs sacct, or reads a file from `sacct --parsable2`; - is standard input.",
    .example = "gpu-policy waste --since now-90days --html >waste.html",
    .flags = {{"--since", "TIME", "such as 2030-01-31 or now-90days; sacct goes back 30 days"},
              {"--until", "TIME", "by default the end of the last job"},
              {"--by", "WHAT", "one whole table: by account, user, partition, model or month"},
              {"--policy", "FILE", "take the shares from this policy, not the natural ones"},
              CLI_FACTS_FLAG,
              {"--json", NULL, "print every table for a program"},
              {"--html", NULL, "print a page that can be mailed"}},
    .max_operands = 1,
    .run = run,
};
