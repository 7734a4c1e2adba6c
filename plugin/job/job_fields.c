/* Where Slurm keeps each of a job's fields: one table, so that reading and writing agree. */
#include "job.h"

#include <string.h>

#define IN(member) offsetof(job_desc_msg_t, member), sizeof(((job_desc_msg_t *)0)->member)
#define PLACE(field, member) [field] = {IN(member)},
#define AT(type, description, field) (*(type *)((char *)(description) + places[field].offset))

/* Those with no place here are encoded by Slurm, and have functions of their own below. */
static const struct {
    uint16_t offset, width;
} places[GP_FIELD_COUNT] = {[GP_FIELD_RESERVATION] = {IN(reservation)},
                            [GP_FIELD_MIN_NODES] = {IN(min_nodes)},
                            [GP_FIELD_MAX_NODES] = {IN(max_nodes)},
                            [GP_FIELD_TASKS] = {IN(num_tasks)},
                            [GP_FIELD_MIN_CPUS] = {IN(min_cpus)},
                            [GP_FIELD_PLANE_SIZE] = {IN(plane_size)},
                            JOB_SHOWN_FIELDS(PLACE)};

static const struct bit_flag {
    uint32_t theirs, ours;
} bit_flags[] = {
    {JOB_NTASKS_SET, GP_JOB_TASKS_SET},
    {JOB_CPUS_SET, GP_JOB_CPUS_SET},
    {SPREAD_JOB, GP_JOB_SPREAD},
    {USE_MIN_NODES, GP_JOB_USE_MIN_NODES},
    {GRES_ENFORCE_BIND, GP_JOB_ENFORCE_BINDING},
    {GRES_DISABLE_BIND, GP_JOB_DISABLE_BINDING},
};

static const uint64_t sharing_fields =
    GP_BIT(GP_FIELD_EXCLUSIVE) | GP_BIT(GP_FIELD_EXCLUSIVE_TOPO) | GP_BIT(GP_FIELD_EXCLUSIVE_USER);

/* A job in the making, and the fields that have been laid over it. */
typedef struct {
    gp_job *job;
    uint64_t set;
} reading;

static void take(reading *read, gp_field field, uint64_t number)
{
    gp_job_set_number(read->job, field, number);
    read->set |= GP_BIT(field);
}

/* INFINITE lifts a count, as 0 does. */
static void read_count(const job_desc_msg_t *description, gp_field field, reading *read)
{
    if (places[field].width == sizeof(uint16_t)) {
        uint16_t count = AT(const uint16_t, description, field);
        if (count != NO_VAL16)
            take(read, field, count == INFINITE16 ? 0 : count);
    } else if (places[field].width == sizeof(uint32_t)) {
        uint32_t count = AT(const uint32_t, description, field);
        if (count != NO_VAL)
            take(read, field, count == INFINITE ? 0 : count);
    }
}

static void read_memory(uint64_t memory, reading *read)
{
    uint64_t mib = memory & ~MEM_PER_CPU;
    if (memory == NO_VAL64)
        return;
    gp_job *job = read->job;
    job->mem_per_cpu_mib = memory & MEM_PER_CPU ? mib : 0;
    job->mem_per_node_mib = memory & MEM_PER_CPU ? 0 : mib;
    job->flags = mib ? job->flags & ~(uint32_t)GP_JOB_ALL_MEMORY : job->flags | GP_JOB_ALL_MEMORY;
    read->set |= GP_MEMORY_FIELDS;
}

/* --oversubscribe changes no size. */
static void read_sharing(uint16_t shared, reading *read)
{
    if (shared == JOB_SHARED_NONE)
        take(read, GP_FIELD_EXCLUSIVE, true);
    if (COMPAT_IS_SHARED_TOPO(shared))
        take(read, GP_FIELD_EXCLUSIVE_TOPO, true);
    if (shared == JOB_SHARED_USER || shared == JOB_SHARED_MCS)
        take(read, GP_FIELD_EXCLUSIVE_USER, true);
}

/* The clients count the tasks of an arbitrary distribution; for the API, Slurm does so after us. */
static void read_arbitrary(const job_desc_msg_t *description, reading *read)
{
    size_t named;
    if ((description->task_dist & SLURM_DIST_STATE_BASE) != SLURM_DIST_ARBITRARY)
        return;
    take(read, GP_FIELD_ARBITRARY, true);
    if (!read->job->tasks &&
        gp_hostlist_count(gp_span_of(description->req_nodes), &named) == GP_HOSTS_OK)
        take(read, GP_FIELD_TASKS, named);
}

static void read_encoded(const job_desc_msg_t *description, reading *read)
{
    uint16_t spared = description->core_spec, segment = COMPAT_SEGMENT(description);
    read_memory(description->pn_min_memory, read);
    if (description->time_limit != NO_VAL)
        take(read, GP_FIELD_MINUTES,
             description->time_limit ? description->time_limit : GP_FOREVER);
    if (description->time_min && description->time_min != NO_VAL)
        read->job->flags |= GP_JOB_TIME_MIN;
    read_sharing(description->shared, read);
    read_arbitrary(description, read);
    if (spared != NO_VAL16 && spared != INFINITE16)
        take(read, spared & CORE_SPEC_THREAD ? GP_FIELD_THREAD_SPEC : GP_FIELD_CORE_SPEC, true);
    if (description->overcommit && description->overcommit != NO_VAL8)
        take(read, GP_FIELD_OVERCOMMIT, true);
    if (segment && segment != NO_VAL16)
        take(read, GP_FIELD_SEGMENT, segment);
}

