/* The names of the options, and which of them a job shows. */
#include "options.h"

_Static_assert(GP_OPTION_COUNT <= 64, "a rule keeps its forbidden options in 64 bits");

static const char *const names[GP_OPTION_COUNT] = {
    [GP_OPT_GRES] = "--gres",
    [GP_OPT_GPUS] = "--gpus",
    [GP_OPT_GPUS_PER_NODE] = "--gpus-per-node",
    [GP_OPT_GPUS_PER_SOCKET] = "--gpus-per-socket",
    [GP_OPT_GPUS_PER_TASK] = "--gpus-per-task",
    [GP_OPT_TRES_PER_TASK] = "--tres-per-task",
    [GP_OPT_GRES_FLAGS] = "--gres-flags",
    [GP_OPT_NODES] = "--nodes",
    [GP_OPT_NTASKS] = "--ntasks",
    [GP_OPT_NTASKS_PER_NODE] = "--ntasks-per-node",
    [GP_OPT_NTASKS_PER_SOCKET] = "--ntasks-per-socket",
    [GP_OPT_NTASKS_PER_CORE] = "--ntasks-per-core",
    [GP_OPT_NTASKS_PER_GPU] = "--ntasks-per-gpu",
    [GP_OPT_CPUS_PER_TASK] = "--cpus-per-task",
    [GP_OPT_CPUS_PER_GPU] = "--cpus-per-gpu",
    [GP_OPT_MINCPUS] = "--mincpus",
    [GP_OPT_SOCKETS_PER_NODE] = "--sockets-per-node",
    [GP_OPT_CORES_PER_SOCKET] = "--cores-per-socket",
    [GP_OPT_THREADS_PER_CORE] = "--threads-per-core",
    [GP_OPT_EXTRA_NODE_INFO] = "--extra-node-info",
    [GP_OPT_HINT] = "--hint",
    [GP_OPT_MEM] = "--mem",
    [GP_OPT_MEM_PER_CPU] = "--mem-per-cpu",
    [GP_OPT_MEM_PER_GPU] = "--mem-per-gpu",
    [GP_OPT_EXCLUSIVE] = "--exclusive",
    [GP_OPT_CORE_SPEC] = "--core-spec",
    [GP_OPT_THREAD_SPEC] = "--thread-spec",
    [GP_OPT_OVERCOMMIT] = "--overcommit",
    [GP_OPT_SPREAD_JOB] = "--spread-job",
    [GP_OPT_USE_MIN_NODES] = "--use-min-nodes",
    [GP_OPT_DISTRIBUTION] = "--distribution",
    [GP_OPT_SWITCHES] = "--switches",
    [GP_OPT_SEGMENT] = "--segment",
    [GP_OPT_PARTITION] = "--partition",
    [GP_OPT_ACCOUNT] = "--account",
    [GP_OPT_QOS] = "--qos",
    [GP_OPT_RESERVATION] = "--reservation",
    [GP_OPT_CONSTRAINT] = "--constraint",
    [GP_OPT_PREFER] = "--prefer",
    [GP_OPT_NODELIST] = "--nodelist",
    [GP_OPT_EXCLUDE] = "--exclude",
    [GP_OPT_TIME] = "--time",
    [GP_OPT_NO_SHELL] = "--no-shell",
    [GP_OPT_TIME_MIN] = "--time-min",
};

const char *gp_option_name(gp_option option)
{
    return names[option];
}

bool gp_option_is_visible(gp_option option)
{
    switch (option) {
    /* Each of these fills the same fields as some other option, or as a job from the API. */
    case GP_OPT_GRES:
    case GP_OPT_GPUS_PER_NODE:
    case GP_OPT_TRES_PER_TASK:
    case GP_OPT_EXTRA_NODE_INFO:
    case GP_OPT_HINT:
    case GP_OPT_NO_SHELL:
    /* Of these we keep only that it was given, and a plane's size. */
    case GP_OPT_TIME_MIN:
    case GP_OPT_DISTRIBUTION:
        return false;
    default:
        return true;
    }
}
