/* An explanation as JSON. docs/json.md lists the fields. */
#include "cli/job/candidate.h"
#include "cli/job/client_options.h"
#include "explanation.h"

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
