/* Slurm's defaults for a job, which it applies only after the hook has run. */
#include "job_site.h"

#include <string.h>

#include "identity.h"

static const char *copy_of(const job_site *site, const char *text)
{
    return text ? gp_arena_copy(site->arena, text, strlen(text)) : NULL;
}

static const gp_identity *identity(void *context)
{
    const job_site *site = context;
    return identity_find(site->uid, site->gid, site->arena);
}

/* Records of associations and QOS move when slurmdbd sends a change, so all use is under these. */
static const struct assoc_locks accounting_locks = {
    .assoc = ASSOC_READ_LOCK, .qos = ASSOC_READ_LOCK, .user = ASSOC_READ_LOCK};

static slurmdb_assoc_rec_t *association(const job_site *site, const char *partition,
                                        const char *account, slurmdb_assoc_rec_t *wanted)
{
    slurmdb_assoc_rec_t *found = NULL;
    *wanted = (slurmdb_assoc_rec_t){
        .uid = site->uid, .acct = (char *)account, .partition = (char *)partition};
    assoc_mgr_fill_in_assoc(acct_db_conn, wanted, accounting_enforce, &found, true);
    return found;
}

/* Where associations are not enforced, a job with an unknown account runs under the default. */
static slurmdb_assoc_rec_t *association_in_effect(const job_site *site, const char *partition,
                                                  const char *account)
{
    slurmdb_assoc_rec_t wanted;
    slurmdb_assoc_rec_t *found = association(site, partition, account, &wanted);
    if (!found && account)
        found = association(site, partition, NULL, &wanted);
    return found;
}

static const slurmdb_qos_rec_t *find_qos(slurmdb_qos_rec_t *wanted)
{
    slurmdb_qos_rec_t *found = NULL;
    assoc_mgr_fill_in_qos(acct_db_conn, wanted, accounting_enforce, &found, true);
    return found;
}

static const char *default_account(void *context, const char *partition)
{
    slurmdb_assoc_rec_t wanted;
    assoc_mgr_lock(&accounting_locks);
    association(context, partition, NULL, &wanted);
    const char *account = copy_of(context, wanted.acct);
    assoc_mgr_unlock(&accounting_locks);
    return account;
}

static const char *default_qos(void *context, const char *partition, const char *account)
{
    slurmdb_qos_rec_t wanted = {0};
    assoc_mgr_lock(&accounting_locks);
    assoc_mgr_get_default_qos_info(association_in_effect(context, partition, account), &wanted);
    const slurmdb_qos_rec_t *qos = find_qos(&wanted);
    const char *name = qos ? copy_of(context, qos->name) : NULL;
    assoc_mgr_unlock(&accounting_locks);
    return name;
}

static bool lists_qos(const slurmdb_assoc_rec_t *association, const slurmdb_qos_rec_t *qos)
{
    bitstr_t *valid = association->usage ? association->usage->valid_qos : NULL;
    return valid && slurm_bit_test(valid, qos->id);
}

/* Any QOS that exists will do, unless AccountingStorageEnforce has `qos`. */
static bool may_use_qos(void *context, const char *partition, const char *account, const char *name)
{
    slurmdb_qos_rec_t wanted = {.name = (char *)name};
    assoc_mgr_lock(&accounting_locks);
    const slurmdb_assoc_rec_t *found = association_in_effect(context, partition, account);
    const slurmdb_qos_rec_t *qos = find_qos(&wanted);
    bool is_checked = found && accounting_enforce & ACCOUNTING_ENFORCES_QOS;
    bool may_use = qos && (!is_checked || lists_qos(found, qos));
    assoc_mgr_unlock(&accounting_locks);
    return may_use;
}

typedef struct {
    const char *name;
    uint32_t numbers[COMPAT_PARTITION_NUMBERS];
} partition_facts;

static uint32_t big_endian(const unsigned char *bytes)
{
    return (uint32_t)bytes[0] << 24 | (uint32_t)bytes[1] << 16 | (uint32_t)bytes[2] << 8 | bytes[3];
}

/* A partition's record is private, but Slurm will pack it as it does for `sinfo`. */
static partition_facts facts_of(const job_site *site, struct part_record *partition)
{
    enum { WORD = sizeof(uint32_t), FIRST_CAPACITY = 1024 };
    partition_facts facts = {0};
    struct slurm_buffer *packed = partition ? slurm_init_buf(FIRST_CAPACITY) : NULL;
    if (!packed)
        return facts;
    pack_part(partition, packed, COMPAT_NEWEST_PROTOCOL);
    uint64_t name_size = packed->length >= WORD ? big_endian(packed->bytes) : 0;
    if (name_size && WORD + name_size + sizeof(facts.numbers) <= packed->length) {
        const unsigned char *name = packed->bytes + WORD;
        facts.name = gp_arena_copy(site->arena, (const char *)name, name_size - 1);
        for (size_t i = 0; i < COMPAT_PARTITION_NUMBERS; i++)
            facts.numbers[i] = big_endian(name + name_size + i * WORD);
    }
    slurm_free_buf(packed);
    return facts;
}

static uint32_t default_minutes(void *context, const char *partition)
{
    partition_facts facts = facts_of(context, partition ? find_part_record(partition) : NULL);
    uint32_t usual = facts.numbers[COMPAT_PARTITION_DEFAULT_TIME];
    return usual != NO_VAL ? usual : facts.numbers[COMPAT_PARTITION_MAX_TIME];
}

static uint32_t partition_nodes(void *context, const char *partition)
{
    return facts_of(context, partition ? find_part_record(partition) : NULL)
        .numbers[COMPAT_PARTITION_NODES];
}

static int is_same(void *item, void *key)
{
    return item == key;
}

/*
 * A job that names only a reservation runs in that reservation's partition. The record's layout
 * differs by release, so we look for the one word in it that points to a partition.
 */
static const char *partition_of_reservation(const job_site *site, const char *name)
{
    void **record = find_resv_name(name);
    size_t words = record ? slurm_xsize(record) / sizeof(*record) : 0;
    for (size_t i = 0; i < words; i++)
        if (record[i] && slurm_list_find_first(part_list, is_same, record[i]))
            return facts_of(site, record[i]).name;
    return default_part_name;
}

void job_site_start(job_site *site, const job_desc_msg_t *description, gp_arena *arena)
{
    *site = (job_site){.engine = {.quirks = compat_quirks(COMPAT_RELEASE),
                                  .default_partition = default_part_name,
                                  .now = time(NULL),
                                  .context = site,
                                  .identity = identity,
                                  .default_account = default_account,
                                  .default_qos = default_qos,
                                  .may_use_qos = may_use_qos,
                                  .default_minutes = default_minutes,
                                  .partition_nodes = partition_nodes},
                       .uid = description->user_id,
                       .gid = description->group_id,
                       .arena = arena};
    if (!description->partition && !gp_is_empty(description->reservation))
        site->engine.default_partition = partition_of_reservation(site, description->reservation);
}
