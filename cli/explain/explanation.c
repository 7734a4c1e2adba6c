/* An explanation as text for people, and as JSON. */
#include <string.h>

#include "cli/job/typed.h"
#include "explanation.h"

static void print_verdict(const cli_component *component)
{
    static const cli_colour colours[] = {[GP_ACCEPT] = CLI_GREEN,
                                         [GP_REFUSE] = CLI_RED,
                                         [GP_WARN] = CLI_YELLOW,
                                         [GP_AUDIT] = CLI_YELLOW};
    gp_verdict verdict = component->client_error ? GP_REFUSE : gp_verdict_of(&component->decision);
    printf("Verdict: %s%s%s", cli_paint(stdout, colours[verdict]),
           component->client_error ? "refuse"
                                   : gp_verdict_name(gp_verdict_of(&component->decision)),
           cli_paint(stdout, CLI_PLAIN));
    if (component->client_error)
        printf(" (by %s itself: %s)", cli_client_name(component->options.client),
               component->client_error);
    else if (verdict == GP_WARN || verdict == GP_AUDIT)
        printf(" (let in, though enforce would refuse it)");
    printf("\n");
}

static void print_limits(const gp_decision *decision, const gp_candidate *candidate)
{
    gp_arena *arena = decision->arena;
    const gp_size *size = &candidate->asked;
    const char *asked[GP_RESOURCE_COUNT] = {
        [GP_CPUS] = gp_format(arena, "%ju", size->cpus),
        [GP_MEMORY] = size->memory_mib ? cli_size(arena, size->memory_mib) : "the default"};
    const gp_node_type *node = candidate->node;
    const char *table =
        node->place.line ? gp_format(arena, "node_types.%s, line %u", node->name, node->place.line)
                         : "as Slurm has the node";
    cli_limit limits[CLI_MAX_LIMITS];
    size_t count = cli_candidate_limits(candidate, arena, limits);
    cli_grid grid = {.arena = arena, .columns = 3};
    for (size_t i = size->gpus ? 0 : GP_RESOURCE_COUNT; i < count; i++) {
        const char *value = limits[i].value;
        if (i < GP_RESOURCE_COUNT)
            value = gp_format(arena, "asks for %s; %s%s", asked[i], value ? "the limit is " : "",
                              value ? value : "no limit");
        CLI_GRID_ADD(&grid, limits[i].name, value,
                     limits[i].rule ? cli_rule_name(decision, limits[i].rule) : table);
    }
    cli_grid_print(&grid, "    ");
}

static void print_candidate(const gp_decision *decision, const gp_candidate *candidate)
{
    const char *outcome = candidate->faults ? "does not fit" : "fits";
    if (!candidate->faults && !GP_HOLDS(decision->kept, candidate))
        outcome = "fits, but the job is kept off it";
    printf("  %s: %s%s%s\n", cli_candidate_title(candidate, decision->arena),
           cli_paint(stdout, candidate->faults ? CLI_RED : CLI_GREEN), outcome,
           cli_paint(stdout, CLI_PLAIN));
    print_limits(decision, candidate);
    cli_print_diagnostics(decision, candidate, candidate->faults, "    ");
}

/* What the message leaves out: faults under audit, and notices that a good job is spared. */
static void print_untold(const gp_decision *decision, const gp_diagnostic *first,
                         const char *heading)
{
    const char *message = gp_decision_message(decision);
    for (const gp_diagnostic *each = first; each; each = each->next) {
        if (strstr(message, gp_diagnostic_sentence(decision, decision->nearest, each)))
            continue;
        if (heading)
            cli_print_heading(heading);
        heading = NULL;
        cli_print_diagnostic(decision, decision->nearest, each, "  ");
    }
}

static void print_decision(const gp_decision *decision)
{
    print_untold(decision, decision->faults, "Faults");
    print_untold(decision, decision->notices, "Notices that the user is not sent");
    if (!gp_decision_refuses(decision)) {
        cli_print_heading("Edits");
        cli_print_edits(&decision->asked, cli_verdict_job(decision), decision->arena);
    }
    cli_print_heading("Candidates");
    GP_EACH (each, decision->candidates)
        print_candidate(decision, each);
    if (decision->candidates.count)
        return;
    if (decision->mode == GP_MODE_OFF)
        puts("  none: the policy's mode is off here");
    else
        puts(decision->wants_gpu ? "  none" : "  none: the job asks for no GPU");
}

