/* Reads one number, string or truth value as its key says, or tells what was expected. */
#include <string.h>

#include "json.h"
#include "policy/slurm/notation.h"

enum { THOUSAND = 1000 };

const char *gp_speller_hint(const gp_speller *speller, gp_arena *arena)
{
    const char *guess = gp_speller_guess(speller);
    return guess ? gp_format(arena, "; did you mean '%s'?", GP_ESCAPED(guess)) : "";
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
        if (only && !gp_is_alphanumeric(*text) && !strchr(only, *text))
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

/* What a key takes, by index; NULL past the last. */
static const char *choice(const gp_key *key, uint64_t index)
{
    if (key->kind == GP_KIND_OPTION)
        return index < GP_RULE_OPTION_COUNT ? gp_rule_option_name(index) : NULL;
    return key->choices ? key->choices[index] : NULL;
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
    for (uint64_t i = 0; choice(key, i); i++)
        gp_speller_offer(&speller, choice(key, i));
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

static bool read_string(const char *text, const gp_key *key, uint64_t *number)
{
    uint32_t minutes = 0;
    time_t time = 0;
    bool is_read;
    switch (key->kind) {
    case GP_KIND_SIZE:
        return read_number(gp_span_of(text), key, number);
    case GP_KIND_TIME:
        is_read = gp_read_minutes(gp_span_of(text), &minutes);
        *number = minutes == GP_FOREVER ? 0 : minutes;
        return is_read;
    case GP_KIND_DATE:
        is_read = gp_read_date(text, key->flags & GP_KEY_END_OF_DAY, &time);
        *number = (uint64_t)time;
        return is_read;
    case GP_KIND_VERSION:
        return gp_read_version(gp_span_of(text), number);
    case GP_KIND_CHOICE:
    case GP_KIND_OPTION:
        for (*number = 0; choice(key, *number) && strcmp(text, choice(key, *number)) != 0;)
            ++*number;
        return choice(key, *number);
    default:
        return key->kind == GP_KIND_TEXT;
    }
}

static bool read_scalar(gp_json *value, const gp_key *key)
{
    if (value->type == GP_JSON_STRING)
        return read_string(value->text, key, &value->number);
    if (key->kind == GP_KIND_WHOLE || key->kind == GP_KIND_DECIMAL)
        return read_number(gp_span_of(value->text), key, &value->number);
    value->number = !strcmp(value->text, "true") + (key->flags & GP_KEY_THREE_WAY ? 1 : 0);
    return key->kind == GP_KIND_BOOLEAN && value->type == GP_JSON_BOOLEAN;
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
