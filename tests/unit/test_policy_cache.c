/* The life of a policy, with real files and the real watcher thread. */
#include "watched.h"

#include <setjmp.h>

#include <cmocka.h>
#include <dirent.h>
#include <jansson.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static const char broken[] = "{\"version\": 1,\n  \"node_types\": }";

static void start_with(const char *name)
{
    watched_save(WATCHED_POLICY, watched_policy(name));
    watched_start();
    assert_string_equal(watched_in_force(), name);
}

static void settles_on(const char *name)
{
    watched_settle();
    assert_string_equal(watched_in_force(), name);
}

/* A field of the status file, as JSON. */
static const char *status(const char *field)
{
    static char value[2048];
    json_t *object = json_load_file(WATCHED_STATUS, 0, NULL);
    value[json_dumpb(json_object_get(object, field), value, sizeof(value) - 1, JSON_ENCODE_ANY)] =
        0;
    json_decref(object);
    return value;
}

static void a_load_is_logged_kept_and_reported(void **state)
{
    (void)state;
    start_with("one");
    watched_settle();
    gp_arena arena = {0};
    gp_span kept;
    assert_null(gp_file_read(WATCHED_KEPT, &arena, &kept));
    assert_true(gp_span_is(kept, watched_policy("one")));
    const char *checksum = gp_format(&arena, "%u", gp_checksum(kept));
    assert_int_equal(
        watched_logged(gp_format(&arena, "loaded gpu_policy.json, checksum %s", checksum)), 1);
    assert_int_equal(watched_logged(""), 1);
    assert_string_equal(status(STATUS_CHECKSUM), checksum);
    assert_string_equal(status(STATUS_SOURCE), "\"file\"");
    assert_string_equal(status(STATUS_FILE_ERROR), "null");
    assert_string_equal(status(STATUS_VERSION), "1");
    gp_arena_free(&arena);
}

static void a_save_in_place_is_seen_though_size_and_time_are_the_same(void **state)
{
    (void)state;
    start_with("one");
    struct stat before;
    assert_int_equal(stat(WATCHED_POLICY, &before), 0);
    FILE *file = fopen(WATCHED_POLICY, "r+");
    assert_true(file && fputs(watched_policy("two"), file) >= 0 && fflush(file) == 0);
    assert_int_equal(futimens(fileno(file), (struct timespec[]){before.st_atim, before.st_mtim}),
                     0);
    assert_int_equal(fclose(file), 0);
    settles_on("two");
}

static void a_bad_file_is_reported_once_and_replaces_nothing(void **state)
{
    (void)state;
    start_with("one");
    watched_save(WATCHED_POLICY, broken);
    settles_on("one");
    settles_on("one");
    assert_int_equal(watched_logged("error: gpu_policy.json:2:"), 1);
    assert_non_null(strstr(status(STATUS_FILE_ERROR), "gpu_policy.json:2:"));
    assert_string_equal(status(STATUS_LOAD_ERRORS), "1");

    watched_save(WATCHED_POLICY, watched_policy("one"));
    settles_on("one");
    assert_string_equal(status(STATUS_FILE_ERROR), "null");
}

static void nothing_else_in_its_place_replaces_a_policy(void **state)
{
    (void)state;
    start_with("one");
    assert_int_equal(unlink(WATCHED_POLICY), 0);
    settles_on("one");
    assert_int_equal(watched_logged("No such file"), 1);
    assert_int_equal(mkfifo(WATCHED_POLICY, 0600), 0);
    settles_on("one");
    assert_int_equal(watched_logged("not a regular file"), 1);
    assert_true(unlink(WATCHED_POLICY) == 0 && mkdir(WATCHED_POLICY, 0700) == 0);
    settles_on("one");
    assert_int_equal(watched_logged("a folder"), 1);
    assert_true(rmdir(WATCHED_POLICY) == 0 && symlink("target", WATCHED_POLICY) == 0);
    watched_save("target", "");
    settles_on("one");
    watched_save("target", watched_policy("two"));
    settles_on("two");
}

static void jobs_pass_until_a_first_policy_even_across_restarts(void **state)
{
    (void)state;
    for (int start = 0; start < 2; start++) {
        watched_start();
        settles_on("(none)");
        assert_int_equal(watched_logged("all jobs pass"), 1);
        assert_int_equal(watched_logged(""), 1);
        assert_string_equal(status(STATUS_CHECKSUM), "null");
    }
    watched_save(WATCHED_POLICY, watched_policy("one"));
    settles_on("one");
}

static void the_kept_copy_outlasts_a_restart(void **state)
{
    (void)state;
    start_with("one");
    watched_save(WATCHED_POLICY, broken);
    watched_start();
    assert_string_equal(watched_in_force(), "one");
    assert_string_equal(status(STATUS_SOURCE), "\"kept\"");
}

