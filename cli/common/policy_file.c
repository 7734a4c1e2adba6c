/* Loads the policy, and shows its findings the way a compiler does. */
#include "common.h"

/* A policy on one long line is shown only around the finding. */
enum { SHOWN_BEFORE = 70, SHOWN_COLUMNS = 100 };

cli_policy_file *cli_policy_of(const char *path, gp_span bytes)
{
    cli_policy_file *file = CLI_NEW(cli_policy_file, 1);
    *file = (cli_policy_file){.path = path, .bytes = bytes};
    file->policy = gp_policy_load(bytes.start, bytes.length, &file->findings);
    cli_need_arena(&file->findings.arena);
    return file;
}

gp_policy *cli_policy_of_discovery(void)
{
    return cli_policy_of("", gp_span_of("{\"version\": 1, \"discover\": true}"))->policy;
}

void cli_policy_adopt(gp_policy *policy, const gp_cluster *cluster)
{
    if (!gp_policy_adopt_cluster(policy, cluster))
        cli_need(NULL);
}

cli_policy_file *cli_policy_read(const char *path)
{
    const char *installed = gp_policy_path(&cli_arena);
    if (!path && access(installed, R_OK) != 0)
        cli_fail("cannot read %s: %s; name the policy file, or set GPU_POLICY_FILE",
                 cli_safe(installed), strerror(errno));
    cli_input input = cli_input_open(path ? path : installed);
    gp_span bytes = cli_input_bytes(&input, GP_MAX_FILE_BYTES);
    cli_input_close(&input);
    return cli_policy_of(input.name, bytes);
}

cli_policy_file *cli_policy_load(const char *path)
{
    cli_policy_file *file = cli_policy_read(path);
    if (file->policy)
        return file;
    cli_findings_print(stderr, file);
    exit(CLI_FAULTS);
}

/* Unlike cli_input, it takes any bytes: what is wrong with them is for a finding to say. */
static gp_names lines_of(gp_span rest)
{
    gp_names lines = {0};
    gp_span_skip(&rest, CLI_BYTE_ORDER_MARK);
    while (rest.length) {
        CLI_APPEND(&lines, cli_printable(gp_span_until(&rest, "\r\n")));
        gp_span_skip(&rest, "\r");
        gp_span_skip(&rest, "\n");
    }
    return lines;
}

static const char *skip_characters(const char *text, size_t count)
{
    for (; *text && count; count--)
        do
            text++;
        while ((*text & 0xc0) == 0x80);
    return text;
}

static void print_excerpt(FILE *stream, const char *line, gp_place place, cli_colour colour)
{
    size_t before = place.column ? place.column - 1 : 0;
    size_t skipped = before > SHOWN_COLUMNS ? before - SHOWN_BEFORE : 0;
    const char *start = skip_characters(line, skipped);
    const char *end = skip_characters(start, SHOWN_COLUMNS + SHOWN_COLUMNS - SHOWN_BEFORE);
    const char *dots = skipped ? "..." : "";
    fprintf(stream, "%5u | %s%.*s%s\n", place.line, dots, (int)(end - start), start,
            *end ? "..." : "");
    fprintf(stream, "%5s | %*s%s\n", "", (int)(before - skipped + strlen(dots)), "",
            cli_painted(stream, colour, "^"));
}

void cli_findings_print(FILE *stream, const cli_policy_file *file)
{
    gp_names lines = file->findings.count ? lines_of(file->bytes) : (gp_names){0};
    GP_EACH_OF (finding, file->findings.items, file->findings.count) {
        cli_colour colour = finding->is_warning ? CLI_YELLOW : CLI_RED;
        gp_text text = cli_text();
        gp_text_add_finding(&text, file->path, finding);
        fprintf(stream, "%s\n", cli_painted(stream, colour, gp_text_string(&text)));
        if (finding->place.line && finding->place.line <= lines.count)
            print_excerpt(stream, lines.items[finding->place.line - 1], finding->place, colour);
    }
}
