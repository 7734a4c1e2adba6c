/*
 * The answers to recent submissions. Between two jobs slurmctld pushes the engine out of the
 * processor's caches, and fetching it again costs more than running it. Most requests have been
 * seen before, and a remembered answer needs little code. No call waits.
 */
#ifndef GP_JOB_MEMO_H
#define GP_JOB_MEMO_H

#include "job_reply.h"

enum { JOB_KEY_WORDS = 48 };

/* All that an answer depends on, unless the engine has asked the site about the job's user. */
typedef struct {
    const gp_policy *policy;
    uint64_t serial; /* of that policy, with the cluster that it was fitted to */
    const gp_site *site;
    const gp_job *job;

    /* These start out zeroed, and are job_memo_find's, for job_memo_keep. */
    bool is_repeated;
    size_t place, key_words;
    uint64_t key[JOB_KEY_WORDS];
} job_question;

typedef struct {
    job_reply reply;
    bool retypes;
    const gp_job *edited; /* NULL where the job stays as it came */
} job_answer;

/* It lives in the decision's arena. If that has failed by then, the answer is void. */
job_answer job_answer_from(const gp_decision *decision);

/* Empties the table. That also has the kernel map its 2 MiB now, and not page by page in a hook. */
void job_memo_start(void);

/* Copies a remembered answer into the arena; false where there is none. */
bool job_memo_find(job_question *question, gp_arena *arena, job_answer *answer);

/* After that: remembers the answer, if its question has come before and both are short enough. */
void job_memo_keep(const job_question *question, const job_answer *answer);

#endif
