/* The model of the clients. tests/cluster/options.bats holds it to the real ones. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

#include "policy/gpu_policy.h"

static const uint32_t releases[] = {2205, 2302, 2311, 2405, 2411, 2505, 2511, 2605};

/* "srun --gpus=2 --exclusive": long options only. */
static gp_options parse(const char *line, gp_arena *arena)
{
    gp_options options = {0};
    gp_span rest = gp_span_of(line);
    for (gp_span word; gp_span_next(&rest, ' ', &word);) {
        if (word.start[0] != '-')
            options.client = gp_span_is(word, "srun") ? GP_SRUN : GP_SALLOC;
        for (gp_option option = 0; option < GP_OPTION_COUNT; option++) {
            gp_span value = word;
            if (gp_span_skip(&value, gp_option_name(option)) &&
                (!value.length || gp_span_skip(&value, "=")))
                options.values[option] = gp_arena_copy(arena, value.start, value.length);
        }
    }
    return options;
}

static const char *spell(const gp_options *options, gp_arena *arena)
{
    static const char *const clients[] = {"", "salloc", "srun"};
    gp_text text = gp_text_in(arena);
    gp_text_add(&text, clients[options->client]);
    for (gp_option option = 0; option < GP_OPTION_COUNT; option++) {
        const char *value = options->values[option];
        if (value)
            gp_text_printf(&text, "%s%s%s%s", text.length ? " " : "", gp_option_name(option),
                           *value ? "=" : "", value);
    }
    return gp_text_string(&text);
}

static const char *describe(const gp_job *job, gp_arena *arena)
{
    gp_edit *fields;
    gp_text text = gp_text_in(arena);
    size_t count = gp_job_edits(&(gp_job){0}, job, arena, &fields);
    for (size_t i = 0; i < count; i++)
        gp_text_printf(&text, "%s%s=%s", i ? " " : "", fields[i].field, fields[i].to);
    return gp_text_string(&text);
}

static void options_give_the_job_that_the_client_sends(void **state)
{
    static const struct {
        uint32_t release;
        const char *options, *job;
    } cases[] = {
        {2205, "--gres=gpu:1 --cpus-per-task=4",
         "tres_per_node=gpu:1 cpus_per_task=4 min_cpus=4 pn_min_cpus=4"},
        {2411, "--gpus-per-task=a100:1 --ntasks=2 --cpus-per-task=4",
         "tres_per_task=cpu=4,gpu:a100=1 num_tasks=2 cpus_per_task=4 min_cpus=8 pn_min_cpus=4"},
        {2205, "--nodes=2 --ntasks-per-node=3",
         "min_nodes=2 max_nodes=2 num_tasks=6 ntasks_per_node=3 min_cpus=6"},
        {2605, "--nodes=2 --ntasks-per-node=3",
         "min_nodes=2 max_nodes=2 ntasks_per_node=3 min_cpus=6"},
        {2605, "--ntasks=7 --ntasks-per-node=3",
         "min_nodes=3 num_tasks=7 ntasks_per_node=3 min_cpus=7"},
        {2205, "--gpus=2 --cpus-per-gpu=6", "tres_per_job=gpu:2 cpus_per_tres=gpu:6 min_cpus=1"},
        {2411, "--gpus=2 --cpus-per-gpu=6", "tres_per_job=gpu:2 cpus_per_tres=gpu:6 min_cpus=12"},
        {2411, "--gpus=4 --gres=gpu:2",
         "tres_per_job=gpu:4 tres_per_node=gpu:2 min_nodes=2 max_nodes=2 min_cpus=1"},
        {2411, "--nodelist=a[1-2],a1", "req_nodes=a[1-2],a1 min_nodes=2 min_cpus=2"},
        {2411, "--nodes=2-8:3", "min_nodes=2 max_nodes=5 min_cpus=1"},
        {2205, "--gres=none --mem=1025k --time=0",
         "mem_per_node=2M min_cpus=1 time_limit=unlimited"},
        {2205, "--extra-node-info=2:*:2",
         "num_tasks=4 min_cpus=4 sockets_per_node=2 threads_per_core=2"},
        {2411, "--hint=nomultithread --sockets-per-node=2", "min_cpus=1 threads_per_core=1"},
        {2605, "--hint=nomultithread --sockets-per-node=2", "min_cpus=1 sockets_per_node=2"},
        {2205, "--mem-per-cpu=0 --exclusive=user", "min_cpus=1 exclusive_user=1 all_memory=1"},
        {2205, "--mem=1G --mem-per-cpu=1G", "--mem and --mem-per-cpu cannot be used together"},
        {2205, "--mem=1.5G", "'1.5G' is not a valid value for --mem"},
        {2205, "--mem=9999999999999T", "'9999999999999T' is not a valid value for --mem"},
        {2205, "--ntasks=0", "'0' is not a valid value for --ntasks"},
        {2205, "--gpus-per-task=1", "--gpus-per-task needs --ntasks or --gpus"},
        {2605, "--gres=gpu:1 --gpus-per-node=1",
         "--gres=gpu and --gpus-per-node cannot be used together"},
    };
    gp_arena *arena = *state;
    for (size_t i = 0; i < GP_COUNT_OF(cases); i++) {
        gp_slurm_quirks quirks = gp_quirks_of(cases[i].release, GP_LAST_MICRO);
        gp_options options = parse(cases[i].options, arena);
        gp_job job;
        const char *refusal = gp_options_to_job(&options, &quirks, arena, &job);
        assert_string_equal(refusal ? refusal : describe(&job, arena), cases[i].job);
    }
}

