/* The reader of sacct's output, and the jobs that `gpu-policy replay` makes of its rows. */
#include <string.h>

#include "cli/job/past.h"
#include "fuzz.h"
#include "tests/unit/sample.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static gp_policy *policy;
    if (!policy)
        policy = sample_policy(SAMPLE_POLICY);

    gp_arena arena = {0};
    cli_input input = cli_input_over("history", (gp_span){(const char *)data, size});
    sacct_reader reader = {.input = &input,
                           .reads_runs = memmem(data, size, "NodeList", 8) != NULL};
    past_judge past = {.policy = policy, .arena = &arena};
    for (sacct_row row; sacct_next(&reader, &arena, &row);) {
        past_job job;
        past_job_judge(&past, &row, &arena, &job);
    }
    REQUIRE(!input.error || fuzz_is_printable(input.error, false));
    cli_input_discard(&input);
    gp_arena_free(&arena);
    return 0;
}
