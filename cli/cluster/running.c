/* Reads the running jobs: whose each is from squeue, and what each node gave it from scontrol. */
#include <sys/random.h>

#include "live.h"

enum { ID, FULL_ID, USER, PARTITION, ACCOUNT, QOS, RESERVATION, CPUS, BATCH, FIELD_COUNT };

static const char *const squeue_fields[FIELD_COUNT] = {
    "JobID", "JobArrayID",  "UserName", "Partition", "Account",
    "QOS",   "Reservation", "NumCPUs",  "BatchFlag",
};

static bool next_field(gp_span *rest, const char *mark, gp_span *field)
{
    const char *end = rest->length ? memmem(rest->start, rest->length, mark, strlen(mark)) : NULL;
    *field = gp_span_take(rest, end ? (size_t)(end - rest->start) : 0);
    return gp_span_skip(rest, mark);
}

static const char *name_or_null(gp_span field)
{
    return !field.length || gp_span_is(field, "(null)") ? NULL : cli_copy(field);
}

running_jobs running_jobs_read(gp_span text, const char *mark)
{
    running_jobs jobs = {0};
    gp_span fields[FIELD_COUNT];
    for (size_t next = 0; next_field(&text, mark, &fields[next]); next = (next + 1) % FIELD_COUNT) {
        uint64_t cpus;
        if (next < FIELD_COUNT - 1 || !gp_read_count(fields[CPUS], &cpus))
            continue;
        gp_job sent = {.partition = cli_copy(fields[PARTITION]),
                       .account = name_or_null(fields[ACCOUNT]),
                       .qos = name_or_null(fields[QOS]),
                       .reservation = name_or_null(fields[RESERVATION]),
                       .flags = gp_span_is(fields[BATCH], "0") ? GP_JOB_INTERACTIVE : 0};
        CLI_APPEND(&jobs,
                   (running_job){cli_copy(gp_span_trim(fields[ID])), cli_copy(fields[FULL_ID]),
                                 cli_copy(fields[USER]), sent, .cpus = cpus});
    }
    return jobs;
}

/* Takes lines off `text` as far as MinCPUsNode. No free text stands between the mark and that. */
static void read_parts(gp_span *text, running_job *job)
{
    for (gp_span line;
         gp_span_next(text, '\n', &line) && !gp_word_value(line, "MinCPUsNode").start;) {
        gp_span words = gp_span_trim(line), gres = gp_word_value(line, "GRES");
        if (!gp_span_skip(&words, "Nodes="))
            continue;
        job_part part = {.hosts = cli_copy(gp_word_value(line, "Nodes")),
                         .memory_mib = scontrol_number(line, "Mem"),
                         .gpus = scontrol_read_gres(gres)};
        const char *ids = cli_copy(gp_word_value(line, "CPU_IDs"));
        gp_hostlist_count(gp_span_of(cli_format("cpu[%s]", ids)), &part.cpus);
        part.has_shards = gp_span_skip(&gres, "shard") || gp_span_skip(&gres, "mps");
        CLI_APPEND(&job->parts, part);
    }
    job->has_parts = true;
}

/* A job's true JobId lies between the mark before and its own, so a lone one there is true. */
void running_jobs_read_parts(gp_span text, const char *mark, running_jobs jobs, bool only_one)
{
    gp_map by_id = {0};
    GP_EACH_OF (job, jobs.items, jobs.count)
        gp_map_claim(&by_id, &cli_arena, job->id, job);
    gp_span id = {0};
    size_t ids = 0;
    for (gp_span line; gp_span_next(&text, '\n', &line);) {
        if (gp_span_is(gp_word_value(line, "LastSchedEval"), mark)) {
            running_job *job = only_one ? jobs.items : ids == 1 ? gp_map_find(&by_id, id) : NULL;
            if (job && !job->has_parts)
                read_parts(&text, job);
            ids = 0;
        } else if (gp_span_skip(&line, "JobId=")) {
            gp_span_next(&line, ' ', &id);
            ids++;
        }
    }
}

#define SHOW_JOB(output, mark, id) \
    SLURM_ASK(output, MARK_TIMES(mark), "scontrol", "--all", "--details", "show", "job", id)

const char *random_mark(void)
{
    uint64_t secret;
    if (getrandom(&secret, sizeof(secret), 0) != sizeof(secret))
        cli_fail("cannot get a random number: %s", strerror(errno));
    return cli_format("@%ju@", secret);
}

running_jobs running_jobs_ask(const char *id)
{
    const char *mark = random_mark();
    gp_text format = cli_text();
    for (size_t i = 0; i < FIELD_COUNT; i++)
        gp_text_printf(&format, "%s%s:%s", i ? "," : "SQUEUE_FORMAT2=", squeue_fields[i], mark);

    /* Other users can see a command's arguments, but not its environment. */
    gp_span text;
    cli_must(SLURM_ASK(&text, gp_text_string(&format), "squeue", "--all", "--local", "--noheader",
                       "--states=RUNNING", "--sort=i", id ? cli_format("--jobs=%s", id) : NULL));
    running_jobs jobs = running_jobs_read(text, mark);
    if (!jobs.count)
        return jobs;
    cli_must(SHOW_JOB(&text, mark, id));
    running_jobs_read_parts(text, mark, jobs, false);
    GP_EACH_OF (job, jobs.items, jobs.count) {
        /* This fails for a job that has ended since, which is no longer of interest. */
        if (job->has_parts || SHOW_JOB(&text, mark, job->full_id))
            continue;
        running_jobs_read_parts(text, mark, (running_jobs){job, 1}, true);
        if (!job->has_parts)
            cli_fail("cannot read what scontrol shows of job %s", GP_ESCAPED(job->full_id));
    }
    return jobs;
}
