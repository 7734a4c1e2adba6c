/* Reads a subcommand's flags and operands, and prints its help, both from its cli_command. */
#include "command.h"

#include <string.h>

#include "output.h"
#include "plugin/compat.h"

gp_slurm_quirks cli_quirks(void)
{
    return compat_quirks(COMPAT_RELEASE);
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

static cli_status unknown_flag(const cli_call *call, gp_span name)
{
    gp_speller speller = {.typed = name};
    for (size_t i = 0; i < flag_count(call->command); i++)
        gp_speller_offer(&speller, call->command->flags[i].name);
    return cli_wrong_call(call, "%s has no option %s%s", call->command->name,
                          GP_ESCAPED(cli_copy(call->arena, name)),
                          cli_did_you_mean(&speller, call->arena));
}

/* Takes the flag at `*at`, and moves `*at` on to its value where that is a word of its own. */
static cli_status take_flag(cli_call *call, const cli_flag *flag, gp_names words, size_t *at)
{
    const char *equals = strchr(words.items[*at], '=');
    const char *value = equals ? equals + 1 : "";
    if (equals && !flag->value)
        return cli_wrong_call(call, "%s takes no value", flag->name);
    if (flag->value && !equals && *at + 1 < words.count)
        value = words.items[++*at];
    if (flag->value && (!*value || !strcmp(value, "--")))
        return cli_wrong_call(call, "%s needs a value: %s", flag->name,
                              flag_usage(flag, call->arena));
    call->values[flag - call->command->flags] = value;
    return CLI_GOOD;
}

static cli_status read_words(cli_call *call, gp_names words, bool *wants_help)
{
    bool flags_ended = false;
    for (size_t at = 0; at < words.count; at++) {
        const char *word = words.items[at];
        bool is_flag = !flags_ended && word[0] == '-' && word[1];
        gp_span name = {word, strcspn(word, "=")};
        const cli_flag *flag = is_flag ? find_flag(call->command, name) : NULL;
        if (flag) {
            if (take_flag(call, flag, words, &at) != CLI_GOOD)
                return CLI_WRONG_CALL;
        } else if (is_flag && !strcmp(word, "--")) {
            flags_ended = true;
        } else if (is_flag && (!strcmp(word, "--help") || !strcmp(word, "-h"))) {
            *wants_help = true;
            break;
        } else if (is_flag && !call->command->passes_on) {
            return unknown_flag(call, name);
        } else {
            cli_names_add(&call->operands, word, call->arena);
            flags_ended |= call->command->passes_on;
        }
    }
    return CLI_GOOD;
}

cli_status cli_command_run(const cli_command *command, gp_names words, gp_arena *arena)
{
    cli_call call = {.command = command, .arena = arena};
    bool wants_help = false;
    if (read_words(&call, words, &wants_help) != CLI_GOOD)
        return CLI_WRONG_CALL;
    if (wants_help) {
        print_help(command, arena);
        return CLI_GOOD;
    }
    if (call.operands.count < command->min_operands)
        return cli_wrong_call(&call, "%s needs %s", command->name, command->operands);
    if (call.operands.count > command->max_operands)
        return cli_wrong_call(&call, "%s does not expect '%s'", command->name,
                              GP_ESCAPED(call.operands.items[command->max_operands]));
    return command->run(&call);
}
