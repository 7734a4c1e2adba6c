/* A setting's value, in the words of the policy file. */
#include "common.h"

static void add_one(gp_text *text, const gp_key *key, uint64_t number)
{
    if (key->kind == GP_KIND_CHOICE)
        gp_text_add(text, key->choices[number]);
    else if (key->kind == GP_KIND_OPTION)
        gp_text_add(text, gp_rule_option_name(number));
    else if (key->kind == GP_KIND_BOOLEAN && !(key->flags & GP_KEY_THREE_WAY))
        gp_text_add(text, number ? "true" : "false");
    else if (key->kind == GP_KIND_BOOLEAN && number)
        gp_text_add(text, number > 1 ? "true" : "false");
    else if (!number)
        gp_text_add(text, key->flags & GP_KEY_OR_FALSE ? "false" : "null");
    else if (key->kind == GP_KIND_DECIMAL)
        gp_text_add_thousandths(text, number);
    else if (key->kind == GP_KIND_SIZE)
        gp_text_add_size(text, number);
    else if (key->kind == GP_KIND_TIME)
        gp_text_add_minutes(text, (uint32_t)number);
    else
        gp_text_add_number(text, number);
}

void gp_text_add_setting(gp_text *text, gp_setting setting, gp_value value)
{
    const gp_key *key = &gp_rule_keys[setting];
    if (value.text)
        gp_text_add(text, value.text);
    else if (key->shape == GP_SHAPE_ONE)
        add_one(text, key, value.number);
    else if (!value.number)
        gp_text_add(text, "null");
    else
        for (uint64_t bits = value.number; bits; bits &= bits - 1) {
            gp_text_add(text, bits == value.number ? "" : ", ");
            add_one(text, key, key->least + (uint64_t)__builtin_ctzll(bits));
        }
}
