/*
 * What slurmctld exports, but no installed header declares. Its private records stay opaque, so
 * the plugin builds with no Slurm source tree.
 */
#ifndef GP_SLURMCTLD_H
#define GP_SLURMCTLD_H

#include <slurm/slurm.h>
#include <slurm/slurm_errno.h>
#include <slurm/slurmdb.h>

#include "plugin/compat.h"

struct job_record;

/* The head of Slurm's buf_t. */
struct slurm_buffer {
    uint32_t magic;
    unsigned char *bytes;
    uint32_t capacity, length;
};

/* The head of Slurm's identity_t: alike from 23.11 to 26.05. */
struct slurm_identity {
    uid_t uid;
    gid_t gid;
    const char *name, *gecos, *home, *shell;
    int group_count;
    const gid_t *gids;
    const char **group_names; /* NULL where they were not sent */
};

extern slurm_conf_t slurm_conf;
extern char *default_part_name;
extern void *acct_db_conn;
extern uint16_t accounting_enforce;
extern time_t last_part_update, last_resv_update;

/* `control_time` is 0 until a backup takes over, and again once it is back on standby. */
extern int backup_inx;
extern time_t control_time;

static inline bool slurmctld_in_control(void)
{
    return backup_inx == 0 || __atomic_load_n(&control_time, __ATOMIC_RELAXED) != 0;
}

slurm_conf_t *slurm_conf_lock(void);
void slurm_conf_unlock(void);
void *find_node_record2(char *name); /* under the lock on nodes, which both hooks have */
bool node_features_g_changeable_feature(char *feature);
int slurm_list_for_each(void *list, int (*visit)(void *item, void *context), void *context);

/* Strings in a job belong to this allocator, which ends the daemon if memory runs out. */
char *slurm_xstrdup(const char *string);
char *slurm_xstrdup_printf(const char *form, ...) __attribute__((format(printf, 1, 2)));
void slurm_xstrcat(char **string, const char *more);
void slurm_xfree(void **pointer);

int slurm_env_array_overwrite(char ***environment, const char *name, const char *value);
char *slurm_getenvp(char **environment, const char *name);

void slurm_info(const char *form, ...) __attribute__((format(printf, 1, 2)));
void slurm_error(const char *form, ...) __attribute__((format(printf, 1, 2)));

struct slurm_buffer *slurm_init_buf(uint32_t capacity);
void slurm_free_buf(struct slurm_buffer *buffer);

/* Slurm's assoc_mgr_lock_t, and the bits of `accounting_enforce`: alike from 22.05 to 26.05. */
struct assoc_locks {
    int assoc, file, qos, res, tres, user, wckey;
};
enum {
    ASSOC_READ_LOCK = 1,
    ACCOUNTING_ENFORCES_ASSOCIATIONS = 1 << 0,
    ACCOUNTING_ENFORCES_LIMITS = 1 << 1,
    ACCOUNTING_ENFORCES_QOS = 1 << 3,
};

void assoc_mgr_lock(const struct assoc_locks *locks);
void assoc_mgr_unlock(const struct assoc_locks *locks);
int assoc_mgr_find_tres_pos(slurmdb_tres_rec_t *wanted, bool locked);
int slurm_bit_test(bitstr_t *bits, int64_t bit);
int assoc_mgr_fill_in_assoc(void *database, slurmdb_assoc_rec_t *wanted, int enforce,
                            slurmdb_assoc_rec_t **found, bool locked);
void assoc_mgr_get_default_qos_info(slurmdb_assoc_rec_t *association, slurmdb_qos_rec_t *qos);
int assoc_mgr_fill_in_qos(void *database, slurmdb_qos_rec_t *wanted, int enforce,
                          slurmdb_qos_rec_t **found, bool locked);

#endif
