/* What the engine is told of the Slurm around it, and of the user who sent a job. */
#ifndef GP_SITE_H
#define GP_SITE_H

#include <time.h>

#include "policy/slurm/cluster.h"
#include "policy/slurm/quirks.h"
#include "policy/util/text.h"

typedef struct {
    const char *user;
    gp_names groups;
} gp_identity;

/* What Slurm's accounting allows a job in one partition. */
typedef struct {
    gp_names accounts;      /* any of which may meet AllowAccounts; none where Slurm does not ask */
    uint64_t most_gpus;     /* that the limits of its QOS or association leave one job */
    bool may_pass_max_time; /* its QOS has the flag PartitionTimeLimit */
} gp_standing;

/*
 * What only the cluster knows. The engine calls back only where it needs the answer, and any
 * callback may be NULL. Answers must outlive the decision.
 */
typedef struct {
    gp_slurm_quirks quirks;
    const char *default_partition; /* NULL: unknown, so any partition may hold the job */
    time_t now;                    /* 0: the clock's time */
    bool sender_is_admin;          /* SlurmUser, whom every partition admits as it does root */
    bool ends_audit;               /* judge as if each `audit` were `enforce` */
    void *context;
    const gp_identity *(*identity)(void *context); /* NULL: not known yet */
    const char *(*default_account)(void *context, const char *partition);
    const char *(*default_qos)(void *context, const char *partition, const char *account);
    /* Whether Slurm would let the job have this QOS. `account` is NULL for the user's default. */
    bool (*may_use_qos)(void *context, const char *partition, const char *account, const char *qos);
    uint32_t (*default_minutes)(void *context, const char *partition); /* 0: unknown */
    /* Corrects `standing`, which comes with the job's account alone and no limits. */
    void (*standing)(void *context, const gp_live_partition *partition, const char *account,
                     const char *qos, const char *gres_type, gp_standing *standing);
} gp_site;

#endif
