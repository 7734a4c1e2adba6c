/* Reads case files, whose form is in docs/command.md. */
#include <string.h>

#include "case_file.h"

typedef struct {
    cli_input *input;
    gp_arena *arena;
    gp_names words;
    size_t at;
} case_line;

static const char *current(const case_line *line)
{
    return line->at < line->words.count ? line->words.items[line->at] : NULL;
}

static bool word_is(const char *word, const char *keyword)
{
    return word && gp_span_is_any_case(gp_span_of(word), keyword);
}

static gp_span key_of(const char *word)
{
    return (gp_span){word, strcspn(word, "=")};
}

/* Whether `word` is "key=...". An empty value gives NULL. */
static bool read_setting(const char *word, const char *key, const char **value)
{
    gp_span typed = key_of(word);
    if (!word[typed.length] || !gp_span_is_any_case(typed, key))
        return false;
    *value = word[typed.length + 1] ? word + typed.length + 1 : NULL;
    return true;
}

static bool read_identity(const case_line *line, gp_identity *identity)
{
    const char *groups;
    if (read_setting(current(line), "user", &identity->user)) {
        identity->user = identity->user ? identity->user : "user";
        return true;
    }
    if (!read_setting(current(line), "group", &groups))
        return false;
    identity->groups = cli_split(gp_span_of(groups), ',', line->arena);
    return true;
}

static bool read_defaults(case_line *line, cli_case_site *site)
{
    for (line->at = 1; current(line); line->at++) {
        const char *word = current(line);
        if (!read_identity(line, &site->sender.identity) &&
            !read_setting(word, "partition", &site->partition) &&
            !read_setting(word, "account", &site->sender.account) &&
            !read_setting(word, "qos", &site->sender.qos) &&
            !read_setting(word, "time", &site->time) && !read_setting(word, "date", &site->date))
            return cli_input_fail(line->input,
                                  "'%s' is not a default; there are partition=, account=, qos=, "
                                  "time=, date=, user= and group=",
                                  GP_ESCAPED(word));
    }
    site->now = 0;
    if (site->date && !gp_read_date(site->date, false, &site->now))
        return cli_input_fail(line->input,
                              "'%s' is not a date, such as 2030-01-31 or 2030-01-31T08:00",
                              GP_ESCAPED(site->date));
    site->sender.minutes = 0;
    return !site->time || gp_read_minutes(gp_span_of(site->time), &site->sender.minutes) ||
           cli_input_fail(line->input, "'%s' is not a time, as --time takes it",
                          GP_ESCAPED(site->time));
}

static bool read_update(case_line *line, size_t arrow, cli_case *test)
{
    test->is_update = true;
    test->change.by_admin = line->at == 1 && word_is(line->words.items[0], "user=root");
    if (line->at && !test->change.by_admin)
        return cli_input_fail(line->input, "an update is by the job's owner, or by user=root");
    line->at++;
    test->arguments = (gp_names){line->words.items + line->at, arrow - line->at};
    if (!test->arguments.count)
        return cli_input_fail(line->input, "an update needs something to change, as NumCPUs=8");
    for (; line->at < arrow; line->at++) {
        const char *error = cli_change_read(&test->change, current(line), line->arena);
        if (error)
            return cli_input_fail(line->input, "%s", error);
    }
    return true;
}

static bool read_request(case_line *line, size_t arrow, cli_case *test)
{
    gp_client client = GP_SBATCH;
    line->at += cli_client_named(current(line), &client);
    test->request = cli_request_for(client);
    test->arguments = (gp_names){line->words.items + line->at, arrow - line->at};

    size_t end = 0;
    const char *error = cli_request_read(&test->request, test->arguments, &end, line->arena);
    if (error)
        return cli_input_fail(line->input, "%s", error);
    if (end < test->arguments.count)
        return cli_input_fail(line->input, "'%s' is not an option, and a case takes no script",
                              GP_ESCAPED(test->arguments.items[end]));
    if (test->request.node_file)
        return cli_input_fail(line->input, "a case reads no other file; use --nodelist");
    return true;
}

