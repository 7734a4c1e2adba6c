/* Gathers a job's options as sbatch does: the command line over variables over the script. */
#include "job.h"

typedef struct {
    cli_request request;      /* of the component in hand */
    CLI_LIST(gp_names) parts; /* of the command line, which colons divide into components */
    cli_script script;
} reader;

static bool is_colon(gp_names words, size_t at)
{
    return at < words.count && !strcmp(words.items[at], ":");
}

/* A first pass, which finds the components, the script, and whether only srun takes all this. */
static void divide(reader *read, gp_names words)
{
    cli_request trial = read->request;
    size_t at = 0;
    do {
        size_t start = at += read->parts.count > 0;
        const char *error = cli_request_read(&trial, words, &at);
        if (error)
            cli_wrong_call("%s", error);
        CLI_APPEND(&read->parts, (gp_names){words.items + start, at - start});
        while (trial.options.client == GP_SRUN && at < words.count && !is_colon(words, at))
            at++; /* each of srun's components may have a command */
    } while (is_colon(words, at));

    read->request.options.client = trial.options.client;
    if (trial.options.client != GP_SBATCH || at == words.count)
        return;
    if (trial.wrapped)
        cli_wrong_call("sbatch takes either --wrap or a script, not both");
    cli_input input = cli_input_open(words.items[at]);
    read->script = cli_script_read(&input, trial.quirks.release);
    cli_input_close(&input);
}

static void take_directives(cli_request *request, const cli_directives *directives)
{
    size_t at = 0;
    const char *error = cli_request_read(request, directives->words, &at);
    if (at == directives->words.count)
        return;
    if (!error)
        error =
            cli_format("'%s' is not an option of sbatch", GP_ESCAPED(directives->words.items[at]));
    cli_die(CLI_FAULTS, directives->places.items[at], error);
}

/* One line of a host file: names, each perhaps with a count ("gpu1*2"), and a comment. */
static void add_hosts(gp_text *hosts, gp_span line)
{
    gp_span entry = gp_span_trim(gp_span_until(&line, "#")), count = entry;
    gp_span names = gp_span_until(&count, "*");
    uint64_t times = 1;
    if (gp_span_skip(&count, "*") && gp_read_count(count, &times))
        entry = names;
    for (; entry.length && times && hosts->length <= GP_MAX_HOSTS_BYTES; times--)
        gp_text_add_item(hosts, ",", entry);
}

static const char *read_host_file(const char *path)
{
    cli_input input = cli_input_open(path);
    gp_text hosts = cli_text();
    for (gp_span line; cli_input_line(&input, &line);)
        add_hosts(&hosts, line);
    if (!hosts.length)
        cli_input_fail(&input, "it names no host");
    cli_input_close(&input);
    return gp_text_string(&hosts);
}

/* To the clients, a host list with a slash in it is the name of a file. */
static void read_host_files(cli_request *request)
{
    const char **values = request->options.values;
    if (request->node_file)
        values[GP_OPT_NODELIST] = read_host_file(request->node_file);
    else if (values[GP_OPT_NODELIST] && strchr(values[GP_OPT_NODELIST], '/'))
        values[GP_OPT_NODELIST] = read_host_file(values[GP_OPT_NODELIST]);
    if (values[GP_OPT_EXCLUDE] && strchr(values[GP_OPT_EXCLUDE], '/'))
        values[GP_OPT_EXCLUDE] = read_host_file(values[GP_OPT_EXCLUDE]);
}

cli_submission cli_submission_read(const cli_site *site, bool interactive)
{
    gp_names words = cli_operands;
    gp_client client = interactive ? GP_SALLOC : GP_SBATCH;
    bool named = words.count && cli_client_named(words.items[0], &client);
    if (named)
        words = (gp_names){words.items + 1, words.count - 1};
    if (interactive && client == GP_SBATCH)
        cli_wrong_call("a job from sbatch is never --interactive");
    reader read = {.request = cli_request_for(client)};
    read.request.clients |= interactive && !named ? CLI_SRUN : 0;
    read.request.quirks = site->engine.quirks;
    read.request.plugin_options = cli_site_plugin_options(site, cli_client_names[client]);
    divide(&read, words);

    /* Where the script has more components than the command line, its last holds for the rest. */
    cli_submission submission = {0};
    for (size_t i = 0; i < gp_max(read.script.count, read.parts.count); i++) {
        if (i < read.script.count)
            take_directives(&read.request, &read.script.items[i]);
        submission.variables = cli_request_read_environment(&read.request);
        cli_request_read(&read.request, read.parts.items[gp_min(i, read.parts.count - 1)],
                         &(size_t){0});
        read_host_files(&read.request);
        CLI_APPEND(&submission, read.request);
        cli_request_next_component(&read.request);
    }
    return submission;
}
