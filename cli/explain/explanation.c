/* An explanation as text for people. */
#include "explanation.h"

#include <string.h>

#include "cli/common/grid.h"
#include "cli/job/client_options.h"

const char *cli_component_verdict(const cli_component *component)
{
    return component->client_error ? "refuse" : gp_decision_verdict(&component->decision);
}

size_t cli_candidate_limits(const gp_candidate *candidate, gp_arena *arena,
                            cli_limit limits[CLI_MAX_LIMITS])
{
    const gp_settings *settings = candidate->settings;
    gp_size share = candidate->share;
    limits[GP_CPUS] = (cli_limit){"cpus", NULL, NULL};
    limits[GP_MEMORY] = (cli_limit){"memory", NULL, NULL};
    if (share.cpus != GP_NO_LIMIT)
        limits[GP_CPUS].value = gp_format(arena, "%ju", share.cpus);
    if (share.memory_mib != GP_NO_LIMIT)
        limits[GP_MEMORY].value = cli_size(arena, share.memory_mib);
    if (gp_setting_number(settings, GP_SET_MAX_CPUS_PER_GPU))
        limits[GP_CPUS].rule = settings->source[GP_SET_MAX_CPUS_PER_GPU];
    if (gp_setting_number(settings, GP_SET_MAX_MEMORY_PER_GPU))
        limits[GP_MEMORY].rule = settings->source[GP_SET_MAX_MEMORY_PER_GPU];

    size_t count = GP_RESOURCE_COUNT;
    for (gp_setting setting = 0; setting < GP_SETTING_COUNT; setting++) {
        if (!gp_setting_number(settings, setting) && !gp_setting_text(settings, setting))
            continue;
        const gp_rule *rule = settings->source[setting];
        gp_text value = gp_text_in(arena);
        gp_text_add_setting(&value, setting, rule->values[setting]);
        limits[count++] = (cli_limit){gp_setting_key(setting), gp_text_string(&value), rule};
    }
    return count;
}

static void print_verdict(const cli_component *component)
{
    static const cli_colour colours[] = {[GP_ACCEPT] = CLI_GREEN,
                                         [GP_REFUSE] = CLI_RED,
                                         [GP_WARN] = CLI_YELLOW,
                                         [GP_AUDIT] = CLI_YELLOW};
    gp_verdict verdict = component->client_error ? GP_REFUSE : gp_verdict_of(&component->decision);
    printf("Verdict: %s%s%s", cli_paint(stdout, colours[verdict]), cli_component_verdict(component),
           cli_paint(stdout, CLI_PLAIN));
    if (component->client_error)
        printf(" (by %s itself: %s)", cli_client_name(component->options.client),
               component->client_error);
    else if (verdict == GP_WARN || verdict == GP_AUDIT)
        printf(" (let in, though enforce would refuse it)");
    printf("\n");
}

static void print_edits(const gp_decision *decision)
{
    gp_edit *edits;
    gp_arena *arena = decision->arena;
    size_t count = gp_job_edits(&decision->asked, cli_verdict_job(decision), arena, &edits);
    if (gp_decision_refuses(decision))
        return;
    cli_print_heading("Edits");
    cli_grid grid = {.arena = arena, .columns = 2};
    for (size_t i = 0; i < count; i++)
        CLI_GRID_ADD(&grid, edits[i].field, cli_edit_text(arena, &edits[i]));
    if (!count)
        printf("  none\n");
    cli_grid_print(&grid, "  ");
}

static const char *rule_name(const gp_decision *decision, const gp_rule *rule)
{
    return gp_format(decision->arena, "rules[%ju], line %u",
                     (uint64_t)(rule - decision->policy->rules), rule->place.line);
}

static void print_faults(const gp_decision *decision, const gp_candidate *where,
                         const gp_diagnostic *fault, const char *indent)
{
    for (; fault; fault = fault->next) {
        printf("%s%s [%s]", indent, gp_diagnostic_sentence(decision, where, fault),
               gp_code_name(fault->code));
        if (fault->rule)
            printf(" (%s)", rule_name(decision, fault->rule));
        printf("\n");
    }
}

static void print_limits(const gp_decision *decision, const gp_candidate *candidate)
{
    gp_arena *arena = decision->arena;
    const gp_size *size = &candidate->asked;
    const char *asked[GP_RESOURCE_COUNT] = {
        [GP_CPUS] = gp_format(arena, "%ju", size->cpus),
        [GP_MEMORY] = size->memory_mib ? cli_size(arena, size->memory_mib) : "the default"};
    const char *table = gp_format(arena, "node_types.%s, line %u", candidate->node->name,
                                  candidate->node->place.line);
    cli_limit limits[CLI_MAX_LIMITS];
    size_t count = cli_candidate_limits(candidate, arena, limits);
    cli_grid grid = {.arena = arena, .columns = 3};
    for (size_t i = size->gpus ? 0 : GP_RESOURCE_COUNT; i < count; i++) {
        const char *value = limits[i].value;
        if (i < GP_RESOURCE_COUNT)
            value = gp_format(arena, "asks for %s; %s%s", asked[i], value ? "the limit is " : "",
                              value ? value : "no limit");
        CLI_GRID_ADD(&grid, limits[i].name, value,
                     limits[i].rule ? rule_name(decision, limits[i].rule) : table);
    }
    cli_grid_print(&grid, "    ");
}

static void print_candidate(const gp_decision *decision, const gp_candidate *candidate)
{
    gp_arena *arena = decision->arena;
    gp_text title = gp_text_in(arena);
    gp_text_add(&title, candidate->node->name);
    if (candidate->partition)
        gp_text_printf(&title, " in partition %s", candidate->partition);
    if (candidate->asked.gpus)
        gp_text_printf(
            &title, ", %s%s on %s", cli_counted(arena, candidate->asked.gpus, "GPU"),
            candidate->node_gpus ? gp_format(arena, " (%s)", candidate->node_gpus->model->key) : "",
            cli_counted(arena, candidate->asked.nodes, "node"));
    printf("  %s: %s%s%s\n", cli_printable(arena, gp_span_of(title.bytes)),
           cli_paint(stdout, candidate->faults ? CLI_RED : CLI_GREEN),
           candidate->faults                               ? "does not fit"
           : gp_candidates_hold(decision->kept, candidate) ? "fits"
                                                           : "fits, but the job is kept off it",
           cli_paint(stdout, CLI_PLAIN));
    print_limits(decision, candidate);
    print_faults(decision, candidate, candidate->faults, "    ");
}

static void print_decision(const gp_decision *decision)
{
    /* The audit mode sends no message, so its faults would otherwise go unseen. */
    if (decision->faults && !*gp_decision_message(decision)) {
        cli_print_heading("Faults");
        print_faults(decision, decision->nearest, decision->faults, "  ");
    }
    print_edits(decision);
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
