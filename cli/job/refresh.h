/* Steering the waiting jobs again. */
#ifndef CLI_REFRESH_H
#define CLI_REFRESH_H

#include "cli/cluster/cluster.h"

typedef struct {
    const gp_policy *policy; /* that has adopted `cluster`; NULL with `without` */
    const slurm_cluster *cluster;
    const char *without; /* hosts to drop from exclusions, in place of steering; or NULL */
    bool is_dry, is_quiet;

    /* Filled in. */
    size_t changed; /* or, when dry, that would be */
    size_t unfit;   /* that the policy would now refuse; they are left as they are */
    size_t failed;  /* whose update was refused */
} refresh_work;

/* Unless quiet, it prints a line for each such job, and the sums. Returns NULL, or why it could
 * not. */
const char *refresh_jobs(refresh_work *work, gp_arena *arena);

#endif
