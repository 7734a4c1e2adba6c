/* An explanation as text for people. */
#include "explanation.h"

#include <string.h>

#include "cli/common/grid.h"
#include "cli/job/candidate.h"
#include "cli/job/client_options.h"

const char *cli_component_verdict(const cli_component *component)
{
    return component->client_error ? "refuse" : gp_decision_verdict(&component->decision);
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
    if (!candidate->faults && !gp_candidates_hold(decision->kept, candidate))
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
