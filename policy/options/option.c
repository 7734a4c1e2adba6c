/* The table of options: their names, and what each leaves in a job. */
#include "client.h"

_Static_assert(GP_OPTION_COUNT <= 64, "a rule keeps its forbidden options in 64 bits");

const gp_option_row gp_option_rows[GP_OPTION_COUNT] = {
    [GP_OPT_GRES] = {.name = "--gres", .is_unseen = true},
    [GP_OPT_GPUS] = {.name = "--gpus"},
    [GP_OPT_GPUS_PER_NODE] = {.name = "--gpus-per-node",
                              .flag = GP_JOB_GPUS_PER_NODE,
                              .is_unseen = true},
    [GP_OPT_GPUS_PER_SOCKET] = {.name = "--gpus-per-socket"},
    [GP_OPT_GPUS_PER_TASK] = {.name = "--gpus-per-task"},
    [GP_OPT_TRES_PER_TASK] = {.name = "--tres-per-task", .is_unseen = true},
    [GP_OPT_GRES_FLAGS] = {.name = "--gres-flags"},
    [GP_OPT_NODES] = {.name = "--nodes"},
    [GP_OPT_NTASKS] = {.name = "--ntasks", .field = GP_FIELD_TASKS, .flag = GP_JOB_TASKS_SET},
    [GP_OPT_NTASKS_PER_NODE] = {.name = "--ntasks-per-node", .field = GP_FIELD_TASKS_PER_NODE},
    [GP_OPT_NTASKS_PER_SOCKET] = {.name = "--ntasks-per-socket",
                                  .field = GP_FIELD_TASKS_PER_SOCKET},
    [GP_OPT_NTASKS_PER_CORE] = {.name = "--ntasks-per-core", .field = GP_FIELD_TASKS_PER_CORE},
    [GP_OPT_NTASKS_PER_GPU] = {.name = "--ntasks-per-gpu", .field = GP_FIELD_TASKS_PER_GPU},
    [GP_OPT_CPUS_PER_TASK] = {.name = "--cpus-per-task",
                              .field = GP_FIELD_CPUS_PER_TASK,
                              .flag = GP_JOB_CPUS_SET},
    [GP_OPT_CPUS_PER_GPU] = {.name = "--cpus-per-gpu"},
    [GP_OPT_MINCPUS] = {.name = "--mincpus", .field = GP_FIELD_MIN_CPUS_PER_NODE},
    [GP_OPT_SOCKETS_PER_NODE] = {.name = "--sockets-per-node", .field = GP_FIELD_SOCKETS_PER_NODE},
    [GP_OPT_CORES_PER_SOCKET] = {.name = "--cores-per-socket", .field = GP_FIELD_CORES_PER_SOCKET},
    [GP_OPT_THREADS_PER_CORE] = {.name = "--threads-per-core", .field = GP_FIELD_THREADS_PER_CORE},
    [GP_OPT_EXTRA_NODE_INFO] = {.name = "--extra-node-info", .is_unseen = true},
    [GP_OPT_HINT] = {.name = "--hint", .is_unseen = true},
    [GP_OPT_MEM] = {.name = "--mem"},
    [GP_OPT_MEM_PER_CPU] = {.name = "--mem-per-cpu"},
    [GP_OPT_MEM_PER_GPU] = {.name = "--mem-per-gpu"},
    [GP_OPT_EXCLUSIVE] = {.name = "--exclusive"},
    [GP_OPT_CORE_SPEC] = {.name = "--core-spec", .flag = GP_JOB_CORE_SPEC, .stand_in = "1"},
    [GP_OPT_THREAD_SPEC] = {.name = "--thread-spec", .flag = GP_JOB_THREAD_SPEC, .stand_in = "1"},
    [GP_OPT_OVERCOMMIT] = {.name = "--overcommit", .flag = GP_JOB_OVERCOMMIT, .stand_in = ""},
    [GP_OPT_SPREAD_JOB] = {.name = "--spread-job", .flag = GP_JOB_SPREAD, .stand_in = ""},
    [GP_OPT_USE_MIN_NODES] = {.name = "--use-min-nodes",
                              .flag = GP_JOB_USE_MIN_NODES,
                              .stand_in = ""},
    [GP_OPT_DISTRIBUTION] = {.name = "--distribution", .is_unseen = true},
    [GP_OPT_SWITCHES] = {.name = "--switches", .field = GP_FIELD_SWITCHES},
    [GP_OPT_SEGMENT] = {.name = "--segment", .field = GP_FIELD_SEGMENT},
    [GP_OPT_PARTITION] = {.name = "--partition", .field = GP_FIELD_PARTITION},
    [GP_OPT_ACCOUNT] = {.name = "--account", .field = GP_FIELD_ACCOUNT},
    [GP_OPT_QOS] = {.name = "--qos", .field = GP_FIELD_QOS},
    [GP_OPT_RESERVATION] = {.name = "--reservation", .field = GP_FIELD_RESERVATION},
    [GP_OPT_CONSTRAINT] = {.name = "--constraint", .field = GP_FIELD_CONSTRAINT},
    [GP_OPT_PREFER] = {.name = "--prefer", .field = GP_FIELD_PREFER},
    [GP_OPT_NODELIST] = {.name = "--nodelist", .field = GP_FIELD_NODELIST},
    [GP_OPT_EXCLUDE] = {.name = "--exclude", .field = GP_FIELD_EXCLUDE},
    [GP_OPT_TIME] = {.name = "--time"},
    [GP_OPT_NO_SHELL] = {.name = "--no-shell",
                         .flag = GP_JOB_DETACHED,
                         .stand_in = "",
                         .is_unseen = true},
    [GP_OPT_TIME_MIN] = {.name = "--time-min",
                         .flag = GP_JOB_TIME_MIN,
                         .stand_in = "1",
                         .is_unseen = true},
};

const char *gp_option_name(gp_option option)
{
    return gp_option_rows[option].name;
}

bool gp_option_is_visible(gp_option option)
{
    return !gp_option_rows[option].is_unseen;
}
