/* Finds the header, gathers each row's lines, and reads its fields. */
#include "sacct.h"

#include <string.h>

#include "cli/common/output.h"

enum { MAX_TITLE_LINES = 100 };

static const struct {
    const char *name;
    sacct_column column;
} known[] = {
    {"JobID", SACCT_JOB_ID},
    {"User", SACCT_USER},
    {"Group", SACCT_GROUP},
    {"Account", SACCT_ACCOUNT},
    {"Partition", SACCT_PARTITION},
    {"QOS", SACCT_QOS},
    {"Reservation", SACCT_RESERVATION},
    {"ReqTRES", SACCT_REQ_TRES},
    {"AllocTRES", SACCT_ALLOC_TRES},
    {"Timelimit", SACCT_TIME_LIMIT},
    {"Submit", SACCT_SUBMIT_TIME},
    {"Constraints", SACCT_CONSTRAINTS},
    {"SubmitLine", SACCT_SUBMIT_LINE},
    {"JobIDRaw", SACCT_JOB_ID},
    {"UID", SACCT_USER},
    {"TimelimitRaw", SACCT_TIME_LIMIT},
    {"JobName", SACCT_FREE_TEXT},
    {"Comment", SACCT_FREE_TEXT},
    {"AdminComment", SACCT_FREE_TEXT},
    {"SystemComment", SACCT_FREE_TEXT},
    {"Extra", SACCT_FREE_TEXT},
    {"Licenses", SACCT_FREE_TEXT},
    {"WorkDir", SACCT_FREE_TEXT},
};

const char *sacct_column_name(sacct_column column)
{
    return known[column].name;
}

static bool is_alphanumeric(char c)
{
    return gp_is_digit(c) || (gp_lower(c) >= 'a' && gp_lower(c) <= 'z');
}

/* Whatever follows the first name. */
static gp_span find_separator(gp_span line)
{
    const char *start = line.start + strspn(line.start, " \"");
    while (is_alphanumeric(*start))
        start++;
    start += strspn(start, " \"");
    size_t length = 0;
    while (start[length] && !is_alphanumeric(start[length]) && !strchr(" \"", start[length]))
        length++;
    return (gp_span){start, length};
}

/* Of two columns with one meaning, such as User and UID, the one that is first in `known` wins. */
static void name_columns(sacct_reader *reader, sacct_cells cells)
{
    sacct_layout *layout = &reader->layout;
    reader->present = 0;
    layout->count = cells.count < SACCT_MAX_COLUMNS ? cells.count : 0;
    for (size_t i = 0; i < layout->count; i++)
        layout->columns[i] = SACCT_OTHER;
    for (size_t k = 0; k < GP_COUNT_OF(known); k++) {
        unsigned bit = known[k].column < SACCT_COLUMN_COUNT ? 1U << known[k].column : 0;
        for (size_t i = 0; i < layout->count && !(reader->present & bit); i++) {
            if (gp_span_is_any_case(sacct_bare(layout, cells.items[i]), known[k].name)) {
                layout->columns[i] = known[k].column;
                reader->present |= bit;
            }
        }
    }
}

static bool try_header(sacct_reader *reader, gp_span line, gp_arena *arena)
{
    sacct_layout *layout = &reader->layout;
    layout->separator = find_separator(line);
    if (!layout->separator.length)
        layout->separator = gp_span_of("|");
    layout->has_quotes = strchr(line.start, '"') || (layout->separator.length == 1 &&
                                                     strchr(",;\t", *layout->separator.start));
    sacct_cells cells = sacct_split(layout, line, arena);
    reader->ends_in_separator = !sacct_bare(layout, cells.items[cells.count - 1]).length;
    cells.count -= reader->ends_in_separator;
    name_columns(reader, cells);
    return reader->present & (1U << SACCT_REQ_TRES | 1U << SACCT_ALLOC_TRES);
}

static bool find_header(sacct_reader *reader, gp_arena *arena)
{
    cli_input *input = reader->input;
    const char *problem = "there is no header line, such as JobID|User|Partition|ReqTRES";
    size_t problem_line = 0;
    for (gp_span line; input->line < MAX_TITLE_LINES && cli_input_line(input, &line);) {
        reader->header = cli_copy(&input->arena, line);
        if (try_header(reader, gp_span_of(reader->header), arena))
            return true;
        if (reader->present)
            problem = "the header has no ReqTRES column; add it to sacct's --format";
        else if (strcasestr(line.start, " JobID ") || !strncasecmp(line.start, "JobID  ", 7))
            problem = "these columns are aligned with blanks; run sacct with --parsable2";
        else
            continue;
        problem_line = input->line;
    }
    input->line = problem_line;
    return cli_input_fail(input, "%s", problem);
}

static bool is_blank(const sacct_layout *layout, sacct_cells cells)
{
    for (size_t i = 0; i < cells.count; i++)
        if (sacct_bare(layout, cells.items[i]).length)
            return false;
    return true;
}

