/* gpu-policy schema: the table of keys as a JSON Schema, for editors. */
#include "cli/common/common.h"

/* What policy/slurm/notation.h reads. JSON Schema has no flag for any letter case. */
#define SIZE_PATTERN "^ *[0-9]+(\\.[0-9]{1,3})? *[KkMmGgTtPp]([Ii]?[Bb])? *$"
#define VERSION_PATTERN "^[0-9]+(\\.[0-9]+){0,2}$"
#define DATE_PATTERN "^[0-9]{4}-[0-9]{2}-[0-9]{2}([T ][0-9]{2}:[0-9]{2}(:[0-9]{2})?)?$"
#define TIME_PATTERN                                                               \
    ("^ *(([0-9]+-)?[0-9]+(:[0-9]+){0,2}|-1|[Uu][Nn][Ll][Ii][Mm][Ii][Tt][Ee][Dd]|" \
     "[Ii][Nn][Ff][Ii][Nn][Ii][Tt][Ee]) *$")
#define CONTROLS "\\u0000-\\u001f\\u007f-\\u009f\\u2028-\\u202e\\u2066-\\u2069"

static json_t *key_schema(json_t *definitions, const gp_key *key);

static json_t *text_schema(const gp_alphabet *alphabet, bool or_blank)
{
    const char *marks = alphabet->only ? alphabet->only : alphabet->never;
    if (!marks)
        return json_pack("{ss}", "type", "string");
    gp_text pattern = cli_text();
    gp_text_add(&pattern, alphabet->only ? "^[A-Za-z0-9" : "^[^" CONTROLS);
    for (; *marks; marks++)
        gp_text_printf(&pattern, strchr("\\[]-", *marks) ? "\\%c" : "%c", *marks);
    gp_text_add(&pattern, or_blank ? "]*$" : "]+$");
    return CLI_OBJECT("type", json_string("string"), "pattern", JSON(gp_text_string(&pattern)),
                      "maxLength", JSON(alphabet->most_bytes));
}

static json_t *choice_schema(const gp_key *key)
{
    json_t *choices = json_array();
    for (size_t i = 0; key->choices && key->choices[i]; i++)
        cli_json_append(choices, json_string(key->choices[i]));
    for (unsigned option = 0; !key->choices && option < GP_RULE_OPTION_COUNT; option++)
        if (gp_rule_option_is_visible(option))
            cli_json_append(choices, json_string(gp_rule_option_name(option)));
    return json_pack("{so}", "enum", choices);
}

static json_t *object_schema(json_t *definitions, const gp_key *holder)
{
    json_t *properties = json_object(), *required = json_array();
    for (const gp_key *key = holder->members; key->name; key++) {
        cli_json_set(properties, key->name, key_schema(definitions, key));
        if (key->flags & GP_KEY_REQUIRED)
            cli_json_append(required, json_string(key->name));
    }
    cli_json_set(properties, gp_comment_key.name, key_schema(definitions, &gp_comment_key));
    json_t *schema = json_pack("{ss so sb so}", "type", "object", "required", required,
                               "additionalProperties", false, "properties", properties);
    if (!json_array_size(required))
        json_object_del(schema, "required");
    return schema;
}

/* Each set of keys is written out once, under the name of the first key that holds it. */
static json_t *reference_to(json_t *definitions, const gp_key *key)
{
    json_t *schema = object_schema(definitions, key), *known;
    const char *name;
    json_object_foreach (definitions, name, known)
        if (json_equal(known, schema))
            break;
    if (!name)
        cli_json_set(definitions, name = key->name, json_incref(schema));
    json_decref(schema);
    return json_pack("{ss+}", "$ref", "#/$defs/", name);
}

