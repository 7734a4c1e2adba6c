/*
 * A job's record is private, and Slurm's own copy of it reads the job's script and environment from
 * disk. So we have Slurm pack the job as it does for squeue, and unpack it as squeue does.
 */
#include "job.h"

#include <endian.h>
#include <string.h>

/* All of these are alike from 22.05 to 26.05. */
void slurm_pack32(uint32_t number, struct slurm_buffer *into);
void slurm_pack_time(time_t time, struct slurm_buffer *into);
void pack_job(struct job_record *job, uint16_t show_flags, struct slurm_buffer *into,
              uint16_t protocol, uid_t viewer, bool has_qos_lock);
void slurm_msg_t_init(void *message);
int unpack_msg(void *message, struct slurm_buffer *from);
uint32_t acct_policy_get_max_nodes(struct job_record *job, uint32_t *reason);
int get_node_cnts(struct job_record *job, uint32_t qos_flags, const void *partition,
                  uint32_t *min_nodes, uint32_t *wanted_nodes, uint32_t *max_nodes);

enum {
    RESPONSE_JOB_INFO = 2004,
    NEWEST_PROTOCOL = 0xffff, /* Slurm takes the newest version that is no higher */
    FIRST_CAPACITY = 4096,
    RECORD_ROOM = 2048, /* a few times the size of any private struct that we stand in for */
};

/*
 * Slurm's slurm_msg_t, whose layout has changed even within a release. We need three of its
 * members, and know them by their values: the type and the protocol are the only neighbours that
 * start out unset, and the data is the only word that unpacking changes.
 */
typedef union {
    uint16_t shorts[RECORD_ROOM / sizeof(uint16_t)];
    void *words[RECORD_ROOM / sizeof(void *)];
} slurm_message;

static job_info_msg_t *unpack_jobs(struct slurm_buffer *packed)
{
    slurm_message message = {0};
    slurm_msg_t_init(&message);
    uint16_t *type = message.shorts, *end = message.shorts + GP_COUNT_OF(message.shorts) - 1;
    while (type < end && (type[0] != NO_VAL16 || type[1] != NO_VAL16))
        type++;
    if (type == end)
        return NULL;
    type[0] = RESPONSE_JOB_INFO;
    type[1] = NEWEST_PROTOCOL;

    const slurm_message before = message;
    if (unpack_msg(&message, packed) != SLURM_SUCCESS)
        return NULL;
    for (size_t i = 0; i < GP_COUNT_OF(message.words); i++)
        if (message.words[i] != before.words[i])
            return message.words[i];
    return NULL;
}

/*
 * From 24.11, unpacking writes a job's memory for each GPU over its --mem, even an empty one. The
 * true figure is packed right behind four that we know. False unless those stand there just once.
 */
static bool restore_memory(const struct slurm_buffer *packed, slurm_job_info_t *info)
{
    if (!info->mem_per_tres || !(info->bitflags & JOB_MEM_SET))
        return true;
    const uint16_t known[] = {htobe16(info->contiguous), htobe16(info->core_spec),
                              htobe16(info->cpus_per_task), htobe16(info->pn_min_cpus)};
    uint64_t memory;
    const unsigned char *end = packed->bytes + packed->length - sizeof(memory);
    const unsigned char *found =
        memmem(packed->bytes, (size_t)(end - packed->bytes), known, sizeof(known));
    if (!found || memmem(found + 1, (size_t)(end - found - 1), known, sizeof(known)))
        return false;
    memcpy(&memory, found + sizeof(known), sizeof(memory));
    info->pn_min_memory = be64toh(memory);
    return true;
}

static void show(struct job_record *job, job_record *record)
{
    static const struct assoc_locks locks = {.qos = ASSOC_READ_LOCK};
    struct slurm_buffer *packed = slurm_init_buf(FIRST_CAPACITY);
    slurm_pack32(1, packed);    /* the number of jobs */
    slurm_pack_time(0, packed); /* of the last change to any */
    slurm_pack_time(0, packed); /* of the last backfill */
    assoc_mgr_lock(&locks);
    pack_job(job, 0, packed, NEWEST_PROTOCOL, 0, true);
    assoc_mgr_unlock(&locks);
    packed->length = 0; /* back to its start */
    *record = (job_record){.shown = unpack_jobs(packed)};
    if (record->shown && !restore_memory(packed, record->shown->job_array))
        job_record_free(record);
    slurm_free_buf(packed);
}

/*
 * squeue shows a guess at the nodes that a job will get, and at times the same guess for its
 * maximum. The scheduler's own function gives what was asked, in a partition that sets no bounds.
 * Past an accounting limit it would give that limit, and change the job's reason for waiting.
 */
static void read_node_range(struct job_record *job, const slurm_job_info_t *info,
                            job_desc_msg_t *description)
{
    static const uint64_t blank_partition[RECORD_ROOM / sizeof(uint64_t)];
    uint32_t unused = 0, limit = acct_policy_get_max_nodes(job, &unused);
    description->min_nodes = info->num_nodes;
    description->max_nodes = info->max_nodes;
    if (info->num_nodes <= limit && info->max_nodes <= limit)
        get_node_cnts(job, QOS_FLAG_PART_MIN_NODE | QOS_FLAG_PART_MAX_NODE, blank_partition,
                      &description->min_nodes, &unused, &description->max_nodes);
    if (info->bitflags & COMPAT_IMPLICIT_MAX_NODES)
        description->max_nodes = 0;
}

static void describe(const slurm_job_info_t *info, job_desc_msg_t *description)
{
    slurm_init_job_desc_msg(description);
#define COPY(field, member) description->member = info->member;
    JOB_SHOWN_FIELDS(COPY)
    description->name = info->name;
    description->user_id = info->user_id;
    description->group_id = info->group_id;
    description->core_spec = info->core_spec;
    description->time_limit = info->time_limit;
    description->bitflags = info->bitflags;
    description->reservation = info->resv_name;
    description->min_cpus = info->num_cpus;
    /* Without this mark, the figure is one of Slurm's defaults. */
    if (info->bitflags & JOB_MEM_SET)
        description->pn_min_memory = info->pn_min_memory;
    description->shared = info->shared;
}

bool job_record_read(struct job_record *job, job_record *record)
{
    show(job, record);
    if (!record->shown)
        return false;
    const slurm_job_info_t *info = record->info = record->shown->job_array;
    job_desc_msg_t *description = &record->description;
    describe(info, description);
    read_node_range(job, info, description);
    /* A job with no task count is shown with a task for each node. */
    if (info->bitflags & JOB_NTASKS_SET || info->num_tasks != description->min_nodes)
        description->num_tasks = info->num_tasks;
    record->job.flags = info->batch_flag ? 0 : GP_JOB_INTERACTIVE | GP_JOB_DETACHED;
    job_read(description, &record->job);
    return true;
}

void job_record_free(job_record *record)
{
    if (!record->shown)
        return;
    /* Some releases forget these. xfree clears each, so none frees one twice. */
    slurm_job_info_t *job = record->shown->job_array;
    char **texts[] = {&job->admin_comment, &job->cluster_features, &job->cronspec,
                      &job->prefer,        &job->system_comment,   COMPAT_UNFREED_TEXTS(job)};
    GP_EACH_OF (text, texts, GP_COUNT_OF(texts))
        slurm_xfree((void **)*text);
    slurm_free_job_info_msg(record->shown);
    record->shown = NULL;
}
