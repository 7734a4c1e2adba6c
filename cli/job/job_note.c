/* Turns a job's note back into fields, and takes those edits off the job. */
#include "job.h"

/* False where the word is not the whole value. */
static bool read_value(gp_span word, gp_field field, gp_job *job)
{
    uint64_t number = 0;
    if (gp_span_is(word, GP_NOTE_UNSET))
        return true;
    if (field < GP_TEXT_FIELD_COUNT) {
        const char *text = job->texts[field] = cli_printable(word);
        return !strpbrk(text, "\\?") && !strstr(text, "...");
    }
    if (field == GP_FIELD_MINUTES)
        return gp_read_minutes(word, &job->minutes);
    bool is_size = field < GP_FIRST_COUNT_FIELD;
    bool is_read = is_size ? gp_read_size(word, &number) : gp_read_count(word, &number);
    gp_job_set_number(job, field, is_size ? number : gp_min(number, INT32_MAX));
    return is_read;
}

job_note job_note_read(const char *comment)
{
    job_note note = {0};
    gp_span rest = gp_span_of(comment), name, from, arrow, to;
    if (!gp_span_skip(&rest, GP_NOTE_START))
        return note;
    note.by_admin = strstr(comment, GP_NOTE_BY_ADMIN);
    while (gp_span_next(&rest, ' ', &name) && gp_span_next(&rest, ' ', &from) &&
           gp_span_next(&rest, ' ', &arrow) && gp_span_is(arrow, "->") &&
           gp_span_next(&rest, ' ', &to)) {
        to.length -= to.start[to.length - 1] == ';';
        for (gp_field field = 0; field < GP_FIELD_COUNT; field++) {
            if (!gp_span_is(name, gp_job_field_name(field)))
                continue;
            bool has_before = read_value(from, field, &note.before);
            if (read_value(to, field, &note.after) && has_before)
                note.exact |= GP_BIT(field);
        }
    }
    return note;
}

const char *hosts_less(const char *list, const char *dropped)
{
    gp_map seen = {0};
    gp_names left = {0};
    cli_add_hosts(&seen, gp_span_of(dropped));
    GP_EACH_HOST (host, gp_span_of(list)) {
        const char *name = cli_copy(host->name);
        if (cli_is_new(&seen, name))
            CLI_APPEND(&left, name);
    }
    return cli_ranges(left);
}

bool cli_same_names(const char *a, const char *b)
{
    return gp_same_text(a, b) || (!*hosts_less(a, b) && !*hosts_less(b, a));
}

/* Slurm sorts a job's partitions, and writes a prefix before its GPUs. */
static bool has_noted_value(const gp_job *job, const gp_job *after, gp_field field)
{
    if (field >= GP_TEXT_FIELD_COUNT)
        return gp_job_number(job, field) == gp_job_number(after, field);
    gp_text plain = cli_text();
    const char *text = job->texts[field];
    if (field == GP_FIELD_PARTITION)
        return cli_same_names(text, after->partition);
    if (field > GP_FIELD_MEM_PER_TRES)
        return gp_same_text(text, after->texts[field]);
    gp_tres_add_without_prefixes(&plain, text);
    return gp_same_text(plain.bytes, after->texts[field]);
}

gp_job job_note_undo(const job_note *note, const gp_job *job, uint64_t fields)
{
    gp_job own = *job;
    for (gp_field field = 0; field < GP_FIELD_COUNT; field++) {
        if (!(fields & note->exact & GP_BIT(field)))
            continue;
        if (field == GP_FIELD_EXCLUDE)
            own.exclude =
                hosts_less(job->exclude, hosts_less(note->after.exclude, note->before.exclude));
        else if (has_noted_value(job, &note->after, field))
            gp_job_copy_fields(&own, &note->before, GP_BIT(field));
    }
    if (!own.tasks)
        own.flags &= ~(uint32_t)GP_JOB_TASKS_SET;
    if (!own.cpus_per_task)
        own.flags &= ~(uint32_t)GP_JOB_CPUS_SET;
    return own;
}
