/* gpu-policy: finds the subcommand, runs it, and makes sure that its output was written. */
#include <errno.h>
#include <getopt.h>
#include <string.h>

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

static cli_status dispatch(int argc, char **argv, gp_arena *arena)
{
    static const struct option flags[] = {
        {"help", no_argument, NULL, 'h'}, {"version", no_argument, NULL, 'V'}, {0}};
    int flag = getopt_long(argc, argv, "+:hV", flags, NULL);
    if (flag == 'V') {
        unsigned release = cli_quirks().release;
        printf("gpu-policy %s (built for Slurm %u.%02u)\n", GP_VERSION, release / 100,
               release % 100);
        return CLI_GOOD;
    }
    bool wants_help = flag == 'h' || (argc > 1 && !strcmp(argv[1], "help"));
    if (argc <= 1 + wants_help) {
        print_help(wants_help ? stdout : stderr);
        return wants_help ? CLI_GOOD : CLI_WRONG_CALL;
    }

    const char *name = argv[1 + wants_help];
    gp_speller speller = {.typed = gp_span_of(name)};
    for (size_t i = 0; i < GP_COUNT_OF(commands); i++) {
        if (!strcmp(name, commands[i]->name))
            return wants_help ? CLI_RUN(commands[i], arena, "--help")
                              : cli_command_run(commands[i], (const char *const *)argv + 1, arena);
        gp_speller_offer(&speller, commands[i]->name);
    }
    cli_error("there is no command '%s'%s", GP_ESCAPED(name), cli_did_you_mean(&speller, arena));
    fputs("Try 'gpu-policy --help'.\n", stderr);
    return CLI_WRONG_CALL;
}

int main(int argc, char **argv)
{
    gp_arena arena = {0};
    cli_status status = dispatch(argc, argv, &arena);
    cli_arena_end(&arena);

    /* `gpu-policy init >gpu_policy.json` on a full disk must not look like success. */
    bool failed_earlier = ferror(stdout);
    errno = 0;
    if (fflush(stdout) || failed_earlier) {
        cli_error("cannot write the output: %s", strerror(errno ? errno : EIO));
        return CLI_WRONG_CALL;
    }
    return status;
}
