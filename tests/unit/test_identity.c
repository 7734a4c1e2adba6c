/* The identity cache, over a name service that the test can change, break and hang. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <errno.h>
#include <grp.h>
#include <pwd.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "plugin/common/worker.h"
#include "plugin/users/identity.h"

enum { ADA = 1000, BOB = 1001, STRANGER = 5000, STAFF = 100, HUGE_GROUP = 101, FIRST_EXTRA = 2000 };
enum { HOUR_MS = 3600 * 1000, POLLS = 30000 };

static atomic_bool hangs, is_down;
static atomic_int extra_groups, lookups;
static _Thread_local int own_waits;
static _Atomic uint64_t skipped_ms;

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
int __wrap_getpwuid_r(uid_t, struct passwd *, char *, size_t, struct passwd **);
int __wrap_getgrgid_r(gid_t, struct group *, char *, size_t, struct group **);
int __wrap_getgrouplist(const char *, gid_t, gid_t *, int *);
uint64_t __wrap_worker_now_ms(void), __real_worker_now_ms(void);
bool __wrap_worker_wait(worker *, uint64_t), __real_worker_wait(worker *, uint64_t);
// NOLINTEND(readability-inconsistent-declaration-parameter-name)

int __wrap_getpwuid_r(uid_t uid, struct passwd *user, char *bytes, size_t size,
                      struct passwd **found)
{
    lookups++;
    while (hangs)
        usleep(1000);
    (void)snprintf(bytes, size, "%s", uid == ADA ? "ada" : "bob");
    *user = (struct passwd){.pw_name = bytes, .pw_gid = STAFF};
    *found = !is_down && (uid == ADA || uid == BOB) ? user : NULL;
    return is_down ? EIO : 0;
}

int __wrap_getgrgid_r(gid_t gid, struct group *group, char *bytes, size_t size,
                      struct group **found)
{
    *found = NULL;
    if (gid == HUGE_GROUP && size < 1000000)
        return ERANGE;
    (void)snprintf(bytes, size, "%s", gid == STAFF ? "staff" : "everyone");
    *group = (struct group){.gr_name = bytes};
    *found = gid == STAFF || gid == HUGE_GROUP ? group : NULL;
    return 0;
}

int __wrap_getgrouplist(const char *name, gid_t first, gid_t *gids, int *count)
{
    (void)name;
    int room = *count;
    *count = 1 + extra_groups;
    for (int i = 0; i < *count && i < room; i++)
        gids[i] = i ? (gid_t)(FIRST_EXTRA + i) : first;
    return *count > room ? -1 : *count;
}

uint64_t __wrap_worker_now_ms(void)
{
    return __real_worker_now_ms() + skipped_ms;
}

bool __wrap_worker_wait(worker *self, uint64_t deadline_ms)
{
    own_waits++;
    if (deadline_ms == WORKER_NO_DEADLINE)
        return __real_worker_wait(self, deadline_ms);
    return __real_worker_wait(self, deadline_ms - skipped_ms);
}

static gp_arena arena;

/* "user:group,group", or "" for no answer. */
static const char *find(uint32_t uid, uint32_t gid)
{
    const gp_identity *identity = identity_find(uid, gid, &arena);
    gp_text groups = gp_text_in(&arena);
    for (size_t i = 0; identity && i < identity->groups.count; i++)
        gp_text_add_item(&groups, ",", gp_span_of(identity->groups.items[i]));
    return identity ? gp_format(&arena, "%s:%s", identity->user, gp_text_string(&groups)) : "";
}

/* A loaded machine may make any one answer late. */
static void becomes(uint32_t uid, uint32_t gid, const char *expected)
{
    for (int i = 0; i < POLLS && strcmp(find(uid, gid), expected) != 0; i++)
        usleep(1000);
    assert_string_equal(find(uid, gid), expected);
}

static void await_lookups(int count)
{
    for (int i = 0; i < POLLS && lookups < count; i++)
        usleep(1000);
    assert_int_equal(lookups, count);
}

static int start(void **state)
{
    (void)state;
    hangs = is_down = false;
    extra_groups = lookups = 0;
    skipped_ms = 0;
    return identity_start((identity_config){0}) ? 0 : -1;
}

static int stop_worker(void **state)
{
    (void)state;
    hangs = false;
    skipped_ms = 0;
    identity_stop();
    gp_arena_free(&arena);
    return 0;
}

static void names_the_user_and_each_group_once(void **state)
{
    (void)state;
    extra_groups = 1;
    becomes(ADA, IDENTITY_NO_GID, "ada:staff,2001");
    becomes(ADA, STAFF, "ada:2001,staff");
    becomes(BOB, HUGE_GROUP, "bob:staff,2001,everyone");
    assert_int_equal(lookups, 3);
}

static void an_id_with_no_name_goes_by_its_number(void **state)
{
    (void)state;
    becomes(STRANGER, 77, "5000:77");
    becomes(STRANGER, IDENTITY_NO_GID, "5000:");
}

