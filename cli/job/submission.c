/* Gathers a job's options as sbatch does: the command line over variables over the script. */
#include <string.h>

#include "typed.h"

typedef struct {
    const cli_call *call;
    gp_arena *arena;
    cli_request request; /* of the component in hand */
    struct {
        gp_names *items;
        size_t count;
    } parts; /* of the command line, which colons divide into components */
    const char *script_path;
    cli_script script;
    cli_input input; /* the script's; it stays open for errors */
} reader;

static bool is_colon(gp_names words, size_t at)
{
    return at < words.count && !strcmp(words.items[at], ":");
}

/* A first pass, which finds the components, the script, and whether only srun takes all this. */
static cli_status divide(reader *read, gp_names words)
{
    cli_request trial = read->request;
    size_t at = 0;
    do {
        size_t start = at += read->parts.count > 0;
        const char *error = cli_request_read(&trial, words, &at, read->arena);
        if (error)
            return cli_wrong_call(read->call, "%s", error);
        GP_APPEND(read->arena, &read->parts, ((gp_names){words.items + start, at - start}));
        cli_need_arena(read->arena);
        while (trial.options.client == GP_SRUN && at < words.count && !is_colon(words, at))
            at++; /* each of srun's components may have a command */
    } while (is_colon(words, at));

    read->request.options.client = trial.options.client;
    if (trial.options.client == GP_SBATCH && at < words.count)
        read->script_path = words.items[at];
    if (read->script_path && trial.wrapped)
        return cli_wrong_call(read->call, "sbatch takes either --wrap or a script, not both");
    return CLI_GOOD;
}

static bool take_directives(reader *read, const cli_directives *directives)
{
    size_t at = 0;
    const char *error = cli_request_read(&read->request, directives->words, &at, read->arena);
    if (at == directives->words.count)
        return true;
    read->input.line = directives->lines[at];
    return error ? cli_input_fail(&read->input, "%s", error)
                 : cli_input_fail(&read->input, "'%s' is not an option of sbatch",
                                  GP_ESCAPED(directives->words.items[at]));
}

/* One line of a host file: names, each perhaps with a count ("gpu1*2"), and a comment. */
static void add_hosts(gp_text *hosts, gp_span line)
{
    line = gp_span_trim((gp_span){line.start, strcspn(line.start, "#")});
    const char *star = memchr(line.start, '*', line.length);
    uint64_t times = 1;
    if (star &&
        gp_read_count((gp_span){star + 1, line.length - (size_t)(star + 1 - line.start)}, &times))
        line.length = (size_t)(star - line.start);
    for (; line.length && times && hosts->length <= GP_MAX_HOSTS_BYTES; times--)
        gp_text_add_item(hosts, ",", line);
}

static cli_status read_host_file(const char *path, gp_arena *arena, const char **list)
{
    cli_input input;
    if (!cli_input_open(&input, path))
        return CLI_WRONG_CALL;
    gp_text hosts = gp_text_in(arena);
    for (gp_span line; cli_input_line(&input, &line);)
        add_hosts(&hosts, line);
    if (!hosts.length)
        cli_input_fail(&input, "it names no host");
    *list = gp_text_string(&hosts);
    return cli_input_close(&input);
}

/* To the clients, a host list with a slash in it is the name of a file. */
static cli_status read_host_files(cli_request *request, gp_arena *arena)
{
    const char **wanted = &request->options.values[GP_OPT_NODELIST];
    const char **unwanted = &request->options.values[GP_OPT_EXCLUDE];
    cli_status status = CLI_GOOD;
    if (request->node_file || (*wanted && strchr(*wanted, '/')))
        status = read_host_file(request->node_file ? request->node_file : *wanted, arena, wanted);
    if (status == CLI_GOOD && *unwanted && strchr(*unwanted, '/'))
        status = read_host_file(*unwanted, arena, unwanted);
    return status;
}

/* Where the script has more components than the command line, the last part holds for the rest. */
static cli_status read_components(reader *read, cli_submission *submission)
{
    size_t count = gp_max(read->script.count, read->parts.count);
    submission->components = CLI_NEW(read->arena, cli_request, count);
    for (size_t i = 0; i < count; i++) {
        if (i < read->script.count && !take_directives(read, &read->script.items[i]))
            return CLI_FAULTS;
        submission->variables = cli_request_read_environment(&read->request, read->arena);
        cli_request_read(&read->request, read->parts.items[gp_min(i, read->parts.count - 1)],
                         &(size_t){0}, read->arena);
        cli_status status = read_host_files(&read->request, read->arena);
        if (status != CLI_GOOD)
            return status;
        submission->components[submission->count++] = read->request;
        cli_request_next_component(&read->request);
    }
    return CLI_GOOD;
}

static cli_request first_request(gp_names *words, const cli_site *site, bool interactive)
{
    gp_client client = interactive ? GP_SALLOC : GP_SBATCH;
    bool named = words->count && cli_client_named(words->items[0], &client);
    if (named)
        *words = (gp_names){words->items + 1, words->count - 1};
    cli_request request = cli_request_for(client);
    request.clients |= interactive && !named ? CLI_SRUN : 0;
    request.quirks = site->engine.quirks;
    request.plugin_options = cli_site_plugin_options(site, cli_client_name(client));
    return request;
}

cli_status cli_submission_read(const cli_call *call, const cli_site *site, bool interactive,
                               cli_submission *submission)
{
    gp_names words = call->operands;
    reader read = {
        .call = call, .arena = call->arena, .request = first_request(&words, site, interactive)};
    *submission = (cli_submission){0};
    if (interactive && read.request.options.client == GP_SBATCH)
        return cli_wrong_call(call, "a job from sbatch is never --interactive");
    if (divide(&read, words) != CLI_GOOD)
        return CLI_WRONG_CALL;
    if (read.script_path && !cli_input_open(&read.input, read.script_path))
        return CLI_WRONG_CALL;

    bool readable = !read.script_path || cli_script_read(&read.input, read.request.quirks.release,
                                                         read.arena, &read.script);
    cli_status status = readable ? read_components(&read, submission) : CLI_FAULTS;
    submission->warnings = read.script.warnings;
    cli_input_close(&read.input);
    return status;
}
