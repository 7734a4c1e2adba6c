/* The options by name, the ones that exclude each other, and the way from them to a job. */
#include "client.h"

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
};

const char *gp_option_name(gp_option option)
{
    return names[option];
}

/* Each of these fills the same fields as some other option, or as a job from the API. */
bool gp_option_is_visible(gp_option option)
{
    return option != GP_OPT_GRES && option != GP_OPT_GPUS_PER_NODE &&
           option != GP_OPT_TRES_PER_TASK && option != GP_OPT_EXTRA_NODE_INFO &&
           option != GP_OPT_HINT && option != GP_OPT_NO_SHELL;
}

const char *gp_client_invalid(const gp_client_state *state, gp_option option)
{
    return gp_format(state->arena, "'%s' is not a valid value for %s",
                     GP_ESCAPED(state->options->values[option]), names[option]);
}

static const char *check_clashes(const gp_client_state *state)
{
    static const gp_option clashes[][2] = {
        {GP_OPT_MEM, GP_OPT_MEM_PER_CPU},
        {GP_OPT_MEM, GP_OPT_MEM_PER_GPU},
        {GP_OPT_MEM_PER_CPU, GP_OPT_MEM_PER_GPU},
        {GP_OPT_CPUS_PER_TASK, GP_OPT_CPUS_PER_GPU},
        {GP_OPT_CORE_SPEC, GP_OPT_THREAD_SPEC},
        {GP_OPT_NTASKS_PER_GPU, GP_OPT_GPUS_PER_TASK},
        {GP_OPT_NTASKS_PER_GPU, GP_OPT_GPUS_PER_SOCKET},
        {GP_OPT_NTASKS_PER_GPU, GP_OPT_TRES_PER_TASK},
        {GP_OPT_NTASKS_PER_GPU, GP_OPT_NTASKS_PER_NODE},
    };
    const char *const *values = state->options->values;
    for (size_t i = 0; i < GP_COUNT_OF(clashes); i++)
        if (values[clashes[i][0]] && values[clashes[i][1]])
            return gp_format(state->arena, "%s and %s cannot be used together",
                             names[clashes[i][0]], names[clashes[i][1]]);
    if (values[GP_OPT_TRES_PER_TASK] && !state->quirks->client.has_tres_per_task)
        return "this release of Slurm has no --tres-per-task";
    return NULL;
}

const char *gp_options_check_values(const gp_options *options, const gp_slurm_quirks *quirks,
                                    gp_arena *arena)
{
    for (gp_option option = 0; option < GP_OPTION_COUNT; option++) {
        if (!options->values[option])
            continue;
        gp_options alone = {0};
        alone.values[option] = options->values[option];
        gp_job job = {0};
        gp_client_state state = {.options = &alone, .quirks = quirks, .arena = arena, .job = &job};
        const char *refusal = gp_client_read_values(&state);
        if (refusal)
            return refusal;
    }
    return NULL;
}

const char *gp_options_to_job(const gp_options *options, const gp_slurm_quirks *quirks,
                              gp_arena *arena, gp_job *job)
{
    static const char *(*const steps[])(gp_client_state *) = {
        gp_client_read_values, gp_client_write_tres, gp_client_derive_counts, gp_client_check_gpus};
    static const uint32_t client_flags[] = {
        [GP_SALLOC] = GP_JOB_INTERACTIVE, [GP_SRUN] = GP_JOB_INTERACTIVE | GP_JOB_SRUN};

    const char *const *values = options->values;
    *job = (gp_job){
        .partition = values[GP_OPT_PARTITION],
        .account = values[GP_OPT_ACCOUNT],
        .qos = values[GP_OPT_QOS],
        .reservation = values[GP_OPT_RESERVATION],
        .constraint = values[GP_OPT_CONSTRAINT],
        .prefer = values[GP_OPT_PREFER],
        .nodelist = values[GP_OPT_NODELIST],
        .exclude = values[GP_OPT_EXCLUDE],
        .flags = client_flags[options->client],
    };
    gp_client_state state = {.options = options, .quirks = quirks, .arena = arena, .job = job};
    const char *refusal = check_clashes(&state);
    for (size_t i = 0; !refusal && i < GP_COUNT_OF(steps); i++)
        refusal = steps[i](&state);
    return refusal;
}
