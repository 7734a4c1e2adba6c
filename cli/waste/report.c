/* A study's sums as tables and sentences, and as JSON. */
#include "study.h"

enum { SECONDS_AN_HOUR = 3600 };

const char *const waste_view_names[WASTE_VIEWS] = {"account", "user", "partition", "model",
                                                   "month"};

static const char *decimal(double number, int decimals)
{
    return cli_format("%.*f", decimals, number > 0 ? number : 0);
}

static double capacity_of(const waste_row *row)
{
    return row->seconds[WASTE_USED] + row->seconds[WASTE_STRANDED] + row->seconds[WASTE_IDLE];
}

/* Small sites need the tenths. */
static const char *hours(const waste_study *study, double seconds)
{
    bool is_small = capacity_of(&study->total) < 10000.0 * SECONDS_AN_HOUR;
    return decimal(seconds / SECONDS_AN_HOUR, is_small);
}

static double part_of(double some, double all)
{
    return all > 0 ? some / all : 0;
}

static const char *percent(double some, double all)
{
    return cli_format("%s%%", decimal(100 * part_of(some, all), 1));
}

static gp_names list_assumptions(const waste_study *study)
{
    const struct {
        uint64_t jobs;
        const char *text;
    } counted[] = {
        {study->assumed.split, "on several nodes: split evenly, since accounting has only totals."},
        {study->assumed.untyped, "with no GPU type on record, on nodes with several: given the "
                                 "first that was free. AccountingStorageTRES can list the types."},
        {study->assumed.running, "with no end yet: counted to the end of the period."},
        {study->assumed.too_large, "with more GPUs than the node has free today: given those."},
        {study->assumed.elsewhere,
         "on GPUs or shards that are not known today, or on MPS: left out there."},
        {study->assumed.unclear, "whose fields cannot be told apart: left out."},
    };
    gp_names list = {0};
    if (!study->has_seen_gpus)
        CLI_APPEND(&list, WASTE_NO_GPUS);
    if (study->tables[BY_USER].count == 1)
        CLI_APPEND(&list, "All jobs are one user's. Under PrivateData=jobs, sacct shows those of "
                          "others only to an operator.");
    CLI_APPEND(&list,
               cli_flag("--policy")
                   ? "Shares are those of the policy."
                   : "A GPU's share is its natural one: its part of the node's CPUs and memory.");
    CLI_APPEND(
        &list,
        "Each node was there for the whole period, as it is today. Time that it was down, reserved "
        "or not yet installed counts as idle, as does that of jobs which the history lacks.");
    CLI_APPEND(&list, "An eligible GPU job waited for any node with its type of GPU in its "
                      "partition, even where a limit or a constraint would have kept it off.");
    for (size_t i = 0; i < GP_COUNT_OF(counted); i++)
        if (counted[i].jobs)
            cli_names_printf(&list, "%s %s", cli_counted(counted[i].jobs, "job"), counted[i].text);
    CLI_APPEND(&list, "Stranded hours are what happened, and no forecast: a job that is held to "
                      "its share may take more GPUs, or run for longer.");
    return list;
}

/* What one multiple of the natural share would refuse. */
typedef struct {
    double jobs, users; /* as parts of all with GPUs */
    double stranded;
} refusals;

static refusals refused_at(const waste_study *study, size_t factor)
{
    double jobs = 0, users = 0, all_users = 0, stranded = 0;
    for (size_t greed = factor + 1; greed <= WASTE_FACTORS; greed++) {
        jobs += (double)study->jobs_by_greed[greed];
        stranded += study->stranded_by_greed[greed];
    }
    GP_EACH (user, study->tables[BY_USER]) {
        users += user->greed > factor;
        all_users += user->has_gpu_jobs;
    }
    return (refusals){part_of(jobs, (double)study->gpu_jobs), part_of(users, all_users), stranded};
}

/* Each of its columns but the first has figures. */
static const cli_grid NEW_GRID = {.has_heading = true, .right_aligned = ~UINT64_C(1)};

static void print_section(const char *heading, const cli_grid *grid, const char *remark)
{
    if (cli_flag("--html")) {
        waste_page_section(heading, grid, remark);
        return;
    }
    cli_grid_print_under(heading, grid);
    if (remark)
        printf("  %s\n", remark);
}

static void print_totals(const waste_study *study)
{
    static const char *const names[WASTE_KINDS] = {"used by jobs", "stranded",
                                                   "... while GPU jobs waited", "idle"};
    cli_grid grid = NEW_GRID;
    CLI_GRID_ADD(&grid, "GPU time", "hours", "of all");
    for (waste_kind kind = 0; kind < WASTE_KINDS; kind++)
        CLI_GRID_ADD(&grid, names[kind], hours(study, study->total.seconds[kind]),
                     percent(study->total.seconds[kind], capacity_of(&study->total)));
    print_section("All GPUs", &grid, NULL);
}