static void common_requests_read_back_as_typed(void **state)
{
    static const char *const requests[] = {
        "--gres=gpu:a100:2,scratch:1 --cpus-per-task=8 --mem=48G --time=12:00:00",
        "--gres=scratch:1 --gpus-per-node=a100:2 --nodes=2 --ntasks-per-node=2",
        "srun --gpus=2 --ntasks-per-node=2 --mem-per-gpu=1500M --partition=gpu",
        "salloc --gpus-per-task=a100:1 --ntasks=4 --cpus-per-task=3",
        "--gpus=4 --gpus-per-task=2 --cpus-per-gpu=3",
        "--gres=gpu:2 --gpus=4 --exclusive",
        "--gres=gpu:1 --nodes=1 --threads-per-core=1",
        "--gpus=2 --ntasks-per-gpu=3 --mincpus=4",
        "--gres=gpu --nodelist=a[1-2]",
    };
    gp_arena *arena = *state;
    for (size_t i = 0; i < GP_COUNT_OF(requests) * GP_COUNT_OF(releases); i++) {
        const char *request = requests[i % GP_COUNT_OF(requests)];
        gp_slurm_quirks quirks = gp_quirks_of(releases[i / GP_COUNT_OF(requests)], GP_LAST_MICRO);
        gp_options options = parse(request, arena);
        gp_job job;
        assert_null(gp_options_to_job(&options, &quirks, arena, &job));
        gp_options_from_job(&job, &quirks, GP_LIKELIEST, arena, &options);
        assert_string_equal(spell(&options, arena), request);
    }
}

static void the_other_reading_types_what_may_be_derived(void **state)
{
    gp_arena *arena = *state;
    gp_slurm_quirks quirks = gp_quirks_of(2205, GP_LAST_MICRO);
    gp_options options = parse("--nodes=2 --ntasks-per-node=4", arena);
    gp_job job;
    assert_null(gp_options_to_job(&options, &quirks, arena, &job));
    gp_options_from_job(&job, &quirks, GP_FULLEST, arena, &options);
    assert_string_equal(spell(&options, arena), "--nodes=2 --ntasks=8 --ntasks-per-node=4");
}

static uint32_t random_below(uint64_t *seed, size_t bound)
{
    *seed = *seed * 6364136223846793005U + 1442695040888963407U;
    return (uint32_t)((*seed >> 32) * bound >> 32);
}

