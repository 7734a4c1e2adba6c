/* Reads the running jobs: whose each is from squeue, and what each node gave it from scontrol. */
#include <errno.h>
#include <string.h>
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
    if (!end)
        return false;
    *field = (gp_span){rest->start, (size_t)(end - rest->start)};
    *rest = (gp_span){end, rest->length - field->length};
    return gp_span_skip(rest, mark);
}

static const char *name_or_null(gp_span field, gp_arena *arena)
{
    return !field.length || gp_span_is(field, "(null)") ? NULL : cli_copy(arena, field);
}

running_jobs running_jobs_read(gp_span text, const char *mark, gp_arena *arena)
{
    running_jobs jobs = {0};
    gp_span fields[FIELD_COUNT];
    for (size_t next = 0; next_field(&text, mark, &fields[next]); next = (next + 1) % FIELD_COUNT) {
        uint64_t cpus;
        if (next < FIELD_COUNT - 1 || !gp_read_count(fields[CPUS], &cpus))
            continue;
        running_job job = {
            .id = cli_copy(arena, gp_span_trim(fields[ID])),
            .full_id = cli_copy(arena, fields[FULL_ID]),
            .user = cli_copy(arena, fields[USER]),
            .partition = cli_copy(arena, fields[PARTITION]),
            .account = name_or_null(fields[ACCOUNT], arena),
            .qos = name_or_null(fields[QOS], arena),
            .reservation = name_or_null(fields[RESERVATION], arena),
            .cpus = cpus,
            .is_batch = !gp_span_is(fields[BATCH], "0"),
        };
        GP_APPEND(arena, &jobs, job);
    }
    return jobs;
}

/* Takes lines off `text` as far as MinCPUsNode. No free text stands between the mark and that. */
static job_part *read_parts(gp_span *text, gp_arena *arena)
{
    job_part *parts = NULL, **end = &parts;
    for (gp_span line; gp_span_next(text, '\n', &line);) {
        if (gp_word_value(line, "MinCPUsNode").start)
            break;
        gp_span words = gp_span_trim(line);
        if (!gp_span_skip(&words, "Nodes="))
            continue;
        job_part *part = CLI_NEW(arena, job_part, 1);
        part->hosts = cli_copy(arena, gp_word_value(line, "Nodes"));
        const char *ids = cli_copy(arena, gp_word_value(line, "CPU_IDs"));
        gp_hostlist_count(gp_span_of(gp_format(arena, "cpu[%s]", ids)), &part->cpus);
        part->memory_mib = scontrol_number(line, "Mem");
        part->gpus = scontrol_read_gres(gp_word_value(line, "GRES"), arena);
        gp_span gres = gp_word_value(line, "GRES");
        part->has_shards = gp_span_skip(&gres, "shard") || gp_span_skip(&gres, "mps");
        *end = part;
        end = &part->next;
    }
    return parts;
}

/* A job's true JobId lies between the mark before and its own, so a lone one there is true. */
void running_jobs_read_parts(gp_span text, const char *mark, running_jobs jobs, bool only_one,
                             gp_arena *arena)
{
    gp_map by_id = {0};
    for (size_t i = 0; i < jobs.count; i++)
        *(void **)cli_need(gp_map_place(&by_id, arena, jobs.items[i].id)) = &jobs.items[i];
    gp_span id = {0};
    size_t ids = 0;
    for (gp_span line; gp_span_next(&text, '\n', &line);) {
        if (gp_span_is(gp_word_value(line, "LastSchedEval"), mark)) {
            running_job *job = only_one ? jobs.items : ids == 1 ? gp_map_find(&by_id, id) : NULL;
            if (job && !job->has_parts) {
                job->parts = read_parts(&text, arena);
                job->has_parts = true;
            }
            ids = 0;
        } else if (gp_span_skip(&line, "JobId=")) {
            gp_span_next(&line, ' ', &id);
            ids++;
        }
    }
}

static const char *ask_for_parts(const char *id, const char *mark, running_jobs jobs,
                                 gp_arena *arena)
{
    /* Slurm takes no format without a conversion. */
    const char *times = gp_format(arena, "SLURM_TIME_FORMAT=%s %%y", mark);
    gp_span text;
    const char *why =
        SLURM_ASK(arena, &text, times, "scontrol", "--all", "--details", "show", "job", id);
    if (why)
        return why;
    running_jobs_read_parts(text, mark, jobs, false, arena);
    for (running_job *job = jobs.items; job < jobs.items + jobs.count; job++) {
        /* This fails for a job that has ended since, which is no longer of interest. */
        if (job->has_parts || SLURM_ASK(arena, &text, times, "scontrol", "--all", "--details",
                                        "show", "job", job->full_id))
            continue;
        running_jobs_read_parts(text, mark, (running_jobs){job, 1}, true, arena);
        if (!job->has_parts)
            return gp_format(arena, "cannot read what scontrol shows of job %s",
                             GP_ESCAPED(job->full_id));
    }
    return NULL;
}

const char *random_mark(gp_arena *arena, const char **mark)
{
    uint64_t secret;
    if (getrandom(&secret, sizeof(secret), 0) != sizeof(secret))
        return gp_format(arena, "cannot get a random number: %s", strerror(errno));
    *mark = gp_format(arena, "@%ju@", secret);
    return NULL;
}

const char *running_jobs_ask(const char *id, gp_arena *arena, running_jobs *jobs)
{
    const char *mark = "", *why = random_mark(arena, &mark);
    if (why)
        return why;
    gp_text format = gp_text_in(arena);
    for (size_t i = 0; i < FIELD_COUNT; i++)
        gp_text_printf(&format, "%s%s:%s", i ? "," : "SQUEUE_FORMAT2=", squeue_fields[i], mark);

    /* Other users can see a command's arguments, but not its environment. */
    gp_span text;
    why =
        SLURM_ASK(arena, &text, gp_text_string(&format), "squeue", "--all", "--local", "--noheader",
                  "--states=RUNNING", "--sort=i", id ? gp_format(arena, "--jobs=%s", id) : NULL);
    if (why)
        return why;
    *jobs = running_jobs_read(text, mark, arena);
    return jobs->count ? ask_for_parts(id, mark, *jobs, arena) : NULL;
}
