/* gpu-policy diff: what a new policy changes for users, and for the jobs of a history. */
#include "changes.h"

/* One change, with the places that have it. */
typedef struct {
    size_t places;
    gp_names partitions;
    bool shown;
} alike;

static alike *alike_of(gp_map *groups, const change *each, bool on_same_nodes)
{
    const char *key = cli_format("%s\n%s\n%s\n%s\n%s\n%s", each->audience, each->what, each->before,
                                 each->after, on_same_nodes ? each->place.model : "\n",
                                 on_same_nodes ? each->place.node_type : "");
    return cli_entry(groups, gp_span_of(key), sizeof(alike));
}

/* A change that every place has takes one row; any other, one for each model and node type. */
static void print_changes(changes found)
{
    gp_map groups = {0};
    GP_EACH_OF (each, found.items, found.count) {
        alike_of(&groups, each, false)->places++;
        alike *row = alike_of(&groups, each, true);
        CLI_APPEND(&row->partitions, each->place.partition);
    }
    cli_grid grid = {.has_heading = true};
    CLI_GRID_ADD(&grid, "model", "node type", "partitions", "for", "what", "old", "new");
    GP_EACH_OF (each, found.items, found.count) {
        bool everywhere =
            each->places > 1 && alike_of(&groups, each, false)->places == each->places;
        alike *row = alike_of(&groups, each, !everywhere);
        if (row->shown)
            continue;
        row->shown = true;
        const change_place *place = &each->place;
        const char *partitions = everywhere ? "all" : cli_joined(row->partitions);
        CLI_GRID_ADD(&grid, everywhere || !*place->model ? "all" : place->model,
                     everywhere ? "" : place->node_type, partitions, each->audience, each->what,
                     *each->before ? each->before : "unset", *each->after ? each->after : "unset");
    }
    if (found.count)
        cli_grid_print(&grid, "");
    else
        puts("Nothing changes for users.");
}

static void print_losses(losses found)
{
    cli_grid grid = {.has_heading = true};
    CLI_GRID_ADD(&grid, "request", "partition", "model", "old", "new");
    GP_EACH_OF (each, found.items, found.count)
        CLI_GRID_ADD(&grid, each->request, each->partition, each->model, cli_figure(each->before),
                     cli_format("%ju", each->after));
    cli_grid_print_under("Jobs that lose GPUs", &grid);
}

/* The past jobs whose verdict changes, each under its new outcome. */
typedef struct {
    past_judge judges[SIDES];
    uint64_t jobs, changed;
    cli_counts by_verdict, by_user;
} verdicts;

static void compare_verdicts(void *context, const sacct_row *row, gp_arena *scratch)
{
    verdicts *all = context;
    past_job jobs[SIDES];
    all->jobs++;
    for (int side = 0; side < SIDES; side++) {
        past_job_judge(&all->judges[side], row, scratch, &jobs[side]);
        if (jobs[side].basis >= PAST_UNRECORDED)
            return;
    }
    const gp_decision *old = &jobs[OLD].decision, *new = &jobs[NEW].decision;
    if (gp_verdict_of(old) == gp_verdict_of(new))
        return;
    all->changed++;
    gp_span user = gp_span_of(row->fields[SACCT_USER]);
    if (user.length)
        cli_count(&all->by_user, user, cli_outcome_of(new));
    const char *name = gp_format(scratch, "%s -> %s", gp_verdict_name(gp_verdict_of(old)),
                                 gp_verdict_name(gp_verdict_of(new)));
    cli_group *group = cli_count(&all->by_verdict, gp_span_of(name), cli_outcome_of(new));
    if (!cli_group_wants_example(group, user))
        return;
    const gp_decision *faulty = new->faults ? new : old;
    const char *finding =
        cli_format("%s%s", faulty == old ? "No longer: " : "", cli_first_fault(faulty));
    cli_add_example(&all->by_verdict, group, past_job_example(&jobs[NEW], finding));
}

