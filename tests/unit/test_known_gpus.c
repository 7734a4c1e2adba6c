/* What the names of GPUs tell, and the shares of the slices among them. */
#include "support.h"

/* For each of the GPUs on a node of 64 CPUs: "MEMORY/CAPABILITY", "slice", and its CPUs. */
static void assert_known(const char *keys, const char *gres, const char *expected)
{
    const char *why,
        *facts = gp_format(scratch(), "NodeName=n CPUs=64 Gres=%s\nPartitionName=p Nodes=n", gres);
    gp_policy *policy =
        policy_from(gp_format(scratch(), "{'version': 1, 'discover': true%s}", keys));
    assert_true(
        gp_policy_adopt_cluster(policy, gp_cluster_read(gp_span_of(facts), scratch(), &why)));
    const gp_node_type *node = policy->node_types;
    gp_text text = gp_text_in(scratch());
    for (const gp_node_gpus *gpus = node->models; gpus < node->models + node->model_count; gpus++) {
        gp_text_printf(&text, "%s%s/%s%s", text.length ? ", " : "",
                       gp_property_of(GP_GPU_MEM, gpus, scratch()),
                       gp_property_of(GP_GPU_CC, gpus, scratch()),
                       gpus->model->slice ? " slice" : "");
        if (node->model_count == 1)
            break;
        gp_text_add(&text, " ");
        gp_text_add_thousandths(&text, gp_share_times_gpus(gpus, GP_CPUS) / node->gpus);
    }
    gp_policy_free(policy);
    assert_string_equal(gp_format(scratch(), "%s: %s", gres, text.bytes),
                        gp_format(scratch(), "%s: %s", gres, expected));
}

static void names_are_read_as_sites_spell_them(void **state)
{
    (void)state;
    static const char *const names[][2] = {
        {"a100", "40G or more/8.0"},
        {"A100_80GB", "80G/8.0"},
        {"a100_80", "80G/8.0"},
        {"a100_40g", "40G/8.0"},
        {"a100_8", "40G or more/8.0"},
        {"nvidia_a100-sxm4-80gb", "80G/8.0"},
        {"nvidia_h100_80gb_hbm3", "80G/9.0"},
        {"nvidia_h100_nvl", "94G/9.0"},
        {"h100-96", "96G/9.0"},
        {"gh200", "96G or more/9.0"},
        {"nvidia_gh200_480gb", "96G/9.0"},
        {"Tesla_V100-PCIE-32GB", "32G/7.0"},
        {"v100s", "32G/7.0"},
        {"a10g", "24G/8.6"},
        {"l4", "24G/8.9"},
        {"l40s", "48G/8.9"},
        {"rtxa6000", "48G/8.6"},
        {"rtx_6000_ada", "48G/8.9"},
        {"quadro_rtx_6000", "24G or more/7.5"},
        {"nvidia_geforce_rtx_2080_ti", "11G/7.5"},
        {"amd_instinct_mi300x", "192G/"},
        {"mi250x", "64G/"},
        {"volta_16gb", "16G/"},
        {"t400", "/"},
        {"2g", "/"},
        {"1g.5gb", "5G/ slice"},
        {"1g.10gb+me", "10G/ slice"},
        {"1c.3g.20gb", "20G/ slice"},
        {"nvidia_h100_80gb_hbm3_3g.40gb", "40G/9.0 slice"},
        {"a100_2g_10gb", "10G/8.0 slice"},
        {"a100_80gb_2g", "20G/8.0 slice"},
        {"a100_1g", "5G/8.0 slice"},
        {"a100_20g", "20G/8.0 slice"},
        {"a30_6g", "6G/8.0 slice"},
        {"h100-47", "47G/9.0 slice"},
        {"h200_71gb", "71G/9.0 slice"},
        {"a100mig", "/8.0 slice"},
    };
    for (size_t i = 0; i < GP_COUNT_OF(names); i++)
        assert_known("", gp_format(scratch(), "gpu:%s:1", names[i][0]), names[i][1]);
}

static void the_policy_outranks_a_type_and_a_type_the_models_key(void **state)
{
    (void)state;
    assert_known(", 'models': {'a100': {'aliases': 'a100_80gb'}}", "gpu:a100_80gb:1", "80G/8.0");
    assert_known(", 'models': {'h200': {'aliases': 'big'}}", "gpu:big:1", "141G/9.0");
    assert_known(", 'models': {'a100_20g': {'gpu_memory': '19G', 'compute_capability': '7.0',"
                 " 'slice': false}}",
                 "gpu:a100_20g:1", "19G/7.0");
    assert_known(", 'models': {'a100': {'aliases': ['a100_80gb', 'a100_94gb']}}",
                 "gpu:a100_80gb:1,gpu:a100_94gb:1", "80G or more/8.0 32, 80G or more/8.0 32");
}

static void slices_share_a_node_by_their_memory(void **state)
{
    (void)state;
    assert_known("", "gpu:3g.40gb:4,gpu:2g.20gb:4,gpu:1g.10gb:8",
                 "40G/ slice 8, 20G/ slice 4, 10G/ slice 2");
    assert_known("", "gpu:a30:1,gpu:1g.6gb:4", "24G/8.0 32, 6G/ slice 8");
    assert_known("", "gpu:a100_40g:2,gpu:a100_20g:4", "40G/8.0 slice 16, 20G/8.0 slice 8");
    assert_known(", 'models': {'small': {'slice': true, 'gpu_memory': '20G'}}",
                 "gpu:h100:1,gpu:small:4", "80G or more/9.0 32, 20G/ slice 8");
}

static void a_whole_gpu_weighs_as_the_card_that_its_neighbours_were_cut_from(void **state)
{
    (void)state;
    assert_known("", "gpu:a100:3,gpu:2g.20gb:4", "40G or more/8.0 16, 20G/ slice 4");
    assert_known("", "gpu:a100:3,gpu:2g.10gb:4", "40G or more/8.0 16, 10G/ slice 4");
    assert_known("", "gpu:a100:3,gpu:a100_40g:2", "40G or more/8.0 16, 40G/8.0 slice 8");
    assert_known("", "gpu:3,gpu:3g.40gb:2", "/ 16, 40G/ slice 8");
}

static void other_gpus_share_a_node_equally(void **state)
{
    (void)state;
    assert_known("", "gpu:h200:2,gpu:t4:2", "141G/9.0 16, 16G/7.5 16");
    assert_known("", "gpu:a30:2,gpu:mig:2", "24G/8.0 16, / slice 16");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(names_are_read_as_sites_spell_them),
        cmocka_unit_test(the_policy_outranks_a_type_and_a_type_the_models_key),
        cmocka_unit_test(slices_share_a_node_by_their_memory),
        cmocka_unit_test(a_whole_gpu_weighs_as_the_card_that_its_neighbours_were_cut_from),
        cmocka_unit_test(other_gpus_share_a_node_equally),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
