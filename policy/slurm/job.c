/* The fields of a job, described once: for comparing two jobs, and for logging one. */
#include "job.h"

#include <string.h>

#include "tres.h"
#include "units.h"

typedef enum { TRES, TEXT, SIZE, COUNT, MINUTES, FLAG } field_kind;

#define AT(member) offsetof(gp_job, member)

static const struct field {
    const char *name;
    field_kind kind;
    size_t where; /* an offset, or a flag's bit */
} fields[] = {
    {"tres_per_job", TRES, AT(tres[GP_PER_JOB])},
    {"tres_per_node", TRES, AT(tres[GP_PER_NODE])},
    {"tres_per_socket", TRES, AT(tres[GP_PER_SOCKET])},
    {"tres_per_task", TRES, AT(tres[GP_PER_TASK])},
    {"cpus_per_tres", TRES, AT(cpus_per_tres)},
    {"mem_per_tres", TRES, AT(mem_per_tres)},
    {"partition", TEXT, AT(partition)},
    {"account", TEXT, AT(account)},
    {"qos", TEXT, AT(qos)},
    {"reservation", TEXT, AT(reservation)},
    {"features", TEXT, AT(constraint)},
    {"prefer", TEXT, AT(prefer)},
    {"req_nodes", TEXT, AT(nodelist)},
    {"exc_nodes", TEXT, AT(exclude)},
    {"mem_per_node", SIZE, AT(mem_per_node_mib)},
    {"mem_per_cpu", SIZE, AT(mem_per_cpu_mib)},
    {"min_nodes", COUNT, AT(min_nodes)},
    {"max_nodes", COUNT, AT(max_nodes)},
    {"num_tasks", COUNT, AT(tasks)},
    {"ntasks_per_node", COUNT, AT(tasks_per_node)},
    {"ntasks_per_socket", COUNT, AT(tasks_per_socket)},
    {"ntasks_per_core", COUNT, AT(tasks_per_core)},
    {"ntasks_per_gpu", COUNT, AT(tasks_per_gpu)},
    {"cpus_per_task", COUNT, AT(cpus_per_task)},
    {"min_cpus", COUNT, AT(min_cpus)},
    {"pn_min_cpus", COUNT, AT(min_cpus_per_node)},
    {"sockets_per_node", COUNT, AT(sockets_per_node)},
    {"cores_per_socket", COUNT, AT(cores_per_socket)},
    {"threads_per_core", COUNT, AT(threads_per_core)},
    {"time_limit", MINUTES, AT(minutes)},
    {"exclusive", FLAG, GP_JOB_EXCLUSIVE},
    {"all_memory", FLAG, GP_JOB_ALL_MEMORY},
    {"core_spec", FLAG, GP_JOB_CORE_SPEC},
    {"thread_spec", FLAG, GP_JOB_THREAD_SPEC},
    {"overcommit", FLAG, GP_JOB_OVERCOMMIT},
    {"spread_job", FLAG, GP_JOB_SPREAD},
    {"use_min_nodes", FLAG, GP_JOB_USE_MIN_NODES},
    {"enforce_binding", FLAG, GP_JOB_ENFORCE_BINDING},
    {"disable_binding", FLAG, GP_JOB_DISABLE_BINDING},
};

const char *gp_job_field_name(size_t index)
{
    return index < GP_COUNT_OF(fields) ? fields[index].name : NULL;
}

static const char *text_of(const gp_job *job, const struct field *field)
{
    return *(const char *const *)((const char *)job + field->where);
}

static uint64_t number_of(const gp_job *job, const struct field *field)
{
    if (field->kind == FLAG)
        return (job->flags & field->where) != 0;
    const void *member = (const char *)job + field->where;
    return field->kind == SIZE ? *(const uint64_t *)member : *(const uint32_t *)member;
}

static bool differs(const gp_job *a, const gp_job *b, const struct field *field)
{
    if (field->kind == TRES || field->kind == TEXT)
        return !gp_same_text(text_of(a, field), text_of(b, field));
    return number_of(a, field) != number_of(b, field);
}

static const char *describe(const gp_job *job, const struct field *field, gp_arena *arena)
{
    gp_text text = gp_text_in(arena);
    if (field->kind == TRES)
        gp_tres_add_without_prefixes(&text, text_of(job, field));
    else if (field->kind == TEXT)
        return text_of(job, field) ? text_of(job, field) : "";
    else if (!number_of(job, field))
        return "";
    else if (field->kind == SIZE)
        gp_text_add_size(&text, number_of(job, field));
    else if (field->kind == MINUTES)
        gp_text_add_minutes(&text, job->minutes);
    else
        gp_text_add_number(&text, number_of(job, field));
    return gp_text_string(&text);
}

size_t gp_job_edits(const gp_job *before, const gp_job *after, gp_arena *arena, gp_edit **edits)
{
    size_t count = 0;
    *edits = NULL;
    for (const struct field *field = fields; field < fields + GP_COUNT_OF(fields); field++) {
        if (!differs(before, after, field))
            continue;
        gp_edit *grown = gp_arena_grow(arena, *edits, count, sizeof(**edits));
        if (!grown)
            break;
        *edits = grown;
        grown[count++] =
            (gp_edit){field->name, describe(before, field, arena), describe(after, field, arena)};
    }
    return count;
}

bool gp_job_same(const gp_job *a, const gp_job *b)
{
    for (size_t i = 0; i < GP_COUNT_OF(fields); i++)
        if (differs(a, b, &fields[i]))
            return false;
    return true;
}

bool gp_job_mentions_gpu(const gp_job *job)
{
    for (int scope = 0; scope < GP_SCOPE_COUNT; scope++)
        if (job->tres[scope] && strstr(job->tres[scope], "gpu"))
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
