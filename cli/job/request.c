/* Reads options as the clients' getopt does, and settles which source wins. */
#include <ctype.h>

#include "job.h"

cli_request cli_request_for(gp_client client)
{
    return (cli_request){.options.client = client,
                         .quirks = cli_quirks(),
                         .arena = &cli_arena,
                         .clients = 1U << client};
}

static gp_option option_named(const char *name)
{
    if (!strcmp(name, "tasks-per-node"))
        return GP_OPT_NTASKS_PER_NODE;
    if (!strcmp(name, "ntasks-per-tres"))
        return GP_OPT_NTASKS_PER_GPU;
    gp_option option = 0;
    for (; option < GP_OPTION_COUNT; option++) {
        const char *ours = gp_option_name(option) + strlen("--");
        if (*ours == *name && !strcmp(ours, name))
            break;
    }
    return option;
}

/* Each part of -B replaces an earlier option for that part; an empty one does so only to a 1. */
static void clear_layout(const char **values, const char *layout)
{
    for (gp_option part = GP_OPT_SOCKETS_PER_NODE; part <= GP_OPT_THREADS_PER_CORE; part++) {
        size_t length = strcspn(layout, ":");
        if (length || gp_same_text(values[part], "1"))
            values[part] = NULL;
        layout += length + (layout[length] == ':');
    }
}

static void take(cli_request *request, const cli_client_option *known, const char *value)
{
    const char **values = request->options.values;
    gp_option option = option_named(known->name);
    if (known->clients == CLI_SRUN)
        request->options.client = GP_SRUN;
    if (option == GP_OPT_NODELIST)
        request->node_file = NULL;
    if (option == GP_OPT_EXTRA_NODE_INFO && value)
        clear_layout(values, value);

    if (option < GP_OPTION_COUNT) {
        if (!request->replaced.values[option])
            request->replaced.values[option] = values[option];
        values[option] = value;
        request->from_environment &= ~GP_BIT(option);
    } else if (!strcmp(known->name, "oversubscribe")) {
        values[GP_OPT_EXCLUSIVE] = known->name;
    } else if (!strcmp(known->name, "nodefile")) {
        request->node_file = value;
    } else if (!strcmp(known->name, "wrap")) {
        request->wrapped = true;
    }
}

/* `attached` is a value in the option's own word, or NULL. */
static const char *take_with_value(cli_request *request, const cli_client_option *known,
                                   const char *attached, gp_names words, size_t *at)
{
    if (attached && known->value == CLI_NO_VALUE)
        return gp_format(request->arena, "--%s takes no value", known->name);
    if (!attached && known->value == CLI_VALUE) {
        if (*at + 1 == words.count)
            return gp_format(request->arena, "--%s needs a value", known->name);
        attached = words.items[++*at];
    }
    take(request, known, attached ? attached : "");
    return NULL;
}

static const char *read_long(cli_request *request, gp_names words, size_t *at)
{
    const char *word = words.items[*at] + strlen("--");
    gp_span name = {word, strcspn(word, "=")};
    const char *attached = word[name.length] ? word + name.length + 1 : NULL;
    GP_EACH (added, request->plugin_options)
        if (gp_span_equals((gp_span){added, strcspn(added, "=")}, name)) {
            *at += added[name.length] == '=' && !attached && *at + 1 < words.count; /* its value */
            return NULL;
        }
    const cli_client_option *known = cli_client_option_by_name(name, request->clients);
    if (known)
        return take_with_value(request, known, attached, words, at);
    if (request->forgiving)
        return NULL;
    return cli_format("%s has no option --%s%s", cli_client_names[request->options.client],
                      GP_ESCAPED(cli_copy(name)), cli_client_option_hint(name, request->clients));
}

static const char *read_short(cli_request *request, gp_names words, size_t *at)
{
    for (const char *letter = words.items[*at] + 1; *letter; letter++) {
        const cli_client_option *known = cli_client_option_by_letter(*letter, request->clients);
        if (!known)
            return gp_format(request->arena, "%s has no option -%s",
                             cli_client_names[request->options.client],
                             GP_ESCAPED(((char[]){*letter, '\0'})));
        if (known->value != CLI_NO_VALUE)
            return take_with_value(request, known, letter[1] ? letter + 1 : NULL, words, at);
        take(request, known, "");
    }
    return NULL;
}

const char *cli_request_read(cli_request *request, gp_names words, size_t *at)
{
    for (; *at < words.count && words.items[*at][0] == '-' && words.items[*at][1]; ++*at) {
        const char *word = words.items[*at];
        if (!strcmp(word, "--")) {
            ++*at;
            break;
        }
        const char *error = (word[1] == '-' ? read_long : read_short)(request, words, at);
        if (error)
            return error;
    }
    return NULL;
}

/* For an option that takes no value, a variable is a yes or a no. */
static bool means_yes(const char *value)
{
    char *end;
    return !*value || !strcasecmp(value, "yes") || (strtol(value, &end, 10) && !*end);
}

