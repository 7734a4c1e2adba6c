/* Finds the header, gathers each row's lines, cuts them into cells, and reads those. */
#include "job.h"

enum { MAX_TITLE_LINES = 100, MINUTES_A_YEAR = 365 * 24 * 60 };

const char *const sacct_names[SACCT_COLUMN_COUNT] = {
    "JobID",       "User",     "Group",     "Account",   "Partition", "QOS",
    "Reservation", "ReqTRES",  "AllocTRES", "Timelimit", "Submit",    "Constraints",
    "SubmitLine",  "NodeList", "Eligible",  "Start",     "End"};

#define FREE_TEXTS "JobName,Comment,AdminComment,SystemComment,Extra,Licenses,WorkDir"

/* What lies between the separators of one text, quotes and all. */
typedef struct {
    gp_span *items;
    size_t count;
    bool quote_is_open;
} sacct_cells;

/* Where the quoted text that starts at `at` ends, or NULL if it does not. */
static const char *skip_quoted(const char *at, const char *end)
{
    while (at && at < end && *at == '"') {
        const char *closing = memchr(at + 1, '"', (size_t)(end - at - 1));
        at = closing ? closing + 1 : NULL;
    }
    return at;
}

static sacct_cells split(const sacct_reader *reader, gp_span text)
{
    sacct_cells cells = {0};
    gp_span mark = reader->separator;
    const char *end = text.start + text.length;
    for (const char *start = text.start; start;) {
        const char *from = reader->has_quotes ? skip_quoted(start, end) : start;
        const char *stop =
            from ? memmem(from, (size_t)(end - from), mark.start, mark.length) : NULL;
        cells.quote_is_open = !from;
        cells.items =
            cli_need(gp_arena_grow(reader->arena, cells.items, cells.count, sizeof(gp_span)));
        cells.items[cells.count++] = (gp_span){start, (size_t)((stop ? stop : end) - start)};
        start = stop ? stop + mark.length : NULL;
    }
    return cells;
}

/* A cell without its blanks and outer quotes. */
static gp_span bare(const sacct_reader *reader, gp_span cell)
{
    cell = gp_span_trim(cell);
    bool quoted = reader->has_quotes && cell.length >= 2 && cell.start[0] == '"' &&
                  cell.start[cell.length - 1] == '"';
    return quoted ? gp_span_trim((gp_span){cell.start + 1, cell.length - 2}) : cell;
}

static bool is_free_text(sacct_column column)
{
    return column == SACCT_CONSTRAINTS || column == SACCT_SUBMIT_LINE || column == SACCT_FREE_TEXT;
}

/* "12", "12_3", "12_[4-9%2]", "12+1", "12.batch" */
static bool is_job_id(gp_span text)
{
    return gp_span_digits(&text).length && (!text.length || strchr("_+.", *text.start));
}

/* Slurm records a year for a job that starts with no limit. */
static bool read_minutes(gp_span text, uint32_t *minutes)
{
    if (gp_span_is_any_case(text, "Partition_Limit") || gp_span_is_any_case(text, "INVALID"))
        return true;
    bool is_read = gp_read_minutes(text, minutes);
    if (*minutes >= MINUTES_A_YEAR)
        *minutes = 0;
    return is_read;
}

/* Finding a day in the time zone is slow, so it is done once for each hour. */
static bool read_time(sacct_reader *reader, gp_span text, uint32_t *seconds)
{
    enum { HOUR_LENGTH = sizeof("2030-01-31T08") - 1 };
    uint64_t number;
    if (gp_span_is_any_case(text, "Unknown") || gp_span_is_any_case(text, "None"))
        return true;
    /* From SLURM_TIME_FORMAT=%s. A spreadsheet's count of days is far smaller. */
    if (gp_read_count(text, &number)) {
        *seconds = (uint32_t)number;
        return number >= 1000000000 && number <= UINT32_MAX;
    }
    struct tm clock = {0};
    const char *end =
        text.length > HOUR_LENGTH ? strptime(text.start + HOUR_LENGTH, ":%M:%S", &clock) : NULL;
    if (!end || *end)
        return false;
    gp_span to_the_hour = {text.start, HOUR_LENGTH};
    time_t *hour = cli_entry(&reader->hours, to_the_hour, sizeof(*hour));
    if (!*hour && !gp_read_date(cli_format("%s:00", cli_copy(to_the_hour)), false, hour))
        return false;
    *seconds = (uint32_t)*hour + (uint32_t)(60 * clock.tm_min + clock.tm_sec);
    return *seconds >= *hour;
}

/* Whatever follows the first name. */
static gp_span find_separator(gp_span line)
{
    const char *start = line.start + strspn(line.start, " \"");
    start += strspn(start, CLI_ALPHANUMERIC);
    start += strspn(start, " \"");
    return (gp_span){start, strcspn(start, CLI_ALPHANUMERIC " \"")};
}

