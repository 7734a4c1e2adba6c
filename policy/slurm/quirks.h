/* How Slurm's releases differ, in what they send and in what they allocate. */
#ifndef GP_QUIRKS_H
#define GP_QUIRKS_H

#include "policy/util/text.h"

/* The releases that the table knows. A later one is taken to be like the newest. */
#define GP_RELEASES "22.05 23.02 23.11 24.05 24.11 25.05 25.11 26.05"
enum { GP_NEWEST_RELEASE = 2605, GP_LAST_MICRO = 255 };

/* How sbatch, salloc and srun of one release differ from the others. */
typedef struct {
    /* As in "cpu=4" in tres_per_task; NULL where -c is not put there. */
    const char *task_count_mark;
    bool has_tres_per_task;         /* the option of that name */
    bool has_node_count_lists;      /* -N 1,2,4 */
    bool has_blocks;                /* --segment and --exclusive=topo */
    bool one_type_per_task;         /* --gpus-per-task loses all but its first type */
    bool eager_counts;              /* --ntasks-per-node sets the tasks, and --nodelist raises -N */
    bool tasks_give_nodes;          /* -n with --ntasks-per-node sets the least nodes */
    bool srun_drops_tasks_per_node; /* where it does not match -n and -N */
    bool counts_gpu_cpus;           /* --cpus-per-gpu raises min_cpus */
    bool counts_task_cpus;          /* and so do tasks that the GPUs imply */
    bool hint_yields_to_sockets;    /* --sockets-per-node and --cores-per-socket cancel --hint */
    bool refuses_idle_options;      /* such as --cpus-per-gpu with no GPU */
    bool refuses_two_per_node;      /* --gres=gpu with --gpus-per-node */
} gp_client_quirks;

/* How one release of Slurm differs from the others; quirks.c says which does what. */
typedef struct {
    const char *gres_prefix;    /* "gres:" or "gres/" */
    uint32_t release;           /* 2205, 2411...: only to name it */
    bool binding_needs_tasks;   /* bound GPUs inflate the CPUs of a job with no task count */
    bool binding_loses_odd_cpu; /* bound tasks that end halfway through a core are one CPU short */
    bool ignores_binding;       /* enforce-binding does not keep a job's cores beside its GPUs */
    bool binds_a_task_to_each_gpu; /* bound GPUs for the job each bring a task's CPUs */
    bool lln_refuses_binding;  /* under LLN, no bound job has CPUs for each GPU on several nodes */
    bool spreads_over_sockets; /* a job of several GPUs may get a core on every socket */
    bool slots_follow_tasks_per_node; /* SLURM_TASKS_PER_NODE is ntasks_per_node, not the CPUs */
    bool memory_cpus_go_by_task;      /* MaxMemPerCPU's CPUs are rounded up for each task */
    bool gpu_cpus_need_threads;  /* --cpus-per-gpu sets aside cores as if all threads were used */
    bool task_gpus_need_threads; /* --gpus-per-task never starts under --threads-per-core=1 */
    bool gpus_outnumber_tasks;   /* a GPU total may take more nodes than the job has tasks */
    bool nodes_need_tasks;       /* a node past the task count gives CPUs and no GPU, if any */
    bool amounts_need_written_gpus; /* an update takes no figure for each GPU beside implied ones */
    bool levels_gpu_cpus;           /* --cpus-per-gpu gives every node the CPUs of the fullest */
    bool srun_takes_job_gres;       /* srun's step asks for the --gres that its job was given */
    bool typed_tasks_break_steps; /* a type in tres_per_task breaks the step `srun --gres=gpu:1` */
    bool updates_keep_types;      /* an update adds its GPU types to the job's, and replaces none */
    bool accounts_admit_children; /* a partition's AllowAccounts takes in their child accounts */
    bool lost_hosts_fail_updates; /* of a job that excludes a host which Slurm no longer knows */
    gp_client_quirks client;
} gp_slurm_quirks;

/* Slurm 24.11.5 is release 2411 and micro 5. GP_LAST_MICRO has every mend of its release. */
gp_slurm_quirks gp_quirks_of(uint32_t release, uint32_t micro);

#endif
