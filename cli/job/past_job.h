/* What a policy would have made of a job that accounting recorded. */
#ifndef CLI_PAST_JOB_H
#define CLI_PAST_JOB_H

#include "cli/common/counts.h"
#include "cli/common/user.h"
#include "sacct.h"

/* What lasts from one job to the next. Set `policy` and `arena`; the rest starts as zero. */
typedef struct {
    const gp_policy *policy;
    gp_arena *arena;
    gp_map identities;       /* by user */
    bool started, has_dates; /* some rule has `from` or `until` */
} past_judge;

typedef enum {
    PAST_AS_TYPED,   /* its command line holds all of its options */
    PAST_BY_TOTALS,  /* only its GPUs, CPUs, memory and nodes are known */
    PAST_UNRECORDED, /* not even those, so there is no decision */
    PAST_UNCLEAR,    /* its row cannot be made sense of, so there is none either */
    PAST_BASIS_COUNT
} past_basis;

typedef struct {
    cli_sender sender; /* first, so that the site's context is the job too */
    const sacct_row *row;
    past_basis basis;
    bool has_gpus;
    bool lacks_date; /* some rule has dates, and the job was judged as of today */
    gp_options options;
    gp_decision decision;
    gp_site site; /* it answers with the row's user, account and QOS */

    /* Private. */
    past_judge *judge;
    gp_arena *arena;
} past_job;

/* Sets up only the site. All that `job` points to is in `arena` or `row`, and it must not move. */
void past_job_start(past_judge *judge, const sacct_row *row, gp_arena *arena, past_job *job);

/* The same, and then judges the row. */
void past_job_judge(past_judge *judge, const sacct_row *row, gp_arena *arena, past_job *job);

/* A judged job as an example of `finding`. */
cli_example past_job_example(const past_job *job, const char *finding);

#endif
