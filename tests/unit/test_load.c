/* What a valid file becomes. test_findings.c has the files that are not valid. */
#include "support.h"

#define ONE_NODE "'node_types': {'n': {'gpus': {'a100': 4}}}"

static gp_policy *with_node(const char *node)
{
    return policy_from(gp_format(scratch(), "{'version': 1, 'node_types': {'n': {%s}}}", node));
}

static const char *joined(gp_names names)
{
    gp_text text = gp_text_in(scratch());
    for (size_t i = 0; i < names.count; i++)
        gp_text_add_item(&text, " ", gp_span_of(names.items[i]));
    return gp_text_string(&text);
}

static void the_smallest_policy_has_every_default(void **state)
{
    (void)state;
    gp_policy *policy = with_node("'gpus': {'a100': 4}");
    const gp_node_type *node = policy->node_types;
    assert_int_equal(policy->log, GP_LOG_REFUSALS);
    assert_null(policy->help);
    assert_int_equal(policy->rule_count, 0);
    assert_int_equal(policy->model_count, 1);
    assert_ptr_equal(node->models[0].model, policy->models);
    assert_string_equal(node->models[0].gres_type, "a100");
    assert_int_equal(node->threads_per_core, 1);
    assert_int_equal(node->cpus + node->memory_mib + node->models[0].per_gpu[GP_CPUS], 0);
    assert_int_equal(node->nvlink, GP_NVLINK_NONE);
    assert_null(node->hosts);
    gp_policy_free(policy);
    gp_policy_free(NULL);
}

static void a_model_keeps_each_of_its_facts(void **state)
{
    (void)state;
    gp_policy *policy = policy_from(
        "{'version': 1.0, '$schema': 'x', 'log': 'all', 'help': '100% \\'sure\\' \\u00fc',\n"
        " 'models': {'a100': {'aliases': ['Ampere', 'old'], 'description': 'A', 'slice': true,"
        "  'gpu_memory': '17.5 GiB', 'compute_capability': '8.0', 'min_cuda': '11.0',"
        "  'max_cuda': '12.10', 'charge_per_hour': 0.125}, 'k80': {'retired': 'Gone.'}}," ONE_NODE
        "}");
    const gp_model *model = gp_policy_model(policy, gp_span_of("AMPERE"));
    assert_int_equal(policy->log, GP_LOG_ALL);
    assert_string_equal(policy->help, "100% \"sure\" \xc3\xbc");
    assert_string_equal(model->key, "a100");
    assert_int_equal(model->place.line, 2);
    assert_int_equal(model->place.column, 13);
    assert_string_equal(joined(model->aliases), "Ampere old");
    assert_string_equal(model->description, "A");
    assert_true(model->slice);
    assert_int_equal(model->gpu_memory_mib, 17920);
    assert_string_equal(model->compute_capability.text, "8.0");
    assert_true(model->min_cuda.number && model->min_cuda.number < model->max_cuda.number);
    assert_int_equal(model->charge_per_hour, 125);
    assert_string_equal(gp_policy_model(policy, gp_span_of("k80"))->retired, "Gone.");
    gp_policy_free(policy);
}

static void a_node_type_keeps_each_of_its_facts(void **state)
{
    (void)state;
    gp_policy *policy =
        with_node("'gpus': {'a100': 2}, 'cpus': 48, 'memory': '764000M', 'partitions': 'gpu',"
                  "'features': ['ib', 'GPU_MEM:40GB'], 'hosts': ['a[1-2]', ' b '], 'gres_type': '',"
                  "'driver': '535.104.05', 'max_cuda': '12.2', 'sockets': 2, 'threads_per_core': 2,"
                  "'cpus_by_gpu_count': [4.5, 48], 'memory_by_gpu_count': ['1G', '3G']");
    const gp_node_type *node = policy->node_types;
    assert_int_equal(node->cpus, 48);
    assert_int_equal(node->memory_mib, 764000);
    assert_string_equal(joined(node->partitions), "gpu");
    assert_string_equal(joined(node->features), "ib GPU_MEM:40GB");
    assert_string_equal(node->hosts, "a[1-2],b");
    assert_ptr_equal(gp_policy_host(policy, gp_span_of("a2")), node);
    assert_null(gp_policy_host(policy, gp_span_of("a3")));
    assert_string_equal(node->models[0].gres_type, "");
    assert_string_equal(node->driver.text, "535.104.05");
    assert_string_equal(node->max_cuda.text, "12.2");
    assert_int_equal(node->sockets * node->threads_per_core, 4);
    assert_int_equal(node->by_gpu_count[GP_CPUS][0], 4500);
    assert_int_equal(node->by_gpu_count[GP_MEMORY][1], 3072);
    gp_policy_free(policy);
}

