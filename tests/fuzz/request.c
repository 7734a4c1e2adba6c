/* The command's readers of requests: text in any encoding, case files and batch scripts. */
#include "cli/test/case_file.h"
#include "fuzz.h"

static void check_error(cli_input *input, bool good)
{
    REQUIRE(good ? !input->error : input->error && fuzz_is_printable(input->error, false));
    cli_input_discard(input);
}

static void make_job(const cli_request *request, gp_arena *arena)
{
    gp_job job;
    const char *error = cli_request_job(request, arena, &job);
    REQUIRE(!error || fuzz_is_printable(error, false));
}

static void read_cases(gp_span text, gp_arena *arena)
{
    cli_input input = cli_input_over("cases", text);
    cli_cases cases;
    bool good = cli_cases_read(&input, arena, &cases);
    check_error(&input, good);
    for (size_t i = 0; good && i < cases.count; i++)
        make_job(&cases.items[i].request, arena);
}

static void read_script(gp_span text, gp_arena *arena)
{
    cli_input input = cli_input_over("script", text);
    cli_script script;
    bool good = cli_script_read(&input, text.length % 2 ? 2205 : 2411, arena, &script);
    check_error(&input, good);
    cli_request request = cli_request_for(GP_SBATCH);
    for (size_t i = 0, at = 0; good && i < script.count; i++, at = 0) {
        if (!cli_request_read(&request, script.items[i].words, &at, arena))
            make_job(&request, arena);
        cli_request_next_component(&request);
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    gp_arena arena = {0};
    read_cases((gp_span){(const char *)data, size}, &arena);
    read_script((gp_span){(const char *)data, size}, &arena);
    gp_arena_free(&arena);
    return 0;
}
