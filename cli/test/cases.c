/* Reads case files, whose form is in docs/command.md. */
#include "case_file.h"

static bool word_is(const char *word, const char *keyword)
{
    return gp_span_is_any_case(gp_span_of(word), keyword);
}

/* Whether `word` is "key=...". An empty value gives NULL. */
static bool read_setting(const char *word, const char *key, const char **value)
{
    gp_span rest = gp_span_of(word);
    if (!gp_span_is_any_case(gp_span_until(&rest, "="), key) || !gp_span_skip(&rest, "="))
        return false;
    *value = rest.length ? rest.start : NULL;
    return true;
}

static bool read_identity(const char *word, gp_identity *identity)
{
    const char *value;
    if (read_setting(word, "user", &value))
        identity->user = value ? value : "user";
    else if (read_setting(word, "group", &value))
        identity->groups = cli_split(gp_span_of(value), ',');
    else
        return false;
    return true;
}

static void read_defaults(const cli_input *input, gp_names words, cli_case_site *site)
{
    GP_EACH (word, words)
        if (!read_identity(word, &site->sender.identity) &&
            !read_setting(word, "partition", &site->partition) &&
            !read_setting(word, "account", &site->sender.account) &&
            !read_setting(word, "qos", &site->sender.qos) &&
            !read_setting(word, "time", &site->time) && !read_setting(word, "date", &site->date))
            cli_input_fail(input,
                           "'%s' is not a default; there are partition=, account=, qos=, time=, "
                           "date=, user= and group=",
                           GP_ESCAPED(word));
    site->now = site->sender.minutes = 0;
    if (site->date && !gp_read_date(site->date, false, &site->now))
        cli_input_fail(input, "'%s' is not a date, such as 2030-01-31 or 2030-01-31T08:00",
                       GP_ESCAPED(site->date));
    if (site->time && !gp_read_minutes(gp_span_of(site->time), &site->sender.minutes))
        cli_input_fail(input, "'%s' is not a time, as --time takes it", GP_ESCAPED(site->time));
}

static void read_request(const cli_input *input, gp_client client, cli_case *test)
{
    size_t end = 0;
    test->request = cli_request_for(client);
    const char *error = cli_request_read(&test->request, test->arguments, &end);
    if (error)
        cli_input_fail(input, "%s", error);
    if (end < test->arguments.count)
        cli_input_fail(input, "'%s' is not an option, and a case takes no script",
                       GP_ESCAPED(test->arguments.items[end]));
    if (test->request.node_file)
        cli_input_fail(input, "a case reads no other file; use --nodelist");
}

/* The name that `typed` is, in any letter case; otherwise an error that offers the nearest. */
static const char *match(const cli_input *input, const gp_speller *speller, const char *what)
{
    if (!gp_span_is_any_case(speller->typed, speller->nearest))
        cli_input_fail(input, "'%s' is not %s%s", GP_ESCAPED(cli_copy(speller->typed)), what,
                       cli_did_you_mean(speller));
    return speller->nearest;
}

/* One of the words after the verdict. */
static void read_expectation(const cli_input *input, const char *word, cli_case *test)
{
    gp_span rest = gp_span_of(word);
    gp_speller speller = {.typed = gp_span_until(&rest, "=")};
    if (word_is(word, "unchanged")) {
        test->unchanged = true;
    } else if (gp_span_skip(&rest, "=")) {
        for (gp_field field = 0; field < GP_FIELD_COUNT; field++)
            gp_speller_offer(&speller, gp_job_field_name(field));
        CLI_APPEND(&test->fields, match(input, &speller, "a field of a job"));
        CLI_APPEND(&test->values, rest.start);
    } else {
        gp_names *codes = gp_span_skip(&speller.typed, "!") ? &test->absent_codes : &test->codes;
        for (gp_code code = 0; code < GP_CODE_COUNT; code++)
            gp_speller_offer(&speller, gp_code_name(code));
        CLI_APPEND(codes, match(input, &speller, "a code"));
    }
}

static void read_case(const cli_input *input, gp_names words, cli_case *test)
{
    size_t at = 0, arrow = 0;
    while (arrow < words.count && strcmp(words.items[arrow], "=>") != 0)
        arrow++;
    if (arrow + 1 >= words.count)
        cli_input_fail(
            input,
            "a case is OPTIONS => VERDICT, with blanks around the =>; a comment starts with #");
    while (read_identity(words.items[at], &test->site.sender.identity))
        at++;
    gp_client client = GP_SBATCH;
    test->is_update = word_is(words.items[at], "update");
    test->change.by_admin = test->is_update && at == 1 && word_is(words.items[0], "user=root");
    if (test->is_update && at && !test->change.by_admin)
        cli_input_fail(input, "an update is by the job's owner, or by user=root");
    at += test->is_update || cli_client_named(words.items[at], &client);
    test->arguments = (gp_names){words.items + at, arrow - at};
    if (!test->is_update)
        read_request(input, client, test);
    else if (at == arrow)
        cli_input_fail(input, "an update needs something to change, as NumCPUs=8");
    for (; test->is_update && at < arrow; at++)
        cli_change_read(input, words.items[at], &test->change);

    gp_speller speller = {.typed = gp_span_of(words.items[arrow + 1])};
    for (gp_verdict verdict = GP_ACCEPT; verdict <= GP_AUDIT; verdict++)
        gp_speller_offer(&speller, gp_verdict_name(verdict));
    test->verdict = match(input, &speller, "accept, refuse, warn or audit");
    for (at = arrow + 2; at < words.count; at++)
        read_expectation(input, words.items[at], test);
}

/* An update is judged by the rules for its job, whatever the defaults but the date are by then. */
static void join_its_job(const cli_input *input, cli_cases cases, cli_case *update)
{
    const cli_case *before = cases.count ? &cases.items[cases.count - 1] : NULL;
    if (!before || (!before->is_update && strcmp(before->verdict, "refuse") == 0))
        cli_input_fail(input, "an update must follow a job that is not refused");
    update->site.sender = before->site.sender;
    update->site.partition = before->site.partition;
    update->site.time = before->site.time;
}

cli_cases cli_cases_read(cli_input *input)
{
    cli_case_site site = {.sender.identity.user = "user"};
    cli_cases cases = {0};
    for (gp_span line; cli_input_line(input, &line);) {
        gp_names words = cli_split_words(input, line, CLI_SHELL_WORDS);
        if (words.count && word_is(words.items[0], "default")) {
            read_defaults(input, (gp_names){words.items + 1, words.count - 1}, &site);
        } else if (words.count) {
            cli_case test = {.line = input->line, .site = site};
            read_case(input, words, &test);
            if (test.is_update)
                join_its_job(input, cases, &test);
            CLI_APPEND(&cases, test);
        }
    }
    /* An empty file would pass whatever the policy says. */
    if (!cases.count)
        cli_fault_at(input->name, 0, "it holds no case");
    return cases;
}
