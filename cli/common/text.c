/* Puts figures and lists into words, and makes other people's text safe to show. */
#include "common.h"

const char *cli_cleaned(gp_span text, const char *stand_in, size_t (*measure)(gp_span))
{
    gp_text clean = cli_text();
    while (text.length) {
        size_t length = measure(text);
        gp_span character = gp_span_take(&text, gp_max(gp_character_length(text), 1));
        if (length)
            gp_text_add_span(&clean, character);
        else
            gp_text_add(&clean, *character.start == '\t' ? " " : stand_in);
    }
    cli_need_arena(&cli_arena);
    return gp_text_string(&clean);
}

bool cli_starts_with_any(gp_span text, const char *const *prefixes, size_t count)
{
    GP_EACH_OF (prefix, prefixes, count)
        if (gp_span_skip(&text, *prefix))
            return true;
    return false;
}

const char *cli_replaced(gp_span text, const char *old, const char *new)
{
    gp_text changed = cli_text();
    while (text.length) {
        if (gp_span_skip(&text, old))
            gp_text_add(&changed, new);
        else
            gp_text_add_span(&changed, gp_span_take(&text, 1));
    }
    return gp_text_string(&changed);
}

gp_names cli_split(gp_span list, char separator)
{
    gp_names names = {0};
    for (gp_span name; gp_span_next(&list, separator, &name);)
        CLI_APPEND(&names, cli_copy(name));
    return names;
}

const char *cli_counted(uint64_t count, const char *noun)
{
    return cli_format("%ju %s%s", count, noun, count == 1 ? "" : "s");
}

const char *cli_local_time(time_t time)
{
    char text[64];
    const struct tm *local = localtime(&time);
    return cli_copy((gp_span){text, local ? strftime(text, sizeof(text), "%F %T", local) : 0});
}

const char *cli_figure(uint64_t number)
{
    return number ? cli_format("%ju", number) : NULL;
}

const char *cli_thousandths(uint64_t amount)
{
    gp_text text = cli_text();
    if (amount)
        gp_text_add_thousandths(&text, amount);
    return text.bytes;
}

const char *cli_setting_text(const gp_settings *settings, gp_setting setting)
{
    const gp_rule *rule = settings->source[setting];
    gp_text text = cli_text();
    gp_text_add_setting(&text, setting, rule ? rule->values[setting] : (gp_value){0});
    return gp_text_string(&text);
}

const char *cli_did_you_mean(const gp_speller *speller)
{
    const char *guess = gp_speller_guess(speller);
    return guess ? cli_format("; did you mean %s?", guess) : "";
}

const char *cli_place(const char *file, size_t line)
{
    return line ? cli_format("%s:%zu", file, line) : file;
}