uint64_t job_read(const job_desc_msg_t *description, gp_job *job)
{
    reading read = {.job = job};
    for (gp_field field = 0; field < GP_TEXT_FIELD_COUNT; field++) {
        if (!AT(char *const, description, field))
            continue;
        job->texts[field] = AT(char *const, description, field);
        read.set |= GP_BIT(field);
    }
    for (gp_field field = GP_TEXT_FIELD_COUNT; field < GP_FIELD_COUNT; field++)
        read_count(description, field, &read);
    read_encoded(description, &read);
    for (size_t i = 0; i < GP_COUNT_OF(bit_flags); i++)
        if (description->bitflags & bit_flags[i].theirs)
            job->flags |= bit_flags[i].ours;
    return read.set;
}

static void write_count(job_desc_msg_t *description, gp_field field, uint64_t count, bool is_update)
{
    bool is_unset = !count && !is_update;
    if (places[field].width == sizeof(uint16_t))
        AT(uint16_t, description, field) = is_unset ? NO_VAL16 : (uint16_t)count;
    else if (places[field].width == sizeof(uint32_t))
        AT(uint32_t, description, field) = is_unset ? NO_VAL : (uint32_t)count;
}

/* `job` may borrow any old string, so none is freed until all are copied. */
static void write_texts(job_desc_msg_t *description, const gp_job *job, uint64_t changed,
                        bool is_update)
{
    void *replaced[GP_TEXT_FIELD_COUNT];
    size_t count = 0;
    for (gp_field field = 0; field < GP_TEXT_FIELD_COUNT; field++) {
        if (!(changed & GP_BIT(field)))
            continue;
        const char *text = job->texts[field];
        replaced[count++] = AT(char *, description, field);
        AT(char *, description, field) = slurm_xstrdup(!text && is_update ? "" : text);
    }
    while (count)
        slurm_xfree(&replaced[--count]);
}

static uint64_t encoded_memory(const gp_job *job)
{
    if (job->mem_per_cpu_mib)
        return job->mem_per_cpu_mib | MEM_PER_CPU;
    if (job->mem_per_node_mib || job->flags & GP_JOB_ALL_MEMORY)
        return job->mem_per_node_mib;
    return NO_VAL64;
}

/* Steps bring their own distribution, so the job's bears only on which cores it is given. */
static void fill_sockets(job_desc_msg_t *description)
{
    uint32_t method = description->task_dist & SLURM_DIST_STATE_BASE;
    uint32_t flags = description->task_dist == NO_VAL ? 0 : description->task_dist - method;
    if (method == SLURM_DIST_ARBITRARY)
        return;
    bool fills_nodes = (method & SLURM_DIST_NODEMASK) == SLURM_DIST_BLOCK;
    description->task_dist =
        flags | (fills_nodes ? SLURM_DIST_BLOCK_BLOCK : SLURM_DIST_CYCLIC_BLOCK);
}

/* Whole nodes are only ever given up, which in an update drops that part of the change. */
static void write_encoded(job_desc_msg_t *description, const gp_job *job, uint64_t changed)
{
    if (changed & GP_MEMORY_FIELDS)
        description->pn_min_memory = encoded_memory(job);
    if (changed & GP_BIT(GP_FIELD_MINUTES))
        description->time_limit = job->minutes;
    if (changed & sharing_fields)
        description->shared = NO_VAL16;
    if (changed & (GP_BIT(GP_FIELD_CORE_SPEC) | GP_BIT(GP_FIELD_THREAD_SPEC)))
        description->core_spec = NO_VAL16;
    if (changed & GP_BIT(GP_FIELD_FILLS_SOCKETS))
        fill_sockets(description);
}

/* Slurm 22.05 refuses memory for each GPU in an update that does not also name the GPUs. */
static void repeat_gpus(job_desc_msg_t *change, const gp_job *job)
{
    for (gp_field field = GP_FIELD_TRES_PER_JOB; field <= GP_FIELD_TRES_PER_TASK; field++)
        if (!AT(char *, change, field) && !gp_is_empty(job->texts[field]))
            AT(char *, change, field) = slurm_xstrdup(job->texts[field]);
}

void job_write(job_desc_msg_t *description, const gp_job *before, const gp_job *after,
               uint64_t changed, bool is_update)
{
    if (is_update && changed & GP_BIT(GP_FIELD_MEM_PER_TRES) && !gp_is_empty(after->mem_per_tres))
        repeat_gpus(description, after);
    if (!is_update && changed)
        job_export_edits(description, before, after);
    write_texts(description, after, changed, is_update);
    for (gp_field field = GP_TEXT_FIELD_COUNT; field < GP_FIELD_COUNT; field++)
        if (changed & GP_BIT(field))
            write_count(description, field, gp_job_number(after, field), is_update);
    write_encoded(description, after, changed);
    for (size_t i = 0; i < GP_COUNT_OF(bit_flags) && !is_update; i++)
        if ((before->flags ^ after->flags) & bit_flags[i].ours)
            description->bitflags ^= bit_flags[i].theirs;
}

void job_copy_fields(job_desc_msg_t *to, const job_desc_msg_t *from, uint64_t texts)
{
    for (gp_field field = 0; field < GP_TEXT_FIELD_COUNT; field++) {
        if (!(texts & GP_BIT(field)))
            continue;
        slurm_xfree(&AT(void *, to, field));
        AT(char *, to, field) = slurm_xstrdup(AT(char *const, from, field));
    }
    for (gp_field field = GP_TEXT_FIELD_COUNT; field < GP_FIELD_COUNT; field++)
        memcpy(&AT(char, to, field), &AT(const char, from, field), places[field].width);
    to->pn_min_memory = from->pn_min_memory;
    to->time_limit = from->time_limit;
    to->shared = from->shared;
    to->core_spec = from->core_spec;
    to->bitflags = from->bitflags;
}
