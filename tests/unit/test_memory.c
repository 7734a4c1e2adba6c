/*
 * Each allocation of a load, a reload and a decision fails in turn: first alone, and then with all
 * that follow it. Arenas are built to call malloc for every item, so that none is left out.
 */
#include "watched.h"

#include <setjmp.h>

#include <cmocka.h>
#include <string.h>

#include "cli/lint/linter.h"
#include "heap.h"
#include "sample.h"

static gp_policy *site_policy;
static gp_span site_bytes, requests;

static void load_site(void *unused)
{
    (void)unused;
    gp_findings findings = {0};
    gp_policy *policy = gp_policy_load(site_bytes.start, site_bytes.length, &findings);
    assert_int_equal(heap_has_failed(), !policy);
    assert_true(policy || findings.arena.failed);
    gp_findings_free(&findings);
    gp_policy_free(policy);
}

static void a_load_gives_a_whole_policy_or_blames_memory(void **state)
{
    (void)state;
    assert_true(heap_fail_each(load_site, NULL) > 100);
}

static void load_bad_policy(void *bytes)
{
    gp_findings findings = {0};
    assert_null(gp_policy_load(bytes, strlen(bytes), &findings));
    assert_int_equal(heap_has_failed(), findings.arena.failed);
    gp_findings_free(&findings);
}

static void a_bad_policy_never_loads_for_want_of_room_for_its_errors(void **state)
{
    (void)state;
    static char bad[][160] = {
        "{\"version\": 1, \"node_types\": }",
        "{\"version\": 1, \"version\": 1, \"node_types\": {\"n\": {\"gpus\": {\"a\": 1}}}}",
        "{\"version\": 1, \"node_types\": {\"n\": {\"gpus\": {\"a\": 1}, \"cpu\": 4}},"
        " \"rules\": [{\"when\": {\"model\": \"b\"}, \"max_time\": \"soon\"}]}",
    };
    for (size_t i = 0; i < GP_COUNT_OF(bad); i++)
        assert_true(heap_fail_each(load_bad_policy, bad[i]) > 0);
}

static void lint_site(void *unused)
{
    (void)unused;
    gp_findings findings = {0};
    gp_policy_lint(site_policy, &findings);
    assert_int_equal(heap_has_failed(), findings.arena.failed);
    gp_findings_free(&findings);
}

static void the_linter_says_when_warnings_are_missing(void **state)
{
    (void)state;
    assert_true(heap_fail_each(lint_site, NULL) > 0);
}

static void decide_and_tell(void *job)
{
    const gp_site site = sample_site(2411);
    gp_arena arena = {0};
    gp_decision decision;
    gp_decide(site_policy, &site, job, &arena, &decision);
    if (!arena.failed) {
        gp_text line = gp_text_in(&arena);
        assert_non_null(gp_decision_message(&decision));
        gp_text_add_decision(&line, &decision);
    }
    assert_int_equal(heap_has_failed(), arena.failed);
    gp_arena_free(&arena);
}

static void a_decision_is_void_after_any_failure(void **state)
{
    (void)state;
    const gp_site site = sample_site(2411);
    gp_arena arena = {0};
    size_t failures = 0;
    for (gp_span rest = requests, words; gp_span_next(&rest, '\n', &words);) {
        gp_job job;
        assert_true(sample_job(words, &site.quirks, &arena, &job));
        failures += heap_fail_each(decide_and_tell, &job);
    }
    assert_true(failures > 1000);
    gp_arena_free(&arena);
}

