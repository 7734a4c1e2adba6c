/* Streams a history's rows to a caller, with the memory of one row at a time. */
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "past.h"

enum { JOBS_A_PROGRESS_LINE = 20000, SCRATCH_BYTES = 32 << 10 };

static void show_progress(FILE *file, uint64_t jobs)
{
    struct stat status;
    fprintf(stderr, "\r%ju jobs", jobs);
    if (fstat(fileno(file), &status) == 0 && S_ISREG(status.st_mode) && status.st_size)
        fprintf(stderr, " (%ld%%)", 100 * ftell(file) / status.st_size);
}

static bool is_step(const sacct_row *row)
{
    return row->fields[SACCT_JOB_ID] && strchr(row->fields[SACCT_JOB_ID], '.');
}

static void read_rows(cli_history *history, cli_input *input)
{
    sacct_reader reader = {.input = input, .reads_runs = history->reads_runs};
    bool is_watched = isatty(STDERR_FILENO);
    uint64_t jobs = 0;
    for (bool more = true; more;) {
        void *buffer[SCRATCH_BYTES / sizeof(void *)];
        gp_arena scratch = gp_arena_over(buffer, sizeof(buffer));
        sacct_row row;
        more = sacct_next(&reader, &scratch, &row);
        if (more && !is_step(&row)) {
            history->visit(history->context, &row, &scratch);
            if (++jobs % JOBS_A_PROGRESS_LINE == 0 && is_watched)
                show_progress(input->file, jobs);
        }
        cli_arena_end(&scratch);
    }
    if (jobs >= JOBS_A_PROGRESS_LINE && is_watched)
        fprintf(stderr, "\r%30s\r", "");
    history->columns = reader.present;
}

/* The separator is one that nobody types into a command or a constraint. */
static cli_status read_sacct(cli_history *history, gp_arena *arena)
{
    const char *since = history->since, *until = history->until;
    uint64_t wanted = history->reads_runs ? SACCT_RUNS : SACCT_REQUESTS;
    gp_text format = gp_text_in(arena);
    for (sacct_column column = 0; column < SACCT_COLUMN_COUNT; column++)
        if (wanted & GP_BIT(column))
            gp_text_printf(&format, "%s%s", column ? "," : "--format=", sacct_column_name(column));
    /* Seconds are not ambiguous when the clocks go back. A requeued job has a row for each run. */
    const char *argv[] = {history->reads_runs ? "SLURM_TIME_FORMAT=%s"
                                              : "SLURM_TIME_FORMAT=standard",
                          "sacct",
                          "--allusers",
                          "--allocations",
                          "--noconvert",
                          "--parsable2",
                          "--delimiter=\x1f",
                          gp_text_string(&format),
                          gp_format(arena, "--starttime=%s", since ? since : "now-30days"),
                          gp_format(arena, "--endtime=%s", until ? until : "now"),
                          history->reads_runs ? "--duplicates" : NULL,
                          NULL};
    cli_process sacct;
    const char *why = cli_process_start(&sacct, argv, 0, arena);
    if (!why) {
        read_rows(history, &sacct.output);
        why = cli_process_finish(&sacct, arena);
        if (!why)
            return cli_input_close(&sacct.output);
        cli_input_discard(&sacct.output);
    }
    return cli_error("%s", why);
}

cli_status cli_history_read(cli_history *history, gp_arena *arena)
{
    if (!history->path)
        return read_sacct(history, arena);
    cli_input input;
    if (!cli_input_open(&input, history->path))
        return CLI_WRONG_CALL;
    read_rows(history, &input);
    return cli_input_close(&input);
}
