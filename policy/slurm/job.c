/* The fields of a job, described once: for reading, copying, comparing and logging them. */
#include "job.h"

#include <string.h>

#include "notation.h"
#include "policy/util/arithmetic.h"

typedef enum { TRES, TEXT, SIZE, COUNT, MINUTES, FLAG } field_kind;

_Static_assert(GP_FIELD_COUNT <= 64, "a set of fields is kept in 64 bits");

static const struct {
    const char *name;
    field_kind kind;
    uint32_t flag;
} fields[GP_FIELD_COUNT] = {
    [GP_FIELD_TRES_PER_JOB] = {"tres_per_job", TRES},
    [GP_FIELD_TRES_PER_NODE] = {"tres_per_node", TRES},
    [GP_FIELD_TRES_PER_SOCKET] = {"tres_per_socket", TRES},
    [GP_FIELD_TRES_PER_TASK] = {"tres_per_task", TRES},
    [GP_FIELD_CPUS_PER_TRES] = {"cpus_per_tres", TRES},
    [GP_FIELD_MEM_PER_TRES] = {"mem_per_tres", TRES},
    [GP_FIELD_PARTITION] = {"partition", TEXT},
    [GP_FIELD_ACCOUNT] = {"account", TEXT},
    [GP_FIELD_QOS] = {"qos", TEXT},
    [GP_FIELD_RESERVATION] = {"reservation", TEXT},
    [GP_FIELD_CONSTRAINT] = {"features", TEXT},
    [GP_FIELD_PREFER] = {"prefer", TEXT},
    [GP_FIELD_NODELIST] = {"req_nodes", TEXT},
    [GP_FIELD_EXCLUDE] = {"exc_nodes", TEXT},
    [GP_FIELD_MEM_PER_NODE] = {"mem_per_node", SIZE},
    [GP_FIELD_MEM_PER_CPU] = {"mem_per_cpu", SIZE},
    [GP_FIELD_MIN_NODES] = {"min_nodes", COUNT},
    [GP_FIELD_MAX_NODES] = {"max_nodes", COUNT},
    [GP_FIELD_TASKS] = {"num_tasks", COUNT},
    [GP_FIELD_TASKS_PER_NODE] = {"ntasks_per_node", COUNT},
    [GP_FIELD_TASKS_PER_SOCKET] = {"ntasks_per_socket", COUNT},
    [GP_FIELD_TASKS_PER_CORE] = {"ntasks_per_core", COUNT},
    [GP_FIELD_TASKS_PER_GPU] = {"ntasks_per_gpu", COUNT},
    [GP_FIELD_CPUS_PER_TASK] = {"cpus_per_task", COUNT},
    [GP_FIELD_MIN_CPUS] = {"min_cpus", COUNT},
    [GP_FIELD_MIN_CPUS_PER_NODE] = {"pn_min_cpus", COUNT},
    [GP_FIELD_SOCKETS_PER_NODE] = {"sockets_per_node", COUNT},
    [GP_FIELD_CORES_PER_SOCKET] = {"cores_per_socket", COUNT},
    [GP_FIELD_THREADS_PER_CORE] = {"threads_per_core", COUNT},
    [GP_FIELD_SWITCHES] = {"req_switch", COUNT},
    [GP_FIELD_SEGMENT] = {"segment_size", COUNT},
    [GP_FIELD_PLANE_SIZE] = {"plane_size", COUNT},
    [GP_FIELD_MINUTES] = {"time_limit", MINUTES},
    [GP_FIELD_EXCLUSIVE] = {"exclusive", FLAG, GP_JOB_EXCLUSIVE},
    [GP_FIELD_EXCLUSIVE_TOPO] = {"exclusive_topo", FLAG, GP_JOB_EXCLUSIVE_TOPO},
    [GP_FIELD_EXCLUSIVE_USER] = {"exclusive_user", FLAG, GP_JOB_EXCLUSIVE_USER},
    [GP_FIELD_ALL_MEMORY] = {"all_memory", FLAG, GP_JOB_ALL_MEMORY},
    [GP_FIELD_CORE_SPEC] = {"core_spec", FLAG, GP_JOB_CORE_SPEC},
    [GP_FIELD_THREAD_SPEC] = {"thread_spec", FLAG, GP_JOB_THREAD_SPEC},
    [GP_FIELD_OVERCOMMIT] = {"overcommit", FLAG, GP_JOB_OVERCOMMIT},
    [GP_FIELD_SPREAD] = {"spread_job", FLAG, GP_JOB_SPREAD},
    [GP_FIELD_USE_MIN_NODES] = {"use_min_nodes", FLAG, GP_JOB_USE_MIN_NODES},
    [GP_FIELD_ENFORCE_BINDING] = {"enforce_binding", FLAG, GP_JOB_ENFORCE_BINDING},
    [GP_FIELD_DISABLE_BINDING] = {"disable_binding", FLAG, GP_JOB_DISABLE_BINDING},
    [GP_FIELD_FILLS_SOCKETS] = {"block_sockets", FLAG, GP_JOB_FILLS_SOCKETS},
    [GP_FIELD_ARBITRARY] = {"arbitrary", FLAG, GP_JOB_ARBITRARY},
};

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
