/* A study's sums as tables and sentences, and as JSON. */
#include "study.h"

enum { SECONDS_AN_HOUR = 3600 };

const char *const waste_view_names[WASTE_VIEWS] = {"account", "user", "partition", "model",
                                                   "month"};

static const char *decimal(gp_arena *arena, double number, int decimals)
{
    char text[64];
    snprintf(text, sizeof(text), "%.*f", decimals, number > 0 ? number : 0);
    return cli_copy(arena, gp_span_of(text));
}

static double capacity_of(const waste_row *row)
{
    return row->seconds[WASTE_USED] + row->seconds[WASTE_STRANDED] + row->seconds[WASTE_IDLE];
}

/* Small sites need the tenths. */
static const char *hours(const waste_study *study, double seconds)
{
    bool is_small = capacity_of(&study->total) < 10000.0 * SECONDS_AN_HOUR;
    return decimal(study->arena, seconds / SECONDS_AN_HOUR, is_small);
}

static double part_of(double some, double all)
{
    return all > 0 ? some / all : 0;
}

static const char *percent(gp_arena *arena, double some, double all)
{
    return gp_format(arena, "%s%%", decimal(arena, 100 * part_of(some, all), 1));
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
        {study->assumed.elsewhere, "on GPUs or shards that are not known today, or on MPS: "
                                   "left out there."},
        {study->assumed.unclear, "whose fields cannot be told apart: left out."},
    };
    gp_arena *arena = study->arena;
    gp_names list = {0};
    if (!study->has_seen_gpus)
        cli_names_add(&list, WASTE_NO_GPUS, arena);
    if (study->tables[BY_USER].count == 1)
        cli_names_add(&list,
                      "All jobs are one user's. Under PrivateData=jobs, sacct shows those of "
                      "others only to an operator.",
                      arena);
    cli_names_add(&list,
                  study->has_policy ? "Shares are those of the policy."
                                    : "A GPU's share is its natural one: its part of the node's "
                                      "CPUs and memory.",
                  arena);
    cli_names_add(
        &list,
        "Each node was there for the whole period, as it is today. Time that it was down, "
        "reserved or not yet installed counts as idle, as does that of jobs which the "
        "history lacks.",
        arena);
    cli_names_add(&list,
                  "An eligible GPU job waited for any node with its type of GPU in its partition, "
                  "even where a limit or a constraint would have kept it off.",
                  arena);
    for (size_t i = 0; i < GP_COUNT_OF(counted); i++)
        if (counted[i].jobs)
            cli_names_printf(&list, arena, "%s %s", cli_counted(arena, counted[i].jobs, "job"),
                             counted[i].text);
    cli_names_add(&list,
                  "Stranded hours are what happened, and no forecast: a job that is held to its "
                  "share may take more GPUs, or run for longer.",
                  arena);
    return list;
}

/* What one multiple of the natural share would refuse. */
typedef struct {
    uint64_t jobs, users, all_users;
    double stranded;
} refusals;

static refusals refused_at(const waste_study *study, size_t factor)
{
    refusals refused = {0};
    for (size_t greed = factor + 1; greed <= WASTE_FACTORS; greed++) {
        refused.jobs += study->jobs_by_greed[greed];
        refused.stranded += study->stranded_by_greed[greed];
    }
    GP_EACH (user, study->tables[BY_USER]) {
        refused.users += user->greed > factor;
        refused.all_users += user->has_gpu_jobs;
    }
    return refused;
}

static waste_section start_section(gp_arena *arena, const char *heading, size_t columns)
{
    return (waste_section){
        .heading = heading,
        .grid = {.arena = arena, .columns = columns, .has_heading = true, .right_aligned = ~1U}};
}

static waste_section totals_section(const waste_study *study)
{
    static const char *const names[WASTE_KINDS] = {"used by jobs", "stranded",
                                                   "... while GPU jobs waited", "idle"};
    waste_section section = start_section(study->arena, "All GPUs", 3);
    CLI_GRID_ADD(&section.grid, "GPU time", "hours", "of all");
    for (waste_kind kind = 0; kind < WASTE_KINDS; kind++)
        CLI_GRID_ADD(&section.grid, names[kind], hours(study, study->total.seconds[kind]),
                     percent(study->arena, study->total.seconds[kind], capacity_of(&study->total)));
    return section;
}

static waste_section view_section(const waste_study *study, waste_view view, size_t most)
{
    gp_arena *arena = study->arena;
    const waste_table *table = &study->tables[view];
    const char *name = waste_view_names[view];
    waste_section section = start_section(arena, gp_format(arena, "GPU hours by %s", name), 6);
    CLI_GRID_ADD(&section.grid, name, "used", "stranded", "of all stranded", "while jobs waited",
                 "idle");
    size_t shown = view == BY_MONTH ? table->count : gp_min(table->count, most);
    for (size_t i = 0; i < shown; i++) {
        const double *seconds = table->items[i]->seconds;
        CLI_GRID_ADD(&section.grid, table->items[i]->name, hours(study, seconds[WASTE_USED]),
                     hours(study, seconds[WASTE_STRANDED]),
                     percent(arena, seconds[WASTE_STRANDED], study->total.seconds[WASTE_STRANDED]),
                     hours(study, seconds[WASTE_WAITED]),
                     view >= BY_MODEL ? hours(study, seconds[WASTE_IDLE]) : NULL);
    }
    if (shown < table->count)
        section.remark =
            gp_format(arena, "And %zu more, which --by %s shows.", table->count - shown, name);
    return section;
}

