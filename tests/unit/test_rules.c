/* What the rules of a valid file become. */
#include "cli/common/common.h"
#include "support.h"

#define ONE_NODE "'node_types': {'n': {'gpus': {'a100': 4}}}"

static const struct {
    const char *json;
    uint64_t number;
    const char *shown, *shown_default;
} settings[GP_SETTING_COUNT] = {
    [GP_SET_MODE] = {"'audit'", GP_MODE_AUDIT, "audit", "enforce"},
    [GP_SET_WITHOUT_GPU] = {"'no_whole_node'", GP_CPU_NO_WHOLE_NODE, "no_whole_node", "allow"},
    [GP_SET_DEFAULT_MODEL] = {"'A100'", 0, "a100", "null"},
    [GP_SET_UNTYPED] = {"'reject'", 1, "reject", "allow"},
    [GP_SET_ROUTE] = {"true", 1, "true", "false"},
    [GP_SET_NOTICES] = {"false", GP_NOTICES_NONE, "false", "null"},
    [GP_SET_DENY] = {"'No.'", 0, "No.", "false"},
    [GP_SET_FILL] = {"'memory'", 1 << GP_MEMORY, "memory", "null"},
    [GP_SET_MAX_CPUS_PER_GPU] = {"4.5", 4500, "4.5", "null"},
    [GP_SET_MAX_MEMORY_PER_GPU] = {"'48gb'", 49152, "48G", "null"},
    [GP_SET_MIN_CPUS_PER_GPU] = {"2", 2, "2", "null"},
    [GP_SET_MAX_TASKS_PER_GPU] = {"3", 3, "3", "null"},
    [GP_SET_MAX_GPUS_PER_JOB] = {"16", 16, "16", "null"},
    [GP_SET_MAX_NODES] = {"4", 4, "4", "null"},
    [GP_SET_MAX_TIME] = {"'1-12'", 2160, "1-12:00:00", "null"},
    [GP_SET_ALLOWED_GPUS_PER_NODE] = {"[64, 1, 2]", UINT64_C(1) << 63 | 3, "1, 2, 64", "null"},
    [GP_SET_WHOLE_NODE] = {"'reject'", GP_WHOLE_REJECT, "reject", "all_gpus"},
    [GP_SET_FORBID] = {"['--time', '--mem']",
                       UINT64_C(1) << GP_OPT_MEM | UINT64_C(1) << GP_OPT_TIME, "--mem, --time",
                       "null"},
    [GP_SET_PAIRS] = {"'off'", 1, "off", "require"},
    [GP_SET_LINKS] = {"'require'", 1, "require", "off"},
    [GP_SET_MIN_TIME] = {"'90'", 90, "01:30:00", "null"},
    [GP_SET_MIN_GPUS_PER_JOB] = {"2", 2, "2", "null"},
    [GP_SET_MULTI_NODE] = {"'fewest'", GP_MULTI_FEWEST, "fewest", "allow"},
    [GP_SET_REQUIRE] = {"'--time'", GP_BIT(GP_OPT_TIME), "--time", "null"},
    [GP_SET_PARTITION_LIST] = {"'refuse'", 1, "refuse", "trim"},
    [GP_SET_ALLOW_CPUS_PER_GPU] = {"16", 16000, "16", "null"},
    [GP_SET_ALLOW_MEMORY_PER_GPU] = {"'200G'", 204800, "200G", "null"},
    [GP_SET_MAX_CPUS_WITHOUT_GPU] = {"8", 8, "8", "null"},
    [GP_SET_MAX_MEMORY_WITHOUT_GPU] = {"'8G'", 8192, "8G", "null"},
    [GP_SET_DEFAULT_QOS] = {"['day', 'week']", 0, "day, week", "null"},
    [GP_SET_ADJUST] = {"['time', 'memory']", 1 << GP_ADJUST_TIME | 1 << GP_ADJUST_MEMORY,
                       "time, memory", "null"},
    [GP_SET_MESSAGE] = {"'M'", 0, "M", "null"},
    [GP_SET_NOTICE] = {"'N'", 0, "N", "null"},
};

static void assert_setting(gp_setting setting, const char *json, uint64_t number, const char *shown)
{
    gp_policy *policy =
        policy_from(gp_format(scratch(), "{'version': 1, " ONE_NODE ", 'rules': {'%s': %s}}",
                              gp_setting_key(setting), json));
    gp_text text = gp_text_in(scratch());
    gp_text_add_setting(&text, setting, policy->rules[0].values[setting]);
    assert_int_equal(policy->rules[0].named, GP_BIT(setting));
    assert_int_equal(policy->rules[0].values[setting].number, number);
    assert_string_equal(gp_text_string(&text), shown);
    gp_policy_free(policy);
}

static void each_setting_has_its_value_and_null_is_its_default(void **state)
{
    (void)state;
    for (gp_setting i = 0; i < GP_SETTING_COUNT; i++) {
        assert_setting(i, settings[i].json, settings[i].number, settings[i].shown);
        assert_setting(i, "null", 0, settings[i].shown_default);
    }
    assert_setting(GP_SET_NOTICES, "true", GP_NOTICES_ALL, "true");
    assert_setting(GP_SET_DENY, "false", 0, "false");
    assert_setting(GP_SET_FILL, "[]", 0, "null");
    assert_setting(GP_SET_MAX_TIME, "'UNLIMITED'", 0, "null");
}

static void each_match_keeps_its_patterns(void **state)
{
    (void)state;
    gp_policy *policy = policy_from(
        "{'version': 1, " ONE_NODE ", 'rules': [{'unless': {'comment': 'all of them',"
        " 'partition': 'p', 'account': 'a', 'qos': ['q', 'r*'], 'user': 'u', 'group': 'all staff',"
        " 'reservation': 'r', 'job_type': 'batch', 'model': 'a100', 'node_type': 'n'}}]}");
    static const char *const expected[GP_MATCH_COUNT] = {"p", "a",     "q r*", "u", "all staff",
                                                         "r", "batch", "a100", "n"};
    assert_int_equal(policy->rules[0].when.named, 0);
    assert_int_equal(policy->rules[0].unless.named, (1U << GP_MATCH_COUNT) - 1);
    for (gp_match match = 0; match < GP_MATCH_COUNT; match++) {
        gp_names patterns = policy->rules[0].unless.patterns[match];
        gp_text text = gp_text_in(scratch());
        for (size_t i = 0; i < patterns.count; i++)
            gp_text_add_item(&text, " ", gp_span_of(patterns.items[i]));
        assert_string_equal(gp_text_string(&text), expected[match]);
    }
    gp_policy_free(policy);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_setting_has_its_value_and_null_is_its_default),
        cmocka_unit_test(each_match_keeps_its_patterns),
    };
    return cmocka_run_group_tests_name("rules", tests, NULL, NULL);
}
