/* The table of releases: which of them does what, each with a request that shows it. */
#include "quirks.h"

#include "policy/util/arithmetic.h"

/* Each follows a change in how the clients fill in a job; tests/cluster/options.bats pins them. */
static gp_client_quirks client_quirks(uint32_t release)
{
    return (gp_client_quirks){
        .task_count_mark = release >= 2405   ? "="
                           : release >= 2311 ? ":"
                                             : NULL,
        .has_tres_per_task = release >= 2302,
        .has_node_count_lists = release >= 2302,
        .has_blocks = release >= 2405,
        .one_type_per_task = release >= 2311 && release < 2505,
        .eager_counts = release < 2302,
        .tasks_give_nodes = release >= 2311,
        .srun_drops_tasks_per_node = release < 2405,
        .counts_gpu_cpus = release >= 2405,
        .counts_task_cpus = release >= 2505,
        .hint_yields_to_sockets = release >= 2511,
        .refuses_idle_options = release >= 2302,
        .refuses_two_per_node = release >= 2605,
    };
}

/*
 * Each is pinned on 22.05, 24.11 and 26.05 by tests/cluster. A boundary between those is from
 * Slurm's source, or else lies where it errs towards the larger allocation.
 */
gp_slurm_quirks gp_quirks_of(uint32_t release, uint32_t micro)
{
    return (gp_slurm_quirks){
        .release = release,
        .client = client_quirks(release),
        .gres_prefix = release >= 2311 ? "gres/" : "gres:",
        /* Bound to a socket with no task count, a job is given up to all of that socket. */
        .binding_needs_tasks = release >= 2302,
        /* With --mem-per-cpu on 64 threads, a bound `--gres=gpu:2 -n2 -c3` is refused. */
        .binding_loses_odd_cpu = release < 2302,
        /* These take enforce-binding, and then give cores of any socket. */
        .ignores_binding = (release == 2205 && micro < 7) || (release == 2302 && micro < 1),
        /* Before, a job with no task count has a slot for each CPU, whatever ntasks_per_node is. */
        .slots_follow_tasks_per_node = release >= 2605,
        /* `--gpus=2 -c2 --gres-flags=enforce-binding` is 4 CPUs, where `--gres=gpu:2` gives 2. */
        .binds_a_task_to_each_gpu = release == 2302,
        /* Under LLN, `--gres=gpu:2 -N2 --cpus-per-gpu=6 --gres-flags=enforce-binding` fails. */
        .lln_refuses_binding = release < 2311,
        /* Under CR_Socket, `--gres=gpu:3 -N1 -n4` holds both sockets, and later one. */
        .spreads_over_sockets = release < 2302,
        /* `-n3 --mem=28000` under MaxMemPerCPU=4000 is 7 CPUs, and 9 later. */
        .memory_cpus_go_by_task = release >= 2411,
        /* On hyperthreads, `-n2 --threads-per-core=1 --cpus-per-gpu=4` waits for ever... */
        .gpu_cpus_need_threads = release < 2405,
        /* ...and later, so does `-n2 --threads-per-core=1 --gpus-per-task=1`. */
        .task_gpus_need_threads = release >= 2411 && release < 2511,
        /*
         * `--gpus=3 -n2` takes three nodes that each have one free, and the CPUs of three tasks.
         * From 24.11 it does so only with --cpus-per-gpu, or a --distribution over sockets.
         */
        .gpus_outnumber_tasks = release >= 2311 && release < 2605,
        /* `-n1` under MinNodes=2 waits for ever, or with `-m block:block` gets one node's GPUs. */
        .nodes_need_tasks = release >= 2411,
        /* `-n2 --ntasks-per-gpu=1 --mem-per-gpu=1G` cannot be released once it is held. */
        .amounts_need_written_gpus = release >= 2302 && release < 2605,
        /* `--gpus=3 -N2 --cpus-per-gpu=2` is 6 CPUs up to 23.02, and 8 later. */
        .levels_gpu_cpus = release >= 2311,
        /* The reply to an allocation carries its tres_per_node, which srun takes as its --gres. */
        .srun_takes_job_gres = release >= 2302,
        /* Steps inherit the job's tres_per_task, and typed and untyped GPUs do not mix. */
        .typed_tasks_break_steps = release >= 2505,
        /* An update's GPUs are laid over a copy of the job's, not put in their place. */
        .updates_keep_types = release < 2302,
        /* Under AllowAccounts=physics, `-A astro` runs if physics is its parent. */
        .accounts_admit_children = release >= 2302,
        /* After `scontrol delete node`, even `scontrol release` fails, and lifts the exclusions. */
        .lost_hosts_fail_updates = release >= 2302,
    };
}
