/* Builds and prints JSON. A value that jansson could not make ends the command where it is used. */
#include "common.h"

json_t *cli_json_boolean(bool value)
{
    return json_boolean(value);
}

json_t *cli_json_count(uint64_t count)
{
    return count > INT64_MAX ? json_null() : json_integer((json_int_t)count);
}

json_t *cli_json_string(const char *string)
{
    json_t *value = string ? json_string(string) : json_null();
    return value
               ? value
               : json_string(cli_cleaned(gp_span_of(string), "\xef\xbf\xbd", gp_character_length));
}

json_t *cli_json_names(gp_names names)
{
    json_t *array = json_array();
    GP_EACH (name, names)
        cli_json_append(array, JSON(name));
    return array;
}

json_t *cli_json_text(const char *string)
{
    return gp_is_empty(string) ? json_null() : JSON(string);
}

json_t *cli_json_add_members(json_t *object, ...)
{
    va_list members;
    va_start(members, object);
    for (const char *key; (key = va_arg(members, const char *));)
        if (json_object_set_new(object, key, va_arg(members, json_t *)))
            cli_need(NULL);
    va_end(members);
    return object;
}

void cli_json_append(json_t *array, json_t *value)
{
    if (json_array_append_new(array, value))
        cli_need(NULL);
}

void cli_json_print(json_t *value)
{
    if (json_dumpf(cli_need(value), stdout, JSON_INDENT(2) | JSON_REAL_PRECISION(15)) &&
        !ferror(stdout))
        cli_need(NULL);
    putchar('\n');
    json_decref(value);
}
