/* Reads a subcommand's flags and operands, and prints its help, both from its cli_command. */
#include <getopt.h>
#include <slurm/slurm_version.h>
#include <string.h>

#include "common.h"

static gp_slurm_quirks chosen_quirks;

gp_slurm_quirks cli_quirks(void)
{
    const uint32_t built = SLURM_VERSION_NUMBER;
    if (chosen_quirks.release)
        return chosen_quirks;
    return gp_quirks_of(SLURM_VERSION_MAJOR(built) * 100 + SLURM_VERSION_MINOR(built),
                        SLURM_VERSION_MICRO(built));
}

bool cli_choose_release(const char *release)
{
    gp_span known = gp_span_of(GP_RELEASES);
    for (gp_span each; gp_span_next(&known, ' ', &each);)
        if (gp_span_is(each, release))
            return gp_read_release(each, &chosen_quirks);
    return false;
}

static size_t flag_count(const cli_command *command)
{
    size_t count = 0;
    while (count < CLI_MAX_FLAGS && command->flags[count].name)
        count++;
    return count;
}

static const cli_flag *find_flag(const cli_command *command, gp_span name)
{
    for (size_t i = 0; i < flag_count(command); i++)
        if (gp_span_is(name, command->flags[i].name))
            return &command->flags[i];
    return NULL;
}

const char *cli_flag_value(const cli_call *call, const char *name)
{
    const cli_flag *flag = find_flag(call->command, gp_span_of(name));
    return flag ? call->values[flag - call->command->flags] : NULL;
}

const char *cli_operand(const cli_call *call)
{
    return call->operands.count ? call->operands.items[0] : NULL;
}

cli_status cli_wrong_call(const cli_call *call, const char *format, ...)
{
    gp_text text = gp_text_in(call->arena);
    va_list values;
    va_start(values, format);
    gp_text_vprintf(&text, format, values);
    va_end(values);
    cli_error("%s", gp_text_string(&text));
    fprintf(stderr, "Try 'gpu-policy %s --help'.\n", call->command->name);
    return CLI_WRONG_CALL;
}

static const char *flag_usage(const cli_flag *flag, gp_arena *arena)
{
    return flag->value ? gp_format(arena, "%s %s", flag->name, flag->value) : flag->name;
}

static void print_help(const cli_command *command, gp_arena *arena)
{
    printf("Usage: gpu-policy %s [OPTIONS]%s%s\n\n%s\n\nOptions:\n", command->name,
           command->operands ? " " : "", command->operands ? command->operands : "",
           command->details);
    for (size_t i = 0; i < flag_count(command); i++)
        printf("  %-20s %s\n", flag_usage(&command->flags[i], arena), command->flags[i].help);
    printf("  %-20s %s\n\nExample:\n  %s\n", "-h, --help", "show this text", command->example);
}

static cli_status bad_flag(const cli_call *call, gp_span name)
{
    const cli_flag *flag = find_flag(call->command, name);
    if (flag && flag->value)
        return cli_wrong_call(call, "%s needs a value: %s", flag->name,
                              flag_usage(flag, call->arena));
    if (flag)
        return cli_wrong_call(call, "%s takes no value", flag->name);
    gp_speller speller = {.typed = name};
    for (size_t i = 0; i < flag_count(call->command); i++)
        gp_speller_offer(&speller, call->command->flags[i].name);
    return cli_wrong_call(call, "%s has no option %s%s", call->command->name,
                          GP_ESCAPED(cli_copy(call->arena, name)),
                          cli_did_you_mean(&speller, call->arena));
}

/* Among another program's options, only one "-" can be a file. */
static bool reads_stdin_twice(const cli_call *call)
{
    size_t readers = 0;
    for (size_t i = 0; i < call->operands.count; i++)
        readers += gp_same_text(call->operands.items[i], "-");
    if (call->command->passes_on)
        readers = gp_min(readers, 1);
    for (size_t i = 0; i < CLI_MAX_FLAGS; i++)
        readers += gp_same_text(call->values[i], "-");
    return readers > 1;
}

cli_status cli_command_run(const cli_command *command, const char *const *argv, gp_arena *arena)
{
    int argc = 0;
    while (argv[argc])
        argc++;
    enum { OPERAND = 1, FLAG }; /* what getopt_long returns for each */
    struct option table[CLI_MAX_FLAGS + 2] = {{"help", no_argument, NULL, 'h'}};
    for (size_t i = 0; i < flag_count(command); i++)
        table[i + 1] = (struct option){command->flags[i].name + strlen("--"),
                                       command->flags[i].value != NULL, NULL, FLAG};
    cli_call call = {.command = command, .arena = arena};
    int at = 1;
    optind = 0;
    for (int found; (found = getopt_long(argc, (char *const *)argv, "-:h", table, NULL)) != -1;
         at = optind) {
        if (found == 'h') {
            print_help(command, arena);
            return CLI_GOOD;
        }
        /* A flag counts only in full: a shortened one may well be sbatch's. */
        gp_span name = {argv[at], strcspn(argv[at], "=")};
        const cli_flag *flag = find_flag(command, name);
        if (!flag && command->passes_on) {
            optind = at;
            break;
        }
        bool lacks_value = optarg && (!*optarg || !strcmp(optarg, "--"));
        if (found == OPERAND)
            cli_names_add(&call.operands, optarg, arena);
        else if (found == FLAG && flag && !lacks_value)
            call.values[flag - command->flags] = optarg ? optarg : "";
        else
            return bad_flag(&call, name);
    }
    for (at = optind; at < argc; at++)
        cli_names_add(&call.operands, argv[at], arena);

    if (call.operands.count < command->min_operands)
        return cli_wrong_call(&call, "%s needs %s", command->name, command->operands);
    if (call.operands.count > command->max_operands)
        return cli_wrong_call(&call, "%s does not expect '%s'", command->name,
                              GP_ESCAPED(call.operands.items[command->max_operands]));
    if (reads_stdin_twice(&call))
        return cli_wrong_call(&call, "two files cannot both be standard input");
    return command->run(&call);
}
