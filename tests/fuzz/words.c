/* The small parsers: units, TRES lists, host lists, patterns, and escaping. Each gets all input. */
#include "fuzz.h"

static void check_units(gp_span text, gp_arena *arena)
{
    uint64_t number, again;
    uint32_t minutes, minutes_again;
    gp_text written = gp_text_in(arena);
    if (gp_read_count(text, &number)) {
        gp_text_add_number(&written, number);
        REQUIRE(gp_read_count(gp_span_of(written.bytes), &again) && again == number);
    }
    written = gp_text_in(arena);
    if (gp_read_size(text, &number)) {
        gp_text_add_size(&written, number);
        REQUIRE(gp_read_size(gp_span_of(written.bytes), &again) && again == number);
    }
    written = gp_text_in(arena);
    if (gp_read_minutes(text, &minutes)) {
        gp_text_add_minutes(&written, minutes);
        REQUIRE(gp_read_minutes(gp_span_of(written.bytes), &minutes_again));
        REQUIRE(minutes_again == minutes);
    }
    gp_read_version(text, &number);
    gp_option_read_memory(text, &number);
}

static void check_tres(gp_span list, gp_arena *arena)
{
    for (gp_tres item, again; gp_tres_next(&list, &item);) {
        /* Slurm itself would take the end of a type such as "xgres" for its prefix. */
        if (item.kind != GP_TRES_GPU || memmem(item.type.start, item.type.length, "gres", 4))
            continue;
        gp_text written = gp_text_in(arena);
        gp_tres_add_gpu(&written, item.prefix, item.type, item.count);
        REQUIRE(gp_tres_next(&(gp_span){written.bytes, written.length}, &again));
        REQUIRE(again.kind == GP_TRES_GPU && again.count == item.count);
        REQUIRE(again.type.length == item.type.length);
    }
}

static void check_hosts(gp_span list)
{
    enum { WORTH_VISITING = 2000 };
    size_t counted = 0, visited = 0;
    gp_hosts_status status = gp_hostlist_count(list, &counted);
    if (status == GP_HOSTS_OK && counted > WORTH_VISITING)
        return;
    GP_EACH_HOST (host, list) {
        REQUIRE(host->name.length > 0 && host->name.length <= GP_MAX_HOST_NAME);
        visited++;
    }
    REQUIRE(visited == (status == GP_HOSTS_OK ? counted : 0));
}

/* The first line is the pattern, and the rest is the name. */
static void check_pattern(gp_span text, gp_arena *arena)
{
    gp_span first = gp_span_of(NULL);
    gp_span_next(&text, '\n', &first);
    gp_span_skip(&text, "\n");
    const char *pattern = gp_arena_copy(arena, first.start, first.length);
    const char *name = gp_arena_copy(arena, text.start, text.length);
    bool matches = gp_pattern_matches(pattern, name, false);
    gp_pattern_matches(pattern, name, true);
    REQUIRE(!gp_pattern_is_literal(pattern) || matches == (strcmp(pattern, name) == 0));
    gp_speller_offer(&(gp_speller){.typed = first}, name);
}

static void check_escaping(gp_span text, gp_arena *arena)
{
    gp_text escaped = gp_text_in(arena);
    gp_text_add_escaped(&escaped, text, text.length / 2 + 1);
    const char *string = gp_text_string(&escaped);
    REQUIRE(strlen(string) == escaped.length);
    REQUIRE(fuzz_is_printable(string, false) && !strchr(string, '"'));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    const gp_span text = {(const char *)data, size};
    gp_arena arena = {0};
    check_units(text, &arena);
    check_tres(text, &arena);
    check_hosts(text);
    check_pattern(text, &arena);
    check_escaping(text, &arena);
    gp_arena_free(&arena);
    return 0;
}
