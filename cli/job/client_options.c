/* The options of Slurm's clients, from 22.05 on, and how getopt finds one. */
#include "job.h"

enum { B = CLI_SBATCH, A = CLI_SALLOC, R = CLI_SRUN, ALL = CLI_ANY_CLIENT };
#define FLAG CLI_NO_VALUE
#define VALUE CLI_VALUE
#define MAYBE CLI_OPTIONAL_VALUE

/* clang-format off */
static const cli_client_option options[] = {
    {"accel-bind", 0, VALUE, R},                    {"account", 'A', VALUE, ALL},
    {"acctg-freq", 0, VALUE, ALL},                  {"array", 'a', VALUE, B},
    {"async", 0, FLAG, R},                          {"autocomplete", 0, VALUE, ALL},
    {"batch", 0, VALUE, B},                         {"bb", 0, VALUE, ALL},
    {"bbf", 0, VALUE, ALL},                         {"bcast", 0, MAYBE, R},
    {"bcast-exclude", 0, VALUE, R},                 {"begin", 'b', VALUE, ALL},
    {"bell", 0, FLAG, A},                           {"chdir", 'D', VALUE, ALL},
    {"cluster", 0, VALUE, ALL},                     {"cluster-constraint", 0, VALUE, ALL},
    {"clusters", 'M', VALUE, ALL},                  {"comment", 0, VALUE, ALL},
    {"compress", 0, MAYBE, R},                      {"consolidate-segments", 0, FLAG, ALL},
    {"constraint", 'C', VALUE, ALL},                {"container", 0, VALUE, ALL},
    {"container-id", 0, VALUE, ALL},                {"container-type", 0, VALUE, ALL},
    {"context", 0, VALUE, ALL},                     {"contiguous", 0, FLAG, ALL},
    {"core-spec", 'S', VALUE, ALL},                 {"cores-per-socket", 0, VALUE, ALL},
    {"cpu-bind", 0, VALUE, R},                      {"cpu-freq", 0, VALUE, ALL},
    {"cpu_bind", 0, VALUE, R},                      {"cpus-per-gpu", 0, VALUE, ALL},
    {"cpus-per-task", 'c', VALUE, ALL},             {"deadline", 0, VALUE, ALL},
    {"debugger-test", 0, FLAG, R},                  {"delay-boot", 0, VALUE, ALL},
    {"dependency", 'd', VALUE, ALL},                {"disable-status", 'X', FLAG, R},
    {"distribution", 'm', VALUE, ALL},              {"epilog", 0, VALUE, R},
    {"error", 'e', VALUE, B | R},                   {"exact", 0, FLAG, R},
    {"exclude", 'x', VALUE, ALL},                   {"exclusive", 0, MAYBE, ALL},
    {"export", 0, VALUE, B | R},                    {"export-file", 0, VALUE, B},
    {"external", 0, FLAG, B},                       {"external-launcher", 0, MAYBE, R},
    {"extra", 0, VALUE, ALL},                       {"extra-node-info", 'B', VALUE, ALL},
    {"get-user-env", 0, MAYBE, B | A},              {"gid", 0, VALUE, ALL},
    {"gpu-bind", 0, VALUE, ALL},                    {"gpu-freq", 0, VALUE, ALL},
    {"gpus", 'G', VALUE, ALL},                      {"gpus-per-node", 0, VALUE, ALL},
    {"gpus-per-socket", 0, VALUE, ALL},             {"gpus-per-task", 0, VALUE, ALL},
    {"gres", 0, VALUE, ALL},                        {"gres-flags", 0, VALUE, ALL},
    {"help", 'h', FLAG, ALL},                       {"het-group", 0, VALUE, R},
    {"hint", 0, VALUE, ALL},                        {"hold", 'H', FLAG, ALL},
    {"ignore-pbs", 0, FLAG, B},                     {"ignore-signals", 0, VALUE, R},
    {"immediate", 'I', MAYBE, A | R},               {"input", 'i', VALUE, B | R},
    {"interactive", 0, FLAG, R},                    {"job-name", 'J', VALUE, ALL},
    {"jobid", 0, VALUE, R},                         {"kill-command", 'K', MAYBE, A},
    {"kill-on-bad-exit", 'K', MAYBE, R},            {"kill-on-invalid-dep", 0, VALUE, B},
    {"label", 'l', FLAG, R},                        {"licenses", 'L', VALUE, ALL},
    {"mail-type", 0, VALUE, ALL},                   {"mail-user", 0, VALUE, ALL},
    {"mcs-label", 0, VALUE, ALL},                   {"mem", 0, VALUE, ALL},
    {"mem-bind", 0, VALUE, ALL},                    {"mem-per-cpu", 0, VALUE, ALL},
    {"mem-per-gpu", 0, VALUE, ALL},                 {"mem-update", 0, VALUE, ALL},
    {"mincpus", 0, VALUE, ALL},                     {"mpi", 0, VALUE, R},
    {"msg-timeout", 0, VALUE, R},                   {"multi-prog", 0, FLAG, R},
    {"network", 0, VALUE, ALL},                     {"nice", 0, MAYBE, ALL},
    {"no-allocate", 'Z', FLAG, R},                  {"no-bell", 0, FLAG, A},
    {"no-kill", 'k', MAYBE, ALL},                   {"no-requeue", 0, FLAG, B},
    {"no-shell", 0, FLAG, A},                       {"nodefile", 'F', VALUE, ALL},
    {"nodelist", 'w', VALUE, ALL},                  {"nodes", 'N', VALUE, ALL},
    {"ntasks", 'n', VALUE, ALL},                    {"ntasks-per-core", 0, VALUE, ALL},
    {"ntasks-per-gpu", 0, VALUE, ALL},              {"ntasks-per-node", 0, VALUE, ALL},
    {"ntasks-per-socket", 0, VALUE, ALL},           {"ntasks-per-tres", 0, VALUE, ALL},
    {"oom-kill-step", 0, MAYBE, ALL},               {"open-mode", 0, VALUE, B | R},
    {"output", 'o', VALUE, B | R},                  {"overcommit", 'O', FLAG, ALL},
    {"overlap", 0, MAYBE, R},                       {"oversubscribe", 's', FLAG, ALL},
    {"pack-group", 0, VALUE, R},                    {"parsable", 0, FLAG, B | R},
    {"partition", 'p', VALUE, ALL},                 {"power", 0, VALUE, ALL},
    {"prefer", 0, VALUE, ALL},                      {"preserve-env", 'E', FLAG, R},
    {"priority", 0, VALUE, ALL},                    {"profile", 0, VALUE, ALL},
    {"prolog", 0, VALUE, R},                        {"propagate", 0, MAYBE, B | R},
    {"pty", 0, MAYBE, R},                           {"qos", 'q', VALUE, ALL},
    {"quiet", 'Q', FLAG, ALL},                      {"quit-on-interrupt", 0, FLAG, R},
    {"reboot", 0, FLAG, ALL},                       {"relative", 'r', VALUE, R},
    {"requeue", 0, MAYBE, B},                       {"reservation", 0, VALUE, ALL},
    {"resources", 0, VALUE, ALL},                   {"resv-ports", 0, MAYBE, ALL},
    {"runtime", 0, VALUE, ALL},                     {"segment", 0, VALUE, ALL},
    {"send-libs", 0, MAYBE, R},                     {"signal", 0, VALUE, ALL},
    {"slurmd-debug", 0, VALUE, R},                  {"sockets-per-node", 0, VALUE, ALL},
    {"spread-job", 0, FLAG, ALL},                   {"spread-segments", 0, FLAG, ALL},
    {"stepmgr", 0, FLAG, ALL},                      {"switches", 0, VALUE, ALL},
    {"task-epilog", 0, VALUE, R},                   {"task-prolog", 0, VALUE, R},
    {"tasks-per-node", 0, VALUE, ALL},              {"test-only", 0, FLAG, B | R},
    {"thread-spec", 0, VALUE, ALL},                 {"threads", 'T', VALUE, R},
    {"threads-per-core", 0, VALUE, ALL},            {"time", 't', VALUE, ALL},
    {"time-min", 0, VALUE, ALL},                    {"tmp", 0, VALUE, ALL},
    {"treewidth", 0, VALUE, R},                     {"tres-bind", 0, VALUE, ALL},
    {"tres-per-task", 0, VALUE, ALL},               {"uid", 0, VALUE, ALL},
    {"unbuffered", 'u', FLAG, R},                   {"usage", 0, FLAG, ALL},
    {"use-min-nodes", 0, FLAG, ALL},                {"verbose", 'v', FLAG, ALL},
    {"version", 'V', FLAG, ALL},                    {"wait", 'W', VALUE, R},
    {"wait", 'W', FLAG, B},                         {"wait-all-nodes", 0, VALUE, B | A},
    {"wait-for-children", 0, FLAG, R},              {"wckey", 0, VALUE, ALL},
    {"whole", 0, FLAG, R},                          {"wrap", 0, VALUE, B},
    {"x11", 0, MAYBE, A | R},
};
/* clang-format on */

