/* The way from options to a job, and the options that exclude each other. */

#include "client.h"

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
                             gp_option_name(clashes[i][0]), gp_option_name(clashes[i][1]));
    if (values[GP_OPT_TRES_PER_TASK] && !state->quirks->client.has_tres_per_task)
        return "this release of Slurm has no --tres-per-task";
    if (values[GP_OPT_SEGMENT] && !state->quirks->client.has_blocks)
        return "this release of Slurm has no --segment";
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

    *job = (gp_job){.flags = client_flags[options->client]};
    for (gp_option option = 0; option < GP_OPTION_COUNT; option++) {
        gp_field field = gp_option_rows[option].field;
        if (field && field < GP_TEXT_FIELD_COUNT)
            job->texts[field] = options->values[option];
    }
    gp_client_state state = {.options = options, .quirks = quirks, .arena = arena, .job = job};
    const char *refusal = check_clashes(&state);
    for (size_t i = 0; !refusal && i < GP_COUNT_OF(steps); i++)
        refusal = steps[i](&state);
    return refusal;
}