static void a_lost_policy_is_never_taken_for_a_first_install(void **state)
{
    (void)state;
    start_with("one");
    watched_save(WATCHED_POLICY, broken);
    watched_save(WATCHED_KEPT, broken);
    watched_start();
    settles_on("(lost)");
    assert_int_equal(watched_logged("cannot use the kept copy"), 1);
    assert_int_equal(watched_logged("GPU jobs are refused"), 1);

    assert_int_equal(unlink(WATCHED_KEPT), 0);
    watched_start();
    settles_on("(lost)");
    policy_cache_stop();
    watched_save(WATCHED_STATUS, "{\"version\": 2, \"source\": \"a later release's\"}");
    watched_start();
    settles_on("(lost)");
}

static void a_standby_follows_the_kept_copy_and_writes_once_in_control(void **state)
{
    (void)state;
    watched_is_standby = true;
    watched_start();
    watched_save(WATCHED_KEPT, watched_policy("one"));
    settles_on("one");
    watched_save(WATCHED_KEPT, watched_policy("two"));
    settles_on("two");
    assert_int_not_equal(access(WATCHED_STATUS, F_OK), 0);
    watched_is_standby = false;
    settles_on("two");
    assert_string_equal(status(STATUS_SOURCE), "\"kept\"");
}

static void a_failed_write_spoils_nothing_and_is_made_good(void **state)
{
    (void)state;
    start_with("one");
    assert_int_equal(mkdir(WATCHED_KEPT ".new", 0700), 0);
    assert_int_equal(mkdir(WATCHED_STATUS ".new", 0700), 0);
    watched_save(WATCHED_POLICY, watched_policy("two"));
    settles_on("two");
    assert_string_not_equal(status(STATUS_KEPT_ERROR), "null");
    watched_save(WATCHED_POLICY, broken);
    settles_on("two"); /* and not the older kept copy */
    assert_int_equal(watched_logged("cannot write"), 1);

    assert_int_equal(rmdir(WATCHED_KEPT ".new"), 0);
    watched_settle();
    assert_string_equal(status(STATUS_KEPT_ERROR), "null");
    watched_start();
    assert_string_equal(watched_in_force(), "two");
}

static void a_lease_outlives_a_reload(void **state)
{
    (void)state;
    start_with("one");
    policy_lease lease = policy_cache_acquire();
    watched_save(WATCHED_POLICY, watched_policy("two"));
    for (int i = 0; i < 60000 && strcmp(watched_in_force(), "two") != 0; i++)
        usleep(1000);
    bool whole = strcmp(lease.policy->help, "one") == 0;
    policy_cache_release(&lease);
    assert_true(whole);
    assert_string_equal(watched_in_force(), "two");
}

static const char small_cluster[] =
    "NodeName=n1 CPUs=8 Gres=gpu:a100:4\nPartitionName=p Nodes=n1\n";

static uint32_t cpus_in_force(void)
{
    policy_lease lease = policy_cache_acquire();
    uint32_t cpus = lease.policy ? lease.policy->node_types[0].cpus : 0;
    policy_cache_release(&lease);
    return cpus;
}

static void offer(const char *cluster)
{
    assert_true(policy_cache_offer_cluster(cluster));
    watched_settle();
}

static void the_cluster_outlasts_a_reload_and_a_restart_and_drift_is_told_once(void **state)
{
    (void)state;
    start_with("one");
    assert_int_equal(cpus_in_force(), 16);
    offer(small_cluster);
    assert_int_equal(cpus_in_force(), 8);
    watched_save(WATCHED_POLICY, watched_policy("two"));
    settles_on("two");
    offer(small_cluster);
    assert_int_equal(cpus_in_force(), 8);
    assert_int_equal(watched_logged("drift node=n1 node_type=n key=cpus policy=16 cluster=8"), 1);

    watched_start();
    assert_int_equal(cpus_in_force(), 8);
    policy_cache_stop();
    watched_save(WATCHED_CLUSTER, "damaged");
    watched_start();
    assert_int_equal(cpus_in_force(), 16);
}

static void a_policy_with_nothing_but_discover_waits_for_the_cluster(void **state)
{
    (void)state;
    watched_save(WATCHED_POLICY, "{\"version\": 1, \"discover\": true, \"help\": \"all\"}");
    watched_start();
    settles_on("(none)");
    assert_int_equal(watched_logged("yet to describe"), 1);
    offer(small_cluster);
    assert_string_equal(watched_in_force(), "all");
    assert_string_equal(status(STATUS_FILE_ERROR), "null");
    assert_string_equal(status(STATUS_LOAD_ERRORS), "0");
}

