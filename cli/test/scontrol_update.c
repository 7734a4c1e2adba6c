/* The words of `scontrol update JobId=...`, and the job that they are applied to. */
#include "case_file.h"

typedef enum { TEXT, GRES, COUNT, NODE_RANGE, MEMORY, MINUTES, RISKY, HARMLESS } key_kind;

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

static bool set_count(gp_change *change, gp_field field, gp_span value)
{
    uint64_t count = 0;
    bool is_count = gp_read_count(value, &count) && count <= INT32_MAX;
    set_number(change, field, count);
    return is_count;
}

static bool set_node_range(gp_change *change, const char *value)
{
    const char *dash = strchr(value, '-');
    if (!set_count(change, GP_FIELD_MIN_NODES, (gp_span){value, strcspn(value, "-")}))
        return false;
    /* One figure is the most too, from the release in which scontrol reads it as sbatch does. */
    if (!dash && !cli_quirks().client.has_node_count_lists)
        return true;
    return set_count(change, GP_FIELD_MAX_NODES, gp_span_of(dash ? dash + 1 : value));
}

/* Slurm has one field for both kinds of memory. */
static bool set_memory(gp_change *change, gp_field field, const char *value)
{
    set_number(change, GP_FIELD_MEM_PER_NODE, 0);
    set_number(change, GP_FIELD_MEM_PER_CPU, 0);
    if (!set_count(change, field, gp_span_of(value)))
        return false;
    set_number(change, GP_FIELD_ALL_MEMORY, !gp_job_number(&change->values, field));
    return true;
}

static bool set_minutes(gp_change *change, const char *value)
{
    change->fields |= GP_BIT(GP_FIELD_MINUTES);
    return gp_read_minutes(gp_span_of(value), &change->values.minutes);
}

static const char *with_gres_prefix(const char *list)
{
    gp_text text = cli_text();
    for (gp_span rest = gp_span_of(list), item; gp_span_next(&rest, ',', &item);)
        gp_text_printf(&text, "%s%s%s", text.length ? "," : "", cli_quirks().gres_prefix,
                       cli_copy(item));
    return gp_text_string(&text);
}

/* Returns NULL, or what the key takes. */
static const char *set_value(gp_change *change, const struct key *key, const char *value)
{
    switch (key->kind) {
    case TEXT:
    case GRES:
        change->values.texts[key->field] = key->kind == GRES ? with_gres_prefix(value) : value;
        change->fields |= GP_BIT(key->field);
        return NULL;
    case COUNT:
        return set_count(change, key->field, gp_span_of(value)) ? NULL : "a whole number";
    case NODE_RANGE:
        return set_node_range(change, value) ? NULL : "a number, or a range such as 1-4";
    case MEMORY:
        return set_memory(change, key->field, value) ? NULL : "a whole number of MiB";
    case MINUTES:
        return set_minutes(change, value) ? NULL : "a time, as --time takes it";
    default:
        change->may_stop_anywhere |= key->kind == RISKY;
        return NULL;
    }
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
        const char *wanted = set_value(change, key, value.start);
        if (wanted)
            cli_input_fail(input, "%s takes %s, not '%s'", key->name, wanted,
                           GP_ESCAPED(value.start));
        return;
    }
    cli_input_fail(input, "a case cannot update '%s'%s", GP_ESCAPED(cli_copy(speller.typed)),
                   cli_did_you_mean(&speller));
}

gp_job cli_record_of(const gp_decision *submission)
{
    const gp_site *site = submission->site;
    gp_job job = gp_decision_edits(submission) ? submission->edited : submission->asked;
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
