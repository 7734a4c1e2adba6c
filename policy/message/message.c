/* The text that a user reads, and the line that the log gets. */
#include "words.h"

enum { LOGGED_BYTES = 256 };

static void add_line(gp_text *text, const char *label, const char *line)
{
    gp_text_add_item(text, "\n", gp_span_of(label));
    gp_text_add(text, line);
}

/*
 * A job that Slurm alone would take in silence, and that loses nothing, stays silent: some clients
 * read a job's id from its merged stdout and stderr.
 */
static bool is_told(const gp_decision *decision, gp_code code)
{
    return (code != GP_PAIR && code != GP_NO_PAIR) || decision->told == GP_NOTICES_ALL;
}

static void add_diagnostics(gp_text *text, const gp_decision *decision,
                            const gp_diagnostic *diagnostics, const char *label)
{
    for (const gp_diagnostic *diagnostic = diagnostics; diagnostic; diagnostic = diagnostic->next) {
        if (!is_told(decision, diagnostic->code))
            continue;
        add_line(text, label, gp_diagnostic_sentence(decision, decision->nearest, diagnostic));
        gp_text_printf(text, " [%s]", gp_code_name(diagnostic->code));
    }
}

/* An update cannot take the options of sbatch, but a new job can. */
static void add_advice(gp_text *text, const gp_decision *decision)
{
    gp_names ways = gp_decision_suggestions(decision);
    if (decision->site_message)
        add_line(text, "", decision->site_message);
    for (size_t i = 0; i < ways.count; i++) {
        const char *anew = ways.items[i][0] == '-' ? "Try: a new job, with " : "Try: a new job, ";
        add_line(text, decision->is_update ? anew : "Try: ", ways.items[i]);
    }
    if (decision->policy && decision->policy->help)
        add_line(text, "Help: ", decision->policy->help);
}

const char *gp_decision_message(const gp_decision *decision)
{
    gp_text text = gp_text_in(decision->arena);
    bool refuses = gp_decision_refuses(decision);
    if (!refuses && (decision->told == GP_NOTICES_NONE || !gp_decision_edits(decision)))
        return "";
    add_diagnostics(&text, decision, decision->notices, "GPU policy: ");
    if (gp_verdict_of(decision) == GP_AUDIT)
        return gp_text_string(&text);
    add_diagnostics(&text, decision, decision->faults,
                    refuses ? "GPU policy: " : "GPU policy: warning, accepted for now: ");
    if (decision->faults)
        add_advice(&text, decision);
    return gp_text_string(&text);
}

/* So that an admin sees which accepted jobs `enforce` would keep from places. */
static bool would_lose_places(const gp_decision *decision)
{
    if (decision->mode != GP_MODE_AUDIT || decision->is_update)
        return false;
    return gp_codes_in(decision->notices) & (GP_BIT(GP_NARROWED) | GP_BIT(GP_MOVED));
}

bool gp_decision_is_logged(const gp_decision *decision)
{
    gp_log_level level = decision->policy->log;
    if (level == GP_LOG_NONE || decision->mode == GP_MODE_OFF)
        return false;
    if (decision->faults || would_lose_places(decision) ||
        (level == GP_LOG_ALL && decision->wants_gpu))
        return true;
    return level != GP_LOG_REFUSALS && !gp_job_same(&decision->asked, &decision->edited);
}

static void add_codes(gp_text *line, const gp_decision *decision)
{
    gp_text codes = gp_text_in(line->arena);
    const gp_diagnostic *lists[] = {decision->faults, decision->notices};
    for (size_t i = 0; i < GP_COUNT_OF(lists); i++)
        for (const gp_diagnostic *diagnostic = lists[i]; diagnostic; diagnostic = diagnostic->next)
            gp_text_add_item(&codes, ",", gp_span_of(gp_code_name(diagnostic->code)));
    gp_text_printf(line, " code=%s", codes.length ? codes.bytes : "none");
}

/* Values are escaped, so that no user can close the quotes, start a line or add a field. */
static void add_fields(gp_text *line, const char *name, const gp_job *before, const gp_job *after)
{
    gp_edit *edits;
    size_t count = gp_job_edits(before, after, line->arena, &edits);
    gp_text_printf(line, " %s=\"", name);
    for (size_t i = 0; i < count; i++) {
        gp_text_printf(line, i ? " %s=" : "%s=", edits[i].field);
        gp_text_add_word(line, edits[i].to, LOGGED_BYTES);
    }
    gp_text_add(line, "\"");
}

static void add_first_fault(gp_text *line, const gp_decision *decision)
{
    const gp_diagnostic *fault = decision->faults;
    if (fault && fault->rule)
        gp_text_printf(line, " rule=%td", fault->rule - decision->policy->rules);
    else
        gp_text_add(line, " rule=none");
    bool has_limit = fault && fault->allowed && fault->code != GP_WHOLE_NODE;
    gp_text_add(line, " limit=");
    gp_text_add(line,
                has_limit ? gp_diagnostic_figure(fault, fault->allowed, line->arena) : "none");
}

void gp_text_add_decision(gp_text *line, const gp_decision *decision)
{
    static const char *const modes[] = {[GP_MODE_ENFORCE] = "enforce",
                                        [GP_MODE_WARN] = "warn",
                                        [GP_MODE_AUDIT] = "audit",
                                        [GP_MODE_OFF] = "off"};
    gp_text_printf(line, "verdict=%s mode=%s", gp_verdict_name(gp_verdict_of(decision)),
                   modes[decision->mode]);
    add_codes(line, decision);
    add_fields(line, "request", &(gp_job){0}, &decision->asked);
    add_fields(line, "edits", &decision->asked, &decision->edited);
    add_first_fault(line, decision);
}