static void print_view(const waste_study *study, waste_view view, size_t most)
{
    const waste_table *table = &study->tables[view];
    const char *name = waste_view_names[view];
    cli_grid grid = NEW_GRID;
    CLI_GRID_ADD(&grid, name, "used", "stranded", "of all stranded", "while jobs waited", "idle");
    size_t shown = view == BY_MONTH ? table->count : gp_min(table->count, most);
    for (size_t i = 0; i < shown; i++) {
        const double *seconds = table->items[i]->seconds;
        CLI_GRID_ADD(&grid, table->items[i]->name, hours(study, seconds[WASTE_USED]),
                     hours(study, seconds[WASTE_STRANDED]),
                     percent(seconds[WASTE_STRANDED], study->total.seconds[WASTE_STRANDED]),
                     hours(study, seconds[WASTE_WAITED]),
                     view >= BY_MODEL ? hours(study, seconds[WASTE_IDLE]) : NULL);
    }
    const char *more = cli_format("And %zu more, which --by %s shows.", table->count - shown, name);
    print_section(cli_format("GPU hours by %s", name), &grid, shown < table->count ? more : NULL);
}

static void print_shares(const waste_study *study)
{
    cli_grid grid = NEW_GRID;
    CLI_GRID_ADD(&grid, "times the natural share", "GPU jobs refused", "their users",
                 "hours they stranded", "of all stranded");
    for (size_t i = 0; i < WASTE_FACTORS; i++) {
        refusals refused = refused_at(study, i);
        CLI_GRID_ADD(&grid, decimal(waste_factors[i], 2), percent(refused.jobs, 1),
                     percent(refused.users, 1), hours(study, refused.stranded),
                     percent(refused.stranded, study->total.seconds[WASTE_STRANDED]));
    }
    const char *unbound = cli_format("Jobs without GPUs, which no share binds, stranded %s hours.",
                                     hours(study, study->stranded_without_gpus));
    print_section("Choosing a share", &grid, study->stranded_without_gpus > 0 ? unbound : NULL);
}

void waste_print(const waste_study *study, uint64_t views, size_t most)
{
    double stranded = study->total.seconds[WASTE_STRANDED];
    const char *period =
        cli_format("%s on %s with %s, from %s to %s", cli_counted(study->jobs, "job"),
                   cli_counted(study->nodes.count, "node"), cli_counted(study->gpus, "GPU"),
                   waste_date(study->since), waste_date(study->until));
    const char *headline =
        cli_format("%s GPU hours, %s of all, were stranded: the GPUs were free, but other jobs "
                   "held their share of CPUs or memory.",
                   hours(study, stranded), percent(stranded, capacity_of(&study->total)));
    if (cli_flag("--html")) {
        waste_page_start(period, headline, &study->tables[BY_MONTH]);
    } else {
        printf("%s\n\n", period);
        cli_print_wrapped("", headline);
    }
    print_totals(study);
    for (waste_view view = 0; view < WASTE_VIEWS; view++)
        if (views & GP_BIT(view) && study->tables[view].count)
            print_view(study, view, most);
    print_shares(study);
    if (cli_flag("--html"))
        waste_page_end(list_assumptions(study));
    else
        cli_print_list("Assumptions", list_assumptions(study));
}

static json_t *rounded(double number)
{
    return json_real((double)(int64_t)(number * 1e6 + 0.5) / 1e6);
}

static json_t *hours_json(const waste_row *row, waste_kind kinds)
{
    static const char *const keys[WASTE_KINDS] = {"used", "stranded", "stranded_while_jobs_waited",
                                                  "idle"};
    json_t *object = json_object();
    for (waste_kind kind = 0; kind < kinds; kind++)
        cli_json_set(object, keys[kind], rounded(row->seconds[kind] / SECONDS_AN_HOUR));
    return object;
}

json_t *waste_json(const waste_study *study)
{
    json_t *object = CLI_OBJECT(
        "since", JSON(waste_date(study->since)), "until", JSON(waste_date(study->until)), "nodes",
        JSON(study->nodes.count), "gpus", JSON(study->gpus), "jobs", JSON(study->jobs), "gpu_jobs",
        JSON(study->gpu_jobs), "gpu_hours", hours_json(&study->total, WASTE_KINDS));
    for (waste_view view = 0; view < WASTE_VIEWS; view++) {
        json_t *rows = json_array();
        GP_EACH (row, study->tables[view])
            cli_json_append(
                rows, CLI_OBJECT("name", JSON(row->name), "gpu_hours",
                                 hours_json(row, view < BY_MODEL ? WASTE_IDLE : WASTE_KINDS)));
        cli_json_set(object, cli_format("by_%s", waste_view_names[view]), rows);
    }
    json_t *shares = json_array();
    for (size_t i = 0; i < WASTE_FACTORS; i++) {
        refusals refused = refused_at(study, i);
        cli_json_append(shares,
                        CLI_OBJECT("times", json_real(waste_factors[i]), "part_of_jobs",
                                   rounded(refused.jobs), "part_of_users", rounded(refused.users),
                                   "stranded_hours", rounded(refused.stranded / SECONDS_AN_HOUR)));
    }
    return cli_json_set(object, "shares", shares, "stranded_hours_without_gpus",
                        rounded(study->stranded_without_gpus / SECONDS_AN_HOUR), "assumptions",
                        JSON(list_assumptions(study)));
}
