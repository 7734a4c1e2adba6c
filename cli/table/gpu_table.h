/* What the parts of gpu-policy table share. */
#ifndef CLI_GPU_TABLE_H
#define CLI_GPU_TABLE_H

#include "cli/job/job.h"

/* --- offer.c: what users can ask for: the rows of their table. */

/* The GPUs of one model and node type in one partition. */
typedef struct {
    const gp_policy *policy;
    const gp_site *site;
    const gp_node_gpus *node_gpus;
    const char *partition; /* NULL: any that no rule names */
    gp_job job;            /* of which only its sender matters */
    gp_settings settings;
    const char *example; /* a request for a full share that passes the policy, or NULL */
    const char *note;    /* why there is none, or none for sbatch */
} cli_offer;

/* Each request starts with `who`: a partition, an account and so on. */
cli_offer cli_offer_of(const gp_policy *policy, const gp_site *site, gp_options who,
                       const gp_node_gpus *node_gpus);

/*
 * One GPU's share: "4", "48G", or "4, 10, 16 for 1-3" by the number of GPUs; "" for no limit. The
 * exact one, such as "4.5", is what each of several GPUs adds.
 */
const char *cli_offer_share(const cli_offer *offer, gp_resource resource, bool exact);

/* --- rows.c: the users' table as text cells. */

/* Each with its heading, its key in JSON, and its kind. */
#define TABLE_COLUMNS(X)                                            \
    X(TABLE_SPECIFIER, "specifier", "specifier", CODE)              \
    X(TABLE_OLD_NAMES, "old names", "old_names", CODE)              \
    X(TABLE_DESCRIPTION, "GPU", "description", WORDS)               \
    X(TABLE_PARTITIONS, "partitions", "partitions", WORDS)          \
    X(TABLE_HOSTS, "hosts", "hosts", CODE)                          \
    X(TABLE_GPUS, "GPUs/node", "gpus_per_node", FIGURE)             \
    X(TABLE_CPUS, "CPUs/GPU", "cpus_per_gpu", FIGURE)               \
    X(TABLE_MEMORY, "memory/GPU", "memory_per_gpu", FIGURE)         \
    X(TABLE_GPU_MEMORY, "GPU memory", "gpu_memory", FIGURE)         \
    X(TABLE_CAPABILITY, "capability", "compute_capability", FIGURE) \
    X(TABLE_CUDA, "CUDA", "cuda", WORDS)                            \
    X(TABLE_DRIVER, "driver", "driver", WORDS)                      \
    X(TABLE_NVLINK, "links", "nvlink", WORDS)                       \
    X(TABLE_FEATURES, "features", "features", CODE)                 \
    X(TABLE_MIN_GPUS, "fewest GPUs", "min_gpus_per_job", FIGURE)    \
    X(TABLE_MAX_GPUS, "GPUs/job", "max_gpus_per_job", FIGURE)       \
    X(TABLE_MIN_TIME, "least time", "min_time", FIGURE)             \
    X(TABLE_MAX_TIME, "time limit", "max_time", FIGURE)             \
    X(TABLE_CHARGE, "charge/hour", "charge_per_hour", FIGURE)       \
    X(TABLE_EXAMPLE, "example", "example", CODE)                    \
    X(TABLE_NOTE, "note", "note", WORDS)

typedef enum { TABLE_COLUMNS(GP_ENUMERATOR) TABLE_COLUMN_COUNT } table_column;

typedef struct {
    const char *cells[TABLE_COLUMN_COUNT]; /* NULL or "" where there is nothing to say */
    const char *exact[GP_RESOURCE_COUNT];  /* the share before it is rounded */
    const char *least_gpu_memory;          /* "40G", where the cell has "40G or more" */
    gp_names old_names;
    gp_names hosts;      /* of each node type; its name, where the policy gives none */
    gp_names partitions; /* none: any, or any other than those of the model's other rows */
    bool anywhere;
} table_row;

typedef CLI_LIST(table_row *) table_rows;

/*
 * A row for each model on each node type, in file order; and more where rules make partitions
 * differ. Rows that read the same become one, and those that no request could tell apart by its
 * model, partition and features get their hosts.
 */
table_rows table_rows_of(const gp_policy *policy, const gp_site *site, gp_options who);

#endif
