/* Slurm's host lists. */
#include "support.h"

static void assert_expands(const char *list, gp_hosts_status status, const char *expected)
{
    gp_text hosts = gp_text_in(scratch());
    size_t count, words = *expected != '\0';
    GP_EACH_HOST (host, gp_span_of(list))
        gp_text_add_item(&hosts, " ", host->name);
    assert_string_equal(gp_text_string(&hosts), expected);
    for (const char *blank = expected; (blank = strchr(blank, ' ')); blank++)
        words++;
    assert_int_equal(gp_hostlist_count(gp_span_of(list), &count), status);
    assert_int_equal(count, words);
}

static void ranges_expand_in_order_and_keep_their_zeros(void **state)
{
    (void)state;
    assert_expands("", GP_HOSTS_OK, "");
    assert_expands("a, b\tc,,a", GP_HOSTS_OK, "a b c a");
    assert_expands("gpu[08-10,7]", GP_HOSTS_OK, "gpu08 gpu09 gpu10 gpu7");
    assert_expands("n[9-10]-ib,x", GP_HOSTS_OK, "n9-ib n10-ib x");
    assert_expands("r[1-2]n[0-1]", GP_HOSTS_OK, "r1n0 r1n1 r2n0 r2n1");
}

static void a_malformed_list_visits_no_host(void **state)
{
    (void)state;
    static const char *const lists[] = {
        "a,n[1", "a,n1]",  "n[]",      "n[1,]", "n[2-1]",
        "n[a]",  "n[[1]]", "n[1-2-3]", "n[-1]", "n[1234567890123456789]"};
    for (size_t i = 0; i < GP_COUNT_OF(lists); i++)
        assert_expands(lists[i], GP_HOSTS_MALFORMED, "");
}

static void the_limits_hold_to_the_last_host_and_byte(void **state)
{
    (void)state;
    size_t count;
    assert_int_equal(gp_hostlist_count(gp_span_of("r[1-400]n[1-500]"), &count), GP_HOSTS_OK);
    assert_int_equal(count, GP_MAX_HOSTS);
    assert_expands("r[1-400]n[1-500],x", GP_HOSTS_TOO_MANY, "");
    assert_expands("a[1-4294967296]b[1-4294967296]", GP_HOSTS_TOO_MANY, "");

    char stem[GP_MAX_HOST_NAME] = {0};
    memset(stem, 'n', sizeof(stem) - 1);
    assert_expands(gp_format(scratch(), "%s[9]", stem), GP_HOSTS_OK,
                   gp_format(scratch(), "%s9", stem));
    assert_expands(gp_format(scratch(), "%s[9-10]", stem), GP_HOSTS_MALFORMED, "");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(ranges_expand_in_order_and_keep_their_zeros),
        cmocka_unit_test(a_malformed_list_visits_no_host),
        cmocka_unit_test(the_limits_hold_to_the_last_host_and_byte),
    };
    return cmocka_run_group_tests_name("hostlist", tests, NULL, NULL);
}