static gp_options random_options(uint64_t *seed, gp_arena *arena)
{
    static const char *const choices[GP_OPTION_COUNT] = {
        [GP_OPT_GRES] = "gpu gpu:1 gpu:2 gpu:4 gpu:a:2 gpu:a:1,gpu:b:1 tmp:1,gpu:2 none gpu:0",
        [GP_OPT_GPUS] = "1 2 4 6 8 a:4 a:2,b:2",
        [GP_OPT_GPUS_PER_NODE] = "1 2 a:2 0",
        [GP_OPT_GPUS_PER_SOCKET] = "1 2 a:1",
        [GP_OPT_GPUS_PER_TASK] = "1 2 a:1 a:1,b:2",
        [GP_OPT_TRES_PER_TASK] = "cpu=2 gres/gpu:1 gres/gpu=1,cpu=2 cpu:3,gres/gpu:a=1",
        [GP_OPT_GRES_FLAGS] = "enforce-binding disable-binding",
        [GP_OPT_NODES] = "1 2 3 1-2 2-4 1-8",
        [GP_OPT_EXTRA_NODE_INFO] = "1 2:2 1:2:1 *:4",
        [GP_OPT_HINT] = "nomultithread multithread compute_bound memory_bound",
        [GP_OPT_MEM] = "0 100 48G",
        [GP_OPT_MEM_PER_CPU] = "0 2G",
        [GP_OPT_MEM_PER_GPU] = "0 1500M 1T",
        [GP_OPT_EXCLUSIVE] = "exclusive user",
        [GP_OPT_NODELIST] = "a1 a[1-2] a1,b[1-2]",
        [GP_OPT_TIME] = "5 1-12 0",
    };
    gp_options options = {.client = random_below(seed, 3)};
    for (uint32_t left = 1 + random_below(seed, 8); left; left--) {
        gp_option option = random_below(seed, left % 2 ? GP_OPT_MINCPUS : GP_OPTION_COUNT);
        gp_span rest = gp_span_of(choices[option] ? choices[option] : "1 2 3 4 8"), words[16];
        size_t count = 0;
        while (gp_span_next(&rest, ' ', &words[count]))
            count++;
        gp_span word = words[random_below(seed, count)];
        options.values[option] = gp_arena_copy(arena, word.start, word.length);
    }
    return options;
}

static void any_job_of_a_client_survives_the_way_back(void **state)
{
    (void)state;
    uint64_t seed = 1;
    size_t made = 0, lost = 0;
    for (size_t round = 0; round < 200000; round++) {
        gp_arena arena = {0};
        gp_slurm_quirks quirks =
            gp_quirks_of(releases[round % GP_COUNT_OF(releases)], GP_LAST_MICRO);
        gp_options typed = random_options(&seed, &arena), read;
        gp_job job, again;
        if (!gp_options_to_job(&typed, &quirks, &arena, &job)) {
            made++;
            gp_options_from_job(&job, &quirks, round % 3 ? GP_LIKELIEST : GP_FULLEST, &arena,
                                &read);
            const char *refusal = gp_options_to_job(&read, &quirks, &arena, &again);
            if ((refusal || !gp_job_same(&job, &again) || job.flags != again.flags) && lost++ < 20)
                print_error("%u: %s\n  read as %s\n  was %s\n  now %s\n", quirks.release,
                            spell(&typed, &arena), spell(&read, &arena), describe(&job, &arena),
                            refusal ? refusal : describe(&again, &arena));
        }
        gp_arena_free(&arena);
    }
    assert_true(made > 50000);
    assert_int_equal(lost, 0);
}

static int free_arena(void **state)
{
    gp_arena_free(*state);
    return 0;
}

int main(void)
{
    gp_arena arena = {0};
#define TEST(name) cmocka_unit_test_prestate_setup_teardown(name, NULL, free_arena, &arena)
    const struct CMUnitTest tests[] = {
        TEST(options_give_the_job_that_the_client_sends),
        TEST(common_requests_read_back_as_typed),
        TEST(the_other_reading_types_what_may_be_derived),
        TEST(any_job_of_a_client_survives_the_way_back),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
