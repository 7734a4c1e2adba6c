/* From a job back to options. Most fields say which option they came from. */
#include "client.h"

#include <string.h>

#include "policy/slurm/notation.h"

typedef struct {
    const gp_job *job;
    const gp_slurm_quirks *quirks;
    gp_arena *arena;
    const char **values;
} reading;

static const char *size(const reading *read, uint64_t mib)
{
    return mib ? gp_size_text(read->arena, mib) : NULL;
}

static const char *flag(const reading *read, gp_job_flag bit, const char *value)
{
    return read->job->flags & bit ? value : NULL;
}

/* Takes the GPUs at the front of a list, and spells them as --gpus does: "a100:2,v100:1". */
static const char *take_gpus(const reading *read, gp_span *rest)
{
    gp_text text = gp_text_in(read->arena);
    gp_span after = *rest;
    for (gp_tres item; gp_tres_next(&after, &item); *rest = after) {
        gp_span tail = item.bare;
        if (!gp_span_skip(&tail, "gpu:"))
            break;
        gp_text_add_item(&text, ",", tail);
    }
    return text.bytes;
}

/* The same wherever they stand, and in the spellings that only the API allows. */
static const char *gpus_in(const reading *read, const char *list)
{
    gp_text text = gp_text_in(read->arena);
    gp_span rest = gp_span_of(list);
    for (gp_tres item; gp_tres_next(&rest, &item);) {
        gp_span tail = item.bare;
        bool bare = !gp_span_skip(&tail, "gpu:") && !gp_span_skip(&tail, "gpu=");
        if (item.kind == GP_TRES_GPU)
            gp_text_add_item(&text, ",", bare ? gp_span_of("1") : tail);
    }
    return text.bytes;
}

static void read_per_node(const reading *read)
{
    gp_span rest = gp_span_of(read->job->tres[GP_PER_NODE]);
    if (read->job->flags & GP_JOB_GPUS_PER_NODE)
        read->values[GP_OPT_GPUS_PER_NODE] = take_gpus(read, &rest);
    gp_text gres = gp_text_in(read->arena);
    for (gp_tres item; gp_tres_next(&rest, &item);
         read->values[GP_OPT_GRES] = gp_text_string(&gres))
        gp_text_add_item(&gres, ",", item.bare);
}

static bool ends_in_marked_count(gp_span item, const char *mark)
{
    size_t end = item.length;
    while (end && gp_is_digit(item.start[end - 1]))
        end--;
    return end && end < item.length && item.start[end - 1] == *mark;
}

/* Newer clients write -c, then --gpus-per-task from its last type on, then --tres-per-task. */
static gp_span take_new_task_options(const reading *read, gp_span rest, const char *mark)
{
    const char **gpus = &read->values[GP_OPT_GPUS_PER_TASK];
    gp_span after = rest;
    gp_tres item;
    if (gp_tres_next(&after, &item) && gp_span_skip(&item.whole, "cpu") &&
        gp_span_skip(&item.whole, mark))
        rest = after;
    for (after = rest; gp_tres_next(&after, &item) && item.kind == GP_TRES_GPU && item.count &&
                       ends_in_marked_count(item.whole, mark);
         rest = after) {
        gp_text text = gp_text_in(read->arena);
        gp_text_add_span(&text, item.type);
        gp_text_printf(&text, "%s%ju%s%s", text.length ? ":" : "", item.count, *gpus ? "," : "",
                       *gpus ? *gpus : "");
        *gpus = text.bytes;
    }
    gp_span_skip(&rest, ",");
    return rest;
}

/* Older ones write --tres-per-task, if they have it, and then --gpus-per-task. */
static gp_span take_old_task_options(const reading *read, gp_span list)
{
    if (!read->quirks->client.has_tres_per_task) {
        read->values[GP_OPT_GPUS_PER_TASK] = gpus_in(read, list.start);
        return gp_span_of(NULL);
    }
    const char *gpus = strstr(list.start, "gres:gpu:");
    read->values[GP_OPT_GPUS_PER_TASK] = gpus_in(read, gpus);
    if (gpus)
        list.length = gpus > list.start ? (size_t)(gpus - list.start) - 1 : 0;
    return list;
}