static void print_request(const cli_explanation *found, const cli_component *component)
{
    printf("Request: %s\n", cli_command_line(&component->options, found->arena));
    if (component->client_notice)
        printf("From the client plugin: %s\n", component->client_notice);
}

void cli_explanation_print(const cli_explanation *found)
{
    if (found->count == 1)
        print_request(found, found->components);
    else
        printf("Request: a heterogeneous job of %ju components\n", (uint64_t)found->count);
    if (found->variables.count)
        printf("Variables read: %s\n", cli_joined(found->arena, found->variables));
    print_verdict(found->deciding);
    if (*found->message) {
        cli_print_heading("Message");
        printf("%s\n", found->message);
    }
    for (size_t i = 0; i < found->count; i++) {
        const cli_component *component = &found->components[i];
        if (found->count > 1) {
            cli_print_heading(gp_format(found->arena, "Component %ju", (uint64_t)i));
            print_request(found, component);
            print_verdict(component);
        }
        if (!component->client_error)
            print_decision(&component->decision);
    }
}

/* The fields that are set, by the names that edits use, and the marks that no edit changes. */
static json_t *job_json(const gp_decision *decision)
{
    static const struct {
        const char *name;
        gp_job_flag flag;
    } marks[] = {{"tasks_set", GP_JOB_TASKS_SET},
                 {"cpus_set", GP_JOB_CPUS_SET},
                 {"detached", GP_JOB_DETACHED}};
    gp_edit *fields;
    size_t count = gp_job_edits(&(gp_job){0}, &decision->asked, decision->arena, &fields);
    json_t *object = cli_need(json_object());
    for (size_t i = 0; i < count; i++)
        cli_json_set(object, fields[i].field, cli_json_string(fields[i].to));
    for (size_t i = 0; i < GP_COUNT_OF(marks); i++)
        if (decision->asked.flags & marks[i].flag)
            cli_json_set(object, marks[i].name, json_string("1"));
    return object;
}

static json_t *component_json(const cli_component *component)
{
    const gp_decision *decision = &component->decision;
    json_t *object = component->client_error ? cli_client_refusal_json(component->client_error)
                                             : cli_verdict_json(decision);
    json_t *options = cli_need(json_object()), *candidates = cli_need(json_array());
    for (gp_option option = 0; option < GP_OPTION_COUNT; option++)
        if (component->options.values[option])
            cli_json_set(options, gp_option_name(option),
                         cli_json_string(component->options.values[option]));
    GP_EACH (each, decision->candidates)
        cli_json_append(candidates, cli_candidate_json(decision, each));
    cli_json_set(object, "client", json_string(cli_client_name(component->options.client)));
    cli_json_set(object, "client_notice", cli_json_string(component->client_notice));
    cli_json_set(object, "options", options);
    cli_json_set(object, "job", component->client_error ? json_null() : job_json(decision));
    cli_json_set(object, "faults",
                 cli_diagnostics_json(decision, decision->nearest, decision->faults));
    cli_json_set(object, "notices",
                 cli_diagnostics_json(decision, decision->nearest, decision->notices));
    cli_json_set(object, "candidates", candidates);
    return object;
}

json_t *cli_explanation_json(const cli_explanation *found)
{
    const cli_site *site = found->site;
    json_t *object = component_json(found->deciding), *components = cli_need(json_array());
    for (size_t i = 0; found->count > 1 && i < found->count; i++)
        cli_json_append(components, component_json(&found->components[i]));
    cli_json_set(object, "message", cli_json_string(found->message));
    cli_json_set(object, "components", components);
    cli_json_set(object, "policy", cli_json_string(found->policy_path));
    cli_json_set(object, "user", cli_json_string(site->sender.identity.user));
    cli_json_set(object, "variables", cli_json_names(found->variables));
    cli_json_set(object, "cluster",
                 json_pack("{sb so so}", "live", site->is_live, "release",
                           json_sprintf("%u.%02u", site->engine.quirks.release / 100,
                                        site->engine.quirks.release % 100),
                           "default_partition", cli_json_string(site->engine.default_partition)));
    cli_json_set(object, "warnings", cli_json_names(found->warnings));
    return object;
}
