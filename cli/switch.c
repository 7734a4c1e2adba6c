/*
 * gpu-policy off and on. The switch is a file in StateSaveLocation, which every controller reads:
 * so it does not depend on the policy file, and lasts through a restart or a takeover.
 */
#include <fcntl.h>

#include "cli/cluster/live.h"
#include "plugin/state/state_files.h"

enum { FILE_MODE = 0644 };

static bool flip(const char *path, bool off)
{
    if (!off)
        return unlink(path) == 0 || errno == ENOENT;
    int fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, FILE_MODE);
    return fd < 0 ? errno == EEXIST : close(fd) == 0;
}

static policy_in_force wait_until_heeded(gp_span config, bool off)
{
    for (int look = 0; look < IN_FORCE_LOOKS; look++, usleep(IN_FORCE_PAUSE)) {
        policy_in_force state = in_force_read(config);
        if (!state.plugin_is_loaded || (!state.unknown && state.is_off == off))
            return state;
    }
    cli_fault("the controller has not taken it up; it may run an older plugin, or on another host");
}

static cli_status run(void)
{
    bool off = cli_called == &cli_off;
    gp_span config;
    const char *why = SLURM_ASK(&config, "scontrol", "show", "config");
    if (why)
        cli_fail("%s; by hand, %s the file " STATE_OFF_FILE " in StateSaveLocation", why,
                 off ? "make" : "remove");
    const char *folder = cli_copy(scontrol_setting(config, "StateSaveLocation"));
    if (access(folder, X_OK) != 0 || !flip(cli_format("%s/" STATE_OFF_FILE, folder), off))
        cli_fail("cannot write in %s: %s; run this on the controller, as root or SlurmUser",
                 GP_ESCAPED(folder), strerror(errno));
    policy_in_force state = wait_until_heeded(config, off);
    if (!state.plugin_is_loaded)
        cli_warning("JobSubmitPlugins lacks gpu_policy, so all jobs pass either way");
    else if (off)
        puts("The policy is off: no job is refused or steered until `gpu-policy on`.");
    else
        puts("The policy is on.");
    /* The switch holds, whatever becomes of a waiting job. */
    if (state.has_policy)
        CLI_RUN(&cli_refresh, NULL);
    return CLI_GOOD;
}

const cli_command cli_off = {
    .name = "off",
    .summary = "switch the policy off at once, until `on`",
    .details =
        "Asks nothing, and returns once no job is refused or steered. Waiting jobs lose their\n"
        "steering; old GPU names and terms such as gpu_mem:40G still work. It lasts through a\n"
        "restart. Run it on the controller, as root or SlurmUser.",
    .example = "sudo gpu-policy off",
    .run = run,
};

const cli_command cli_on = {
    .name = "on",
    .summary = "put the policy back in force after `off`",
    .details = "Returns once jobs are judged again, and steers those that wait. Run it on the\n"
               "controller, as root or SlurmUser.",
    .example = "sudo gpu-policy on",
    .run = run,
};