bool cli_client_named(const char *word, gp_client *client)
{
    for (gp_client each = GP_SBATCH; each <= GP_SRUN; each++) {
        if (gp_span_is_any_case(gp_span_of(word), cli_client_names[each])) {
            *client = each;
            return true;
        }
    }
    return false;
}

const cli_client_option *cli_client_option_by_letter(char letter, unsigned clients)
{
    for (size_t i = 0; i < GP_COUNT_OF(options); i++)
        if (options[i].letter == letter && options[i].clients & clients)
            return &options[i];
    return NULL;
}

static bool starts_with(const cli_client_option *option, gp_span name)
{
    return name.length && *option->name == *name.start &&
           !strncmp(option->name, name.start, name.length);
}

const cli_client_option *cli_client_option_by_name(gp_span name, unsigned clients)
{
    const cli_client_option *found = NULL;
    size_t matches = 0;
    GP_EACH_OF (option, options, GP_COUNT_OF(options)) {
        if (!starts_with(option, name) || !(option->clients & clients))
            continue;
        if (!option->name[name.length])
            return option;
        found = option;
        matches++;
    }
    return matches == 1 ? found : NULL;
}

const char *cli_client_option_hint(gp_span name, unsigned clients)
{
    gp_speller speller = {.typed = name};
    gp_names starting_so = {0};
    GP_EACH_OF (option, options, GP_COUNT_OF(options)) {
        if (!(option->clients & clients))
            continue;
        gp_speller_offer(&speller, option->name);
        if (starts_with(option, name))
            cli_names_printf(&starting_so, "--%s", option->name);
    }
    if (starting_so.count)
        return cli_format("; it could be %s", cli_joined(starting_so));
    speller.nearest = cli_format("--%s", speller.nearest);
    return cli_did_you_mean(&speller);
}