/* Does nothing where the column has been found already. */
static void find_column(sacct_reader *reader, sacct_cells cells, sacct_column column,
                        const char *name)
{
    for (size_t i = 0; i < reader->count && !(reader->present & GP_BIT(column)); i++) {
        if (gp_span_is_any_case(bare(reader, cells.items[i]), name)) {
            reader->columns[i] = column;
            reader->present |= 1U << column;
        }
    }
}

static void name_columns(sacct_reader *reader, sacct_cells cells)
{
    reader->present = 0;
    reader->count = cells.count < SACCT_MAX_COLUMNS ? cells.count : 0;
    for (size_t i = 0; i < reader->count; i++) {
        const char *name = gp_span_copy(reader->arena, bare(reader, cells.items[i]));
        reader->columns[i] =
            gp_list_has(gp_span_of(FREE_TEXTS), name) ? SACCT_FREE_TEXT : SACCT_OTHER;
    }
    for (sacct_column column = 0; column < SACCT_COLUMN_COUNT; column++)
        find_column(reader, cells, column, sacct_names[column]);
    find_column(reader, cells, SACCT_JOB_ID, "JobIDRaw");
    find_column(reader, cells, SACCT_USER, "UID");
    find_column(reader, cells, SACCT_TIME_LIMIT, "TimelimitRaw");
}

static bool try_header(sacct_reader *reader, gp_span line)
{
    reader->separator = find_separator(line);
    if (!reader->separator.length)
        reader->separator = gp_span_of("|");
    reader->has_quotes = strchr(line.start, '"') || (reader->separator.length == 1 &&
                                                     strchr(",;\t", *reader->separator.start));
    sacct_cells cells = split(reader, line);
    reader->ends_in_separator = !bare(reader, cells.items[cells.count - 1]).length;
    cells.count -= reader->ends_in_separator;
    name_columns(reader, cells);
    return reader->present & (1U << SACCT_REQ_TRES | 1U << SACCT_ALLOC_TRES);
}

static void find_header(sacct_reader *reader)
{
    cli_input *input = reader->input;
    const char *problem = "there is no header line, such as JobID|User|Partition|ReqTRES";
    size_t problem_line = 0;
    for (gp_span line; input->line < MAX_TITLE_LINES && cli_input_line(input, &line);) {
        reader->header = cli_copy(line);
        if (try_header(reader, gp_span_of(reader->header)))
            return;
        if (reader->present)
            problem = "the header has no ReqTRES column, nor AllocTRES; add to sacct's --format";
        else if (strcasestr(line.start, " JobID ") || !strncasecmp(line.start, "JobID  ", 7))
            problem = "these columns are aligned with blanks; run sacct with --parsable2";
        else
            continue;
        problem_line = input->line;
    }
    cli_fault_at(input->name, problem_line, "%s", problem);
}

static void read_header(sacct_reader *reader)
{
    find_header(reader);
    gp_names missing = {0};
    for (sacct_column column = 0; column < SACCT_COLUMN_COUNT; column++)
        if (SACCT_RUN_NEEDS & ~reader->present & GP_BIT(column))
            CLI_APPEND(&missing, sacct_names[column]);
    if (reader->reads_runs && missing.count)
        cli_input_fail(reader->input, "the header lacks %s; add that to sacct's --format",
                       cli_joined(missing));
}

static bool is_blank(const sacct_reader *reader, sacct_cells cells)
{
    for (size_t i = 0; i < cells.count; i++)
        if (bare(reader, cells.items[i]).length)
            return false;
    return true;
}

/* As opposed to a further line of some job's command or name. */
static bool starts_row(const sacct_reader *reader, gp_span line, sacct_cells cells)
{
    size_t fewest = reader->count > 1 && is_free_text(reader->columns[1]) ? 2 : 3;
    if (reader->columns[0] == SACCT_JOB_ID && cells.count >= fewest &&
        is_job_id(bare(reader, cells.items[0])))
        return true;
    return cells.count >= reader->count &&
           (reader->columns[0] != SACCT_JOB_ID || strcasestr(line.start, "cpu="));
}

static bool breaks_off_in_text(const sacct_reader *reader, sacct_cells cells)
{
    return cells.quote_is_open ||
           (cells.count < reader->count && is_free_text(reader->columns[cells.count - 1]));
}

