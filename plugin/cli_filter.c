/*
 * The client plugin. It edits what the controller cannot reach: a step asks again for its GPUs, by
 * the name that the user typed, and for the CPUs that its job was not given. It never refuses a
 * job, and where it cannot read the policy it renames nothing.
 */
#include <errno.h>
#include <slurm/slurm_errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "plugin/common/marker.h"
#include "plugin/compat.h"

const char plugin_name[] = MARKER_PLUGIN_NAME;
const char plugin_type[] = "cli_filter/gpu_policy";
const uint32_t plugin_version = SLURM_VERSION_NUMBER;

/* The clients export these, but no installed header declares them. */
struct slurm_options;
char *slurm_option_get(struct slurm_options *options, const char *name);
int slurm_option_set(struct slurm_options *options, const char *name, const char *value,
                     bool early);
bool slurm_option_isset(struct slurm_options *options, const char *name);
void slurm_xfree(void **pointer);

int cli_filter_p_setup_defaults(struct slurm_options *options, bool early);
int cli_filter_p_pre_submit(struct slurm_options *options, int part);
int cli_filter_p_post_submit(int part, uint32_t job, uint32_t step);

static const char *name_of(gp_option option)
{
    return gp_option_name(option) + strlen("--");
}

static const char *value_of(struct slurm_options *theirs, const char *name, gp_arena *arena)
{
    char *value = slurm_option_isset(theirs, name) ? slurm_option_get(theirs, name) : NULL;
    const char *copy = value ? gp_arena_copy(arena, value, strlen(value)) : NULL;
    slurm_xfree((void **)&value);
    return copy;
}

/* Returns whether any of them could hold a GPU's name. */
static bool read_options(struct slurm_options *theirs, gp_arena *arena, gp_options *ours)
{
    static const gp_option others[] = {GP_OPT_CONSTRAINT, GP_OPT_PARTITION, GP_OPT_ACCOUNT,
                                       GP_OPT_QOS};
    bool names_gpus = false;
    for (int option = GP_FIRST_GPU_OPTION; option <= GP_LAST_GPU_OPTION; option++) {
        ours->values[option] = value_of(theirs, name_of((gp_option)option), arena);
        names_gpus |= ours->values[option] != NULL;
    }
    /* --gres is read back with the prefixes that the client adds, and would get them twice. */
    gp_text gres = gp_text_in(arena);
    gp_tres_add_without_prefixes(&gres, ours->values[GP_OPT_GRES]);
    ours->values[GP_OPT_GRES] = gres.bytes;
    for (size_t i = 0; i < GP_COUNT_OF(others); i++)
        ours->values[others[i]] = value_of(theirs, name_of(others[i]), arena);
    return names_gpus;
}

static gp_policy *load_policy(gp_arena *arena)
{
    gp_span contents;
    gp_findings findings = {0};
    if (gp_file_read(gp_policy_path(arena), arena, &contents))
        return NULL;
    gp_policy *policy = gp_policy_load(contents.start, contents.length, &findings);
    gp_findings_free(&findings);
    return policy;
}

/*
 * A step that asks for more CPUs than its job has can wait for them until the time limit. Jobs sent
 * from the job inherit `marker`, so it counts only where Slurm's own `variable` agrees.
 */
static void lower_step(struct slurm_options *theirs, gp_option option, const char *marker,
                       const char *variable, gp_arena *arena)
{
    gp_span figures = gp_span_of(getenv(marker)), old, new;
    uint64_t asked, given, wanted;
    if (!gp_span_next(&figures, ' ', &old) || !gp_span_next(&figures, ' ', &new))
        return;
    if (!gp_span_is(new, getenv(variable)) || !gp_read_count(old, &asked) ||
        !gp_read_count(new, &given))
        return;
    const char *typed = value_of(theirs, name_of(option), arena);
    if (!gp_read_count(gp_span_of(typed), &wanted) || wanted <= given || wanted > asked)
        return;
    slurm_option_set(theirs, name_of(option), getenv(variable), false);
    fprintf(stderr,
            "srun: GPU policy: %s=%ju is lowered to %ju, as it was for the job. [adjusted]\n",
            gp_option_name(option), wanted, given);
}

/* A batch job is the controller's to rename, since it has the better means. */
int cli_filter_p_pre_submit(struct slurm_options *options, int part)
{
    (void)part;
    bool is_srun = strcmp(program_invocation_short_name, "srun") == 0;
    if (!is_srun && strcmp(program_invocation_short_name, "salloc") != 0)
        return SLURM_SUCCESS;
    gp_arena arena = {0};
    gp_options typed = {.client = is_srun ? GP_SRUN : GP_SALLOC};
    gp_policy *policy = read_options(options, &arena, &typed) ? load_policy(&arena) : NULL;
    gp_options renamed = typed;
    bool is_step = is_srun && slurm_option_isset(options, "jobid");
    if (is_step) {
        lower_step(options, GP_OPT_CPUS_PER_TASK, MARKER_CPUS_PER_TASK, "SLURM_CPUS_PER_TASK",
                   &arena);
        lower_step(options, GP_OPT_CPUS_PER_GPU, MARKER_CPUS_PER_GPU, "SLURM_CPUS_PER_GPU", &arena);
    }
    const char *notice = policy ? gp_rename_options(policy, &renamed, is_step, &arena) : "";
    for (gp_option option = 0; option < GP_OPTION_COUNT; option++)
        if (renamed.values[option] != typed.values[option])
            slurm_option_set(options, name_of(option), renamed.values[option], false);
    if (*notice)
        fprintf(stderr, "%s: %s\n", program_invocation_short_name, notice);
    gp_policy_free(policy);
    gp_arena_free(&arena);
    return SLURM_SUCCESS;
}

int cli_filter_p_setup_defaults(struct slurm_options *options, bool early)
{
    (void)options;
    (void)early;
    return SLURM_SUCCESS;
}

int cli_filter_p_post_submit(int part, uint32_t job, uint32_t step)
{
    (void)part;
    (void)job;
    (void)step;
    return SLURM_SUCCESS;
}
