/* Shell-style patterns, and what the lint concludes from them. */
#include "support.h"

#include "cli/lint/linter.h"

static const char *random_text(uint64_t *seed, const char *const *pieces, size_t count)
{
    gp_text text = gp_text_in(scratch());
    for (uint64_t length = 1 + random_below(seed, 4); length; length--)
        gp_text_add(&text, pieces[random_below(seed, count)]);
    return gp_text_string(&text);
}

static const char *random_pattern(uint64_t *seed)
{
    static const char *const pieces[] = {"a", "b",    "A",    "-",     "*",    "*",
                                         "?", "[ab]", "[!a]", "[a-c]", "[]a]", "[a-]"};
    return random_text(seed, pieces, GP_COUNT_OF(pieces));
}

static const char *random_name(uint64_t *seed)
{
    static const char *const pieces[] = {"a", "a", "b", "c", "A", "B", "-", "]"};
    return random_text(seed, pieces, GP_COUNT_OF(pieces));
}

static void a_bracket_that_never_closes_is_itself(void **state)
{
    (void)state;
    assert_true(gp_pattern_matches("a[b", "a[b", false));
    assert_true(gp_pattern_matches("[", "[", false));
    assert_false(gp_pattern_matches("[!", "a", false));
    assert_true(gp_pattern_matches("a\\*", "a\\b", false));
}

static gp_condition condition_on(gp_match key, const char **pattern)
{
    gp_condition condition = {.named = 1U << key};
    condition.patterns[key] = (gp_names){pattern, 1};
    return condition;
}

static void only_accounts_qos_and_models_match_in_any_case(void **state)
{
    (void)state;
    const char *pattern = "na*";
    for (gp_match key = 0; key < GP_MATCH_COUNT; key++) {
        gp_condition condition = condition_on(key, &pattern);
        bool any_case = key == GP_MATCH_ACCOUNT || key == GP_MATCH_QOS || key == GP_MATCH_MODEL;
        assert_true(gp_condition_matches(&condition, key, "name"));
        assert_true(gp_condition_matches(&condition, key, "NAME") == any_case);
        assert_false(gp_condition_matches(&condition, key, NULL));
        assert_true(gp_condition_matches(&(gp_condition){0}, key, NULL));
    }
}

static void a_condition_never_covers_one_that_matches_more(void **state)
{
    (void)state;
    uint64_t seed = 1;
    size_t covered = 0;
    for (int round = 0; round < 10000; round++) {
        gp_match key = round % 2 ? GP_MATCH_USER : GP_MATCH_QOS;
        const char *wide = random_pattern(&seed), *narrow = random_pattern(&seed);
        gp_condition outer = condition_on(key, &wide), inner = condition_on(key, &narrow);
        if (!gp_condition_covers(&outer, &inner, 1U << key))
            continue;
        covered++;
        for (int tries = 0; tries < 100; tries++) {
            const char *name = random_name(&seed);
            if (gp_condition_matches(&inner, key, name) && !gp_condition_matches(&outer, key, name))
                fail_msg("'%s' misses '%s', which '%s' matches", wide, name, narrow);
        }
    }
    assert_true(covered > 100);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_bracket_that_never_closes_is_itself),
        cmocka_unit_test(only_accounts_qos_and_models_match_in_any_case),
        cmocka_unit_test(a_condition_never_covers_one_that_matches_more),
    };
    return cmocka_run_group_tests_name("pattern", tests, NULL, NULL);
}