/* As opposed to a further line of some job's command or name. */
static bool starts_row(const sacct_layout *layout, gp_span line, sacct_cells cells)
{
    size_t fewest = layout->count > 1 && sacct_is_free_text(layout->columns[1]) ? 2 : 3;
    if (layout->columns[0] == SACCT_JOB_ID && cells.count >= fewest &&
        sacct_is_job_id(sacct_bare(layout, cells.items[0])))
        return true;
    return cells.count >= layout->count &&
           (layout->columns[0] != SACCT_JOB_ID || strcasestr(line.start, "cpu="));
}

static bool breaks_off_in_text(const sacct_layout *layout, sacct_cells cells)
{
    return cells.quote_is_open ||
           (cells.count < layout->count && sacct_is_free_text(layout->columns[cells.count - 1]));
}

/* Adds lines to a row that breaks off in the middle of a free text. */
static void gather_lines(sacct_reader *reader, gp_span line, gp_arena *arena, sacct_cells *cells)
{
    sacct_layout *layout = &reader->layout;
    gp_text text = gp_text_in(arena);
    gp_text_add_span(&text, line);
    *cells = sacct_split(layout, (gp_span){gp_text_string(&text), text.length}, arena);
    while (breaks_off_in_text(layout, *cells) && text.length < CLI_MAX_LINE_BYTES &&
           cli_input_line(reader->input, &line)) {
        sacct_cells more = sacct_split(layout, line, arena);
        if (more.count >= layout->count && starts_row(layout, line, more))
            return;
        gp_text_add(&text, "\n");
        gp_text_add_span(&text, line);
        if (cells->quote_is_open ? strchr(line.start, '"') != NULL : more.count > 1)
            *cells = sacct_split(layout, (gp_span){gp_text_string(&text), text.length}, arena);
    }
}

static bool read_field(sacct_column column, gp_span text, sacct_row *row)
{
    if (column == SACCT_REQ_TRES)
        return cli_totals_read(text, &row->requested);
    if (column == SACCT_ALLOC_TRES)
        return cli_totals_read(text, &row->allocated);
    if (column == SACCT_TIME_LIMIT)
        return sacct_read_minutes(text, &row->minutes);
    return column != SACCT_JOB_ID || sacct_is_job_id(text);
}

static bool read_fields(sacct_reader *reader, sacct_cells cells, gp_arena *arena, sacct_row *row)
{
    sacct_layout *layout = &reader->layout;
    for (size_t i = 0; i < layout->count; i++) {
        sacct_column column = layout->columns[i];
        gp_span text = sacct_bare(layout, cells.items[i]);
        if (column >= SACCT_COLUMN_COUNT || !text.length)
            continue;
        text.start = row->fields[column] = cli_copy(arena, text);
        if (!read_field(column, text, row)) {
            reader->input->line = row->line;
            return cli_input_fail(reader->input, "'%s' is not a %s as sacct prints it",
                                  GP_ESCAPED(text.start), sacct_column_name(column));
        }
    }
    return true;
}

static bool has_free_text(const sacct_layout *layout)
{
    for (size_t i = 0; i < layout->count; i++)
        if (sacct_is_free_text(layout->columns[i]))
            return true;
    return false;
}

static bool read_row(sacct_reader *reader, sacct_cells cells, gp_arena *arena, sacct_row *row)
{
    sacct_layout *layout = &reader->layout;
    bool commas = gp_span_is(layout->separator, ",");
    reader->may_continue = sacct_is_free_text(layout->columns[layout->count - 1]);
    if (cells.count > layout->count && reader->ends_in_separator &&
        !sacct_bare(layout, cells.items[cells.count - 1]).length)
        cells.count--;
    if (cells.count > layout->count && !commas && has_free_text(layout))
        row->is_unclear = !sacct_rejoin(layout, &cells, arena);
    if (row->is_unclear)
        return true;
    if (cells.count == layout->count && !cells.quote_is_open)
        return read_fields(reader, cells, arena, row);

    reader->input->line = row->line;
    if (cells.quote_is_open)
        return cli_input_fail(reader->input, "a \" is never closed");
    return cli_input_fail(reader->input, "this row has %s, but the header has %ju%s",
                          cli_counted(arena, cells.count, "field"), (uint64_t)layout->count,
                          commas && cells.count > layout->count
                              ? "; TRES lists hold commas, so quote them or use another separator"
                              : "");
}

bool sacct_next(sacct_reader *reader, gp_arena *arena, sacct_row *row)
{
    sacct_layout *layout = &reader->layout;
    if (!layout->count && !find_header(reader, arena))
        return false;
    for (gp_span line; cli_input_line(reader->input, &line);) {
        sacct_cells cells = sacct_split(layout, line, arena);
        if (is_blank(layout, cells) || !strcmp(line.start, reader->header) ||
            (reader->may_continue && !starts_row(layout, line, cells)))
            continue;
        *row = (sacct_row){.line = reader->input->line};
        if (breaks_off_in_text(layout, cells))
            gather_lines(reader, line, arena, &cells);
        return read_row(reader, cells, arena, row);
    }
    return false;
}
