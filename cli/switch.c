/*
 * gpu-policy off and on. The switch is a file in StateSaveLocation, which every controller reads:
 * so it does not depend on the policy file, and lasts through a restart or a takeover.
 */
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "cli/cluster/live.h"
#include "plugin/state/state_files.h"

enum { LOOKS = 300, MICROSECONDS_BETWEEN = 100000, FILE_MODE = 0644 };

static bool flip(const char *path, bool off)
{
    if (!off)
        return unlink(path) == 0 || errno == ENOENT;
    int fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, FILE_MODE);
    return fd < 0 ? errno == EEXIST : close(fd) == 0;
}

static bool is_heeded(const slurm_cluster *cluster, bool off, gp_arena *arena)
{
    for (int look = 0; look < LOOKS; look++, usleep(MICROSECONDS_BETWEEN)) {
        policy_in_force state = in_force_read(cluster, arena);
        if (!state.unknown && state.is_off == off)
            return true;
    }
    return false;
}

static cli_status run(const cli_call *call)
{
    bool off = call->command == &cli_off;
    gp_arena *arena = call->arena;
    slurm_cluster cluster = {0};
    const char *why = SLURM_ASK(arena, &cluster.config, "scontrol", "show", "config");
    if (why)
        return cli_error("%s; by hand, %s the file " STATE_OFF_FILE " in StateSaveLocation", why,
                         off ? "make" : "remove");
    const char *folder = cli_copy(arena, scontrol_setting(cluster.config, "StateSaveLocation"));
    if (access(folder, X_OK) != 0 || !flip(gp_format(arena, "%s/" STATE_OFF_FILE, folder), off))
        return cli_error("cannot write in %s: %s; run this on the controller, as root or SlurmUser",
                         GP_ESCAPED(folder), strerror(errno));
    if (!in_force_read(&cluster, arena).plugin_is_loaded) {
        cli_warning("JobSubmitPlugins lacks gpu_policy, so all jobs pass either way");
        return CLI_GOOD;
    }
    if (!is_heeded(&cluster, off, arena)) {
        cli_error(
            "the controller has not taken it up; it may run an older plugin, or on another host");
        return CLI_FAULTS;
    }
    puts(off ? "The policy is off: no job is refused or steered until `gpu-policy on`."
             : "The policy is on.");
    fflush(stdout);
    /* The switch holds, whatever becomes of a waiting job. */
    if (in_force_read(&cluster, arena).has_policy)
        CLI_RUN(&cli_refresh, arena, NULL);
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
