/* Reads a job's submit line and environment, and keeps the latter in step with our edits. */
#include "job.h"

#include <stdio.h>
#include <string.h>

#include "plugin/common/marker.h"

static bool was_sent_by(const char *line, const char *program)
{
    const char *end = strchrnul(line, ' ');
    const char *slash = memrchr(line, '/', (size_t)(end - line));
    const char *name = slash ? slash + 1 : line;
    return gp_span_is((gp_span){name, (size_t)(end - name)}, program);
}

/*
 * Whether the client itself was given an option, or its name cut to no less than `shortest`. What
 * follows the first operand is the user's command. The line has lost its quotes, and a word behind
 * an option that has no value yet may be that value.
 */
static bool has_option(const char *line, const char *shortest, const char *rest_of_name)
{
    gp_span words = gp_span_of(line), word;
    bool may_be_value = true; /* the client's own name */
    while (gp_span_next(&words, ' ', &word) && !gp_span_is(word, "--")) {
        bool is_option = word.start[0] == '-';
        if (!is_option && !may_be_value && !gp_span_is(word, ":"))
            return false;
        gp_span name = {word.start, strcspn(word.start, "= ")};
        bool is_long = is_option && word.start[1] == '-';
        may_be_value = is_long ? name.length == word.length : is_option && word.length == 2;
        if (gp_span_skip(&name, shortest) && !strncmp(name.start, rest_of_name, name.length))
            return true;
    }
    return false;
}

static bool has_gpus_per_node(const char *line)
{
    return has_option(line, "--gpus-per-n", "ode");
}

static uint32_t interactive_flags(const job_desc_msg_t *description)
{
    const char *line = description->submit_line ? description->submit_line : "";
    uint32_t flags = GP_JOB_INTERACTIVE;
    if (was_sent_by(line, "srun"))
        flags |= GP_JOB_SRUN;
    else if (!was_sent_by(line, "salloc") || has_option(line, "--no-sh", "ell"))
        flags |= GP_JOB_DETACHED;
    return has_gpus_per_node(line) ? flags | GP_JOB_GPUS_PER_NODE : flags;
}

uint32_t job_client_flags(const job_desc_msg_t *description)
{
    static _Thread_local uint32_t of_first_part;
    uint32_t part = description->het_job_offset;
    if (part != NO_VAL && part != 0)
        return of_first_part;
    uint32_t flags =
        description->script || description->script_buf ? 0 : interactive_flags(description);
    if (part == 0)
        flags = of_first_part = flags | GP_JOB_COMPONENT;
    return flags;
}

/* The option that a variable stands for, in any part of a job; sets `*value`. */
static gp_option option_of(const char *variable, const char **value)
{
    static const char *const names[] = {[GP_OPT_GPUS] = "GPUS",
                                        [GP_OPT_GPUS_PER_NODE] = "GPUS_PER_NODE",
                                        [GP_OPT_GPUS_PER_SOCKET] = "GPUS_PER_SOCKET",
                                        [GP_OPT_GPUS_PER_TASK] = "GPUS_PER_TASK",
                                        [GP_OPT_TRES_PER_TASK] = "TRES_PER_TASK"};
    static const char prefix[] = "SLURM_";
    if (!variable || strncmp(variable, prefix, strlen(prefix)) != 0 || !strchr(variable, '='))
        return GP_OPTION_COUNT;
    *value = strchr(variable, '=') + 1;
    for (gp_option option = GP_OPT_GPUS; option < GP_COUNT_OF(names); option++) {
        gp_span rest = {variable + strlen(prefix), (size_t)(*value - variable) - strlen(prefix)};
        if (gp_span_skip(&rest, names[option]) &&
            (gp_span_is(rest, "=") || gp_span_skip(&rest, "_HET_GROUP_")))
            return option;
    }
    return GP_OPTION_COUNT;
}

/* A job sent from inside another inherits its variables, so the value must be this job's too. */
bool job_exports_gpus_per_node(const job_desc_msg_t *description)
{
    const char *value;
    for (uint32_t i = 0; description->tres_per_node && i < description->env_size; i++)
        if (option_of(description->environment[i], &value) == GP_OPT_GPUS_PER_NODE &&
            memmem(description->tres_per_node, strlen(description->tres_per_node), value,
                   strcspn(value, ",")))
            return true;
    return has_gpus_per_node(description->submit_line);
}