static bool awaits_cluster(void)
{
    policy_lease lease = policy_cache_acquire();
    policy_cache_release(&lease);
    return lease.awaits_cluster;
}

static void jobs_wait_for_the_cluster_unless_it_was_saved_whole(void **state)
{
    (void)state;
    static const char *const damaged[] = {"", "damaged\n", "NodeName=n1 CPUs=8\n",
                                          "NodeName=n1 CPUs=8\nPartitionName=p Nodes=n"};
    watched_start();
    assert_false(awaits_cluster()); /* with no policy, there is nothing to wait for */
    start_with("one");
    for (size_t i = 0; i < GP_COUNT_OF(damaged); i++) {
        policy_cache_stop();
        watched_save(WATCHED_CLUSTER, damaged[i]);
        watched_start();
        assert_true(awaits_cluster());
        offer(small_cluster);
        assert_false(awaits_cluster());
    }
    watched_start();
    assert_false(awaits_cluster());
}

static void settle_for_long(void)
{
    for (int i = 0; i < 4; i++)
        watched_settle();
}

static void a_backup_with_another_policy_is_told_of_until_it_catches_up(void **state)
{
    (void)state;
    watched_controllers = 2;
    watched_save("state/gpu_policy.backup1.json", "{\"host\": \"spare\", \"checksum\": 7}");
    start_with("one");
    settle_for_long();
    assert_int_equal(watched_logged("drift node=spare key=policy"), 1);
    assert_string_equal(status(STATUS_STALE_BACKUPS), "[{\"host\": \"spare\", \"checksum\": 7}]");

    char same[64];
    (void)snprintf(same, sizeof(same), "{\"host\": \"spare\", \"checksum\": %u}",
                   gp_checksum(gp_span_of(watched_policy("one"))));
    watched_save("state/gpu_policy.backup1.json", same);
    watched_settle();
    assert_string_equal(status(STATUS_STALE_BACKUPS), "[]");
}

static int entries_of(const char *path)
{
    int count = 0;
    DIR *folder = opendir(path);
    while (folder && readdir(folder))
        count++;
    return folder && closedir(folder) == 0 ? count : -1;
}

static void no_thread_or_descriptor_outlives_a_stop(void **state)
{
    (void)state;
    start_with("one");
    int threads = entries_of("/proc/self/task") - 1;
    policy_cache_stop();
    int descriptors = entries_of("/proc/self/fd");
    for (int i = 0; i < 10; i++)
        start_with("one");
    policy_cache_stop();
    policy_cache_stop();
    /* The kernel lists a joined thread for a moment longer. */
    for (int i = 0; i < 60000 && entries_of("/proc/self/task") > threads; i++)
        usleep(1000);
    assert_true(threads > 0 && entries_of("/proc/self/task") <= threads);
    assert_int_equal(entries_of("/proc/self/fd"), descriptors);
}

/*
 * slurmctld blocks its signals and collects them with sigwait; a thread of ours would die of one.
 */
static void the_watcher_takes_no_signal(void **state)
{
    (void)state;
    start_with("one");
    sigset_t hangup;
    sigemptyset(&hangup);
    sigaddset(&hangup, SIGHUP);
    assert_int_equal(pthread_sigmask(SIG_BLOCK, &hangup, NULL), 0);
    assert_int_equal(kill(getpid(), SIGHUP), 0);
    watched_settle();
    assert_int_equal(sigwaitinfo(&hangup, NULL), SIGHUP);
}

int main(void)
{
#define TEST(name) cmocka_unit_test_setup_teardown(name, watched_enter, watched_leave)
    const struct CMUnitTest tests[] = {
        TEST(a_load_is_logged_kept_and_reported),
        TEST(a_save_in_place_is_seen_though_size_and_time_are_the_same),
        TEST(a_bad_file_is_reported_once_and_replaces_nothing),
        TEST(nothing_else_in_its_place_replaces_a_policy),
        TEST(jobs_pass_until_a_first_policy_even_across_restarts),
        TEST(the_kept_copy_outlasts_a_restart),
        TEST(a_lost_policy_is_never_taken_for_a_first_install),
        TEST(a_standby_follows_the_kept_copy_and_writes_once_in_control),
        TEST(a_failed_write_spoils_nothing_and_is_made_good),
        TEST(a_lease_outlives_a_reload),
        TEST(the_cluster_outlasts_a_reload_and_a_restart_and_drift_is_told_once),
        TEST(a_policy_with_nothing_but_discover_waits_for_the_cluster),
        TEST(jobs_wait_for_the_cluster_unless_it_was_saved_whole),
        TEST(a_backup_with_another_policy_is_told_of_until_it_catches_up),
        TEST(no_thread_or_descriptor_outlives_a_stop),
        TEST(the_watcher_takes_no_signal),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
