/* Turns what scontrol shows of a job back into the fields that the controller's hook sees. */
#include "job.h"

/* The first record on one line, less the texts that may hold "Key=value", such as its name. */
static gp_span first_record(gp_span text, held_job *held)
{
    static const char *const free_texts[] = {"Command=", "WorkDir=",      "Std",
                                             "Comment=", "AdminComment=", "SystemComment=",
                                             "Extra=",   "SubmitLine=",   "Container="};
    gp_text record = cli_text();
    for (gp_span line; gp_span_next(&text, '\n', &line) && !held->has_siblings;) {
        if (gp_span_skip(&line, "JobId=")) {
            held->has_siblings = record.length;
            if (!held->has_siblings)
                gp_text_printf(&record, "JobId=%s", cli_copy(gp_span_until(&line, " ")));
        } else if (!held->admin_comment && gp_span_skip(&line, "   AdminComment=")) {
            held->admin_comment = cli_printable(gp_span_trim(line));
        } else if (gp_span_skip(&line, "   ") && !CLI_STARTS_WITH_ANY(line, free_texts)) {
            gp_text_add_item(&record, " ", line);
        }
    }
    return (gp_span){gp_text_string(&record), record.length};
}

static const char *text_of(gp_span record, const char *key)
{
    gp_span value = gp_word_value(record, key);
    return value.length ? cli_printable(value) : NULL;
}

/* Item number `at` of a value such as "0:0:*:2" or "1-4"; 0 where that is no number. */
static uint32_t figure_of(gp_span record, const char *key, char separator, size_t at)
{
    gp_span rest = gp_word_value(record, key), item;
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
    return gp_read_size(gp_span_of(text_of(record, key)), &mib) ? mib : 0;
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

static gp_job read_job(gp_span record, bool is_waiting)
{
    static const char *const keys[GP_TEXT_FIELD_COUNT] = {
        "TresPerJob", "TresPerNode", "TresPerSocket", "TresPerTask", "CpusPerTres",
        "MemPerTres", "Partition",   "Account",       "QOS",         "Reservation",
        "Features",   "Prefer",      "ReqNodeList",   "ExcNodeList"};
    gp_job job = {0};
    for (gp_field field = 0; field < GP_TEXT_FIELD_COUNT; field++)
        job.texts[field] = text_of(record, keys[field]);
    read_counts(record, is_waiting, &job);
    if (!job.mem_per_tres) {
        job.mem_per_node_mib = size_of(record, "MinMemoryNode");
        job.mem_per_cpu_mib = size_of(record, "MinMemoryCPU");
    }
    if (!gp_read_minutes(gp_span_of(text_of(record, "TimeLimit")), &job.minutes))
        job.minutes = 0;
    if (!number_of(record, "BatchFlag"))
        job.flags |= GP_JOB_INTERACTIVE | GP_JOB_DETACHED;
    /* Before 26.05, which has a field for it, --exclusive shows as OverSubscribe=NO. */
    gp_span exclusive = gp_word_value(record, "Exclusive");
    if (exclusive.length ? gp_span_is(exclusive, "NODE")
                         : gp_span_is(gp_word_value(record, "OverSubscribe"), "NO"))
        job.flags |= GP_JOB_EXCLUSIVE;
    if (gp_span_is(gp_word_value(record, "GresEnforceBind"), "Yes"))
        job.flags |= GP_JOB_ENFORCE_BINDING;
    if (gp_span_is(gp_word_value(record, "GresEnforceBind"), "No"))
        job.flags |= GP_JOB_DISABLE_BINDING;
    return job;
}

/* The number of an array's first record, or of a first component, stands for all of them. */
static const char *update_id_of(gp_span text)
{
    const char *name = memmem(text.start, text.length, " JobName=", strlen(" JobName="));
    gp_span record = {text.start, name ? (size_t)(name - text.start) : 0};
    const char *array = text_of(record, "ArrayJobId"), *job = text_of(record, "HetJobId");
    gp_span tasks = gp_word_value(record, "ArrayTaskId");
    if (array)
        return cli_format("%s_[%s]", array, cli_printable(gp_span_until(&tasks, "%")));
    if (job)
        return cli_format("%s+%u", job, number_of(record, "HetJobOffset"));
    return cli_format("%u", number_of(record, "JobId"));
}

held_job held_job_read(gp_span text)
{
    held_job held = {0};
    gp_span record = first_record(text, &held), user = gp_word_value(record, "UserId");
    held.id = cli_printable(gp_word_value(record, "JobId"));
    held.user = cli_printable(gp_span_until(&user, "("));
    held.state = cli_printable(gp_word_value(record, "JobState"));
    held.reason = cli_printable(gp_word_value(record, "Reason"));
    held.update_id = update_id_of(text);
    held.admin_comment = held.admin_comment ? held.admin_comment : "";
    const char *hosts = strstr(record.start, " ExcNodeList=");
    held.repeats_hosts = hosts && strstr(hosts + 1, " ExcNodeList=");
    held.submitted = (time_t)scontrol_number(record, "SubmitTime");
    held.job = read_job(record, !strcmp(held.state, "PENDING"));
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
held_jobs held_jobs_ask_waiting(void)
{
    const char *mark = random_mark(), *all_tasks = "SLURM_BITSTR_LEN=0";
    gp_span rest;
    cli_must(SLURM_ASK(&rest, MARK_TIMES(mark), all_tasks, "scontrol", "--all", "show", "job"));
    held_jobs jobs = {0};
    for (bool is_true = true; rest.length;) {
        const char *next = memmem(rest.start, rest.length, "\nJobId=", strlen("\nJobId="));
        gp_span text = gp_span_take(&rest, next ? (size_t)(next + 1 - rest.start) : rest.length);
        bool is_marked = has_text(text, mark), is_doubtful = !is_true;
        is_true = is_marked;
        if (!is_marked || !has_text(text, "JobState=PENDING"))
            continue;
        const char *id = cli_format("%ju", scontrol_number(text, "JobId"));
        if (is_doubtful && SLURM_ASK(&text, all_tasks, "scontrol", "--all", "show", "job", id))
            continue;
        held_job *held = CLI_NEW(held_job, 1);
        *held = held_job_read(text);
        if (!strcmp(held->state, "PENDING") && !held->repeats_hosts)
            CLI_APPEND(&jobs, held);
    }
    return jobs;
}
