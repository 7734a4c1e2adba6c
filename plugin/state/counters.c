/* Counts decisions from many threads at once, and words the counts as JSON. */
#include "counters.h"

#include <stdatomic.h>
#include <time.h>

enum { VERDICT_COUNT = GP_AUDIT + 1, NS_PER_SECOND = 1000000000 };

static struct {
    _Atomic uint64_t calls, nanoseconds, since;
    _Atomic uint64_t verdicts[VERDICT_COUNT], codes[VERDICT_COUNT][GP_CODE_COUNT];
} counted;

void counters_start(void)
{
    /* Some reconfigures start the plugin again without unloading it, and then we count on. */
    if (!counted.since)
        counted.since = (uint64_t)time(NULL);
}

void counters_add_decision(gp_verdict verdict, uint64_t codes)
{
    counted.verdicts[verdict]++;
    for (gp_code code = 0; codes; code++, codes >>= 1)
        if (codes & 1)
            counted.codes[verdict][code]++;
}

uint64_t counters_clock(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * NS_PER_SECOND + (uint64_t)now.tv_nsec;
}

void counters_add_call(uint64_t started)
{
    counted.nanoseconds += counters_clock() - started;
    counted.calls++;
}

uint64_t counters_calls(void)
{
    return counted.calls;
}

/* Every key is a constant of ours, so none needs escaping. */
static void add_count(gp_text *members, const char *key, uint64_t count)
{
    gp_text_printf(members, "%s\"%s\": %ju", members->length ? ", " : "", key, count);
}

static void add_object(gp_text *members, const char *key, const gp_text *object)
{
    gp_text_printf(members, "%s\"%s\": {%s}", members->length ? ", " : "", key,
                   gp_text_string(object));
}

gp_span counters_json(gp_arena *arena)
{
    static const char *const names[] = {
        [GP_ACCEPT] = "accept", [GP_REFUSE] = "refuse", [GP_WARN] = "warn", [GP_AUDIT] = "audit"};
    gp_text all = gp_text_in(arena), verdicts = gp_text_in(arena), by_verdict = gp_text_in(arena);
    for (size_t verdict = 0; verdict < VERDICT_COUNT; verdict++) {
        gp_text codes = gp_text_in(arena);
        for (gp_code code = 0; code < GP_CODE_COUNT; code++)
            if (counted.codes[verdict][code])
                add_count(&codes, gp_code_name(code), counted.codes[verdict][code]);
        add_count(&verdicts, names[verdict], counted.verdicts[verdict]);
        add_object(&by_verdict, names[verdict], &codes);
    }
    add_count(&all, COUNTERS_SINCE, counted.since);
    add_object(&all, COUNTERS_VERDICTS, &verdicts);
    add_object(&all, COUNTERS_CODES, &by_verdict);
    add_count(&all, COUNTERS_CALLS, counted.calls);
    add_count(&all, COUNTERS_NANOSECONDS, counted.nanoseconds);
    return gp_span_of(gp_format(arena, "{%s}\n", gp_text_string(&all)));
}
