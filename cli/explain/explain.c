/* gpu-policy explain: what the controller would say of a job and change in it, and why. */
#include "explanation.h"

typedef enum { FINE, LET_IN, REFUSED, NEVER_SENT } fate;

static fate fate_of(const cli_component *component)
{
    if (component->client_error)
        return NEVER_SENT;
    if (gp_decision_refuses(&component->decision))
        return REFUSED;
    return component->decision.faults ? LET_IN : FINE;
}

/* The job as it reaches the controller. Returns NULL, or why the client would not send it. */
static const char *build_job(const gp_policy *policy, const cli_site *site,
                             const cli_request *request, cli_component *component, gp_job *job)
{
    bool interactive = request->options.client != GP_SBATCH;
    const char *refusal = cli_request_options(request, &component->options);
    if (refusal)
        return refusal;
    if (interactive && scontrol_plugins(site->config, "CliFilterPlugins").has_ours) {
        const char *notice = gp_rename_options(policy, &component->options, false, &cli_arena);
        component->client_notice = *notice ? notice : NULL;
    }
    refusal = gp_options_to_job(&component->options, &request->quirks, &cli_arena, job);
    /* By this, the clients make --gres-flags=enforce-binding the default. */
    gp_span select = scontrol_setting(site->config, "SelectTypeParameters");
    if (gp_list_has(select, "ENFORCE_BINDING_GRES") && !(job->flags & GP_JOB_DISABLE_BINDING))
        job->flags |= GP_JOB_ENFORCE_BINDING;
    /* The controller sees an interactive job's command line, but not its environment. */
    if (interactive && request->from_environment >> GP_OPT_GPUS_PER_NODE & 1)
        job->flags &= ~(uint32_t)GP_JOB_GPUS_PER_NODE;
    return refusal;
}

/*
 * slurmctld stops at the first component that is refused. It puts each component's number before
 * its lines, except where it grants an interactive job.
 */
static const char *whole_message(const cli_explanation *found)
{
    fate worst = fate_of(found->deciding);
    bool numbered =
        found->count > 1 && (worst == REFUSED || found->deciding->options.client == GP_SBATCH);
    gp_names lines = {0};
    for (size_t i = 0; worst != NEVER_SENT && i < found->count; i++) {
        const char *number = numbered ? cli_format("%zu: ", i) : "";
        gp_names own =
            cli_split(gp_span_of(gp_decision_message(&found->components[i].decision)), '\n');
        GP_EACH (line, own)
            cli_names_printf(&lines, "%s%s", number, line);
        if (fate_of(&found->components[i]) == REFUSED)
            break;
    }
    return gp_names_joined(&cli_arena, lines, "\n");
}

static void judge_all(const gp_policy *policy, cli_submission submission, cli_explanation *found)
{
    found->count = submission.count;
    found->deciding = found->components = CLI_NEW(cli_component, found->count);
    for (size_t i = 0; i < found->count; i++) {
        cli_component *component = &found->components[i];
        gp_job job = {0};
        component->client_error =
            build_job(policy, found->site, &submission.items[i], component, &job);
        job.flags |= found->count > 1 ? GP_JOB_COMPONENT : 0;
        if (!component->client_error)
            gp_decide(policy, &found->site->engine, &job, &cli_arena, &component->decision);
        cli_need_arena(&cli_arena);
        if (fate_of(component) > fate_of(found->deciding))
            found->deciding = component;
    }
    found->message = whole_message(found);
    found->variables = submission.variables;
}

static void check_plugins(gp_span config)
{
    plugin_list controller = scontrol_plugins(config, "JobSubmitPlugins");
    plugin_list clients = scontrol_plugins(config, "CliFilterPlugins");
    if (config.length && !controller.has_ours)
        cli_warning("this cluster does not enforce the policy: JobSubmitPlugins lacks gpu_policy");
    gp_names others = controller.others;
    GP_EACH (name, clients.others)
        CLI_APPEND(&others, name);
    if (others.count)
        cli_warning("other plugins may change or refuse the job too: %s",
                    GP_ESCAPED(cli_joined(others)));
}

/* The id in `--job 13` and the like, which sbatch would take for a job's name; otherwise NULL. */
static const char *job_id_in(gp_names words)
{
    gp_span rest = gp_span_of(gp_names_joined(&cli_arena, words, ""));
    if (!gp_span_skip(&rest, "--jobid") && !gp_span_skip(&rest, "--job") &&
        !gp_span_skip(&rest, "-j") && access(rest.start, F_OK) == 0)
        return NULL;
    gp_span_skip(&rest, "=");
    return cli_is_job_id(rest.start) ? rest.start : NULL;
}

static cli_status run(void)
{
    const char *id = job_id_in(cli_operands);
    if (id)
        cli_wrong_call("explain is for a job that is yet to be sent; try: gpu-policy why %s", id);
    cli_policy_file *file = cli_policy_load(cli_flag("--policy"));
    cli_site *site = cli_site_of(cli_flag("--user"));
    cli_policy_fit(file->policy, site, !cli_flag("--offline"));
    check_plugins(site->config);
    cli_explanation found = {.site = site, .policy_path = file->path};
    judge_all(file->policy, cli_submission_read(site, cli_flag("--interactive")), &found);
    if (cli_flag("--json"))
        cli_json_print(cli_explanation_json(&found));
    else
        cli_explanation_print(&found);
    return fate_of(found.deciding) >= REFUSED ? CLI_FAULTS : CLI_GOOD;
}

const cli_command cli_explain = {
    .name = "explain",
    .operands = "-- [sbatch|salloc|srun] [JOB-OPTIONS] [SCRIPT]",
    .summary = "show what the controller would say of a job and change in it, and why",
    .details =
        "Prints a job's verdict, the message that slurmctld would send, the edits, and each place\n"
        "where it could run, with the rule behind each limit. Nothing is submitted. It reads\n"
        "#SBATCH lines, SBATCH_* variables and options as sbatch does; - is a script on standard\n"
        "input. Exits 1 if the job would be refused.",
    .example = "gpu-policy explain -- --gres=gpu:1 -c 16 job.sh",
    .flags = {{"--policy", "FILE", "the policy to use, in place of the installed one"},
              {"--user", "NAME", "as if this user sent the job"},
              {"--interactive", NULL, "as if salloc or srun sent the job"},
              {"--offline", NULL, "do not ask Slurm for its nodes and defaults"},
              CLI_FACTS_FLAG,
              CLI_DATE_FLAG,
              {"--json", NULL, "print the same for a program"}},
    .max_operands = SIZE_MAX,
    .passes_on = true,
    .run = run,
};
