/* The fields of a job, described once: for reading, copying, comparing and logging them. */
#include "job.h"

#include <string.h>

#include "notation.h"
#include "policy/util/arithmetic.h"

typedef enum { TRES, TEXT, SIZE, COUNT, MINUTES, FLAG } field_kind;

_Static_assert(GP_FIELD_COUNT <= 64, "a set of fields is kept in 64 bits");

#define ROW(field, ...) {.name = __VA_ARGS__},

static const struct {
    const char *name;
    field_kind kind;
    uint32_t flag;
} fields[] = {GP_FIELDS(ROW)};

const char *gp_job_field_name(size_t field)
{
    return field < GP_FIELD_COUNT ? fields[field].name : NULL;
}

uint64_t gp_job_number(const gp_job *job, gp_field field)
{
    if (field >= GP_FIRST_FLAG_FIELD)
        return (job->flags & fields[field].flag) != 0;
    if (field >= GP_FIRST_COUNT_FIELD)
        return job->counts[field - GP_FIRST_COUNT_FIELD];
    return field == GP_FIELD_MEM_PER_NODE ? job->mem_per_node_mib : job->mem_per_cpu_mib;
}

void gp_job_set_number(gp_job *job, gp_field field, uint64_t number)
{
    if (field >= GP_FIRST_FLAG_FIELD && number)
        job->flags |= fields[field].flag;
    else if (field >= GP_FIRST_FLAG_FIELD)
        job->flags &= ~fields[field].flag;
    else if (field >= GP_FIRST_COUNT_FIELD)
        job->counts[field - GP_FIRST_COUNT_FIELD] = (uint32_t)number;
    else if (field == GP_FIELD_MEM_PER_NODE)
        job->mem_per_node_mib = number;
    else
        job->mem_per_cpu_mib = number;
}

uint64_t gp_job_differences(const gp_job *a, const gp_job *b)
{
    uint64_t set = 0;
    for (gp_field field = 0; field < GP_FIELD_COUNT; field++)
        if (field < GP_TEXT_FIELD_COUNT ? !gp_same_text(a->texts[field], b->texts[field])
                                        : gp_job_number(a, field) != gp_job_number(b, field))
            set |= GP_BIT(field);
    return set;
}

bool gp_job_same(const gp_job *a, const gp_job *b)
{
    return !gp_job_differences(a, b);
}

void gp_job_copy_fields(gp_job *job, const gp_job *from, uint64_t set)
{
    for (gp_field field = 0; field < GP_FIELD_COUNT; field++) {
        if (!(set & GP_BIT(field)))
            continue;
        if (field < GP_TEXT_FIELD_COUNT)
            job->texts[field] = from->texts[field];
        else
            gp_job_set_number(job, field, gp_job_number(from, field));
    }
}

static const char *describe(const gp_job *job, gp_field field, gp_arena *arena)
{
    gp_text text = gp_text_in(arena);
    field_kind kind = fields[field].kind;
    if (kind == TRES)
        gp_tres_add_without_prefixes(&text, job->texts[field]);
    else if (kind == TEXT)
        return job->texts[field] ? job->texts[field] : "";
    else if (!gp_job_number(job, field))
        return "";
    else if (kind == SIZE)
        gp_text_add_size(&text, gp_job_number(job, field));
    else if (kind == MINUTES)
        gp_text_add_minutes(&text, job->minutes);
    else
        gp_text_add_number(&text, gp_job_number(job, field));
    return gp_text_string(&text);
}

size_t gp_job_edits(const gp_job *before, const gp_job *after, gp_arena *arena, gp_edit **edits)
{
    uint64_t set = gp_job_differences(before, after);
    size_t count = 0;
    *edits = set ? GP_NEW(arena, gp_edit, (size_t)__builtin_popcountll(set)) : NULL;
    for (gp_field field = 0; *edits && field < GP_FIELD_COUNT; field++)
        if (set & GP_BIT(field))
            (*edits)[count++] = (gp_edit){fields[field].name, describe(before, field, arena),
                                          describe(after, field, arena)};
    return count;
}

bool gp_job_mentions_gpu(const gp_job *job)
{
    for (int scope = 0; scope < GP_SCOPE_COUNT; scope++)
        for (const char *at = job->tres[scope]; at && *at; at++)
            if (at[0] == 'g' && at[1] == 'p' && at[2] == 'u')
                return true;
    return job->tasks_per_gpu != 0;
}

bool gp_job_asks_for_gpu(const gp_job *job)
{
    for (int scope = 0; scope < GP_SCOPE_COUNT; scope++) {
        gp_span rest = gp_span_of(job->tres[scope]);
        for (gp_tres item; gp_tres_next(&rest, &item);)
            if (item.kind == GP_TRES_BROKEN_GPU || (item.kind == GP_TRES_GPU && item.count))
                return true;
    }
    return job->tasks_per_gpu != 0;
}
