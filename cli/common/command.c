/* Reads a subcommand's flags and operands, and prints its help, both from its cli_command. */
#include <slurm/slurm_version.h>
#include <sys/wait.h>

#include "common.h"

const cli_command *cli_called;
gp_names cli_operands;
static gp_map given; /* from each flag to its value */
static gp_slurm_quirks chosen_quirks;

const char *cli_operand(void)
{
    return cli_operands.count ? cli_operands.items[0] : NULL;
}

const char *cli_flag(const char *name)
{
    return gp_map_find(&given, gp_span_of(name));
}

void cli_not_both(const char *flag, const char *other)
{
    if (cli_flag(flag) && cli_flag(other))
        cli_wrong_call("choose %s or %s, not both", flag, other);
}

gp_slurm_quirks cli_quirks(void)
{
    const uint32_t built = SLURM_VERSION_NUMBER;
    if (chosen_quirks.release)
        return chosen_quirks;
    return gp_quirks_of(SLURM_VERSION_MAJOR(built) * 100 + SLURM_VERSION_MINOR(built),
                        SLURM_VERSION_MICRO(built));
}

void cli_read_release(gp_span text, gp_slurm_quirks *quirks)
{
    gp_span parts[3] = {0};
    for (size_t i = 0; i < GP_COUNT_OF(parts); i++)
        gp_span_next(&text, '.', &parts[i]);
    uint64_t year, month, micro;
    if (!gp_read_count(parts[0], &year) || !gp_read_count(parts[1], &month))
        return;
    if (year > 99 || month > 12)
        return;
    if (!gp_read_count(parts[2], &micro))
        micro = GP_LAST_MICRO;
    *quirks = gp_quirks_of((uint32_t)(year * 100 + month), (uint32_t)gp_min(micro, GP_LAST_MICRO));
}

static void choose_release(const char *release)
{
    gp_names known = cli_split(gp_span_of(GP_RELEASES), ' ');
    if (!gp_names_hold(&known, gp_span_of(release)))
        cli_wrong_call("'%s' is not one of the Slurm releases " GP_RELEASES, GP_ESCAPED(release));
    cli_read_release(gp_span_of(release), &chosen_quirks);
}

static const char *usage_of(const char *name, const char *value)
{
    return value ? cli_format("%s %s", name, value) : name;
}

static void print_help(const cli_command *command)
{
    printf("Usage: gpu-policy %s %s\n\n%s\n\nOptions:\n", command->name,
           usage_of("[OPTIONS]", command->operands), command->details);
    for (const cli_flag_row *flag = command->flags; flag->name; flag++)
        printf("  %-20s %s\n", usage_of(flag->name, flag->value), flag->help);
    printf("  %-20s %s\n\nExample:\n  %s\n", "-h, --help", "show this text", command->example);
}

/* `rest` is what follows the flag's name in its word. Returns how many words it takes. */
static size_t take_flag(const cli_flag_row *flag, const char *rest, const char *next_word)
{
    const char *value = *rest ? rest + strlen("=") : next_word;
    if (*rest && !flag->value)
        cli_wrong_call("%s takes no value", flag->name);
    if (flag->value && (gp_is_empty(value) || !strcmp(value, "--")))
        cli_wrong_call("%s needs a value: %s %s", flag->name, flag->name, flag->value);
    *(const char **)cli_need(gp_map_place(&given, &cli_arena, flag->name)) =
        flag->value ? value : "";
    return flag->value && !*rest ? 2 : 1;
}

/* Unlike with getopt_long, a flag counts only in full: a shortened one may well be sbatch's. */
static void read_words(const char *const *words)
{
    while (*words && strcmp(*words, "--") != 0) {
        gp_speller speller = {.typed = {*words, strcspn(*words, "=")}};
        const cli_flag_row *flag = cli_called->flags;
        for (; flag->name && !gp_span_is(speller.typed, flag->name); flag++)
            gp_speller_offer(&speller, flag->name);
        if (flag->name) {
            words += take_flag(flag, *words + speller.typed.length, words[1]);
        } else if (!strcmp(*words, "-h") || !strcmp(*words, "--help")) {
            print_help(cli_called);
            cli_end(CLI_GOOD);
        } else if (cli_called->passes_on) {
            break;
        } else if (**words == '-' && (*words)[1]) {
            cli_wrong_call("%s has no option %s%s", cli_called->name,
                           GP_ESCAPED(cli_copy(speller.typed)), cli_did_you_mean(&speller));
        } else {
            CLI_APPEND(&cli_operands, *words++);
        }
    }
    for (words += gp_same_text(*words, "--"); *words; words++)
        CLI_APPEND(&cli_operands, *words);
}

/* Among another program's options, only one "-" can be a file. */
static bool reads_stdin_twice(void)
{
    size_t readers = 0;
    GP_EACH (operand, cli_operands)
        readers += !strcmp(operand, "-");
    if (cli_called->passes_on)
        readers = gp_min(readers, 1);
    for (const cli_flag_row *flag = cli_called->flags; flag->name; flag++)
        readers += gp_same_text(cli_flag(flag->name), "-");
    return readers > 1;
}

void cli_become(const cli_command *command, const char *const *words)
{
    cli_called = command;
    cli_operands = (gp_names){0};
    given = (gp_map){0};
    read_words(words);
    if (cli_operands.count < command->min_operands)
        cli_wrong_call("%s needs %s", command->name, command->operands);
    if (cli_operands.count > command->max_operands)
        cli_wrong_call("%s does not expect '%s'", command->name,
                       GP_ESCAPED(cli_operands.items[command->max_operands]));
    if (reads_stdin_twice())
        cli_wrong_call("two files cannot both be standard input");
    if (cli_flag("--release"))
        choose_release(cli_flag("--release"));
    cli_end(command->run());
}

/* `gpu-policy init >gpu_policy.json` on a full disk must not look like success. */
void cli_end(cli_status status)
{
    cli_need_arena(&cli_arena);
    errno = EIO;
    if (fflush(stdout) || ferror(stdout))
        cli_fail("cannot write the output: %s", strerror(errno));
    exit(status);
}

cli_status cli_run_apart(const cli_command *command, const char *const *words)
{
    int status;
    fflush(stdout);
    pid_t child = fork();
    if (child == 0)
        cli_become(command, words);
    if (child < 0 || waitpid(child, &status, 0) < 0)
        cli_fail("cannot run %s: %s", command->name, strerror(errno));
    return WIFEXITED(status) ? WEXITSTATUS(status) : CLI_WRONG_CALL;
}
