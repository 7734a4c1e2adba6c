/* Renames made from the policy alone: in a job's variables, and by the client plugin. */
#include "support.h"

#include "policy/edit/rename.h"

/* An rtx has two types, as during a change of driver. Slurm knows no type for a k20. */
#define SITE                                                                          \
    "'version': 1, 'models': {'v100': {'aliases': 'Tesla_V100'}, 'k80': {'retired': " \
    "'Gone.'}}, 'node_types': {'v': {'gpus': {'v100': 4}, 'features': 'volta'},"      \
    "'old': {'gpus': {'rtx': 4}, 'gres_type': 'GeForce', 'features': 'old'},"         \
    "'new': {'gpus': {'rtx': 4}, 'gres_type': 'NVIDIAGeForce', 'features': 'new'},"   \
    "'k': {'gpus': {'k20': 2}, 'gres_type': '', 'features': 'k20'},"                  \
    "'t': {'gpus': {'t4': 2}, 'gres_type': '', 'features': 'turing'}}"

typedef struct {
    gp_option option;
    const char *before, *after;
} rewrite;

static void a_known_name_becomes_slurms_type_in_the_options_own_form(void **state)
{
    (void)state;
    static const rewrite rewrites[] = {
        {GP_OPT_GPUS, "Tesla_V100:2", "v100:2"},
        {GP_OPT_GPUS_PER_NODE, "V100:1,h100:3", "v100:1,h100:3"},
        {GP_OPT_GRES, "gpu:V100", "gpu:v100:1"},
        {GP_OPT_GRES, "scratch:1k,gpu:V100:2,gpumem:V100:1", "scratch:1k,gpu:v100:2,gpumem:V100:1"},
        {GP_OPT_GRES, "gres:gpu:V100:2", "gres:gpu:v100:2"},
        {GP_OPT_TRES_PER_TASK, "cpu=4,gres/gpu:V100=2", "cpu=4,gres/gpu:v100=2"},
        {GP_OPT_GPUS, "GeForce:2", "2"},
        {GP_OPT_GRES, "gpu:rtx:2", "gpu:2"},
        {GP_OPT_GPUS_PER_TASK, "k20:1", "1"},
    };
    gp_policy *policy = policy_from("{" SITE "}");
    for (size_t i = 0; i < GP_COUNT_OF(rewrites); i++)
        assert_string_equal(
            gp_rename_gpus(policy, rewrites[i].option, rewrites[i].before, scratch()),
            rewrites[i].after);
    gp_policy_free(policy);
}

static void any_other_value_is_handed_back_itself(void **state)
{
    (void)state;
    static const char *const values[] = {NULL, "", "2", "v100:2", "h100:1", "K80:1", "V100:x:y"};
    gp_policy *policy = policy_from("{" SITE "}");
    for (size_t i = 0; i < GP_COUNT_OF(values); i++)
        assert_ptr_equal(gp_rename_gpus(policy, GP_OPT_GPUS, values[i], scratch()), values[i]);
    gp_policy_free(policy);
}

static void tidying_keeps_the_last_count_of_each_type(void **state)
{
    (void)state;
    static const rewrite rewrites[] = {
        {GP_OPT_GRES, "gpu:1,scratch:1,gpu:2", "scratch:1,gpu:2"},
        {GP_OPT_GRES, "gpu:a:0,gpu:b:1", "gpu:b:1"},
        {GP_OPT_GPUS, "a:1,b:2,a:3", "b:2,a:3"},
    };
    for (size_t i = 0; i < GP_COUNT_OF(rewrites); i++)
        assert_string_equal(gp_tidy_gpus(rewrites[i].option, rewrites[i].before, scratch()),
                            rewrites[i].after);
}

/* What the client plugin makes of --gpus and --constraint: "GPUS|CONSTRAINT|NOTICE". */
static const char *in_client(const char *rules, const char *gpus, const char *constraint,
                             bool is_step)
{
    gp_policy *policy = policy_from(gp_format(scratch(), "{" SITE ", 'rules': [%s]}", rules));
    gp_options options = {GP_SRUN, {[GP_OPT_GPUS] = gpus, [GP_OPT_CONSTRAINT] = constraint}};
    const char *notice = gp_rename_options(policy, &options, is_step, scratch());
    const char *result = gp_format(scratch(), "%s|%s|%s", options.values[GP_OPT_GPUS],
                                   options.values[GP_OPT_CONSTRAINT], notice);
    gp_policy_free(policy);
    return result;
}

static void the_client_tells_a_new_job_of_a_rename_but_not_a_step(void **state)
{
    (void)state;
    assert_string_equal(in_client("", "Tesla_V100:1", "", false),
                        "v100:1||GPU policy: GPU type 'Tesla_V100' is now called v100. [renamed]");
    assert_string_equal(in_client("", "Tesla_V100:1", "", true), "v100:1||");
    assert_string_equal(in_client("{'notices': false}", "Tesla_V100:1", "", false), "v100:1||");
    assert_string_equal(in_client("", "v100:1", "", false), "v100:1||");
}

static void a_model_that_no_type_selects_becomes_a_constraint(void **state)
{
    (void)state;
    assert_string_equal(in_client("", "rtx:1", "", false), "1|rtx|");
    assert_string_equal(in_client("", "rtx:1", "a|b", false), "1|a|b&rtx|");
    assert_string_equal(in_client("", "rtx:1", "", true), "1||");
}

static void it_is_left_alone_where_that_constraint_would_not_hold(void **state)
{
    (void)state;
    assert_string_equal(in_client("", "rtx:1", "a*1", false), "rtx:1|a*1|");
    assert_string_equal(in_client("", "rtx:1,t4:1", "", false), "rtx:1,t4:1||");
    assert_string_equal(in_client("", "k20:1", "", false), "k20:1||"); /* also a feature's name */
    assert_string_equal(in_client("{'mode': 'audit'}", "rtx:1", "", false), "rtx:1||");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_known_name_becomes_slurms_type_in_the_options_own_form),
        cmocka_unit_test(any_other_value_is_handed_back_itself),
        cmocka_unit_test(tidying_keeps_the_last_count_of_each_type),
        cmocka_unit_test(the_client_tells_a_new_job_of_a_rename_but_not_a_step),
        cmocka_unit_test(a_model_that_no_type_selects_becomes_a_constraint),
        cmocka_unit_test(it_is_left_alone_where_that_constraint_would_not_hold),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
