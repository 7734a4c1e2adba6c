/* The command's readers of requests: text in any encoding, case files and batch scripts. */
#include "cli/test/case_file.h"
#include "command.h"

static void make_job(const cli_request *request)
{
    gp_job job;
    const char *error = cli_request_job(request, &job);
    REQUIRE(!error || fuzz_is_printable(error, false));
}

static void read_cases(cli_input *input)
{
    cli_cases cases = cli_cases_read(input);
    GP_EACH_OF (test, cases.items, cases.count)
        if (!test->is_update)
            make_job(&test->request);
}

static uint32_t release;

static void read_script(cli_input *input)
{
    cli_script script = cli_script_read(input, release);
    cli_request request = cli_request_for(GP_SBATCH);
    GP_EACH_OF (directives, script.items, script.count) {
        if (!cli_request_read(&request, directives->words, &(size_t){0}))
            make_job(&request);
        cli_request_next_component(&request);
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    release = size % 2 ? 2205 : 2411;
    fuzz_read(read_cases, (gp_span){(const char *)data, size});
    fuzz_read(read_script, (gp_span){(const char *)data, size});
    return 0;
}