const char **job_renamed_variables(const job_desc_msg_t *description, const gp_policy *policy,
                                   gp_arena *arena)
{
    const char **variables = GP_NEW(arena, const char *, description->env_size);
    for (uint32_t i = 0; variables && description->environment && i < description->env_size; i++) {
        const char *variable = description->environment[i], *value;
        gp_option option = option_of(variable, &value);
        if (option == GP_OPTION_COUNT || strnlen(value, GP_MAX_FIELD_BYTES) == GP_MAX_FIELD_BYTES)
            continue;
        const char *renamed = gp_rename_gpus(policy, option, value, arena);
        if (renamed != value)
            variables[i] = gp_format(arena, "%.*s%s", (int)(value - variable), variable, renamed);
    }
    return variables;
}

void job_write_variables(job_desc_msg_t *description, const char *const *variables)
{
    for (uint32_t i = 0; variables && i < description->env_size; i++) {
        if (!variables[i])
            continue;
        slurm_xfree((void **)&description->environment[i]);
        description->environment[i] = slurm_xstrdup(variables[i]);
    }
}

static void export_text(job_desc_msg_t *description, const char *name, const char *text)
{
    bool is_new = !slurm_getenvp(description->environment, name);
    if (slurm_env_array_overwrite(&description->environment, name, text) && is_new)
        description->env_size++;
}

static void export_number(job_desc_msg_t *description, const char *name, uint64_t number)
{
    char digits[sizeof("18446744073709551615")];
    snprintf(digits, sizeof(digits), "%ju", number);
    export_text(description, name, digits);
}

static void mark_lowered(job_desc_msg_t *description, const char *name, uint64_t before,
                         uint64_t after)
{
    char both[2 * sizeof("18446744073709551615")];
    snprintf(both, sizeof(both), "%ju %ju", before, after);
    if (after && after < before)
        export_text(description, name, both);
}

/* A figure that sbatch did not export stays so, since a step would take it as its own option. */
static void follow(job_desc_msg_t *description, const char *name, uint64_t before, uint64_t after)
{
    if (after && after != before && slurm_getenvp(description->environment, name))
        export_number(description, name, after);
}

/* From 23.11, srun fails where the "cpu=4" in this variable is not SLURM_CPUS_PER_TASK. */
static void follow_task_cpus(job_desc_msg_t *description, uint32_t cpus)
{
    const char *list = slurm_getenvp(description->environment, "SLURM_TRES_PER_TASK");
    gp_span rest = gp_span_of(list);
    for (gp_tres item; gp_tres_next(&rest, &item);) {
        gp_span count = item.whole;
        if (!gp_span_skip(&count, "cpu=") && !gp_span_skip(&count, "cpu:"))
            continue;
        char *edited = slurm_xstrdup_printf("%.*s%u%s", (int)(count.start - list), list, cpus,
                                            count.start + count.length);
        slurm_env_array_overwrite(&description->environment, "SLURM_TRES_PER_TASK", edited);
        slurm_xfree((void **)&edited);
        return;
    }
}

void job_export_edits(job_desc_msg_t *description, const gp_job *before, const gp_job *after)
{
    /* Slurm runs off the front of an empty list when it adds to one. */
    if (!description->environment || !description->environment[0])
        return;
    if (after->flags & GP_JOB_CPUS_SET && after->cpus_per_task != before->cpus_per_task) {
        export_number(description, "SLURM_CPUS_PER_TASK", after->cpus_per_task);
        follow_task_cpus(description, after->cpus_per_task);
        mark_lowered(description, MARKER_CPUS_PER_TASK, before->cpus_per_task,
                     after->cpus_per_task);
    }
    /* PyTorch Lightning stops where it finds SLURM_NTASKS without this. */
    uint32_t on_each = after->max_nodes == 1 ? after->tasks : after->tasks_per_node;
    bool has_our_tasks = after->flags & ~before->flags & GP_JOB_TASKS_SET;
    if (has_our_tasks && after->tasks > 1 && on_each)
        export_number(description, "SLURM_NTASKS_PER_NODE", on_each);
    follow(description, "SLURM_NTASKS", before->tasks, after->tasks);
    follow(description, "SLURM_NPROCS", before->tasks, after->tasks);
    if (before->cpus_per_tres) {
        uint64_t asked = gp_tres_per_gpu(before->cpus_per_tres);
        uint64_t given = gp_tres_per_gpu(after->cpus_per_tres);
        follow(description, "SLURM_CPUS_PER_GPU", asked, given);
        mark_lowered(description, MARKER_CPUS_PER_GPU, asked, given);
    }
    if (before->mem_per_tres)
        follow(description, "SLURM_MEM_PER_GPU", gp_tres_per_gpu(before->mem_per_tres),
               gp_tres_per_gpu(after->mem_per_tres));
}
