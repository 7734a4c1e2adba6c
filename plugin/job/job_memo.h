/*
 * The answers to recent submissions. Between two jobs slurmctld pushes the engine out of the
 * processor's caches, and fetching it again costs more than running it. Most requests differ from
 * an earlier one in --mem and --time at most, and a remembered answer needs little code. No call
 * waits.
 */
#ifndef GP_JOB_MEMO_H
#define GP_JOB_MEMO_H

#include "job_reply.h"

enum { JOB_KEY_WORDS = 48 };

/* All that an answer depends on, unless the engine has asked the site about the job's user. */
typedef struct {
    uint64_t serial; /* of the policy, with the cluster that it was fitted to */
    time_t now;
    const char *default_partition;
    const gp_job *job;

    /* These start out zeroed, and are job_memo_open's. */
    struct job_drawer *drawer;
    uint32_t hash;
    size_t key_words;
    uint64_t key[JOB_KEY_WORDS];
} job_question;

typedef struct {
    job_reply reply;
    bool retypes;
    uint64_t changed;     /* the set of fields that count in `edited` */
    const gp_job *edited; /* NULL where the job stays as it came */
} job_answer;

/* It lives as long as the decision. If the arena has failed by then, the answer is void. */
job_answer job_answer_from(const gp_decision *decision);

/* Makes an empty table, and has the kernel map its 2 MiB now, not page by page in a hook. */
bool job_memo_start(void);
void job_memo_stop(void);

/* The remembered answer, or NULL. It lasts until one of the next two calls. */
const job_answer *job_memo_open(job_question *question);

/* Remembers an answer, if it is short enough, and there is room or its question repeats. */
void job_memo_keep(const job_question *question, const gp_decision *decision,
                   const job_answer *answer);

/* Must follow job_memo_open, whatever that returned. */
void job_memo_close(job_question *question);

#endif