/* Adds lines to a row that breaks off in the middle of a free text. */
static void gather_lines(sacct_reader *reader, gp_span line, sacct_cells *cells)
{
    gp_text text = gp_text_in(reader->arena);
    gp_text_add_span(&text, line);
    *cells = split(reader, (gp_span){gp_text_string(&text), text.length});
    while (breaks_off_in_text(reader, *cells) && text.length < CLI_MAX_LINE_BYTES &&
           cli_input_line(reader->input, &line)) {
        sacct_cells more = split(reader, line);
        if (more.count >= reader->count && starts_row(reader, line, more))
            return;
        gp_text_add(&text, "\n");
        gp_text_add_span(&text, line);
        if (cells->quote_is_open ? strchr(line.start, '"') != NULL : more.count > 1)
            *cells = split(reader, (gp_span){gp_text_string(&text), text.length});
    }
}

static bool read_field(sacct_reader *reader, sacct_column column, gp_span text, sacct_row *row)
{
    if (column == SACCT_REQ_TRES)
        return cli_totals_read(text, &row->requested);
    if (column == SACCT_ALLOC_TRES)
        return cli_totals_read(text, &row->allocated);
    if (column == SACCT_TIME_LIMIT)
        return read_minutes(text, &row->minutes);
    if (column == SACCT_NODE_LIST)
        return gp_span_is(text, "None assigned") ||
               gp_hostlist_count(text, &(size_t){0}) == GP_HOSTS_OK;
    if (column == SACCT_ELIGIBLE)
        return read_time(reader, text, &row->eligible);
    if (column == SACCT_START)
        return read_time(reader, text, &row->start);
    if (column == SACCT_END)
        return read_time(reader, text, &row->end);
    return column != SACCT_JOB_ID || is_job_id(text);
}

static void read_fields(sacct_reader *reader, sacct_cells cells, sacct_row *row)
{
    uint64_t wanted = reader->reads_runs ? SACCT_RUNS : SACCT_REQUESTS;
    for (size_t i = 0; i < reader->count; i++) {
        sacct_column column = reader->columns[i];
        gp_span text = bare(reader, cells.items[i]);
        if (!(wanted & GP_BIT(column)) || !text.length)
            continue;
        text.start = row->fields[column] =
            cli_need(gp_arena_copy(reader->arena, text.start, text.length));
        const char *what =
            column >= SACCT_ELIGIBLE ? "time, such as 2030-01-31T08:00:00," : sacct_names[column];
        if (!read_field(reader, column, text, row))
            cli_fault_at(reader->input->name, row->line, "'%s' is not a %s as sacct prints it",
                         GP_ESCAPED(text.start), what);
    }
}

/*
 * sacct does not escape its separator, so a job's name or command can make too many cells. They
 * belong to the column of free text. False where there are several such columns.
 */
static bool rejoin(const sacct_reader *reader, sacct_cells *cells)
{
    size_t free_columns = 0, at = 0, surplus = cells->count - reader->count;
    for (size_t i = 0; i < reader->count; i++) {
        if (is_free_text(reader->columns[i])) {
            free_columns++;
            at = i;
        }
    }
    if (free_columns != 1)
        return !free_columns;
    gp_span *first = &cells->items[at], *last = first + surplus;
    first->length = (size_t)(last->start + last->length - first->start);
    memmove(first + 1, last + 1, (reader->count - at - 1) * sizeof(*first));
    cells->count = reader->count;
    return true;
}

static void read_row(sacct_reader *reader, sacct_cells cells, sacct_row *row)
{
    bool commas = gp_span_is(reader->separator, ",");
    reader->may_continue = is_free_text(reader->columns[reader->count - 1]);
    if (cells.count > reader->count && reader->ends_in_separator &&
        !bare(reader, cells.items[cells.count - 1]).length)
        cells.count--;
    if (cells.count > reader->count && !commas)
        row->is_unclear = !rejoin(reader, &cells);
    if (row->is_unclear)
        return;
    if (cells.quote_is_open)
        cli_fault_at(reader->input->name, row->line, "a \" is never closed");
    const char *hint = "; TRES lists hold commas, so quote them or use another separator";
    if (cells.count != reader->count)
        cli_fault_at(reader->input->name, row->line, "this row has %s, but the header has %zu%s",
                     cli_counted(cells.count, "field"), reader->count,
                     commas && cells.count > reader->count ? hint : "");
    read_fields(reader, cells, row);
}

bool sacct_next(sacct_reader *reader, sacct_row *row)
{
    if (!reader->count)
        read_header(reader);
    for (gp_span line; cli_input_line(reader->input, &line);) {
        sacct_cells cells = split(reader, line);
        if (is_blank(reader, cells) || !strcmp(line.start, reader->header) ||
            (reader->may_continue && !starts_row(reader, line, cells)))
            continue;
        *row = (sacct_row){.line = reader->input->line};
        if (breaks_off_in_text(reader, cells))
            gather_lines(reader, line, &cells);
        read_row(reader, cells, row);
        return true;
    }
    return false;
}
