/* gpu-policy diff: what a new policy changes for users, and for the jobs of a history. */
#include "changes.h"
#include "cli/job/judged.h"
#include "cli/job/past.h"
#include "cli/job/site.h"

enum { OLD, NEW, SIDES, USERS_SHOWN = 10 };

/* One change, with the places that have it. */
typedef struct {
    size_t places;
    gp_names partitions;
    bool shown;
} alike;

static alike *alike_of(gp_map *groups, const change *each, bool on_same_nodes, gp_arena *arena)
{
    const char *key = gp_format(arena, "%s\n%s\n%s\n%s\n%s\n%s", each->audience, each->what,
                                each->before, each->after, on_same_nodes ? each->place.model : "\n",
                                on_same_nodes ? each->place.node_type : "");
    return cli_need(gp_map_entry_for(groups, arena, key, sizeof(alike)));
}

static const char *or_unset(const char *value)
{
    return *value ? value : "unset";
}

/* A change that every place has takes one row; any other, one for each model and node type. */
static void print_changes(changes found, gp_arena *arena)
{
    gp_map groups = {0};
    for (const change *each = found.items; each < found.items + found.count; each++) {
        alike_of(&groups, each, false, arena)->places++;
        cli_names_add(&alike_of(&groups, each, true, arena)->partitions, each->place.partition,
                      arena);
    }
    cli_grid grid = {.arena = arena, .columns = 7, .has_heading = true};
    CLI_GRID_ADD(&grid, "model", "node type", "partitions", "for", "what", "old", "new");
    for (const change *each = found.items; each < found.items + found.count; each++) {
        bool everywhere =
            each->places > 1 && alike_of(&groups, each, false, arena)->places == each->places;
        alike *row = alike_of(&groups, each, !everywhere, arena);
        if (row->shown)
            continue;
        row->shown = true;
        const change_place *place = &each->place;
        const char *partitions = everywhere ? "all" : cli_joined(arena, row->partitions);
        CLI_GRID_ADD(&grid, everywhere || !*place->model ? "all" : place->model,
                     everywhere ? "" : place->node_type, partitions, each->audience, each->what,
                     or_unset(each->before), or_unset(each->after));
    }
    if (found.count)
        cli_grid_print(&grid, "");
    else
        puts("Nothing changes for users.");
}

static json_t *changes_json(changes found)
{
    json_t *array = cli_need(json_array());
    for (const change *each = found.items; each < found.items + found.count; each++)
        cli_json_append(
            array, json_pack("{so so so so ss so so}", "model", cli_json_text(each->place.model),
                             "node_type", cli_json_text(each->place.node_type), "partition",
                             cli_json_text(each->place.partition), "for",
                             cli_json_text(each->audience), "what", each->what, "old",
                             cli_json_text(each->before), "new", cli_json_text(each->after)));
    return array;
}

static void print_losses(losses found, gp_arena *arena)
{
    if (!found.count)
        return;
    cli_print_heading("Jobs that lose GPUs");
    cli_grid grid = {.arena = arena, .columns = 5, .has_heading = true};
    CLI_GRID_ADD(&grid, "request", "partition", "model", "old", "new");
    for (const loss *each = found.items; each < found.items + found.count; each++)
        CLI_GRID_ADD(&grid, each->request, each->partition, each->model,
                     cli_figure(arena, each->before), gp_format(arena, "%ju", each->after));
    cli_grid_print(&grid, "  ");
}

static json_t *losses_json(losses found)
{
    json_t *array = cli_need(json_array());
    for (const loss *each = found.items; each < found.items + found.count; each++)
        cli_json_append(array,
                        json_pack("{so so so so so}", "request", cli_json_string(each->request),
                                  "partition", cli_json_string(each->partition), "model",
                                  cli_json_string(each->model), "old", cli_json_count(each->before),
                                  "new", cli_json_count(each->after)));
    return array;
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
        gp_format(scratch, "%s%s", faulty == old ? "No longer: " : "",
                  gp_diagnostic_sentence(faulty, faulty->nearest, faulty->faults));
    cli_group_add_example(group, past_job_example(&jobs[NEW], finding), all->by_verdict.arena);
}

static void print_verdicts(const verdicts *all, size_t most)
{
    printf("\nThe verdict changes for %ju of %s.\n", all->changed,
           cli_counted(all->by_user.arena, all->jobs, "past job"));
    cli_counts_print(&all->by_verdict, SIZE_MAX);
    cli_counts_print(&all->by_user, most);
    if (all->changed)
        cli_print_heading("Examples");
    cli_counts_print_examples(&all->by_verdict, CLI_MAX_EXAMPLES);
}

static json_t *verdicts_json(const verdicts *all)
{
    json_t *object = cli_need(json_pack("{so so}", "jobs", cli_json_count(all->jobs),
                                        "other_verdict", cli_json_count(all->changed)));
    cli_counts_json(&all->by_verdict, CLI_OUTCOME_COUNT, object);
    cli_counts_json(&all->by_user, CLI_OUTCOME_COUNT, object);
    return object;
}

static cli_status compare(const cli_call *call, const gp_policy *old, const gp_policy *new)
{
    gp_arena *arena = call->arena;
    verdicts past = {.judges = {{.policy = old, .arena = arena}, {.policy = new, .arena = arena}},
                     .by_verdict = {.arena = arena, .subject = "verdict", .lists_unchanged = true},
                     .by_user = {.arena = arena, .subject = "user", .lists_unchanged = true}};
    cli_history history = {.path = cli_flag_value(call, "--history"),
                           .since = cli_flag_value(call, "--since"),
                           .visit = compare_verdicts,
                           .context = &past};
    bool has_history = history.path || history.since;
    cli_status status = has_history ? cli_history_read(&history, arena) : CLI_GOOD;
    if (status != CLI_GOOD)
        return status;
    cli_counts_sort(&past.by_verdict);
    cli_counts_sort(&past.by_user);

    changes found = changes_between(old, new, arena);
    losses lost = losses_between(old, new, arena);
    if (cli_flag_value(call, "--json")) {
        cli_json_print(json_pack("{so so so}", "changes", changes_json(found), "losses",
                                 losses_json(lost), "history",
                                 has_history ? verdicts_json(&past) : json_null()));
        return CLI_GOOD;
    }
    print_changes(found, arena);
    print_losses(lost, arena);
    if (has_history)
        print_verdicts(&past, cli_flag_value(call, "--all") ? SIZE_MAX : USERS_SHOWN);
    return CLI_GOOD;
}

static cli_status run(const cli_call *call)
{
    const char *const *paths = call->operands.items;
    const char *history = cli_flag_value(call, "--history");
    if (history && cli_flag_value(call, "--since"))
        return cli_wrong_call(call, "--since goes to sacct, which --history replaces");
    cli_policy_file files[SIDES] = {0};
    cli_status status = CLI_GOOD;
    for (int side = 0; side < SIDES && status == CLI_GOOD; side++)
        status = cli_policy_load(&files[side], paths[side], call->arena);
    cli_site site;
    cli_site_start(&site, NULL, call->arena);
    for (int side = 0; side < SIDES && status == CLI_GOOD; side++)
        status = cli_policy_fit(call, files[OLD].policy->discover || files[NEW].policy->discover,
                                &site, files[side].policy);
    cli_site_print_warnings(&site);
    return status == CLI_GOOD ? compare(call, files[OLD].policy, files[NEW].policy) : status;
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
