/* An explanation as text for people, and as JSON. */
#include "explanation.h"

static void print_verdict(const cli_component *component)
{
    gp_verdict verdict = component->client_error ? GP_REFUSE : gp_verdict_of(&component->decision);
    cli_colour colour = verdict == GP_REFUSE ? CLI_RED : CLI_YELLOW;
    printf("Verdict: %s", cli_painted(stdout, verdict == GP_ACCEPT ? CLI_GREEN : colour,
                                      gp_verdict_name(verdict)));
    if (component->client_error)
        printf(" (by %s itself: %s)", cli_client_names[component->options.client],
               component->client_error);
    else if (verdict == GP_WARN || verdict == GP_AUDIT)
        printf(" (let in, though enforce would refuse it)");
    printf("\n");
}

static void print_candidate(const gp_decision *decision, const gp_candidate *candidate)
{
    const char *outcome = candidate->faults ? "does not fit" : "fits";
    if (!candidate->faults && !GP_HOLDS(decision->kept, candidate))
        outcome = "fits, but the job is kept off it";
    printf("  %s: %s\n", cli_candidate_title(candidate),
           cli_painted(stdout, candidate->faults ? CLI_RED : CLI_GREEN, outcome));
    cli_print_limits(decision, candidate);
    cli_print_lines("    ", cli_diagnostic_lines(decision, candidate, candidate->faults, ""));
}

static void print_decision(const gp_decision *decision)
{
    /* What the message leaves out: faults under audit, and notices that a good job is spared. */
    const char *told = gp_decision_message(decision);
    const gp_candidate *where = decision->nearest;
    cli_print_section("Faults", cli_diagnostic_lines(decision, where, decision->faults, told));
    cli_print_section("Notices that the user is not sent",
                      cli_diagnostic_lines(decision, where, decision->notices, told));
    if (!gp_decision_refuses(decision)) {
        cli_print_heading("Edits");
        cli_print_edits(&decision->asked, cli_verdict_job(decision), "none");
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

static void print_request(const cli_component *component)
{
    printf("Request: %s\n", cli_command_line(&component->options));
    if (component->client_notice)
        printf("From the client plugin: %s\n", component->client_notice);
}

void cli_explanation_print(const cli_explanation *found)
{
    if (found->count == 1)
        print_request(found->components);
    else
        printf("Request: a heterogeneous job of %zu components\n", found->count);
    if (found->variables.count)
        printf("Variables read: %s\n", cli_joined(found->variables));
    print_verdict(found->deciding);
    if (*found->message) {
        cli_print_heading("Message");
        printf("%s\n", found->message);
    }
    for (size_t i = 0; i < found->count; i++) {
        const cli_component *component = &found->components[i];
        if (found->count > 1) {
            cli_print_heading(cli_format("Component %zu", i));
            print_request(component);
            print_verdict(component);
        }
        if (!component->client_error)
            print_decision(&component->decision);
    }
}

/* The fields that are set, by the names that edits use, and the marks that no edit changes. */
static json_t *job_json(const gp_decision *decision)
{
    gp_edit *fields;
    size_t count = gp_job_edits(&(gp_job){0}, &decision->asked, &cli_arena, &fields);
    json_t *object = json_object();
    for (size_t i = 0; i < count; i++)
        cli_json_set(object, fields[i].field, JSON(fields[i].to));
    if (decision->asked.flags & GP_JOB_TASKS_SET)
        cli_json_set(object, "tasks_set", json_string("1"));
    if (decision->asked.flags & GP_JOB_CPUS_SET)
        cli_json_set(object, "cpus_set", json_string("1"));
    if (decision->asked.flags & GP_JOB_DETACHED)
        cli_json_set(object, "detached", json_string("1"));
    return object;
}

static json_t *component_json(const cli_component *component)
{
    const gp_decision *decision = &component->decision;
    json_t *options = json_object(), *candidates = json_array();
    for (gp_option option = 0; option < GP_OPTION_COUNT; option++)
        if (component->options.values[option])
            cli_json_set(options, gp_option_name(option), JSON(component->options.values[option]));
    GP_EACH (each, decision->candidates)
        cli_json_append(candidates, cli_candidate_json(decision, each));
    json_t *object = cli_verdict_json(decision, component->client_error);
    return cli_json_set(object, "client", JSON(cli_client_names[component->options.client]),
                        "client_notice", JSON(component->client_notice), "options", options, "job",
                        component->client_error ? json_null() : job_json(decision), "faults",
                        cli_diagnostics_json(decision, decision->nearest, decision->faults),
                        "notices",
                        cli_diagnostics_json(decision, decision->nearest, decision->notices),
                        "candidates", candidates);
}

json_t *cli_explanation_json(const cli_explanation *found)
{
    const cli_site *site = found->site;
    json_t *components = json_array();
    for (size_t i = 0; found->count > 1 && i < found->count; i++)
        cli_json_append(components, component_json(&found->components[i]));
    json_t *cluster = CLI_OBJECT("live", json_boolean(site->config.length), "release",
                                 JSON(cli_release(site->engine.quirks.release)),
                                 "default_partition", JSON(site->engine.default_partition));
    json_t *object = component_json(found->deciding);
    return cli_json_set(object, "message", JSON(found->message), "components", components, "policy",
                        JSON(found->policy_path), "user", JSON(site->sender.identity.user),
                        "variables", JSON(found->variables), "cluster", cluster, "warnings",
                        JSON(cli_warnings));
}