static void take_variable(cli_request *request, const char *variable, const char *name,
                          gp_names *taken)
{
    const char *value = getenv(variable);
    if (!value)
        return;
    const cli_client_option *known = cli_client_option_by_name(gp_span_of(name), CLI_ANY_CLIENT);
    if (known->value == CLI_NO_VALUE)
        value = means_yes(value) ? "" : NULL;
    take(request, known, value);
    request->from_environment |= GP_BIT(option_named(name));
    CLI_APPEND(taken, variable);
}

/* Less its prefix: MEM_PER_GPU for mem-per-gpu. */
static const char *variable_of(const char *name)
{
    if (!strcmp(name, "mem"))
        return "MEM_PER_NODE";
    if (!strcmp(name, "time"))
        return "TIMELIMIT";
    char *variable = cli_copy(gp_span_of(name));
    for (char *letter = variable; *letter; letter++)
        *letter = (char)(*letter == '-' ? '_' : toupper(*letter));
    return variable;
}

gp_names cli_request_read_environment(cli_request *request)
{
    static const char *const prefixes[] = {
        [GP_SBATCH] = "SBATCH_", [GP_SALLOC] = "SALLOC_", [GP_SRUN] = "SLURM_"};
    static const char with_variables[] =
        "account constraint core-spec cpus-per-gpu distribution exclusive gpus gpus-per-node "
        "gpus-per-socket gpus-per-task gres gres-flags hint mem-per-cpu mem-per-gpu mem overcommit "
        "partition qos reservation spread-job threads-per-core thread-spec time tres-per-task "
        "use-min-nodes";
    gp_client client = request->options.client;
    gp_names names = cli_split(gp_span_of(with_variables), ' '), taken = {0};
    if (client != GP_SRUN)
        take_variable(request, "SLURM_HINT", "hint", &taken);
    GP_EACH (name, names)
        if (request->quirks.client.has_tres_per_task || strcmp(name, "tres-per-task") != 0)
            take_variable(request, cli_format("%s%s", prefixes[client], variable_of(name)), name,
                          &taken);
    return taken;
}

void cli_request_next_component(cli_request *request)
{
    const uint64_t inherited = GP_BIT(GP_OPT_ACCOUNT) | GP_BIT(GP_OPT_EXCLUDE) |
                               GP_BIT(GP_OPT_MEM) | GP_BIT(GP_OPT_PREFER) | GP_BIT(GP_OPT_QOS) |
                               GP_BIT(GP_OPT_RESERVATION) | GP_BIT(GP_OPT_TIME);
    for (gp_option option = 0; option < GP_OPTION_COUNT; option++)
        if (!(inherited & GP_BIT(option)))
            request->options.values[option] = NULL;
    request->from_environment &= inherited;
    request->node_file = NULL;
}

/* Two options that exclude each other are no error where just one came from a variable. */
static void let_typed_options_win(const cli_request *request, gp_options *options)
{
    const uint64_t rivals[] = {
        GP_BIT(GP_OPT_MEM) | GP_BIT(GP_OPT_MEM_PER_CPU) | GP_BIT(GP_OPT_MEM_PER_GPU),
        GP_BIT(GP_OPT_CORE_SPEC) | GP_BIT(GP_OPT_THREAD_SPEC),
        GP_BIT(GP_OPT_HINT) | GP_BIT(GP_OPT_THREADS_PER_CORE),
        request->quirks.client.task_count_mark
            ? GP_BIT(GP_OPT_CPUS_PER_TASK) | GP_BIT(GP_OPT_CPUS_PER_GPU)
            : 0,
    };
    uint64_t typed = 0, outdone = 0;
    for (gp_option option = 0; option < GP_OPTION_COUNT; option++)
        if (options->values[option])
            typed |= GP_BIT(option) & ~request->from_environment;
    for (size_t i = 0; i < GP_COUNT_OF(rivals); i++)
        if (rivals[i] & typed)
            outdone |= rivals[i] & request->from_environment;
    for (gp_option option = 0; option < GP_OPTION_COUNT; option++)
        if (outdone & GP_BIT(option))
            options->values[option] = NULL;
}

/* Unlike a typed hint, one from a variable leaves --sockets-per-node and the like standing. */
static void spell_out_hint(const cli_request *request, const char **values)
{
    bool is_variable = request->from_environment & GP_BIT(GP_OPT_HINT);
    bool yields = request->quirks.client.hint_yields_to_sockets || values[GP_OPT_NTASKS_PER_CORE] ||
                  values[GP_OPT_THREADS_PER_CORE] || values[GP_OPT_EXTRA_NODE_INFO];
    if (is_variable && !yields && gp_same_text(values[GP_OPT_HINT], "nomultithread")) {
        values[GP_OPT_HINT] = NULL;
        values[GP_OPT_THREADS_PER_CORE] = "1";
    }
}

const char *cli_request_options(const cli_request *request, gp_options *options)
{
    *options = request->options;
    if (request->from_environment)
        let_typed_options_win(request, options);
    spell_out_hint(request, options->values);
    return gp_options_check_values(&request->replaced, &request->quirks, request->arena);
}

const char *cli_request_job(const cli_request *request, gp_job *job)
{
    gp_options options;
    const char *refusal = cli_request_options(request, &options);
    return refusal ? refusal : gp_options_to_job(&options, &request->quirks, request->arena, job);
}
