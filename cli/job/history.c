/* Streams a history's rows to a caller, with the memory of one row at a time. */
#include "job.h"

enum { JOBS_A_PROGRESS_LINE = 20000, SCRATCH_BYTES = 32 << 10 };

static void show_progress(FILE *file, uint64_t jobs)
{
    struct stat status;
    fprintf(stderr, "\r%ju jobs", jobs);
    if (fstat(fileno(file), &status) == 0 && S_ISREG(status.st_mode) && status.st_size)
        fprintf(stderr, " (%ld%%)", 100 * ftell(file) / status.st_size);
}

static unsigned read_rows(const cli_history *history, cli_input *input)
{
    void *buffer[SCRATCH_BYTES / sizeof(void *)];
    gp_arena scratch = gp_arena_over(buffer, sizeof(buffer));
    sacct_reader reader = {.input = input, .arena = &scratch, .reads_runs = history->reads_runs};
    bool is_watched = isatty(STDERR_FILENO);
    uint64_t jobs = 0;
    for (sacct_row row; sacct_next(&reader, &row);) {
        bool is_step = row.fields[SACCT_JOB_ID] && strchr(row.fields[SACCT_JOB_ID], '.');
        if (!is_step)
            history->visit(history->context, &row, &scratch);
        if (!is_step && ++jobs % JOBS_A_PROGRESS_LINE == 0 && is_watched)
            show_progress(input->file, jobs);
        cli_arena_end(scratch);
        scratch = gp_arena_over(buffer, sizeof(buffer));
    }
    cli_arena_end(scratch);
    if (jobs >= JOBS_A_PROGRESS_LINE && is_watched)
        fprintf(stderr, "\r%30s\r", "");
    return reader.present;
}

/* The separator is one that nobody types into a command or a constraint. */
static unsigned read_sacct(const cli_history *history)
{
    bool runs = history->reads_runs;
    gp_text format = cli_text();
    for (sacct_column column = 0; column < SACCT_COLUMN_COUNT; column++)
        if ((runs ? SACCT_RUNS : SACCT_REQUESTS) & GP_BIT(column))
            gp_text_printf(&format, "%s%s", column ? "," : "--format=", sacct_names[column]);
    const char *since =
        cli_format("--starttime=%s", history->since ? history->since : "now-30days");
    const char *until = cli_format("--endtime=%s", history->until ? history->until : "now");
    /* Seconds are not ambiguous when the clocks go back. A requeued job has a row for each run. */
    const char *times = runs ? "SLURM_TIME_FORMAT=%s" : "SLURM_TIME_FORMAT=standard";
    cli_process sacct = cli_process_start(
        CLI_WORDS(times, "sacct", "--allusers", "--allocations", "--noconvert", "--parsable2",
                  "--delimiter=\x1f", format.bytes, since, until, runs ? "--duplicates" : NULL),
        0);
    /* Where it prints nothing, it has failed, and its own words say why. */
    bool is_silent = ungetc(getc(sacct.output.file), sacct.output.file) == EOF;
    unsigned columns = is_silent ? 0 : read_rows(history, &sacct.output);
    cli_must(cli_process_finish(&sacct));
    if (is_silent)
        cli_fault("sacct printed nothing, not even a header");
    return columns;
}

unsigned cli_history_read(const cli_history *history)
{
    if (!history->path)
        return read_sacct(history);
    cli_input input = cli_input_open(history->path);
    unsigned columns = read_rows(history, &input);
    cli_input_close(&input);
    return columns;
}