static void print_verdicts(const verdicts *all)
{
    printf("\nThe verdict changes for %ju of %s.\n", all->changed,
           cli_counted(all->jobs, "past job"));
    cli_counts_print(&all->by_verdict, SIZE_MAX);
    cli_counts_print(&all->by_user, cli_rows_shown());
    if (all->changed)
        cli_print_heading("Examples");
    cli_counts_print_examples(&all->by_verdict, CLI_MAX_EXAMPLES);
}

/* `past` is NULL without a history. */
static json_t *diff_json(changes found, losses lost, const verdicts *past)
{
    json_t *changed = json_array(), *losers = json_array(), *history = json_null();
    GP_EACH_OF (each, found.items, found.count)
        cli_json_append(changed,
                        CLI_OBJECT("model", cli_json_text(each->place.model), "node_type",
                                   cli_json_text(each->place.node_type), "partition",
                                   cli_json_text(each->place.partition), "for",
                                   cli_json_text(each->audience), "what", JSON(each->what), "old",
                                   cli_json_text(each->before), "new", cli_json_text(each->after)));
    GP_EACH_OF (each, lost.items, lost.count)
        cli_json_append(losers, CLI_OBJECT("request", JSON(each->request), "partition",
                                           JSON(each->partition), "model", JSON(each->model), "old",
                                           JSON(each->before), "new", JSON(each->after)));
    if (past) {
        history = CLI_OBJECT("jobs", JSON(past->jobs), "other_verdict", JSON(past->changed));
        cli_counts_json(history, &past->by_verdict, CLI_OUTCOME_COUNT);
        cli_counts_json(history, &past->by_user, CLI_OUTCOME_COUNT);
    }
    return CLI_OBJECT("changes", changed, "losses", losers, "history", history);
}

static cli_status run(void)
{
    static verdicts past = {.by_verdict = {"verdict", .lists_unchanged = true},
                            .by_user = {"user", .lists_unchanged = true}};
    cli_history history = {cli_flag("--history"), cli_flag("--since"), .visit = compare_verdicts,
                           .context = &past};
    if (history.path && history.since)
        cli_wrong_call("--since goes to sacct, which --history replaces");
    gp_policy *old = cli_policy_load(cli_operands.items[OLD])->policy;
    gp_policy *new = cli_policy_load(cli_operands.items[NEW])->policy;
    cli_site *site = cli_site_new();
    cli_policy_fit(old, site, old->discover || new->discover);
    cli_policy_fit(new, site, false);
    past.judges[OLD] = past_judge_for(old);
    past.judges[NEW] = past_judge_for(new);
    bool has_history = history.path || history.since;
    if (has_history)
        cli_history_read(&history);
    cli_counts_sort(&past.by_verdict);
    cli_counts_sort(&past.by_user);

    changes found = changes_between(old, new);
    losses lost = losses_between(old, new);
    if (cli_flag("--json")) {
        cli_json_print(diff_json(found, lost, has_history ? &past : NULL));
        return CLI_GOOD;
    }
    print_changes(found);
    print_losses(lost);
    if (has_history)
        print_verdicts(&past);
    return CLI_GOOD;
}

const cli_command cli_diff = {
    .name = "diff",
    .operands = "OLD NEW",
    .summary = "show what a new policy changes for users",
    .details =
        "Lists the shares, limits, names and modes that differ between two policies, by model\n"
        "and partition, and the kinds of job that lose GPUs. With a history, it also counts the\n"
        "past jobs whose verdict changes.",
    .example = "gpu-policy diff --since now-30days /etc/slurm/gpu_policy.json new.json",
    .flags = {{"--history", "FILE", "also judge the jobs in this file, as replay reads it"},
              {"--since", "TIME", "also judge the jobs that sacct has from this time on"},
              CLI_CLUSTER_FLAG,
              CLI_FACTS_FLAG,
              {"--all", NULL, "list every user, not just the first ten"},
              {"--json", NULL, "print the changes for a program"}},
    .min_operands = 2,
    .max_operands = 2,
    .run = run,
};
