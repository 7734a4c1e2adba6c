/* Spans, growing strings, escaping, did-you-mean and the map. */
#include "support.h"

static void spans_compare_whole_and_split_past_empty_items(void **state)
{
    (void)state;
    gp_span rest = gp_span_of(",gpu,, Long ,"), item;
    assert_true(gp_span_next(&rest, ',', &item));
    assert_true(gp_span_is(item, "gpu"));
    assert_false(gp_span_is(item, "gp") || gp_span_is(item, "gpus") || gp_span_is(item, "GPU"));
    assert_false(gp_span_skip(&item, "gpu,"));
    assert_true(gp_span_next(&rest, ',', &item));
    assert_true(gp_span_is_any_case(gp_span_trim(item), "lONG"));
    assert_false(gp_span_next(&rest, ',', &item));
    assert_true(gp_same_text(NULL, ""));
}

static void a_form_fills_each_kind_of_blank_and_reads_no_value_as_a_form(void **state)
{
    (void)state;
    assert_string_equal(
        gp_format(scratch(), "%s %s %ju %u 5%%", "%s", GP_ESCAPED("%n\n"), UINT64_MAX, 0U),
        "%s %n\\x0a 18446744073709551615 0 5%");
}

static const char *escaped(const char *string, size_t limit)
{
    gp_text text = gp_text_in(scratch());
    gp_text_add_escaped(&text, gp_span_of(string), limit);
    return gp_text_string(&text);
}

static void escaping_keeps_letters_and_disarms_the_rest(void **state)
{
    (void)state;
    assert_string_equal(escaped("Z\xc3\xbcrich \xf0\x9f\x98\x80", 64),
                        "Z\xc3\xbcrich \xf0\x9f\x98\x80");
    assert_string_equal(escaped("\"\\\x1b\r", 64), "\\x22\\x5c\\x1b\\x0d");
    assert_string_equal(escaped("\xc2\x85|\xe2\x80\xa8", 64), "\\xc2\\x85|\\xe2\\x80\\xa8");
    assert_string_equal(escaped("\xc0\xaf|\xed\xa0\x80|\xc3", 64),
                        "\\xc0\\xaf|\\xed\\xa0\\x80|\\xc3");
    assert_string_equal(escaped("abc", 3), "abc");
    assert_string_equal(escaped("ab\xc3\xbc!", 3), "ab\xc3\xbc...");
}

static void the_speller_takes_the_first_of_the_nearest(void **state)
{
    (void)state;
    static const char *const names[] = {"rtx_3090", "A100", "v100", "a100_80gb"};
    gp_speller speller = {.typed = gp_span_of("a10")};
    for (size_t i = 0; i < GP_COUNT_OF(names); i++)
        gp_speller_offer(&speller, names[i]);
    assert_string_equal(speller.nearest, "A100");
    assert_int_equal(speller.distance, 1);
    gp_speller_offer(&speller, "a30");
    assert_string_equal(speller.nearest, "A100");
}

static void a_map_keeps_its_entries_as_it_grows(void **state)
{
    (void)state;
    static char values[1000];
    for (int any_case = 0; any_case < 2; any_case++) {
        gp_map map = {.any_case = any_case};
        assert_null(gp_map_find(&map, gp_span_of("key0")));
        for (unsigned i = 0; i < sizeof(values); i++)
            *gp_map_place(&map, scratch(), gp_format(scratch(), "key%u", i)) = &values[i];
        for (unsigned i = 0; i < sizeof(values); i++)
            assert_ptr_equal(gp_map_find(&map, gp_span_of(gp_format(scratch(), "key%u", i))),
                             &values[i]);
        assert_ptr_equal(*gp_map_place(&map, scratch(), "key7"), &values[7]);
        assert_int_equal(map.count, sizeof(values));
        assert_ptr_equal(gp_map_find(&map, gp_span_of("KEY7")), any_case ? &values[7] : NULL);
        assert_null(gp_map_find(&map, gp_span_of("key")));
    }
}

static void an_arena_refuses_a_size_that_overflows(void **state)
{
    (void)state;
    gp_arena arena = {0};
    assert_null(gp_arena_alloc(&arena, SIZE_MAX / 2 + 2, 2));
    assert_true(arena.failed);
    gp_arena_free(&arena);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(spans_compare_whole_and_split_past_empty_items),
        cmocka_unit_test(a_form_fills_each_kind_of_blank_and_reads_no_value_as_a_form),
        cmocka_unit_test(escaping_keeps_letters_and_disarms_the_rest),
        cmocka_unit_test(the_speller_takes_the_first_of_the_nearest),
        cmocka_unit_test(a_map_keeps_its_entries_as_it_grows),
        cmocka_unit_test(an_arena_refuses_a_size_that_overflows),
    };
    return cmocka_run_group_tests_name("text", tests, NULL, NULL);
}