static waste_section shares_section(const waste_study *study)
{
    gp_arena *arena = study->arena;
    waste_section section = start_section(arena, "Choosing a share", 5);
    CLI_GRID_ADD(&section.grid, "times the natural share", "GPU jobs refused", "their users",
                 "hours they stranded", "of all stranded");
    for (size_t i = 0; i < WASTE_FACTORS; i++) {
        refusals refused = refused_at(study, i);
        CLI_GRID_ADD(&section.grid, decimal(arena, waste_factors[i], 2),
                     percent(arena, (double)refused.jobs, (double)study->gpu_jobs),
                     percent(arena, (double)refused.users, (double)refused.all_users),
                     hours(study, refused.stranded),
                     percent(arena, refused.stranded, study->total.seconds[WASTE_STRANDED]));
    }
    if (study->stranded_without_gpus > 0)
        section.remark =
            gp_format(arena, "Jobs without GPUs, which no share binds, stranded %s hours.",
                      hours(study, study->stranded_without_gpus));
    return section;
}

waste_report waste_report_of(const waste_study *study, uint64_t views, size_t most)
{
    gp_arena *arena = study->arena;
    const double *seconds = study->total.seconds;
    waste_report report = {
        .period = gp_format(
            arena, "%s on %s with %s, from %s to %s", cli_counted(arena, study->jobs, "job"),
            cli_counted(arena, study->nodes.count, "node"), cli_counted(arena, study->gpus, "GPU"),
            waste_date(arena, study->since), waste_date(arena, study->until)),
        .headline = gp_format(arena,
                              "%s GPU hours, %s of all, were stranded: the GPUs were free, but "
                              "other jobs held their share of CPUs or memory.",
                              hours(study, seconds[WASTE_STRANDED]),
                              percent(arena, seconds[WASTE_STRANDED], capacity_of(&study->total))),
        .assumptions = list_assumptions(study),
    };
    GP_APPEND(arena, &report.sections, totals_section(study));
    for (waste_view view = 0; view < WASTE_VIEWS; view++)
        if (views & GP_BIT(view) && study->tables[view].count)
            GP_APPEND(arena, &report.sections, view_section(study, view, most));
    GP_APPEND(arena, &report.sections, shares_section(study));
    return report;
}

const char *waste_date(gp_arena *arena, time_t time)
{
    char text[32];
    strftime(text, sizeof(text), "%Y-%m-%dT%H:%M:%S", localtime_r(&time, &(struct tm){0}));
    return cli_copy(arena, gp_span_of(text));
}

static json_t *rounded(double number)
{
    return json_real((double)(int64_t)(number * 1e6 + 0.5) / 1e6);
}

static json_t *hours_json(const waste_row *row, waste_kind kinds)
{
    static const char *const keys[WASTE_KINDS] = {"used", "stranded", "stranded_while_jobs_waited",
                                                  "idle"};
    json_t *object = cli_need(json_object());
    for (waste_kind kind = 0; kind < kinds; kind++)
        cli_json_set(object, keys[kind], rounded(row->seconds[kind] / SECONDS_AN_HOUR));
    return object;
}

json_t *waste_json(const waste_study *study)
{
    gp_arena *arena = study->arena;
    json_t *object = cli_need(json_pack(
        "{ss ss so so so so so}", "since", waste_date(arena, study->since), "until",
        waste_date(arena, study->until), "nodes", cli_json_count(study->nodes.count), "gpus",
        cli_json_count(study->gpus), "jobs", cli_json_count(study->jobs), "gpu_jobs",
        cli_json_count(study->gpu_jobs), "gpu_hours", hours_json(&study->total, WASTE_KINDS)));
    for (waste_view view = 0; view < WASTE_VIEWS; view++) {
        json_t *rows = cli_need(json_array());
        GP_EACH (row, study->tables[view])
            cli_json_append(rows,
                            json_pack("{so so}", "name", cli_json_string(row->name), "gpu_hours",
                                      hours_json(row, view < BY_MODEL ? WASTE_IDLE : WASTE_KINDS)));
        cli_json_set(object, gp_format(arena, "by_%s", waste_view_names[view]), rows);
    }
    json_t *shares = cli_need(json_array());
    for (size_t i = 0; i < WASTE_FACTORS; i++) {
        refusals refused = refused_at(study, i);
        cli_json_append(
            shares, json_pack("{sf so so so}", "times", waste_factors[i], "part_of_jobs",
                              rounded(part_of((double)refused.jobs, (double)study->gpu_jobs)),
                              "part_of_users",
                              rounded(part_of((double)refused.users, (double)refused.all_users)),
                              "stranded_hours", rounded(refused.stranded / SECONDS_AN_HOUR)));
    }
    cli_json_set(object, "shares", shares);
    cli_json_set(object, "stranded_hours_without_gpus",
                 rounded(study->stranded_without_gpus / SECONDS_AN_HOUR));
    cli_json_set(object, "assumptions", cli_json_names(list_assumptions(study)));
    return object;
}