/* The name that `typed` is, in any letter case; otherwise an error that offers the nearest. */
static const char *match(const case_line *line, const gp_speller *speller, const char *what)
{
    if (gp_span_is_any_case(speller->typed, speller->nearest))
        return speller->nearest;
    cli_input_fail(line->input, "'%s' is not %s%s",
                   GP_ESCAPED(cli_copy(line->arena, speller->typed)), what,
                   cli_did_you_mean(speller, line->arena));
    return NULL;
}

static bool read_verdict(const case_line *line, cli_case *test)
{
    static const char *const verdicts[] = {"accept", "refuse", "warn", "audit"};
    gp_speller speller = {.typed = gp_span_of(current(line))};
    for (size_t i = 0; i < GP_COUNT_OF(verdicts); i++)
        gp_speller_offer(&speller, verdicts[i]);
    test->verdict = match(line, &speller, "accept, refuse, warn or audit");
    return test->verdict != NULL;
}

static bool read_field(const case_line *line, cli_case *test)
{
    gp_speller speller = {.typed = key_of(current(line))};
    for (size_t i = 0; gp_job_field_name(i); i++)
        gp_speller_offer(&speller, gp_job_field_name(i));
    const char *field = match(line, &speller, "a field of a job");
    cli_names_add(&test->fields, field, line->arena);
    cli_names_add(&test->values, current(line) + speller.typed.length + 1, line->arena);
    return field != NULL;
}

static bool read_code(const case_line *line, cli_case *test)
{
    gp_speller speller = {.typed = gp_span_of(current(line))};
    gp_names *codes = gp_span_skip(&speller.typed, "!") ? &test->absent_codes : &test->codes;
    for (gp_code code = 0; code < GP_CODE_COUNT; code++)
        gp_speller_offer(&speller, gp_code_name(code));
    const char *code = match(line, &speller, "a code");
    cli_names_add(codes, code, line->arena);
    return code != NULL;
}

static bool read_case(case_line *line, cli_case *test)
{
    size_t arrow = 0;
    while (arrow < line->words.count && strcmp(line->words.items[arrow], "=>") != 0)
        arrow++;
    if (arrow + 1 >= line->words.count)
        return cli_input_fail(line->input, "a case is OPTIONS => VERDICT, with blanks around the "
                                           "=>; a comment starts with #");
    while (read_identity(line, &test->site.sender.identity))
        line->at++;
    bool is_update = word_is(current(line), "update");
    if (!(is_update ? read_update(line, arrow, test) : read_request(line, arrow, test)))
        return false;
    line->at = arrow + 1;
    bool good = read_verdict(line, test);
    for (line->at++; good && current(line); line->at++) {
        if (word_is(current(line), "unchanged"))
            test->unchanged = true;
        else
            good = strchr(current(line), '=') ? read_field(line, test) : read_code(line, test);
    }
    return good;
}

/* An update is judged by the rules for its job, whatever the defaults but the date are by then. */
static bool join_its_job(const case_line *line, const cli_cases *cases, cli_case *update)
{
    const cli_case *before = cases->count ? &cases->items[cases->count - 1] : NULL;
    if (!before || (!before->is_update && strcmp(before->verdict, "refuse") == 0))
        return cli_input_fail(line->input, "an update must follow a job that is not refused");
    cli_case_site today = update->site;
    update->site = before->site;
    update->site.date = today.date;
    update->site.now = today.now;
    return true;
}

bool cli_cases_read(cli_input *input, gp_arena *arena, cli_cases *cases)
{
    cli_case_site site = {.sender.identity.user = "user"};
    *cases = (cli_cases){0};
    for (gp_span text; cli_input_line(input, &text);) {
        case_line line = {.input = input, .arena = arena};
        if (!cli_split_words(input, text, CLI_SHELL_WORDS, arena, &line.words) || !line.words.count)
            continue;
        if (word_is(current(&line), "default")) {
            read_defaults(&line, &site);
            continue;
        }
        cases->items = cli_need(gp_arena_grow(arena, cases->items, cases->count, sizeof(cli_case)));
        cli_case *test = &cases->items[cases->count];
        *test = (cli_case){.line = input->line, .site = site};
        if (read_case(&line, test) && (!test->is_update || join_its_job(&line, cases, test)))
            cases->count++;
    }
    /* An empty file would pass whatever the policy says. */
    if (!cases->count && !input->error) {
        input->line = 0;
        cli_input_fail(input, "it holds no case");
    }
    return !input->error;
}
