/* Reads one number, string or truth value as its key says, or tells what was expected. */
#include <string.h>

#include "json.h"
#include "policy/slurm/notation.h"
#include "policy/util/arithmetic.h"

enum { THOUSAND = 1000 };

const char *gp_speller_hint(const gp_speller *speller, gp_arena *arena)
{
    const char *guess = gp_speller_guess(speller);
    return guess ? gp_format(arena, "; did you mean '%s'?", GP_ESCAPED(guess)) : "";
}

static bool is_alphanumeric(char c)
{
    return gp_is_digit(c) || (gp_lower(c) >= 'a' && gp_lower(c) <= 'z');
}

const char *gp_alphabet_fault(const gp_alphabet *alphabet, const char *text, gp_arena *arena)
{
    const char *noun = alphabet->noun, *only = alphabet->only, *never = alphabet->never;
    if (!*text)
        return gp_format(arena, "%s cannot be empty", noun);
    if (strlen(text) > alphabet->most_bytes)
        return gp_format(arena, "%s can have at most %ju bytes", noun,
                         (uint64_t)alphabet->most_bytes);
    for (size_t printable = 0; *text; text += gp_max(printable, 1)) {
        printable = gp_printable_length((gp_span){text, strnlen(text, 4)});
        const char *advice = strchr(",|", *text) ? "; several go in a list: [\"a\", \"b\"]" : "";
        if (only && !is_alphanumeric(*text) && !strchr(only, *text))
            return gp_format(arena, "%s can hold only A-Z, a-z, 0-9 and any of '%s'%s", noun, only,
                             advice);
        if (never && !printable)
            return gp_format(arena, "%s cannot hold a line break or other control character", noun);
        if (never && strchr(never, *text))
            return gp_format(arena, "%s cannot hold '%s'%s", noun, (const char[]){*text, '\0'},
                             advice);
    }
    return NULL;
}

static void add_choices(gp_text *text, const char *const *choices)
{
    for (size_t i = 0; choices[i]; i++)
        gp_text_printf(text, "%s\"%s\"", !i ? "" : choices[i + 1] ? ", " : " or ", choices[i]);
}

static void add_expected(gp_text *text, const gp_key *key)
{
    static const char *const fixed[] = {
        [GP_KIND_SIZE] = "a size with its unit, from \"1M\" to \"1024T\"",
        [GP_KIND_TIME] = "a time in quotes, such as \"12:00:00\" or \"2-00:00:00\"",
        [GP_KIND_DATE] = "a date in quotes, such as \"2027-01-31\" or \"2027-01-31T18:00\"",
        [GP_KIND_VERSION] = "a version in quotes, such as \"8.0\" or \"535.104.05\"",
        [GP_KIND_BOOLEAN] = "true or false",
        [GP_KIND_OPTION] = "a long option of sbatch, such as \"--mem\"",
        [GP_KIND_OBJECT] = "an object",
    };
    if (key->kind == GP_KIND_WHOLE && key->least == key->most) {
        gp_text_add_number(text, key->least);
    } else if (key->kind == GP_KIND_WHOLE) {
        gp_text_printf(text, "a whole number from %ju to %ju", key->least, key->most);
    } else if (key->kind == GP_KIND_DECIMAL) {
        gp_text_printf(text, "a number %s to %ju, with at most three decimals",
                       key->least ? "from 0.001" : "from 0", key->most / THOUSAND);
    } else if (key->kind == GP_KIND_CHOICE) {
        add_choices(text, key->choices);
    } else {
        gp_text_add(text, key->kind == GP_KIND_TEXT ? key->alphabet->noun : fixed[key->kind]);
    }
    gp_text_add(text, key->flags & GP_KEY_OR_FALSE ? " or false" : "");
    gp_text_add(text, key->flags & GP_KEY_OR_ALL ? ", a list of them or \"all\"" : "");
}

static const char *spelling_hint(const char *typed, const gp_key *key, gp_arena *arena)
{
    gp_speller speller = {.typed = gp_span_of(typed)};
    for (size_t i = 0; key->choices && key->choices[i]; i++)
        gp_speller_offer(&speller, key->choices[i]);
    for (unsigned option = 0; key->kind == GP_KIND_OPTION && option < GP_RULE_OPTION_COUNT;
         option++)
        gp_speller_offer(&speller, gp_rule_option_name(option));
    return gp_speller_hint(&speller, arena);
}

