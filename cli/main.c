/* gpu-policy: finds the subcommand, and runs it. */
#include <signal.h>

#include "cli/common/common.h"

static const cli_command *const commands[] = {
    &cli_check,   &cli_apply,  &cli_refresh, &cli_off,     &cli_on,       &cli_diff,
    &cli_explain, &cli_test,   &cli_table,   &cli_replay,  &cli_waste,    &cli_status_command,
    &cli_why,     &cli_report, &cli_init,    &cli_cluster, &cli_topology, &cli_schema,
};

static void print_help(FILE *stream)
{
    fputs("Usage: gpu-policy COMMAND [OPTIONS]\n\n"
          "Writes, checks and explains the GPU policy of a Slurm cluster.\n\nCommands:\n",
          stream);
    for (size_t i = 0; i < GP_COUNT_OF(commands); i++)
        fprintf(stream, "  %-10s %s\n", commands[i]->name, commands[i]->summary);
    fputs(
        "\n'gpu-policy COMMAND --help' says more of each, and --version names the Slurm release.\n"
        "Exit status: 0 good or accepted, 1 faults or refused, 2 a wrong call.\n\n"
        "Example:\n  gpu-policy explain -- --gres=gpu:1 -c 16 job.sh\n",
        stream);
}

int main(int argc, char **argv)
{
    const char *const *words = (const char *const *)argv + 1;
    signal(SIGCHLD, SIG_DFL); /* were it ignored, no child's status could be had */
    if (argc > 1 && (!strcmp(*words, "-V") || !strcmp(*words, "--version"))) {
        printf("gpu-policy %s (built for Slurm %s)\n", GP_VERSION,
               cli_release(cli_quirks().release));
        cli_end(CLI_GOOD);
    }
    bool wants_help = argc > 1 && gp_list_has(gp_span_of("help,-h,--help"), *words);
    if (argc <= 1 + wants_help) {
        print_help(wants_help ? stdout : stderr);
        cli_end(wants_help ? CLI_GOOD : CLI_WRONG_CALL);
    }

    const char *name = words[wants_help];
    gp_speller speller = {.typed = gp_span_of(name)};
    for (size_t i = 0; i < GP_COUNT_OF(commands); i++) {
        if (!strcmp(name, commands[i]->name))
            cli_become(commands[i], wants_help ? CLI_WORDS("--help") : words + 1);
        gp_speller_offer(&speller, commands[i]->name);
    }
    cli_fail("there is no command '%s'%s\nTry 'gpu-policy --help'.", GP_ESCAPED(name),
             cli_did_you_mean(&speller));
}
