/* Lays advice over what a user typed, and writes it so that it can be pasted. */
#include "advice.h"

#include <string.h>

#include "policy/slurm/notation.h"

gp_options gp_advised_options(const gp_options *typed, const gp_advice *advice)
{
    gp_options options = advice->added;
    for (gp_option option = 0; option < GP_OPTION_COUNT; option++)
        if (!options.values[option] && !(advice->removed >> option & 1))
            options.values[option] = typed->values[option];
    return options;
}

static bool is_all_of(const char *value, const char *punctuation)
{
    for (; *value; value++)
        if (!gp_is_alphanumeric(*value) && !strchr(punctuation, *value))
            return false;
    return true;
}

/* False for a value that could not be pasted into a shell, even in quotes. */
static bool add_option(gp_text *line, gp_option option, const char *value)
{
    bool is_plain = is_all_of(value, "_-+=.,:/");
    gp_text_add_item(line, " ", gp_span_of(gp_option_name(option)));
    gp_text_printf(line, is_plain ? "=%s" : "='%s'", value);
    return is_plain || is_all_of(value, "_-+=.,:/&|()[]*");
}

const char *gp_advice_text(const gp_options *typed, const gp_advice *advice, gp_arena *arena)
{
    gp_text line = gp_text_in(arena), added = gp_text_in(arena);
    if (advice->added.client != typed->client)
        gp_text_add(&line, advice->added.client == GP_SBATCH ? "as a batch job (sbatch)"
                                                             : "as an interactive job (salloc)");
    for (gp_option option = 0; option < GP_OPTION_COUNT; option++) {
        const char *value = advice->added.values[option];
        if (value && !add_option(&added, option, value))
            return NULL;
        if (!value && advice->removed >> option & 1)
            gp_text_printf(&line, "%swithout %s", line.length ? ", " : "", gp_option_name(option));
    }
    if (added.length)
        gp_text_printf(&line, "%s%s", line.length ? ", with " : "", added.bytes);
    return line.bytes;
}

const char *gp_figure_text(gp_option option, uint64_t figure, gp_arena *arena)
{
    gp_text text = gp_text_in(arena);
    if (option == GP_OPT_TIME)
        gp_text_add_minutes(&text, (uint32_t)figure);
    else if (gp_option_is_memory(option))
        gp_text_add_size(&text, figure);
    else
        gp_text_add_number(&text, figure);
    return gp_text_string(&text);
}
