/*
 * Each tests/policies/KIND/NAME.json against the findings in NAME.expected. The kinds are syntax,
 * values (which the JSON Schema refuses too), meaning (which it cannot see) and warnings.
 */
#include "support.h"

static const char *file_name(const char *path)
{
    return strrchr(path, '/') + 1;
}

static void each_policy_gets_its_expected_findings(void **state)
{
    (void)state;
    gp_names paths = files_like("tests/policies/*/*.json");
    size_t wrong = 0;
    for (size_t i = 0; i < paths.count; i++) {
        const char *path = paths.items[i];
        const char *stem = gp_arena_copy(scratch(), path, strlen(path) - strlen(".json"));
        gp_span expected = contents_of(gp_format(scratch(), "%s.expected", stem));
        const char *found = findings_in(contents_of(path), file_name(path));
        if (gp_span_is(expected, found))
            continue;
        print_error("%s.expected differs from what was found:\n%s", stem, found);
        wrong++;
    }
    assert_int_equal(wrong, 0);
}

static gp_span resaved(gp_span bytes, const char *mark, const char *line_end)
{
    gp_text text = gp_text_in(scratch());
    gp_text_add(&text, mark);
    for (const char *at = bytes.start; at < bytes.start + bytes.length; at++)
        gp_text_add_span(&text, *at == '\n' ? gp_span_of(line_end) : (gp_span){at, 1});
    return (gp_span){gp_text_string(&text), text.length};
}

static void a_byte_order_mark_and_other_line_ends_change_nothing(void **state)
{
    (void)state;
    gp_names paths = files_like("tests/policies/*/*.json");
    for (size_t i = 0; i < paths.count; i++) {
        gp_span bytes = contents_of(paths.items[i]);
        if (strstr(paths.items[i], "utf-16"))
            continue;
        const char *plain = findings_in(bytes, paths.items[i]);
        assert_string_equal(findings_in(resaved(bytes, "\xef\xbb\xbf", "\r\n"), paths.items[i]),
                            plain);
        assert_string_equal(findings_in(resaved(bytes, "", "\r"), paths.items[i]), plain);
    }
}

static void the_examples_have_only_the_warning_that_a_driver_change_earns(void **state)
{
    (void)state;
    gp_names paths = files_like("examples/*.json");
    for (size_t i = 0; i < paths.count; i++) {
        const char *found = findings_in(contents_of(paths.items[i]), "");
        if (strstr(paths.items[i], "mixed-fleet")) {
            assert_non_null(strstr(found, "warning: models.rtx_2080_ti: Slurm knows it as"));
            found = strchr(found, '\n') + 1;
        }
        assert_string_equal(found, "");
    }
}

static void every_half_written_file_is_refused(void **state)
{
    (void)state;
    gp_span whole = gp_span_trim(contents_of("examples/nvlink-pairs.json"));
    for (size_t length = 1; length < whole.length; length++) {
        const char *found = findings_in((gp_span){whole.start, length}, "");
        if (!strstr(found, "the file ends too early"))
            fail_msg("after %zu bytes: %s", length, found);
    }
}

static void a_damaged_file_gets_findings_that_are_safe_to_print(void **state)
{
    (void)state;
    static const char marks[] = "\"\\{}[],:*-.09aG \n\x1b\xff";
    gp_names paths = files_like("examples/*.json");
    uint64_t seed = 1;
    for (size_t round = 0; round < 2000; round++) {
        gp_span whole = contents_of(paths.items[round % paths.count]);
        char *bytes = gp_arena_copy(scratch(), whole.start, whole.length);
        for (size_t changes = 1 + random_below(&seed, 2); changes; changes--)
            bytes[random_below(&seed, whole.length)] = marks[random_below(&seed, sizeof(marks))];
        gp_span lines = gp_span_of(findings_in((gp_span){bytes, whole.length}, "file"));
        for (gp_span line; gp_span_next(&lines, '\n', &line);) {
            assert_true(gp_span_skip(&line, "file:"));
            for (size_t i = 0; i < line.length; i++)
                assert_true(line.start[i] >= ' ' && line.start[i] <= '~');
        }
    }
}

static void a_flood_of_errors_is_cut_short_and_says_so(void **state)
{
    (void)state;
    gp_text json = gp_text_in(scratch());
    gp_text_add(&json, "{\"version\": 1");
    for (unsigned i = 0; i < 2 * GP_MAX_FINDINGS; i++)
        gp_text_printf(&json, ", \"key%u\": 1", i);
    gp_text_add(&json, "}");
    gp_findings findings = {0};
    assert_null(gp_policy_load(json.bytes, json.length, &findings));
    assert_int_equal(findings.count, GP_MAX_FINDINGS + 1);
    assert_string_equal(findings.items[0].key, "key0");
    assert_string_equal(findings.items[GP_MAX_FINDINGS].text, "there are more; fix these first");
    gp_findings_free(&findings);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_policy_gets_its_expected_findings),
        cmocka_unit_test(a_byte_order_mark_and_other_line_ends_change_nothing),
        cmocka_unit_test(the_examples_have_only_the_warning_that_a_driver_change_earns),
        cmocka_unit_test(every_half_written_file_is_refused),
        cmocka_unit_test(a_damaged_file_gets_findings_that_are_safe_to_print),
        cmocka_unit_test(a_flood_of_errors_is_cut_short_and_says_so),
    };
    return cmocka_run_group_tests_name("findings", tests, NULL, NULL);
}
