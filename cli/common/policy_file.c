/* Loads the policy, and shows its findings the way a compiler does. */
#include <string.h>

#include "common.h"

/* A policy on one long line is shown only around the finding. */
enum { SHOWN_BEFORE = 70, SHOWN_COLUMNS = 100 };

/* The policies that have been loaded. Like the call's arena, they last until the program ends. */
static struct {
    gp_policy **items;
    size_t count;
    gp_arena arena;
} loaded;

gp_policy *cli_policy_of(gp_span text, gp_findings *findings)
{
    gp_policy *policy = gp_policy_load(text.start, text.length, findings);
    cli_need_arena(&findings->arena);
    GP_APPEND(&loaded.arena, &loaded, policy);
    return policy;
}

gp_policy *cli_policy_of_discovery(void)
{
    gp_findings none = {0};
    return cli_need(cli_policy_of(gp_span_of("{\"version\": 1, \"discover\": true}"), &none));
}

void cli_policy_adopt(gp_policy *policy, const gp_cluster *cluster)
{
    if (!gp_policy_adopt_cluster(policy, cluster))
        cli_need(NULL);
}

cli_status cli_policy_read(cli_policy_file *file, const char *path, gp_arena *arena)
{
    cli_input input;
    *file = (cli_policy_file){0};
    if (!cli_input_open(&input, path ? path : gp_policy_path(arena))) {
        if (!path)
            cli_note("name the policy file, or set GPU_POLICY_FILE");
        return CLI_WRONG_CALL;
    }
    file->path = cli_safe(arena, input.name);
    cli_input_bytes(&input, GP_MAX_FILE_BYTES, arena, &file->bytes);
    if (cli_input_close(&input) != CLI_GOOD)
        return CLI_FAULTS;
    file->policy = cli_policy_of(file->bytes, &file->findings);
    return CLI_GOOD;
}

cli_status cli_policy_load(cli_policy_file *file, const char *path, gp_arena *arena)
{
    cli_status status = cli_policy_read(file, path, arena);
    if (status == CLI_GOOD && !file->policy) {
        cli_findings_print(stderr, file);
        status = CLI_FAULTS;
    }
    gp_findings_free(&file->findings);
    return status;
}

static gp_names split_lines(gp_span bytes, gp_arena *arena)
{
    gp_names lines = {0};
    cli_input input = cli_input_over("", bytes);
    for (gp_span line; cli_input_line(&input, &line);)
        cli_names_add(&lines, cli_printable(arena, line), arena);
    cli_input_discard(&input);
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
    fprintf(stream, "%5s | %*s%s^%s\n", "", (int)(before - skipped + strlen(dots)), "",
            cli_paint(stream, colour), cli_paint(stream, CLI_PLAIN));
}

void cli_findings_print(FILE *stream, const cli_policy_file *file)
{
    gp_arena arena = {0};
    gp_names lines = file->findings.count ? split_lines(file->bytes, &arena) : (gp_names){0};
    for (size_t i = 0; i < file->findings.count; i++) {
        const gp_finding *finding = &file->findings.items[i];
        cli_colour colour = finding->is_warning ? CLI_YELLOW : CLI_RED;
        gp_text text = gp_text_in(&arena);
        gp_text_add_finding(&text, file->path, finding);
        fprintf(stream, "%s%s%s\n", cli_paint(stream, colour), gp_text_string(&text),
                cli_paint(stream, CLI_PLAIN));
        if (finding->place.line && finding->place.line <= lines.count)
            print_excerpt(stream, lines.items[finding->place.line - 1], finding->place, colour);
    }
    cli_arena_end(&arena);
}

json_t *cli_findings_json(const cli_policy_file *file)
{
    json_t *array = cli_need(json_array());
    for (size_t i = 0; i < file->findings.count; i++) {
        const gp_finding *finding = &file->findings.items[i];
        cli_json_append(
            array,
            json_pack("{ss so so so so}", "severity", finding->is_warning ? "warning" : "error",
                      "line", cli_json_count(gp_tighter(finding->place.line, GP_NO_LIMIT)),
                      "column", cli_json_count(gp_tighter(finding->place.column, GP_NO_LIMIT)),
                      "key", cli_json_string(finding->key), "message",
                      cli_json_string(finding->text)));
    }
    return array;
}
