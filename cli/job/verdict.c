/* A decision as lists and as JSON. */
#include "job.h"

const char *const cli_client_names[] = {"sbatch", "salloc", "srun"};

bool cli_decide(const gp_policy *policy, const gp_site *site, const gp_options *options,
                gp_arena *arena, gp_decision *decision)
{
    gp_job job;
    if (gp_options_to_job(options, &site->quirks, arena, &job))
        return false;
    gp_decide(policy, site, &job, arena, decision);
    cli_need_arena(arena);
    return true;
}

gp_names cli_verdict_codes(const gp_decision *decision)
{
    gp_names codes = {0};
    for (const gp_diagnostic *each = decision->faults; each; each = each->next)
        cli_names_add_once(&codes, gp_code_name(each->code));
    for (const gp_diagnostic *each = decision->notices; each; each = each->next)
        cli_names_add_once(&codes, gp_code_name(each->code));
    return codes;
}

const gp_job *cli_verdict_job(const gp_decision *decision)
{
    bool edited = gp_decision_edits(decision) && !gp_decision_refuses(decision);
    return edited ? &decision->edited : &decision->asked;
}

cli_outcome cli_outcome_of(const gp_decision *decision)
{
    gp_verdict verdict = gp_verdict_of(decision);
    if (verdict == GP_ACCEPT && !gp_job_same(&decision->asked, cli_verdict_job(decision)))
        return CLI_CHANGED;
    return cli_verdict_outcomes[verdict];
}

void cli_print_edits(const gp_job *before, const gp_job *after, const char *none)
{
    gp_edit *edits;
    size_t count = gp_job_edits(before, after, &cli_arena, &edits);
    cli_grid grid = {0};
    for (size_t i = 0; i < count; i++)
        CLI_GRID_ADD(&grid, edits[i].field, cli_edit_text(&edits[i]));
    if (!count)
        printf("  %s\n", none);
    cli_grid_print(&grid, "  ");
}

json_t *cli_edits_json(const gp_job *before, const gp_job *after)
{
    gp_edit *edits;
    size_t count = gp_job_edits(before, after, &cli_arena, &edits);
    json_t *array = json_array();
    for (size_t i = 0; i < count; i++)
        cli_json_append(array, CLI_OBJECT("field", JSON(edits[i].field), "from",
                                          JSON(edits[i].from), "to", JSON(edits[i].to)));
    return array;
}

json_t *cli_verdict_json(const gp_decision *decision, const char *client_error)
{
    if (client_error)
        return json_pack("{ss s[] ss s[] s[] so}", "verdict", "refuse", "codes", "message", "",
                         "suggestions", "edits", "client_error", JSON(client_error));
    gp_names suggestions = decision->faults ? gp_decision_suggestions(decision) : (gp_names){0};
    return CLI_OBJECT("verdict", JSON(gp_verdict_name(gp_verdict_of(decision))), "codes",
                      JSON(cli_verdict_codes(decision)), "message",
                      JSON(gp_decision_message(decision)), "suggestions", JSON(suggestions),
                      "edits", cli_edits_json(&decision->asked, cli_verdict_job(decision)),
                      "client_error", json_null());
}

const char *cli_shell_word(const char *word)
{
    if (*word && !word[strspn(word, CLI_ALPHANUMERIC "-_=:,./+@%")])
        return word;
    gp_span safe = gp_span_of(cli_safe(word));
    return cli_format("'%s'", cli_replaced(safe, "'", "'\\''"));
}

const char *cli_field_text(const char *value)
{
    return *value ? cli_shell_word(value) : "unset";
}

const char *cli_edit_text(const gp_edit *edit)
{
    return cli_format("%s -> %s", cli_field_text(edit->from), cli_field_text(edit->to));
}

const char *cli_command_line(const gp_options *options)
{
    gp_text line = cli_text();
    gp_text_add(&line, cli_client_names[options->client]);
    for (gp_option option = 0; option < GP_OPTION_COUNT; option++) {
        const char *value = options->values[option];
        if (value)
            gp_text_printf(&line, " %s%s%s", gp_option_name(option), *value ? "=" : "",
                           *value ? cli_shell_word(value) : "");
    }
    return gp_text_string(&line);
}
