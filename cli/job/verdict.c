/* A decision as lists and as JSON. */
#include <string.h>

#include "judged.h"
#include "typed.h"

bool cli_has_code(const gp_diagnostic *first, gp_code code)
{
    while (first && first->code != code)
        first = first->next;
    return first != NULL;
}

static void add_codes(gp_names *codes, const gp_diagnostic *diagnostic, gp_arena *arena)
{
    for (; diagnostic; diagnostic = diagnostic->next)
        cli_names_add_once(codes, gp_code_name(diagnostic->code), arena);
}

gp_names cli_verdict_codes(const gp_decision *decision)
{
    gp_names codes = {0};
    add_codes(&codes, decision->faults, decision->arena);
    add_codes(&codes, decision->notices, decision->arena);
    return codes;
}

const gp_job *cli_verdict_job(const gp_decision *decision)
{
    bool edited = gp_decision_edits(decision) && !gp_decision_refuses(decision);
    return edited ? &decision->edited : &decision->asked;
}

cli_outcome cli_outcome_of(const gp_decision *decision)
{
    static const cli_outcome outcomes[] = {[GP_ACCEPT] = CLI_CHANGED,
                                           [GP_REFUSE] = CLI_REFUSED,
                                           [GP_WARN] = CLI_WARNED,
                                           [GP_AUDIT] = CLI_AUDITED};
    gp_verdict verdict = gp_verdict_of(decision);
    if (verdict == GP_ACCEPT && gp_job_same(&decision->asked, cli_verdict_job(decision)))
        return CLI_UNCHANGED;
    return outcomes[verdict];
}

void cli_print_edits(const gp_job *before, const gp_job *after, gp_arena *arena)
{
    gp_edit *edits;
    size_t count = gp_job_edits(before, after, arena, &edits);
    cli_grid grid = {.arena = arena, .columns = 2};
    for (size_t i = 0; i < count; i++)
        CLI_GRID_ADD(&grid, edits[i].field, cli_edit_text(arena, &edits[i]));
    if (!count)
        puts("  none");
    cli_grid_print(&grid, "  ");
}

json_t *cli_edits_json(const gp_job *before, const gp_job *after, gp_arena *arena)
{
    gp_edit *edits;
    size_t count = gp_job_edits(before, after, arena, &edits);
    json_t *array = cli_need(json_array());
    for (size_t i = 0; i < count; i++)
        cli_json_append(array, json_pack("{ss so so}", "field", edits[i].field, "from",
                                         cli_json_string(edits[i].from), "to",
                                         cli_json_string(edits[i].to)));
    return array;
}

json_t *cli_verdict_json(const gp_decision *decision)
{
    gp_names suggestions = decision->faults ? gp_decision_suggestions(decision) : (gp_names){0};
    return cli_need(json_pack(
        "{ss so so so so sn}", "verdict", gp_verdict_name(gp_verdict_of(decision)), "codes",
        cli_json_names(cli_verdict_codes(decision)), "message",
        cli_json_string(gp_decision_message(decision)), "suggestions", cli_json_names(suggestions),
        "edits", cli_edits_json(&decision->asked, cli_verdict_job(decision), decision->arena),
        "client_error"));
}

json_t *cli_client_refusal_json(const char *why)
{
    return cli_need(json_pack("{ss s[] ss s[] s[] so}", "verdict", "refuse", "codes", "message", "",
                              "suggestions", "edits", "client_error", cli_json_string(why)));
}

const char *cli_shell_word(gp_arena *arena, const char *word)
{
    if (*word && !word[strspn(word, CLI_ALPHANUMERIC "-_=:,./+@%")])
        return word;
    gp_span safe = gp_span_of(cli_safe(arena, word));
    return gp_format(arena, "'%s'", cli_replaced(arena, safe, "'", "'\\''"));
}

const char *cli_field_text(gp_arena *arena, const char *value)
{
    return *value ? cli_shell_word(arena, value) : "unset";
}

const char *cli_edit_text(gp_arena *arena, const gp_edit *edit)
{
    return gp_format(arena, "%s -> %s", cli_field_text(arena, edit->from),
                     cli_field_text(arena, edit->to));
}

const char *cli_command_line(const gp_options *options, gp_arena *arena)
{
    gp_text line = gp_text_in(arena);
    gp_text_add(&line, cli_client_name(options->client));
    for (gp_option option = 0; option < GP_OPTION_COUNT; option++) {
        const char *value = options->values[option];
        if (value)
            gp_text_printf(&line, " %s%s%s", gp_option_name(option), *value ? "=" : "",
                           *value ? cli_shell_word(arena, value) : "");
    }
    return gp_text_string(&line);
}