static void a_user_may_have_thousands_of_groups(void **state)
{
    (void)state;
    extra_groups = 5000;
    const gp_identity *identity = NULL;
    for (int i = 0; i < POLLS && !(identity = identity_find(ADA, STAFF, &arena)); i++)
        usleep(1000);
    assert_int_equal(identity ? identity->groups.count : 0, 5001);
}

static void an_old_answer_serves_until_the_new_one_comes(void **state)
{
    (void)state;
    becomes(ADA, STAFF, "ada:staff");
    hangs = true;
    extra_groups = 1;
    skipped_ms += HOUR_MS;
    own_waits = 0;
    assert_string_equal(find(ADA, STAFF), "ada:staff");
    assert_int_equal(own_waits, 0);
    hangs = false;
    becomes(ADA, STAFF, "ada:2001,staff");
}

static void a_failure_is_no_answer_and_spoils_no_old_one(void **state)
{
    (void)state;
    becomes(ADA, STAFF, "ada:staff");
    is_down = true;
    skipped_ms += HOUR_MS;
    assert_string_equal(find(ADA, STAFF), "ada:staff");
    await_lookups(2);
    assert_string_equal(find(BOB, STAFF), "");
    await_lookups(3);
    assert_string_equal(find(ADA, STAFF), "ada:staff");
    is_down = false;
    becomes(BOB, STAFF, "bob:staff");
}

static void nobody_waits_for_the_worker(void **state)
{
    (void)state;
    hangs = true;
    own_waits = 0;
    assert_string_equal(find(ADA, STAFF), "");
    await_lookups(1);
    for (uint32_t uid = BOB; uid < BOB + 100000; uid++)
        assert_string_equal(find(uid, STAFF), "");
    assert_int_equal(own_waits, 0);
    hangs = false;
    becomes(ADA, STAFF, "ada:staff");
    assert_true(lookups < 10); /* the full cache was emptied, with all that it had queued */
}

static identity_uids ada_and_a_stranger(gp_arena *listing)
{
    identity_uids uids = {0};
    GP_APPEND(listing, &uids, STRANGER);
    GP_APPEND(listing, &uids, ADA);
    return uids;
}

static void an_expected_user_is_known_at_the_first_asking(void **state)
{
    (void)state;
    char name[3];
    identity_stop();
    assert_true(identity_start((identity_config){.list_users = ada_and_a_stranger}));
    /* Ada's first group, then her names, and only then the stranger's first group. */
    for (int i = 0; i < POLLS && lookups < 3; i++)
        usleep(1000);
    hangs = true;
    assert_string_equal(find(ADA, STAFF), "ada:staff");
    assert_true(identity_name(ADA, STAFF, name, sizeof(name)));
    assert_string_equal(name, "ad");
    assert_false(identity_name(BOB, STAFF, name, sizeof(name)));
}

static void names_from_a_client_outrank_the_name_service_and_no_number_stands_in(void **state)
{
    (void)state;
    identity_stop();
    assert_true(identity_start((identity_config){.clients_send_names = true}));
    assert_string_equal(find(STRANGER, 77), "");
    await_lookups(1);
    becomes(ADA, STAFF, "ada:staff");
    assert_string_equal(find(STRANGER, 77), "");

    const char *groups[] = {"lab", "gpu"};
    identity_learn(STRANGER, 77, &(gp_identity){"eve", {groups, 2}}, &arena);
    identity_learn(ADA, STAFF, &(gp_identity){"ada", {groups, 1}}, &arena);
    skipped_ms += HOUR_MS;
    assert_string_equal(find(ADA, STAFF), "ada:lab");
    becomes(BOB, STAFF, "bob:staff");
    assert_string_equal(find(ADA, STAFF), "ada:lab");
    assert_string_equal(find(STRANGER, 77), "eve:lab,gpu");
}

static void a_stuck_worker_holds_up_no_stop_and_serves_the_next_start(void **state)
{
    (void)state;
    hangs = true;
    assert_string_equal(find(ADA, STAFF), "");
    await_lookups(1);
    identity_stop();
    assert_string_equal(find(BOB, STAFF), "");
    assert_true(identity_start((identity_config){0}));
    hangs = false;
    becomes(BOB, STAFF, "bob:staff");
}

int main(void)
{
#define TEST(name) cmocka_unit_test_setup_teardown(name, start, stop_worker)
    const struct CMUnitTest tests[] = {
        TEST(names_the_user_and_each_group_once),
        TEST(an_id_with_no_name_goes_by_its_number),
        TEST(a_user_may_have_thousands_of_groups),
        TEST(an_old_answer_serves_until_the_new_one_comes),
        TEST(a_failure_is_no_answer_and_spoils_no_old_one),
        TEST(nobody_waits_for_the_worker),
        TEST(an_expected_user_is_known_at_the_first_asking),
        TEST(names_from_a_client_outrank_the_name_service_and_no_number_stands_in),
        TEST(a_stuck_worker_holds_up_no_stop_and_serves_the_next_start),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