static void read_per_task(const reading *read)
{
    const gp_job *job = read->job;
    const char *mark = read->quirks->client.task_count_mark;
    gp_span list = gp_span_of(job->tres[GP_PER_TASK]);
    list = mark ? take_new_task_options(read, list, mark) : take_old_task_options(read, list);
    if (list.length)
        read->values[GP_OPT_TRES_PER_TASK] = gp_span_copy(read->arena, list);

    /* With --cpus-per-gpu, it is the client that works out the CPUs of a task. */
    bool derived = !(job->flags & GP_JOB_CPUS_SET) && job->cpus_per_tres;
    uint64_t cpus;
    if (derived || gp_client_task_cpus(read->values[GP_OPT_TRES_PER_TASK], &cpus))
        read->values[GP_OPT_CPUS_PER_TASK] = NULL;
}

static void read_memory(const reading *read)
{
    const gp_job *job = read->job;
    const char **values = read->values;
    values[GP_OPT_MEM] = job->flags & GP_JOB_ALL_MEMORY ? "0" : size(read, job->mem_per_node_mib);
    values[GP_OPT_MEM_PER_CPU] = size(read, job->mem_per_cpu_mib);
    if (!gp_is_empty(job->mem_per_tres))
        values[GP_OPT_MEM_PER_GPU] = gp_tres_per_gpu(job->mem_per_tres)
                                         ? size(read, gp_tres_per_gpu(job->mem_per_tres))
                                         : "0";
}

static const char *value_by_table(const reading *read, const gp_option_row *row)
{
    if (!row->field)
        return flag(read, row->flag, row->stand_in);
    if (row->field < GP_TEXT_FIELD_COUNT)
        return gp_is_empty(read->job->texts[row->field]) ? NULL : read->job->texts[row->field];
    return gp_client_number(read->arena, gp_job_number(read->job, row->field));
}

static void read_plain_fields(const reading *read)
{
    const gp_job *job = read->job;
    const char **values = read->values;
    for (gp_option option = 0; option < GP_OPTION_COUNT; option++)
        values[option] = value_by_table(read, &gp_option_rows[option]);
    values[GP_OPT_GPUS] = gpus_in(read, job->tres[GP_PER_JOB]);
    values[GP_OPT_GPUS_PER_SOCKET] = gpus_in(read, job->tres[GP_PER_SOCKET]);
    values[GP_OPT_GRES_FLAGS] = job->flags & GP_JOB_DISABLE_BINDING
                                    ? "disable-binding"
                                    : flag(read, GP_JOB_ENFORCE_BINDING, "enforce-binding");
    values[GP_OPT_CPUS_PER_GPU] =
        gp_client_number(read->arena, gp_tres_per_gpu(job->cpus_per_tres));
    if (job->flags & GP_JOB_CPUS_SET && job->min_cpus_per_node <= job->cpus_per_task)
        values[GP_OPT_MINCPUS] = NULL;
    values[GP_OPT_EXCLUSIVE] = flag(read, GP_JOB_EXCLUSIVE, "");
    if (job->flags & (GP_JOB_EXCLUSIVE_USER | GP_JOB_EXCLUSIVE_TOPO))
        values[GP_OPT_EXCLUSIVE] = job->flags & GP_JOB_EXCLUSIVE_USER ? "user" : "topo";
    values[GP_OPT_DISTRIBUTION] = flag(read, GP_JOB_ARBITRARY, "arbitrary");
    if (job->plane_size)
        values[GP_OPT_DISTRIBUTION] = gp_format(read->arena, "plane=%u", job->plane_size);

    gp_text time = gp_text_in(read->arena);
    if (job->minutes)
        gp_text_add_minutes(&time, job->minutes);
    values[GP_OPT_TIME] = time.bytes;
}

void gp_options_from_job(const gp_job *job, const gp_slurm_quirks *quirks, gp_reading which,
                         gp_arena *arena, gp_options *options)
{
    *options = (gp_options){.client = job->flags & GP_JOB_SRUN          ? GP_SRUN
                                      : job->flags & GP_JOB_INTERACTIVE ? GP_SALLOC
                                                                        : GP_SBATCH};
    reading read = {job, quirks, arena, options->values};
    read_plain_fields(&read);
    read_per_node(&read);
    read_per_task(&read);
    read_memory(&read);
    gp_client_guess_counts(job, quirks, arena, which == GP_FULLEST, options);
}