static json_t *one_schema(json_t *definitions, const gp_key *key)
{
    static const char *const patterns[GP_KIND_OBJECT + 1] = {[GP_KIND_SIZE] = SIZE_PATTERN,
                                                             [GP_KIND_TIME] = TIME_PATTERN,
                                                             [GP_KIND_DATE] = DATE_PATTERN,
                                                             [GP_KIND_VERSION] = VERSION_PATTERN};
    json_int_t least = (json_int_t)key->least, most = (json_int_t)key->most;
    if (patterns[key->kind])
        return json_pack("{ss ss}", "type", "string", "pattern", patterns[key->kind]);
    if (key->kind == GP_KIND_WHOLE)
        return json_pack("{ss sI sI}", "type", "integer", "minimum", least, "maximum", most);
    if (key->kind == GP_KIND_DECIMAL)
        return json_pack("{ss si sI}", "type", "number", least ? "exclusiveMinimum" : "minimum", 0,
                         "maximum", most / 1000);
    if (key->kind == GP_KIND_BOOLEAN)
        return json_pack("{ss}", "type", "boolean");
    if (key->kind == GP_KIND_TEXT)
        return text_schema(key->alphabet, key->flags & GP_KEY_OR_BLANK);
    return key->kind == GP_KIND_OBJECT ? reference_to(definitions, key) : choice_schema(key);
}

/* A list of values, or an object of them. */
static json_t *many_schema(json_t *definitions, const gp_key *key)
{
    bool is_list = key->shape == GP_SHAPE_LIST;
    json_t *schema =
        json_pack("{ss so}", "type", is_list ? "array" : "object",
                  is_list ? "items" : "additionalProperties", one_schema(definitions, key));
    const gp_alphabet *names = key->shape == GP_SHAPE_BY_NAME ? key->alphabet : &gp_model_alphabet;
    if (!is_list)
        cli_json_set(schema, "propertyNames", text_schema(names, false));
    if (key->most_items)
        cli_json_set(schema, is_list ? "maxItems" : "maxProperties", JSON(key->most_items));
    return schema;
}

static json_t *key_schema(json_t *definitions, const gp_key *key)
{
    json_t *schema = json_pack("{ss}", "description", key->description), *forms = json_array();
    if (key->shape != GP_SHAPE_BY_NAME)
        cli_json_append(forms, one_schema(definitions, key));
    if (key->shape != GP_SHAPE_ONE)
        cli_json_append(forms, many_schema(definitions, key));
    if (key->flags & GP_KEY_NOT_EMPTY)
        cli_json_set(json_array_get(forms, json_array_size(forms) - 1),
                     key->shape == GP_SHAPE_LIST ? "minItems" : "minProperties", json_integer(1));
    if (key->flags & GP_KEY_OR_ALL)
        cli_json_append(forms, json_pack("{ss}", "const", "all"));
    if (key->flags & GP_KEY_OR_FALSE)
        cli_json_append(forms, json_pack("{sb}", "const", false));
    if (key->flags & GP_KEY_OR_NULL)
        cli_json_append(forms, json_pack("{ss}", "type", "null"));

    if (json_array_size(forms) > 1)
        cli_json_set(schema, "anyOf", json_incref(forms));
    else if (json_object_update(schema, json_array_get(forms, 0)))
        cli_need(NULL);
    json_decref(forms);
    return schema;
}

static cli_status run(void)
{
    json_t *definitions = json_object();
    json_t *schema =
        json_pack("{ss ss ss}", "$schema", "https://json-schema.org/draft/2020-12/schema", "title",
                  gp_policy_key.name, "description", gp_policy_key.description);
    if (json_object_update_new(schema, object_schema(definitions, &gp_policy_key)))
        cli_need(NULL);
    /* The two keys that are GP_KEY_DISCOVERED. */
    cli_json_set(schema, "if",
                 json_pack("{s[s] s{s{sb}}}", "required", "discover", "properties", "discover",
                           "const", true));
    cli_json_set(schema, "else",
                 json_pack("{s[s] s{s{s{s[s]}}}}", "required", "node_types", "properties",
                           "node_types", "additionalProperties", "required", "gpus"));
    cli_json_set(schema, "$defs", definitions);
    cli_json_print(schema);
    return CLI_GOOD;
}

const cli_command cli_schema = {
    .name = "schema",
    .summary = "print the policy file's JSON Schema, for editors",
    .details =
        "With this schema an editor completes a policy's keys, describes them, and marks bad\n"
        "values. Name it in the policy's \"$schema\" key. Only check compares one key with\n"
        "another.",
    .example = "gpu-policy schema >gpu_policy.schema.json",
    .run = run,
};
