/* Turns what scontrol shows of a job back into the fields that the controller's hook sees. */
#include <string.h>

#include "queued.h"

static bool is_free_text(gp_span line)
{
    static const char *const keys[] = {"Command=", "WorkDir=",      "Std",
                                       "Comment=", "AdminComment=", "SystemComment=",
                                       "Extra=",   "SubmitLine=",   "Container="};
    for (size_t i = 0; i < GP_COUNT_OF(keys); i++)
        if (gp_span_skip(&line, keys[i]))
            return true;
    return false;
}

/* The first record on one line, less the job's name and other texts that may hold "Key=value". */
static gp_span first_record(gp_span text, gp_arena *arena, bool *has_more)
{
    gp_text record = gp_text_in(arena);
    for (gp_span line; gp_span_next(&text, '\n', &line);) {
        bool starts_record = gp_span_skip(&(gp_span){line.start, line.length}, "JobId=");
        *has_more = starts_record && record.length;
        if (*has_more)
            break;
        if (starts_record)
            gp_span_next(&(gp_span){line.start, line.length}, ' ', &line);
        if (starts_record || (gp_span_skip(&line, "   ") && !is_free_text(line)))
            gp_text_add_item(&record, " ", line);
    }
    return (gp_span){gp_text_string(&record), record.length};
}

static gp_span value_of(gp_span record, const char *key)
{
    gp_span value = gp_word_value(record, key);
    return value.length ? value : gp_span_of("");
}

static const char *text_of(gp_span record, const char *key, gp_arena *arena)
{
    gp_span value = value_of(record, key);
    return value.length ? cli_printable(arena, value) : NULL;
}

/* Item number `at` of a value such as "0:0:*:2" or "1-4"; 0 where that is no number. */
static uint32_t figure_of(gp_span record, const char *key, char separator, size_t at)
{
    gp_span rest = value_of(record, key), item;
    uint64_t number;
    for (size_t i = 0; i <= at; i++)
        if (!gp_span_next(&rest, separator, &item))
            return 0;
    return gp_read_count(item, &number) ? (uint32_t)gp_min(number, INT32_MAX) : 0;
}

static uint32_t number_of(gp_span record, const char *key)
{
    return figure_of(record, key, '-', 0);
}

static uint64_t size_of(gp_span record, const char *key)
{
    uint64_t mib;
    return gp_read_size(value_of(record, key), &mib) ? mib : 0;
}

static void read_counts(gp_span record, bool is_waiting, gp_job *job)
{
    job->min_nodes = number_of(record, "NumNodes");
    job->max_nodes = figure_of(record, "NumNodes", '-', 1);
    uint32_t tasks = number_of(record, "NumTasks");
    job->tasks = tasks > job->min_nodes ? tasks : 0; /* one on each node, where it gave no count */
    uint32_t cpus = number_of(record, "CPUs/Task");
    job->cpus_per_task = cpus > 1 ? cpus : 0;
    job->tasks_per_node = figure_of(record, "NtasksPerN:B:S:C", ':', 0);
    /* With GPUs for each task and each socket, Slurm works out the tasks of a socket. */
    bool has_task_gpus =
        gp_job_mentions_gpu(&(gp_job){.tres[GP_PER_TASK] = job->tres[GP_PER_TASK]});
    if (!has_task_gpus || !job->tres[GP_PER_SOCKET])
        job->tasks_per_socket = figure_of(record, "NtasksPerN:B:S:C", ':', 2);
    job->tasks_per_core = figure_of(record, "NtasksPerN:B:S:C", ':', 3);
    job->tasks_per_gpu = figure_of(record, "NtasksPerTRES", ':', 0);
    job->sockets_per_node = number_of(record, "Socks/Node");
    job->cores_per_socket = figure_of(record, "ReqB:S:C:T", ':', 2);
    job->threads_per_core = figure_of(record, "ReqB:S:C:T", ':', 3);
    job->flags |= (job->tasks ? GP_JOB_TASKS_SET : 0) | (job->cpus_per_task ? GP_JOB_CPUS_SET : 0);

    /* These totals are Slurm's own sums, unless they are more than the counts above explain. */
    uint32_t on_a_node = number_of(record, "MinCPUsNode");
    if (on_a_node > gp_times(gp_max(job->cpus_per_task, 1), gp_max(job->tasks_per_node, 1)))
        job->min_cpus_per_node = on_a_node;
    if (is_waiting && !job->cpus_per_tres)
        job->min_cpus = number_of(record, "NumCPUs");
}

