/* The words of `scontrol update JobId=...`, and the job that they are applied to. */
#include "case_file.h"

typedef enum { TEXT, GRES, COUNT, NODE_RANGE, MEMORY, MINUTES, RISKY, HARMLESS } key_kind;

static const char *const takes[] = {[COUNT] = "a whole number",
                                    [NODE_RANGE] = "a number, or a range such as 1-4",
                                    [MEMORY] = "a whole number of MiB",
                                    [MINUTES] = "a time, as --time takes it"};

static const struct key {
    const char *name;
    key_kind kind;
    gp_field field;
} keys[] = {
    {"Account", TEXT, GP_FIELD_ACCOUNT},
    {"CPUsPerTask", COUNT, GP_FIELD_CPUS_PER_TASK},
    {"CpusPerTres", TEXT, GP_FIELD_CPUS_PER_TRES},
    {"ExcNodeList", TEXT, GP_FIELD_EXCLUDE},
    {"Features", TEXT, GP_FIELD_CONSTRAINT},
    {"Gres", GRES, GP_FIELD_TRES_PER_NODE},
    {"MemPerTres", TEXT, GP_FIELD_MEM_PER_TRES},
    {"MinCPUsNode", COUNT, GP_FIELD_MIN_CPUS_PER_NODE},
    {"MinMemoryCPU", MEMORY, GP_FIELD_MEM_PER_CPU},
    {"MinMemoryNode", MEMORY, GP_FIELD_MEM_PER_NODE},
    {"NumCPUs", COUNT, GP_FIELD_MIN_CPUS},
    {"NumNodes", NODE_RANGE, GP_FIELD_MIN_NODES},
    {"NumTasks", COUNT, GP_FIELD_TASKS},
    {"Partition", TEXT, GP_FIELD_PARTITION},
    {"Prefer", TEXT, GP_FIELD_PREFER},
    {"QOS", TEXT, GP_FIELD_QOS},
    {"ReqNodeList", TEXT, GP_FIELD_NODELIST},
    {"ReqThreads", COUNT, GP_FIELD_THREADS_PER_CORE},
    {"ReservationName", TEXT, GP_FIELD_RESERVATION},
    {"TimeLimit", MINUTES, GP_FIELD_MINUTES},
    {"TresPerJob", TEXT, GP_FIELD_TRES_PER_JOB},
    {"TresPerNode", TEXT, GP_FIELD_TRES_PER_NODE},
    {"TresPerSocket", TEXT, GP_FIELD_TRES_PER_SOCKET},
    {"TresPerTask", TEXT, GP_FIELD_TRES_PER_TASK},
    /* Slurm may refuse these half way through an update. */
    {.name = "Licenses", RISKY},
    {.name = "Nice", RISKY},
    {.name = "Priority", RISKY},
    {.name = "TimeMin", RISKY},
    {.name = "Comment", HARMLESS},
    {.name = "JobName", HARMLESS},
};

static void set_number(gp_change *change, gp_field field, uint64_t number)
{
    gp_job_set_number(&change->values, field, number);
    change->fields |= GP_BIT(field);
}

static const char *with_gres_prefix(gp_span list)
{
    gp_text text = cli_text();
    for (gp_span item; gp_span_next(&list, ',', &item);)
        gp_text_printf(&text, "%s%s%s", text.length ? "," : "", cli_quirks().gres_prefix,
                       cli_copy(item));
    return gp_text_string(&text);
}

/* False for a value that the key does not take. */
static bool set_value(gp_change *change, const struct key *key, gp_span value)
{
    change->may_stop_anywhere |= key->kind == RISKY;
    if (key->kind == RISKY || key->kind == HARMLESS)
        return true;
    change->fields |= GP_BIT(key->field);
    if (key->kind == MINUTES)
        return gp_read_minutes(value, &change->values.minutes);
    if (key->kind == TEXT || key->kind == GRES) {
        change->values.texts[key->field] =
            key->kind == GRES ? with_gres_prefix(value) : value.start;
        return true;
    }
    if (key->kind == MEMORY) { /* Slurm has one field for both kinds */
        change->fields |= GP_MEMORY_FIELDS;
        change->values.mem_per_node_mib = change->values.mem_per_cpu_mib = 0;
    }

    uint64_t least, most;
    bool is_range = key->kind == NODE_RANGE && strchr(value.start, '-');
    if (!gp_take_count(&value, &least))
        return false;
    most = least;
    if (is_range && !(gp_span_skip(&value, "-") && gp_take_count(&value, &most)))
        return false;
    set_number(change, key->field, least);
    if (key->kind == MEMORY)
        set_number(change, GP_FIELD_ALL_MEMORY, !least);
    /* One figure is the most too, from the release in which scontrol reads it as sbatch does. */
    if (is_range || (key->kind == NODE_RANGE && cli_quirks().client.has_node_count_lists))
        set_number(change, GP_FIELD_MAX_NODES, most);
    return !value.length && gp_max(least, most) <= INT32_MAX;
}

void cli_change_read(const cli_input *input, const char *word, gp_change *change)
{
    gp_span value = gp_span_of(word);
    gp_speller speller = {.typed = gp_span_until(&value, "=")};
    if (!gp_span_skip(&value, "="))
        cli_input_fail(input, "'%s' is not KEY=VALUE, as scontrol update takes them",
                       GP_ESCAPED(word));
    GP_EACH_OF (key, keys, GP_COUNT_OF(keys)) {
        gp_speller_offer(&speller, key->name);
        if (!gp_span_is_any_case(speller.typed, key->name))
            continue;
        if (set_value(change, key, value))
            return;
        cli_input_fail(input, "%s takes %s, not '%s'", key->name, takes[key->kind],
                       GP_ESCAPED(value.start));
    }
    cli_input_fail(input, "a case cannot update '%s'%s", GP_ESCAPED(cli_copy(speller.typed)),
                   cli_did_you_mean(&speller));
}

gp_job cli_record_of(const gp_decision *submission)
{
    const gp_site *site = submission->site;
    gp_job job = *cli_verdict_job(submission);
    if (gp_is_empty(job.partition))
        job.partition = site->default_partition;
    if (gp_is_empty(job.account))
        job.account = site->default_account(site->context, job.partition);
    if (gp_is_empty(job.qos))
        job.qos = site->default_qos(site->context, job.partition, job.account);
    const gp_pass pass = {.policy = submission->policy, .site = site, .arena = &cli_arena};
    job.minutes = gp_minutes_in(&pass, &job, job.partition);
    job.min_nodes = (uint32_t)gp_max(job.min_nodes, 1);
    if (!job.tasks && job.tasks_per_node)
        job.tasks = job.min_nodes * job.tasks_per_node;

    /* The record does not say which client sent the job, nor whether it overcommits. */
    job.flags &= ~(uint32_t)(GP_JOB_SRUN | GP_JOB_GPUS_PER_NODE | GP_JOB_OVERCOMMIT);
    if (job.flags & GP_JOB_INTERACTIVE)
        job.flags |= GP_JOB_DETACHED;
    return job;
}
