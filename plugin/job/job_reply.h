/* Telling the user, the log, the counters and slurmctld of a decision. */
#ifndef GP_JOB_REPLY_H
#define GP_JOB_REPLY_H

#include "plugin/common/slurmctld.h"

/* All that is said of a decision. It names no job and no user, and so serves any like request. */
typedef struct {
    gp_verdict verdict;
    int status;          /* for the hook to return */
    uint64_t codes;      /* the GP_BIT of each fault and notice */
    const char *message; /* for the user; NULL for none */
    const char *logged;  /* the log line's fields; NULL where there is to be no line */
} job_reply;

/* Its strings are in the decision's arena. If that has failed by then, the reply is void. */
job_reply job_reply_to(const gp_decision *decision);

/*
 * Returns the hook's status, and cannot fail. `job_id` is 0 for a submission, which has none yet.
 * `message` is NULL where the user is not to be told.
 */
int job_reply_send(const job_reply *reply, const job_desc_msg_t *job, uint32_t job_id,
                   char **message);

/* Refuses with a code that needs no decision, and no memory of ours. */
int job_refuse(gp_code code, char **message);

#endif
