/* Counts decisions from many threads at once, and words the counts as JSON. */
#include "in_force.h"
#include "state_files.h"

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
gp_span counters_json(gp_arena *arena)
{
    gp_text verdicts = gp_text_in(arena), by_verdict = gp_text_in(arena);
    for (gp_verdict verdict = GP_ACCEPT; verdict <= GP_AUDIT; verdict++) {
        const char *name = gp_verdict_name(verdict), *comma = verdict ? ", " : "";
        gp_text codes = gp_text_in(arena);
        for (gp_code code = 0; code < GP_CODE_COUNT; code++)
            if (counted.codes[verdict][code])
                gp_text_printf(&codes, "%s\"%s\": %ju", codes.length ? ", " : "",
                               gp_code_name(code), counted.codes[verdict][code]);
        gp_text_printf(&verdicts, "%s\"%s\": %ju", comma, name, counted.verdicts[verdict]);
        gp_text_printf(&by_verdict, "%s\"%s\": {%s}", comma, name, gp_text_string(&codes));
    }
    return gp_span_of(
        gp_format(arena, "{\"%s\": %ju, \"%s\": {%s}, \"%s\": {%s}, \"%s\": %ju, \"%s\": %ju}\n",
                  COUNTERS_SINCE, counted.since, COUNTERS_VERDICTS, gp_text_string(&verdicts),
                  COUNTERS_CODES, gp_text_string(&by_verdict), COUNTERS_CALLS, counted.calls,
                  COUNTERS_NANOSECONDS, counted.nanoseconds));
}
