/* gpu-policy explain: what the controller would say of a job and change in it, and why. */
#include <string.h>
#include <unistd.h>

#include "cli/cluster/live.h"
#include "cli/job/typed.h"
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
    const char *refusal = cli_request_options(request, site->arena, &component->options);
    if (refusal)
        return refusal;
    if (interactive && scontrol_plugins(site->config, "CliFilterPlugins", site->arena).has_ours) {
        const char *notice = gp_rename_options(policy, &component->options, false, site->arena);
        component->client_notice = *notice ? notice : NULL;
    }
    refusal = gp_options_to_job(&component->options, &request->quirks, site->arena, job);
    /* By this, the clients make --gres-flags=enforce-binding the default. */
    gp_span select = scontrol_setting(site->config, "SelectTypeParameters");
    if (gp_list_has(select, "ENFORCE_BINDING_GRES") && !(job->flags & GP_JOB_DISABLE_BINDING))
        job->flags |= GP_JOB_ENFORCE_BINDING;
    /* The controller sees an interactive job's command line, but not its environment. */
    if (interactive && request->from_environment >> GP_OPT_GPUS_PER_NODE & 1)
        job->flags &= ~(uint32_t)GP_JOB_GPUS_PER_NODE;
    return refusal;
}

static void judge(const gp_policy *policy, const cli_site *site, const cli_request *request,
                  bool has_others, cli_component *component)
{
    gp_job job;
    component->client_error = build_job(policy, site, request, component, &job);
    if (component->client_error)
        return;
    job.flags |= has_others ? GP_JOB_COMPONENT : 0;
    gp_decide(policy, &site->engine, &job, site->arena, &component->decision);
    cli_need_arena(site->arena);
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
    gp_text message = gp_text_in(found->arena);
    for (size_t i = 0; worst != NEVER_SENT && i < found->count; i++) {
        gp_span rest = gp_span_of(gp_decision_message(&found->components[i].decision));
        for (gp_span line; gp_span_next(&rest, '\n', &line);) {
            gp_text_add(&message, message.length ? "\n" : "");
            if (numbered)
                gp_text_printf(&message, "%ju: ", (uint64_t)i);
            gp_text_add_span(&message, line);
        }
        if (fate_of(&found->components[i]) == REFUSED)
            break;
    }
    return gp_text_string(&message);
}

static void judge_all(const gp_policy *policy, const cli_submission *submission,
                      cli_explanation *found)
{
    found->count = submission->count;
    found->components = CLI_NEW(found->arena, cli_component, found->count);
    found->deciding = found->components;
    for (size_t i = 0; i < found->count; i++) {
        judge(policy, found->site, &submission->components[i], found->count > 1,
              &found->components[i]);
        if (fate_of(&found->components[i]) > fate_of(found->deciding))
            found->deciding = &found->components[i];
    }
    found->message = whole_message(found);
    found->variables = submission->variables;
}

static void add_warnings(cli_explanation *found, gp_names warnings)
{
    for (size_t i = 0; i < warnings.count; i++) {
        cli_warning("%s", warnings.items[i]);
        cli_names_add(&found->warnings, warnings.items[i], found->arena);
    }
}

/* The id in `--job 13` and the like, which sbatch would take for a job's name; otherwise NULL. */
static const char *job_id_in(gp_names words, gp_arena *arena)
{
    gp_text all = gp_text_in(arena);
    for (size_t i = 0; i < words.count; i++)
        gp_text_add(&all, words.items[i]);
    gp_span rest = gp_span_of(all.bytes);
    if (!gp_span_skip(&rest, "--jobid") && !gp_span_skip(&rest, "--job") &&
        !gp_span_skip(&rest, "-j") && access(rest.start, F_OK) == 0)
        return NULL;
    gp_span_skip(&rest, "=");
    return gp_is_digit(*rest.start) && !rest.start[strspn(rest.start, "0123456789_+")] ? rest.start
                                                                                       : NULL;
}

static cli_status run(const cli_call *call)
{
    const char *id = job_id_in(call->operands, call->arena);
    if (id)
        return cli_wrong_call(
            call, "explain is for a job that is yet to be sent; try: gpu-policy why %s", id);
    cli_policy_file file;
    cli_status status = cli_policy_load(&file, cli_flag_value(call, "--policy"), call->arena);
    cli_site site;
    cli_site_start(&site, cli_flag_value(call, "--user"), call->arena);
    if (status == CLI_GOOD)
        status = cli_policy_fit(call, !cli_flag_value(call, "--offline"), &site, file.policy);
    if (status != CLI_GOOD)
        return status;
    cli_submission submission;
    status = cli_submission_read(call, &site, cli_flag_value(call, "--interactive"), &submission);
    cli_explanation found = {.arena = call->arena, .site = &site, .policy_path = file.path};
    add_warnings(&found, submission.warnings);
    if (status != CLI_GOOD)
        return status;

    judge_all(file.policy, &submission, &found);
    add_warnings(&found, site.warnings);
    if (cli_flag_value(call, "--json"))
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
