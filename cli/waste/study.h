/*
 * gpu-policy waste. jobs.c turns a history into stays on GPU nodes, sweep.c follows each node
 * through time, and report.c and page.c print the sums.
 */
#ifndef CLI_WASTE_STUDY_H
#define CLI_WASTE_STUDY_H

#include "cli/job/job.h"

/* WASTE_WAITED is a part of WASTE_STRANDED. Only a model or a month has WASTE_IDLE. */
typedef enum { WASTE_USED, WASTE_STRANDED, WASTE_WAITED, WASTE_IDLE, WASTE_KINDS } waste_kind;

typedef enum { BY_ACCOUNT, BY_USER, BY_PARTITION, BY_MODEL, BY_MONTH, WASTE_VIEWS } waste_view;
enum { OWNER_VIEWS = BY_MODEL };
extern const char *const waste_view_names[WASTE_VIEWS];

/* The shares to choose from, as multiples of the natural. A job's greed is how many it passes. */
enum { WASTE_FACTORS = 4 };
extern const double waste_factors[WASTE_FACTORS];

typedef struct {
    const char *name;
    double seconds[WASTE_KINDS]; /* times GPUs */
    uint8_t greed;               /* of its greediest job */
    bool has_gpu_jobs;
} waste_row;

typedef struct {
    waste_row **items;
    size_t count;
    gp_map by_name;
} waste_table;

typedef struct {
    uint32_t start, end;
} waste_span;

typedef CLI_LIST(waste_span) waste_spans;

/* One job on one node. There may be millions, so it is small. */
typedef struct waste_stay {
    waste_span span; /* first, so that stays sort as spans do */
    struct waste_stay *next;
    waste_row *const *owners; /* a row of each of the first OWNER_VIEWS tables */
    uint32_t id;              /* a hash of the job's; 0 without one */
    uint32_t held[GP_RESOURCE_COUNT], excess[GP_RESOURCE_COUNT]; /* CPUs and MiB */
    float gpus;                                                  /* shards are a fraction */
    uint32_t models; /* a bit for each that they may be */
    uint8_t greed;
} waste_stay;

typedef struct {
    const gp_node_type *type;
    uint64_t size[GP_RESOURCE_COUNT]; /* CPUs and MiB; GP_NO_LIMIT where unknown */
    waste_stay *stays;
} waste_node;

/* When jobs waited for one type of GPU, or for any, in the same partitions. */
typedef struct {
    const char *partitions, *gres_type; /* "" for any */
    waste_spans waits;
} waste_queue;

#define WASTE_NOT_ENDED UINT32_MAX
#define WASTE_NO_GPUS \
    "No job has GPUs on record. Accounting has them only if AccountingStorageTRES lists gres/gpu."

typedef struct {
    past_judge judge;
    uint32_t since, until; /* the period: 0 and WASTE_NOT_ENDED until it is known */
    uint32_t first_start, last_event;
    CLI_LIST(waste_node *) nodes; /* those of one type stand together */
    CLI_LIST(waste_queue *) queues;
    gp_map nodes_by_name, queues_by_name, owners_by_name;
    uint64_t gpus;

    waste_row total;
    waste_table tables[WASTE_VIEWS];
    uint64_t jobs, gpu_jobs; /* that ran on these nodes */
    uint64_t jobs_by_greed[WASTE_FACTORS + 1];
    double stranded_by_greed[WASTE_FACTORS + 1], stranded_without_gpus;

    /* How many jobs needed each assumption. */
    struct {
        uint64_t split, untyped, running, elsewhere, too_large, unclear;
    } assumed;
    bool has_seen_gpus;
} waste_study;

waste_row *waste_row_of(waste_study *study, waste_view view, const char *name);

/* In this order. The second is a cli_history visitor. The third needs the period. */
void waste_list_nodes(waste_study *study);
void waste_add_job(void *context, const sacct_row *row, gp_arena *scratch);
void waste_sweep(waste_study *study);

/* As text or as a page, with a table for each bit of `views`, of at most `most` rows. */
void waste_print(const waste_study *study, uint64_t views, size_t most);
json_t *waste_json(const waste_study *study);
#define waste_date(time) cli_replaced(gp_span_of(cli_local_time(time)), " ", "T")

/* The parts of the page. `remark` may be NULL. */
void waste_page_start(const char *period, const char *headline, const waste_table *months);
void waste_page_section(const char *heading, const cli_grid *grid, const char *remark);
void waste_page_end(gp_names assumptions);

#endif