bool gp_scalar_mismatch(gp_document *document, const gp_json *value, const gp_key *key)
{
    if (gp_findings_are_full(document->findings))
        return false;
    gp_text text = gp_text_in(&document->arena);
    add_expected(&text, key);
    if (value->type == GP_JSON_LIST || value->type == GP_JSON_OBJECT)
        gp_text_add(&text, value->type == GP_JSON_LIST ? ", not a list" : ", not an object");
    else if (value->type == GP_JSON_STRING)
        gp_text_printf(&text, ", not the string \"%s\"%s", GP_ESCAPED(value->text),
                       spelling_hint(value->text, key, &document->arena));
    else
        gp_text_printf(&text, ", not %s", GP_ESCAPED(value->text));
    return gp_value_error(document, value, "expected %s", gp_text_string(&text));
}

static bool read_number(gp_span text, const gp_key *key, uint64_t *number)
{
    if (key->kind == GP_KIND_SIZE ? !gp_read_size(text, number)
                                  : !gp_read_thousandths(text, number))
        return false;
    if (key->kind == GP_KIND_WHOLE && *number % THOUSAND)
        return false;
    *number /= key->kind == GP_KIND_WHOLE ? THOUSAND : 1;
    return key->least <= *number && *number <= key->most;
}

static bool read_time(gp_span text, uint64_t *number)
{
    uint32_t minutes;
    if (!gp_read_minutes(text, &minutes))
        return false;
    *number = minutes == GP_FOREVER ? 0 : minutes;
    return true;
}

static bool read_date(const char *text, const gp_key *key, uint64_t *number)
{
    time_t time = 0;
    bool is_date = gp_read_date(text, key->flags & GP_KEY_END_OF_DAY, &time);
    *number = (uint64_t)time;
    return is_date;
}

static bool read_choice(gp_span text, const char *const *choices, uint64_t *index)
{
    for (*index = 0; choices[*index]; ++*index)
        if (gp_span_is(text, choices[*index]))
            return true;
    return false;
}

static bool read_option(gp_span text, uint64_t *option)
{
    for (*option = 0; *option < GP_RULE_OPTION_COUNT; ++*option)
        if (gp_span_is(text, gp_rule_option_name(*option)))
            return true;
    return false;
}

static bool read_scalar(gp_json *value, const gp_key *key)
{
    gp_span text = gp_span_of(value->text);
    bool is_string = value->type == GP_JSON_STRING;
    switch (key->kind) {
    case GP_KIND_WHOLE:
    case GP_KIND_DECIMAL:
        return value->type == GP_JSON_NUMBER && read_number(text, key, &value->number);
    case GP_KIND_SIZE:
        return is_string && read_number(text, key, &value->number);
    case GP_KIND_TIME:
        return is_string && read_time(text, &value->number);
    case GP_KIND_DATE:
        return is_string && read_date(value->text, key, &value->number);
    case GP_KIND_VERSION:
        return is_string && gp_read_version(text, &value->number);
    case GP_KIND_BOOLEAN:
        value->number = gp_span_is(text, "true") + (key->flags & GP_KEY_THREE_WAY ? 1 : 0);
        return value->type == GP_JSON_BOOLEAN;
    case GP_KIND_CHOICE:
        return is_string && read_choice(text, key->choices, &value->number);
    case GP_KIND_OPTION:
        return is_string && read_option(text, &value->number);
    default:
        return is_string;
    }
}

bool gp_scalar_validate(gp_document *document, gp_json *value, const gp_key *key)
{
    if (gp_findings_are_full(document->findings))
        return false;
    if (!read_scalar(value, key))
        return gp_scalar_mismatch(document, value, key);
    if (key->kind == GP_KIND_OPTION && !gp_rule_option_is_visible(value->number))
        return gp_value_error(document, value,
                              "slurmctld cannot tell %s from the options that do the same, so no "
                              "rule can name it",
                              value->text);
    if (key->kind != GP_KIND_TEXT || (!*value->text && key->flags & GP_KEY_OR_BLANK))
        return true;
    const char *fault = gp_alphabet_fault(key->alphabet, value->text, &document->arena);
    return !fault || gp_value_error(document, value, "%s", fault);
}
