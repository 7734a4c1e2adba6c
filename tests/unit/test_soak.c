/*
 * Threads decide while the policy is saved anew. Each job meets one whole policy, and memory stays
 * flat. `make soak` gives the two counts as arguments; without them it is a short run.
 */
#include "watched.h"

#include <setjmp.h>

#include <cmocka.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "heap.h"
#include "plugin/users/identity.h"
#include "sample.h"

enum { THREADS = 3, STAGES = 10, MOST_JOBS = 128 };
enum { SLACK_BYTES = 8 << 10 }; /* for a longer number in the policy, and for malloc's rounding */

static unsigned long decisions = 10000, reloads = 50;
static gp_span sample;
static gp_job jobs[MOST_JOBS];
static size_t job_count;
static atomic_long decisions_left;
static atomic_ulong mixed_answers;
static atomic_bool reloading;

static const gp_identity *our_identity(void *arena)
{
    return identity_find(getuid(), getgid(), arena);
}

/* The sample, with its help and a last rule's message both set to the number. */
static void save_policy(unsigned number)
{
    gp_arena arena = {0};
    gp_text text = gp_text_in(&arena);
    const char *help = strstr(sample.start, "https:"), *end = strrchr(sample.start, ']');
    const char *after_help = strchr(help, '"');
    gp_text_add_span(&text, (gp_span){sample.start, (size_t)(help - sample.start)});
    gp_text_printf(&text, "policy %u", number);
    gp_text_add_span(&text, (gp_span){after_help, (size_t)(end - after_help)});
    gp_text_printf(&text, ", {\"message\": \"policy %u\"}]}", number);
    watched_save(WATCHED_POLICY, text.bytes);
    gp_arena_free(&arena);
}

static void decide_once(const gp_job *job)
{
    gp_arena arena = {0};
    gp_site site = sample_site(2411);
    site.identity = our_identity;
    site.context = &arena;
    gp_decision decision;
    gp_text line = gp_text_in(&arena);
    policy_lease lease = policy_cache_acquire();
    gp_decide(lease.policy, &site, job, &arena, &decision);
    const char *help = strstr(gp_decision_message(&decision), "Help: ");
    gp_text_add_decision(&line, &decision);
    if (help && decision.site_message &&
        strcmp(help + strlen("Help: "), decision.site_message) != 0)
        mixed_answers++;
    policy_cache_release(&lease);
    gp_arena_free(&arena);
}

static void *keep_deciding(void *unused)
{
    for (size_t turn = 0; atomic_fetch_sub(&decisions_left, 1) > 0 || reloading; turn++)
        decide_once(&jobs[turn % job_count]);
    return unused;
}

static void reload(void)
{
    static unsigned number;
    char name[32];
    (void)snprintf(name, sizeof(name), "policy %u", ++number);
    save_policy(number);
    for (int i = 0; i < 120000 && strcmp(watched_in_force(), name) != 0; i++)
        usleep(500);
    assert_string_equal(watched_in_force(), name);
}

/* Returns how many decisions were made; the threads go on for as long as the reloads do. */
static unsigned long run_stage(void)
{
    pthread_t threads[THREADS];
    decisions_left = (long)(decisions / STAGES);
    reloading = true;
    for (size_t i = 0; i < THREADS; i++)
        assert_int_equal(pthread_create(&threads[i], NULL, keep_deciding, NULL), 0);
    for (unsigned long i = 0; i < reloads / STAGES; i++)
        reload();
    reloading = false;
    for (size_t i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
    return decisions / STAGES - decisions_left - THREADS;
}

static unsigned long resident_kib(void)
{
    char figures[128] = "0 0";
    FILE *file = fopen("/proc/self/statm", "r");
    assert_true(file && fgets(figures, sizeof(figures), file) && fclose(file) == 0);
    return strtoul(strchr(figures, ' '), NULL, 10) * (unsigned long)getpagesize() / 1024;
}

static void jobs_meet_whole_policies_and_memory_stays_flat(void **state)
{
    (void)state;
    size_t bytes_before = heap_live_bytes;
    save_policy(0);
    watched_start();
    assert_true(identity_start((identity_config){0}));
    size_t first_bytes = 0;
    unsigned long made = 0;
    for (unsigned stage = 1; stage <= STAGES; stage++) {
        made += run_stage();
        watched_hold();
        size_t bytes = heap_live_bytes;
        watched_settle();
        first_bytes = first_bytes ? first_bytes : bytes;
        printf("%8lu decisions, %4lu reloads: %zu bytes of heap, %lu KiB resident\n", made,
               reloads / STAGES * stage, bytes, resident_kib());
        assert_true(bytes <= first_bytes + SLACK_BYTES);
    }
    identity_stop();
    policy_cache_stop();
    assert_int_equal(heap_live_bytes, bytes_before);
    assert_int_equal(mixed_answers, 0);
}

int main(int count, char **arguments)
{
    if (count == 3) {
        decisions = strtoul(arguments[1], NULL, 10);
        reloads = strtoul(arguments[2], NULL, 10);
    }
    heap_count_jansson();
    gp_arena arena = {0};
    const gp_site site = sample_site(2411);
    sample = sample_file(SAMPLE_POLICY, &arena);
    gp_span requests = sample_file(SAMPLE_REQUESTS, &arena);
    for (gp_span words; job_count < MOST_JOBS && gp_span_next(&requests, '\n', &words);)
        job_count += sample_job(words, &site.quirks, &arena, &jobs[job_count]);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup_teardown(jobs_meet_whole_policies_and_memory_stays_flat,
                                        watched_enter, watched_leave),
    };
    int failed = cmocka_run_group_tests(tests, NULL, NULL);
    gp_arena_free(&arena);
    return failed;
}