static void any_name_of_a_model_stands_for_its_key(void **state)
{
    (void)state;
    gp_policy *policy = policy_from(
        "{'rules': {'when': {'model': ['OLD', 'shared', 'v*']}}, 'version': 1, 'node_types': {"
        " 'one': {'gpus': {'old': 1, 'b': 3}, 'cpus_per_gpu': {'B': 4.8, 'a': 2},"
        "         'memory_per_gpu': '2G', 'gres_type': {'a': 'x', 'b': 'shared'}},"
        " 'two': {'gpus': {'c': 1}, 'gres_type': 'Shared'}}, 'models': {'a': {'aliases': 'old'}}}");
    const gp_node_gpus *models = policy->node_types[0].models;
    assert_string_equal(models[0].model->key, "a");
    assert_string_equal(models[0].gres_type, "x");
    assert_int_equal(models[0].per_gpu[GP_CPUS], 2000);
    assert_int_equal(models[1].per_gpu[GP_CPUS], 4800);
    assert_int_equal(models[1].per_gpu[GP_MEMORY], 2048);
    assert_int_equal(policy->node_types[0].gpus, 4);
    assert_int_equal(policy->node_types[1].models[0].id, 2);
    assert_string_equal(joined(policy->rules[0].when.patterns[GP_MATCH_MODEL]), "a c b v*");
    gp_policy_free(policy);
}

static void each_nvlink_layout_is_recognised(void **state)
{
    (void)state;
    static const struct {
        const char *nvlink;
        gp_nvlink layout;
    } cases[] = {
        {"[]", GP_NVLINK_NONE},
        {"'all'", GP_NVLINK_ALL},
        {"{'gpus': [0, 1, 2, 3], 'socket': 0}", GP_NVLINK_ALL},
        {"[{'gpus': [0, 1], 'socket': 0}, {'gpus': [2, 3], 'socket': 1}]", GP_NVLINK_PER_SOCKET},
        {"[{'gpus': [0, 2], 'socket': 1}, {'gpus': [1, 3], 'socket': 0}]", GP_NVLINK_PER_SOCKET},
        {"[{'gpus': [0, 1], 'socket': 1}, {'gpus': [2, 3], 'socket': 1}]", GP_NVLINK_PAIRS},
        {"[{'gpus': [0, 1], 'socket': 0}]", GP_NVLINK_PARTIAL},
    };
    for (size_t i = 0; i < GP_COUNT_OF(cases); i++) {
        gp_policy *policy = with_node(gp_format(
            scratch(), "'gpus': {'a100': 4}, 'sockets': 2, 'nvlink': %s", cases[i].nvlink));
        assert_int_equal(policy->node_types[0].nvlink, cases[i].layout);
        gp_policy_free(policy);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_smallest_policy_has_every_default),
        cmocka_unit_test(a_model_keeps_each_of_its_facts),
        cmocka_unit_test(a_node_type_keeps_each_of_its_facts),
        cmocka_unit_test(any_name_of_a_model_stands_for_its_key),
        cmocka_unit_test(each_nvlink_layout_is_recognised),
    };
    return cmocka_run_group_tests_name("load", tests, NULL, NULL);
}
