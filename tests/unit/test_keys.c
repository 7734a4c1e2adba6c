/* The table of keys against the manual, so that neither can get ahead of the other. */
#include "support.h"

#include "policy/config/keys.h"

static const char *section(const char *heading)
{
    const char *start =
        strstr(contents_of("docs/policy.md").start, gp_format(scratch(), "\n## %s\n", heading));
    assert_non_null(start);
    const char *end = strstr(start + 1, "\n## ");
    return end ? gp_arena_copy(scratch(), start, (size_t)(end - start) + 1) : start;
}

/* The row of a table whose first cell is this key. */
static const char *row_of(const char *text, const char *key)
{
    const char *row = strstr(text, gp_format(scratch(), "\n| `%s` |", key));
    if (!row)
        fail_msg("docs/policy.md has no row for '%s'", key);
    return row ? gp_arena_copy(scratch(), row + 1, strcspn(row + 1, "\n")) : "";
}

static void assert_documented(const char *heading, const gp_key *keys)
{
    const char *text = section(heading);
    size_t rows = 0, count = 0;
    for (const gp_key *key = keys; key->name; key++, count++) {
        const char *row = row_of(text, key->name);
        for (size_t i = 0; key->choices && key->choices[i]; i++)
            if (!strstr(row, gp_format(scratch(), "`%s`", key->choices[i])))
                fail_msg("the row for '%s' lacks '%s'", key->name, key->choices[i]);
        if (!strstr(row, "(partition-wide)") != !(key->flags & GP_KEY_WHOLE_PARTITION))
            fail_msg("the row for '%s' is wrong about its reach", key->name);
    }
    for (const char *row = text; (row = strstr(row + 1, "\n| `"));)
        rows++;
    assert_int_equal(rows, count);
}

static const gp_key *members_of(const gp_key *keys, const char *name)
{
    while (strcmp(keys->name, name) != 0)
        keys++;
    return keys->members;
}

static void the_manual_has_a_row_for_each_key_and_no_other(void **state)
{
    (void)state;
    const gp_key *top = gp_policy_key.members, *node_type = members_of(top, "node_types");
    assert_documented("Top level", top);
    assert_documented("Models", members_of(top, "models"));
    assert_documented("Node types", node_type);
    assert_documented("NVLink groups", members_of(node_type, "nvlink"));
    assert_documented("Rules", gp_rule_keys);
    assert_documented("Matches", gp_match_keys);
}

static void the_manual_says_which_options_can_be_forbidden(void **state)
{
    (void)state;
    const char *text = section("Options that a rule can forbid");
    const char *exceptions = strstr(text, "cannot be forbidden");
    assert_non_null(exceptions);
    for (gp_option option = 0; option < GP_OPTION_COUNT; option++) {
        const char *found = strstr(text, gp_format(scratch(), "`%s`", gp_option_name(option)));
        if (!found || (found < exceptions) != gp_rule_option_is_visible(option))
            fail_msg("docs/policy.md is wrong about %s", gp_option_name(option));
    }
}

static void the_manual_states_the_limits_in_force(void **state)
{
    (void)state;
    static const struct {
        const char *what;
        unsigned limit;
    } limits[] = {
        {"MiB in the file", GP_MAX_FILE_BYTES >> 20},
        {"levels of nesting", GP_MAX_NESTING},
        {"values in the file", GP_MAX_VALUES},
        {"models", GP_MAX_MODELS},
        {"node types", GP_MAX_NODE_TYPES},
        {"rules", GP_MAX_RULES},
        {"hosts, over all node types", GP_MAX_HOSTS},
        {"partitions that the policy names", GP_MAX_NAMED_PARTITIONS},
        {"aliases of a model, and also its GRES types", GP_MAX_ALIASES},
        {"features of a node type", GP_MAX_FEATURES},
        {"GPUs on a node", GP_MAX_GPUS_PER_NODE},
        {"models on a node", GP_MAX_MODELS_PER_NODE},
        {"CPUs on a node", GP_MAX_CPUS_PER_NODE},
        {"TiB in a size", GP_MAX_MEMORY_MIB >> 20},
        {"bytes in a name or pattern", GP_MAX_NAME_BYTES},
        {"bytes in a host's name", GP_MAX_HOST_NAME},
        {"bytes in a sentence", GP_MAX_SENTENCE_BYTES},
        {"errors or warnings shown in one run", GP_MAX_FINDINGS},
    };
    for (size_t i = 0; i < GP_COUNT_OF(limits); i++) {
        const char *row = gp_format(scratch(), "| %s | %u |", limits[i].what, limits[i].limit);
        if (!strstr(section("Limits"), row))
            fail_msg("docs/policy.md lacks the row %s", row);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_manual_has_a_row_for_each_key_and_no_other),
        cmocka_unit_test(the_manual_says_which_options_can_be_forbidden),
        cmocka_unit_test(the_manual_states_the_limits_in_force),
    };
    return cmocka_run_group_tests_name("keys", tests, NULL, NULL);
}
