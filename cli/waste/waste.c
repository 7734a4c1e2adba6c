/* gpu-policy waste: the GPU hours that greedy jobs have cost a site, from its accounting. */
#include "study.h"

enum { THIRTY_DAYS = 30 * 24 * 3600 };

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
    if (!gp_take_count(&text, seconds))
        return false;
    for (size_t i = 0; i < GP_COUNT_OF(units); i++) {
        if (!strncmp(units[i].name, text.start, text.length)) {
            *seconds = gp_times(*seconds, units[i].seconds);
            return true;
        }
    }
    return false;
}

static uint32_t read_bound(const char *flag, uint32_t otherwise)
{
    const char *text = cli_flag(flag);
    if (!text)
        return otherwise;
    gp_span rest = gp_span_of(text);
    time_t moment = time(NULL);
    uint64_t ago = 0;
    bool is_read =
        gp_span_skip(&rest, "now") ? read_offset(rest, &ago) : gp_read_date(text, false, &moment);
    if (!is_read || ago >= (uint64_t)moment || moment >= WASTE_NOT_ENDED)
        cli_wrong_call(
            "%s needs a time such as 2030-01-31, 2030-01-31T08:00 or now-90days, not '%s'", flag,
            GP_ESCAPED(text));
    return (uint32_t)((uint64_t)moment - ago);
}

static void find_nodes(waste_study *study)
{
    const char *path = cli_flag("--policy");
    gp_policy *policy = path ? cli_policy_load(path)->policy : cli_policy_of_discovery();
    cli_policy_fit(policy, cli_site_new(), true);
    study->judge = past_judge_for(policy);
    waste_list_nodes(study);
    if (!study->nodes.count)
        cli_fail("no node with GPUs is known; run this on the cluster, or give --facts");
}

static void read_history(waste_study *study)
{
    cli_history history = {
        .path = cli_operand(), .reads_runs = true, .visit = waste_add_job, .context = study};
    if (!history.path) {
        study->until = (uint32_t)gp_min(study->until, (uint64_t)time(NULL));
        if (!study->since)
            study->since = study->until - (uint32_t)gp_min(THIRTY_DAYS, study->until);
        history.since = waste_date(study->since);
        history.until = waste_date(study->until);
    }
    cli_history_read(&history);
    if (!study->first_start)
        cli_fault("no job of the history ran in the period");
    /* Every job would seem to strand the GPUs that it used. A file may be a selection. */
    if (!study->has_seen_gpus && !history.path)
        cli_fault(WASTE_NO_GPUS);
    if (!study->has_seen_gpus)
        cli_warning(WASTE_NO_GPUS);
    if (!cli_flag("--since"))
        study->since = (uint32_t)gp_max(study->since, study->first_start);
    bool runs_to_now = !history.path && study->assumed.running;
    if (!cli_flag("--until") && !runs_to_now)
        study->until = (uint32_t)gp_max(study->since, gp_min(study->until, study->last_event));
}

static cli_status run(void)
{
    const char *by = cli_flag("--by");
    uint64_t chosen = 0;
    for (waste_view view = 0; view < WASTE_VIEWS; view++)
        if (gp_same_text(by, waste_view_names[view]))
            chosen = GP_BIT(view);
    if (by && !chosen)
        cli_wrong_call("--by takes account, user, partition, model or month");
    cli_not_both("--json", "--html");
    waste_study study = {.since = read_bound("--since", 0)};
    study.until = read_bound("--until", WASTE_NOT_ENDED);
    if (study.since >= study.until)
        cli_wrong_call("--since must be before --until");

    find_nodes(&study);
    read_history(&study);
    waste_sweep(&study);
    uint64_t usual = cli_flag("--html") ? UINT64_MAX : GP_BIT(BY_ACCOUNT) | GP_BIT(BY_USER);
    if (cli_flag("--json"))
        cli_json_print(waste_json(&study));
    else
        waste_print(&study, by ? chosen : usual, by ? SIZE_MAX : CLI_ROWS_SHOWN);
    return CLI_GOOD;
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