static gp_job read_job(gp_span record, bool is_waiting, gp_arena *arena)
{
    gp_job job = {.tres = {[GP_PER_JOB] = text_of(record, "TresPerJob", arena),
                           [GP_PER_NODE] = text_of(record, "TresPerNode", arena),
                           [GP_PER_SOCKET] = text_of(record, "TresPerSocket", arena),
                           [GP_PER_TASK] = text_of(record, "TresPerTask", arena)},
                  .cpus_per_tres = text_of(record, "CpusPerTres", arena),
                  .mem_per_tres = text_of(record, "MemPerTres", arena),
                  .partition = text_of(record, "Partition", arena),
                  .account = text_of(record, "Account", arena),
                  .qos = text_of(record, "QOS", arena),
                  .reservation = text_of(record, "Reservation", arena),
                  .constraint = text_of(record, "Features", arena),
                  .prefer = text_of(record, "Prefer", arena),
                  .nodelist = text_of(record, "ReqNodeList", arena),
                  .exclude = text_of(record, "ExcNodeList", arena)};
    read_counts(record, is_waiting, &job);
    if (!job.mem_per_tres) {
        job.mem_per_node_mib = size_of(record, "MinMemoryNode");
        job.mem_per_cpu_mib = size_of(record, "MinMemoryCPU");
    }
    if (!gp_read_minutes(value_of(record, "TimeLimit"), &job.minutes))
        job.minutes = 0;
    if (!number_of(record, "BatchFlag"))
        job.flags |= GP_JOB_INTERACTIVE | GP_JOB_DETACHED;
    /* Before 26.05, which has a field for it, --exclusive shows as OverSubscribe=NO. */
    gp_span exclusive = value_of(record, "Exclusive");
    if (exclusive.length ? gp_span_is(exclusive, "NODE")
                         : gp_span_is(value_of(record, "OverSubscribe"), "NO"))
        job.flags |= GP_JOB_EXCLUSIVE;
    if (gp_span_is(value_of(record, "GresEnforceBind"), "Yes"))
        job.flags |= GP_JOB_ENFORCE_BINDING;
    if (gp_span_is(value_of(record, "GresEnforceBind"), "No"))
        job.flags |= GP_JOB_DISABLE_BINDING;
    return job;
}

/* The number of an array's first record, or of a first component, stands for all of them. */
static const char *update_id_of(gp_span text, gp_arena *arena)
{
    const char *name = memmem(text.start, text.length, " JobName=", strlen(" JobName="));
    gp_span record = {text.start, name ? (size_t)(name - text.start) : 0};
    const char *array = text_of(record, "ArrayJobId", arena),
               *job = text_of(record, "HetJobId", arena);
    gp_span tasks = value_of(record, "ArrayTaskId");
    gp_span_next(&(gp_span){tasks.start, tasks.length}, '%', &tasks);
    if (array)
        return gp_format(arena, "%s_[%s]", array, cli_printable(arena, tasks));
    if (job)
        return gp_format(arena, "%s+%u", job, number_of(record, "HetJobOffset"));
    return gp_format(arena, "%u", number_of(record, "JobId"));
}

static const char *admin_comment_of(gp_span text, gp_arena *arena)
{
    gp_span line;
    gp_span_next(&text, '\n', &line);
    while (gp_span_next(&text, '\n', &line) && !gp_span_skip(&line, "JobId="))
        if (gp_span_skip(&line, "   AdminComment="))
            return cli_printable(arena, gp_span_trim(line));
    return "";
}

held_job held_job_read(gp_span text, gp_arena *arena)
{
    held_job held = {0};
    gp_span record = first_record(text, arena, &held.has_siblings),
            user = value_of(record, "UserId");
    gp_span_next(&(gp_span){user.start, user.length}, '(', &user);
    held.id = cli_printable(arena, value_of(record, "JobId"));
    held.user = cli_printable(arena, user);
    held.state = cli_printable(arena, value_of(record, "JobState"));
    held.reason = cli_printable(arena, value_of(record, "Reason"));
    held.update_id = update_id_of(text, arena);
    held.admin_comment = admin_comment_of(text, arena);
    const char *hosts = strstr(record.start, " ExcNodeList=");
    held.repeats_hosts = hosts && strstr(hosts + 1, " ExcNodeList=");
    held.submitted = (time_t)scontrol_number(record, "SubmitTime");
    held.job = read_job(record, !strcmp(held.state, "PENDING"), arena);
    return held;
}

static bool has_text(gp_span text, const char *part)
{
    return memmem(text.start, text.length, part, strlen(part));
}

/*
 * A job's name or comment can hold what looks like the start of another job. But each true record
 * has one time in it, the mark, so a start is true if the stretch before it had that mark.
 */
const char *held_jobs_ask_waiting(gp_arena *arena, held_jobs *jobs)
{
    const char *mark = "", *why = random_mark(arena, &mark);
    const char *times = gp_format(arena, "SLURM_TIME_FORMAT=%s %%y", mark);
    const char *all_tasks = "SLURM_BITSTR_LEN=0";
    gp_span rest;
    if (!why)
        why = SLURM_ASK(arena, &rest, times, all_tasks, "scontrol", "--all", "show", "job");
    *jobs = (held_jobs){0};
    for (bool is_true = true; !why && rest.length;) {
        const char *next = memmem(rest.start, rest.length, "\nJobId=", strlen("\nJobId="));
        gp_span text = {rest.start, next ? (size_t)(next + 1 - rest.start) : rest.length};
        rest = (gp_span){rest.start + text.length, rest.length - text.length};
        bool is_marked = has_text(text, mark), is_doubtful = !is_true;
        is_true = is_marked;
        if (!is_marked || !has_text(text, "JobState=PENDING"))
            continue;
        held_job *held = CLI_NEW(arena, held_job, 1);
        const char *id = gp_format(arena, "%ju", scontrol_number(text, "JobId"));
        if (is_doubtful &&
            SLURM_ASK(arena, &text, all_tasks, "scontrol", "--all", "show", "job", id))
            continue;
        *held = held_job_read(text, arena);
        if (!strcmp(held->state, "PENDING") && !held->repeats_hosts)
            GP_APPEND(arena, jobs, held);
    }
    return why;
}
