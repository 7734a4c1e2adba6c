/* The reader of sacct's output, and the jobs that `gpu-policy replay` makes of its rows. */
#include "cli/job/job.h"
#include "command.h"
#include "tests/unit/sample.h"

static gp_policy *policy;
static bool reads_runs;

static void read_history(cli_input *input)
{
    sacct_reader reader = {.input = input, .arena = &cli_arena, .reads_runs = reads_runs};
    past_judge judge = past_judge_for(policy);
    for (sacct_row row; sacct_next(&reader, &row);) {
        past_job job;
        past_job_judge(&judge, &row, &cli_arena, &job);
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    if (!policy)
        policy = sample_policy(SAMPLE_POLICY);
    reads_runs = memmem(data, size, "NodeList", 8);
    fuzz_read(read_history, (gp_span){(const char *)data, size});
    return 0;
}
