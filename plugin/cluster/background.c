/* Tells the policy cache where slurmctld keeps things, and how it logs. */
#include "background.h"

#include <string.h>

#include "cluster_poll.h"
#include "plugin/common/in_control.h"
#include "plugin/common/slurmctld.h"
#include "plugin/state/policy_cache.h"

static void log_line(bool is_error, const char *line)
{
    (is_error ? slurm_error : slurm_info)("gpu_policy: %s", line);
}

bool background_start(void)
{
    gp_arena arena = {0};
    const char *conf = slurm_conf.slurm_conf ? slurm_conf.slurm_conf : "";
    const char *slash = strrchr(conf, '/');
    int folder_length = slash ? (int)(slash + 1 - conf) : 0;
    const policy_cache_config config = {
        .policy_path = gp_format(&arena, "%.*sgpu_policy.json", folder_length, conf),
        .state_dir = slurm_conf.state_save_location,
        .log = log_line,
        .in_control = slurmctld_in_control,
        .controller = (unsigned)backup_inx,
        .controller_count = slurm_conf.control_cnt,
    };
    bool started = !arena.failed && policy_cache_start(&config) && cluster_poll_start();
    gp_arena_free(&arena);
    if (!started)
        background_stop();
    return started;
}

void background_stop(void)
{
    cluster_poll_stop();
    policy_cache_stop();
}
