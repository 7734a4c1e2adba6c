/* The reader of slurmctld's log behind `gpu-policy report`. */
#include "cli/report/log.h"
#include "command.h"

static bool lies_in(gp_span part, gp_span line)
{
    return !part.length ||
           (part.start >= line.start && part.start + part.length <= line.start + line.length);
}

static void read_log(cli_input *input)
{
    input->forgives_nul = true;
    for (gp_span line; cli_input_line(input, &line);) {
        log_decision found;
        if (!log_read_line(line, &found))
            continue;
        const gp_span parts[] = {found.user, found.uid,   found.codes, found.request,
                                 found.rule, found.limit, found.name,  found.day};
        for (size_t i = 0; i < GP_COUNT_OF(parts); i++)
            REQUIRE(lies_in(parts[i], line));
        REQUIRE(found.outcome < CLI_OUTCOME_COUNT);
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    const gp_span text = {(const char *)data, size};
    log_read_line(text, &(log_decision){0}); /* unlike a line, this ends where its memory does */
    fuzz_read(read_log, text);
    return 0;
}
