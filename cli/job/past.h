/* The jobs that accounting has recorded. */
#ifndef CLI_PAST_H
#define CLI_PAST_H

#include "job.h"

/* --- totals.c: a job known only by its totals, and options that ask for just those. */

typedef struct {
    gp_size size; /* 0 is unsaid; with no `nodes`, Slurm takes as many as the GPUs need */
    struct {
        gp_span type;
        uint64_t count;
    } typed[GP_MAX_GPU_TYPES];
    size_t typed_count; /* 0: GPUs of any type */
    uint64_t shards;
    bool has_mps;
} cli_totals;

/*
 * Reads a list such as "cpu=4,gres/gpu=1,gres/gpu:a100=1,mem=16G,node=1", to which `totals` then
 * points. False where it is no such list.
 */
bool cli_totals_read(gp_span list, cli_totals *totals);

/*
 * Sets the options for GPUs, nodes, CPUs and memory. It keeps clear of the `forbidden` ones, bit
 * (1 << gp_option), where there is another way, and rounds down what does not divide evenly.
 */
void cli_totals_spell(const cli_totals *totals, uint64_t forbidden, gp_arena *arena,
                      gp_options *options);

/* --- sacct.c: streams the rows of `sacct --parsable2`, as it prints them or people save them. */

/* The columns that we use. */
typedef enum {
    SACCT_JOB_ID,
    SACCT_USER,
    SACCT_GROUP,
    SACCT_ACCOUNT,
    SACCT_PARTITION,
    SACCT_QOS,
    SACCT_RESERVATION,
    SACCT_REQ_TRES,
    SACCT_ALLOC_TRES,
    SACCT_TIME_LIMIT,
    SACCT_SUBMIT_TIME,
    SACCT_CONSTRAINTS,
    SACCT_SUBMIT_LINE,
    SACCT_NODE_LIST,
    SACCT_ELIGIBLE,
    SACCT_START,
    SACCT_END,
    SACCT_COLUMN_COUNT,
    SACCT_FREE_TEXT = SACCT_COLUMN_COUNT, /* of no use, but it may hold anything */
    SACCT_OTHER,
} sacct_column;

/* Sets of columns: what a job asked for; and where and when it ran, for whom. */
#define SACCT_REQUESTS (GP_BIT(SACCT_NODE_LIST) - 1)
#define SACCT_RUN_NEEDS                                                            \
    (GP_BIT(SACCT_ALLOC_TRES) | GP_BIT(SACCT_NODE_LIST) | GP_BIT(SACCT_ELIGIBLE) | \
     GP_BIT(SACCT_START) | GP_BIT(SACCT_END))
#define SACCT_RUNS ((GP_BIT(SACCT_TIME_LIMIT) - 1) | SACCT_RUN_NEEDS)

/* Each column's name, and any other that will do where that is absent. */
extern const char *const sacct_names[SACCT_COLUMN_COUNT][2];

typedef struct {
    size_t line;
    bool is_unclear; /* a field holds the separator, in a way that leaves all of them in doubt */
    const char *fields[SACCT_COLUMN_COUNT]; /* NULL where empty or absent */
    cli_totals requested, allocated;
    uint32_t minutes;              /* 0 for no limit of the job's own */
    uint32_t eligible, start, end; /* seconds since 1970; 0 for what has not happened */
} sacct_row;

enum { SACCT_MAX_COLUMNS = 256 };

/* Set `input`, `arena` and perhaps `reads_runs`; the rest starts as zero. */
typedef struct {
    cli_input *input;
    gp_arena *arena;  /* for the row in hand */
    bool reads_runs;  /* SACCT_RUNS, in place of SACCT_REQUESTS */
    unsigned present; /* bit (1 << sacct_column) */

    /* Private: mostly what the header says of the rows. */
    const char *header;
    gp_span separator;
    bool has_quotes;
    sacct_column columns[SACCT_MAX_COLUMNS];
    size_t count;           /* of those */
    bool ends_in_separator; /* as from --parsable */
    gp_map hours;           /* the start of each hour that the rows have named */
    bool may_continue;      /* the last row ended in free text */
} sacct_reader;

bool sacct_next(sacct_reader *reader, sacct_row *row);

/* --- history.c: past jobs, one at a time: from a file of sacct's, or from sacct itself. */

typedef struct {
    const char *path;          /* NULL to run sacct... */
    const char *since, *until; /* ...over these times; NULL for the last 30 days, and for now */
    bool reads_runs;           /* where and when jobs ran, in place of what they asked for */

    /* Called for each job. `scratch` holds the row, and lasts only as long as the call. */
    void (*visit)(void *context, const sacct_row *row, gp_arena *scratch);
    void *context;
} cli_history;

/* Shows its progress on a terminal. Returns bit (1 << sacct_column) for the columns that it has. */
unsigned cli_history_read(const cli_history *history);

/* --- past_job.c: what a policy would have made of a job that accounting recorded. */

typedef struct {
    const gp_policy *policy;
    gp_map identities; /* by user */
    bool has_dates;    /* only then is a job's date read, which is slow beside a decision */
} past_judge;

past_judge past_judge_for(const gp_policy *policy);

typedef enum {
    PAST_AS_TYPED,   /* its command line holds all of its options */
    PAST_BY_TOTALS,  /* only its GPUs, CPUs, memory and nodes are known */
    PAST_UNRECORDED, /* not even those, so there is no decision */
    PAST_UNCLEAR,    /* its row cannot be made sense of, so there is none either */
    PAST_BASIS_COUNT
} past_basis;

typedef struct {
    cli_sender sender; /* first, so that the site's context is the job too */
    past_judge *judge;
    const sacct_row *row;
    gp_arena *arena;
    past_basis basis;
    bool lacks_date; /* some rule has dates, and the job was judged as of today */
    gp_options options;
    gp_decision decision;
    gp_site site; /* it answers with the row's user, account and QOS */
} past_job;

/* Sets up only the site. All that `job` points to is in `arena` or `row`, and it must not move. */
void past_job_start(past_judge *judge, const sacct_row *row, gp_arena *arena, past_job *job);

/* The same, and then judges the row. */
void past_job_judge(past_judge *judge, const sacct_row *row, gp_arena *arena, past_job *job);

/* A judged job as an example of `finding`. */
cli_example past_job_example(const past_job *job, const char *finding);

#endif
