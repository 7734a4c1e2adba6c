/* A job's owner, and the account and QOS that Slurm gives it only after the hook has run. */
#include "job.h"

#include <string.h>

#include "plugin/users/identity.h"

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
static const struct assoc_locks accounting_locks = {.assoc = ASSOC_READ_LOCK,
                                                    .qos = ASSOC_READ_LOCK,
                                                    .tres = ASSOC_READ_LOCK,
                                                    .user = ASSOC_READ_LOCK};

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

static const slurmdb_qos_rec_t *qos_named(const char *name)
{
    return name ? find_qos(&(slurmdb_qos_rec_t){.name = (char *)name}) : NULL;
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
    assoc_mgr_lock(&accounting_locks);
    const slurmdb_assoc_rec_t *found = association_in_effect(context, partition, account);
    const slurmdb_qos_rec_t *qos = qos_named(name);
    bool is_checked = found && accounting_enforce & ACCOUNTING_ENFORCES_QOS;
    bool may_use = qos && (!is_checked || lists_qos(found, qos));
    assoc_mgr_unlock(&accounting_locks);
    return may_use;
}

/* Under use_client_ids, Slurm gives the sender's names. Root may send a job for another user. */
static void learn_owner(const job_desc_msg_t *description, gp_arena *arena)
{
    const struct slurm_identity *sender = COMPAT_IDENTITY(description);
    if (!sender || sender->uid != description->user_id || !sender->name || !sender->group_names)
        return;
    const gp_identity owner = {.user = sender->name,
                               .groups = {sender->group_names, (size_t)sender->group_count}};
    identity_learn(description->user_id, description->group_id, &owner, arena);
}

/* From 23.02 a partition's list takes in the accounts below those named, if it counts at all. */
static gp_names accounts_of(const job_site *site, const slurmdb_assoc_rec_t *association)
{
    gp_names accounts = {0};
    if (!(accounting_enforce & ACCOUNTING_ENFORCES_ASSOCIATIONS))
        return accounts;
    for (; association && association->usage; association = association->usage->parent_assoc_ptr)
        GP_APPEND(site->arena, &accounts, copy_of(site, association->acct));
    return accounts;
}

/* The records that may set a job's limits. Of each limit, the first that is set counts. */
typedef struct {
    const slurmdb_qos_rec_t *qos[2];
    const slurmdb_assoc_rec_t *association;
} limiters;

static void take_if_unset(uint64_t *limit, const uint64_t *by_tres, int tres)
{
    if (*limit == INFINITE64 && by_tres)
        *limit = by_tres[tres];
}

static uint64_t limit_on(const limiters *by, const char *gres)
{
    slurmdb_tres_rec_t wanted = {.type = (char[]){"gres"}, .name = (char *)gres};
    int tres = assoc_mgr_find_tres_pos(&wanted, true);
    uint64_t per_job = INFINITE64, per_user = INFINITE64;
    if (tres < 0)
        return INFINITE64;
    for (size_t i = 0; i < GP_COUNT_OF(by->qos); i++) {
        if (!by->qos[i])
            continue;
        take_if_unset(&per_job, by->qos[i]->max_tres_pj_ctld, tres);
        take_if_unset(&per_user, by->qos[i]->max_tres_pu_ctld, tres);
    }
    if (by->association)
        take_if_unset(&per_job, by->association->max_tres_ctld, tres);
    return gp_min(per_job, per_user);
}

static void standing(void *context, const gp_live_partition *partition, const char *account,
                     const char *qos, const char *gres_type, gp_standing *allowed)
{
    const job_site *site = context;
    assoc_mgr_lock(&accounting_locks);
    const slurmdb_qos_rec_t *own = qos_named(qos), *partitions = qos_named(partition->qos);
    limiters by = {{partitions, own}, association_in_effect(site, partition->name, account)};
    if (own && own->flags & QOS_FLAG_OVER_PART_QOS)
        by = (limiters){{own, partitions}, by.association};
    if (site->engine.quirks.accounts_admit_children)
        allowed->accounts = accounts_of(site, by.association);
    uint32_t flags = own ? own->flags : 0;
    allowed->may_pass_max_time = flags & QOS_FLAG_PART_TIME_LIMIT;
    allowed->may_pass_node_limits = flags & (QOS_FLAG_PART_MIN_NODE | QOS_FLAG_PART_MAX_NODE);
    if (accounting_enforce & ACCOUNTING_ENFORCES_LIMITS) {
        const char *typed = gp_format(site->arena, "gpu:%s", gres_type ? gres_type : "");
        allowed->most_gpus = gp_min(limit_on(&by, "gpu"), limit_on(&by, typed));
    }
    assoc_mgr_unlock(&accounting_locks);
}

const char *job_known_hosts(const char *list, gp_arena *arena)
{
    bool lacks_one = false;
    GP_EACH_HOST (host, gp_span_of(list))
        lacks_one |= !find_node_record2(host->bytes);
    if (!lacks_one)
        return list;
    gp_text known = gp_text_in(arena);
    GP_EACH_HOST (host, gp_span_of(list))
        if (find_node_record2(host->bytes))
            gp_text_add_item(&known, ",", host->name);
    return known.bytes;
}

void job_site_start(job_site *site, const job_desc_msg_t *description, time_t now, gp_arena *arena)
{
    learn_owner(description, arena);
    *site =
        (job_site){.engine = {.quirks = COMPAT_QUIRKS,
                              .default_partition = default_part_name,
                              .now = now,
                              .context = site,
                              .identity = identity,
                              .default_account = default_account,
                              .default_qos = default_qos,
                              .may_use_qos = may_use_qos,
                              .standing = standing,
                              .sender_is_admin = description->user_id == 0 ||
                                                 description->user_id == slurm_conf.slurm_user_id},
                   .uid = description->user_id,
                   .gid = description->group_id,
                   .arena = arena};
}