static void adopt_and_save(void *unused)
{
    (void)unused;
    static const char json[] =
        "{\"version\": 1, \"discover\": true, \"node_types\": {"
        "\"listed\": {\"hosts\": \"n[1-2,9]\", \"memory_by_gpu_count\": [\"1G\", \"2G\"]},"
        "\"plain\": {\"gpus\": {\"b\": 4}, \"cpus\": 64, \"partitions\": \"gone\"}}}";
    static const char text[] = "NodeName=n[1-3] CPUs=8 RealMemory=2000 Gres=gpu:a:2 Features=x\n"
                               "NodeName=n4 CPUs=8 Gres=gpu:b:4\n"
                               "PartitionName=p Nodes=n[1-5]\nPartitionName=q Nodes=n2\n"
                               "ReservationName=r Nodes=n1\n";
    gp_findings findings = {0};
    gp_policy *policy = gp_policy_load(json, strlen(json), &findings);
    gp_findings_free(&findings);
    if (!policy)
        return;
    const char *why;
    const gp_cluster *cluster = gp_cluster_read(gp_span_of(text), &policy->arena, &why);
    bool is_whole = cluster && gp_policy_adopt_cluster(policy, cluster);
    assert_int_equal(is_whole, !heap_has_failed());
    if (is_whole) {
        assert_int_equal(policy->node_type_count, 4);
        gp_text saved = gp_text_in(&policy->arena);
        gp_text_add_cluster(&saved, cluster);
    }
    gp_policy_free(policy);
}

static void a_cluster_is_adopted_whole_or_not_at_all(void **state)
{
    (void)state;
    assert_true(heap_fail_each(adopt_and_save, NULL) > 100);
}

static void start_on_new_file(void *unused)
{
    (void)unused;
    watched_start();
    const char *in_force = watched_in_force();
    if (strcmp(in_force, "old") != 0 && strcmp(in_force, "(lost)") != 0)
        assert_string_equal(in_force, "new");
    heap_pause();
    watched_settle();
    assert_string_equal(watched_in_force(), "new");
    policy_cache_stop();
    watched_save(WATCHED_KEPT, watched_policy("old"));
}

static void a_start_never_opens_the_gate_and_recovers(void **state)
{
    (void)state;
    watched_save(WATCHED_KEPT, watched_policy("old"));
    watched_save(WATCHED_POLICY, watched_policy("new"));
    assert_true(heap_fail_each(start_on_new_file, NULL) > 10);
}

static void reload(void *unused)
{
    (void)unused;
    heap_pause();
    watched_save(WATCHED_POLICY, watched_policy("old"));
    watched_start();
    watched_hold();
    watched_save(WATCHED_POLICY, watched_policy("new"));
    heap_resume();
    watched_look_once();
    heap_pause();
    assert_string_equal(watched_in_force(), heap_has_failed() ? "old" : "new");
    watched_settle();
    assert_string_equal(watched_in_force(), "new");
    policy_cache_stop();
}

static void a_reload_leaves_the_old_policy_and_is_tried_again(void **state)
{
    (void)state;
    assert_true(heap_fail_each(reload, NULL) > 10);
}

int main(void)
{
    gp_arena arena = {0};
    site_bytes = sample_file(SAMPLE_POLICY, &arena);
    requests = sample_file(SAMPLE_REQUESTS, &arena);
    site_policy = sample_policy(SAMPLE_POLICY);
#define WATCHED_TEST(name) cmocka_unit_test_setup_teardown(name, watched_enter, watched_leave)
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_load_gives_a_whole_policy_or_blames_memory),
        cmocka_unit_test(a_bad_policy_never_loads_for_want_of_room_for_its_errors),
        cmocka_unit_test(the_linter_says_when_warnings_are_missing),
        cmocka_unit_test(a_decision_is_void_after_any_failure),
        cmocka_unit_test(a_cluster_is_adopted_whole_or_not_at_all),
        WATCHED_TEST(a_start_never_opens_the_gate_and_recovers),
        WATCHED_TEST(a_reload_leaves_the_old_policy_and_is_tried_again),
    };
    int failed = cmocka_run_group_tests(tests, NULL, NULL);
    gp_policy_free(site_policy);
    gp_arena_free(&arena);
    return failed;
}
