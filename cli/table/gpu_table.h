/* What the parts of gpu-policy table share. */
#ifndef CLI_GPU_TABLE_H
#define CLI_GPU_TABLE_H

#include "cli/common/common.h"

/* offer.c: What users can ask for: the rows of their table. */

/* Whose table it is. */
typedef struct {
    gp_options options; /* that each request starts with: a partition, an account and so on */
    gp_site site;
} cli_customer;

/* The GPUs of one model and node type in one partition. */
typedef struct {
    const gp_node_gpus *node_gpus;
    const char *partition; /* NULL: any that no rule names */
    gp_settings settings;
    gp_size share; /* of one GPU: whole cores, and memory rounded down to a round figure */
    const uint64_t *most_memory_mib; /* under MaxMemPerCPU, by the number of GPUs; or 0 */
    const char *example; /* a request for a full share that passes the policy, or NULL */
    const char *note;    /* why there is none, or none for sbatch */
} cli_offer;

cli_offer cli_offer_of(const gp_policy *policy, const gp_node_gpus *node_gpus,
                       const cli_customer *who, gp_arena *arena);

/*
 * One GPU's share: "4", "48G", or "4, 10, 16 for 1-3" by the number of GPUs; "" for no limit. The
 * exact one, such as "4.5", is what each of several GPUs adds.
 */
const char *cli_offer_share(const cli_offer *offer, gp_resource resource, bool exact,
                            gp_arena *arena);

/* rows.c: The users' table as text cells. */

typedef enum {
    TABLE_SPECIFIER,
    TABLE_OLD_NAMES,
    TABLE_DESCRIPTION,
    TABLE_PARTITIONS,
    TABLE_HOSTS,
    TABLE_GPUS,
    TABLE_CPUS,
    TABLE_MEMORY,
    TABLE_GPU_MEMORY,
    TABLE_CAPABILITY,
    TABLE_CUDA,
    TABLE_DRIVER,
    TABLE_NVLINK,
    TABLE_FEATURES,
    TABLE_MIN_GPUS,
    TABLE_MAX_GPUS,
    TABLE_MIN_TIME,
    TABLE_MAX_TIME,
    TABLE_CHARGE,
    TABLE_EXAMPLE,
    TABLE_NOTE,
    TABLE_COLUMN_COUNT
} table_column;

typedef struct table_row {
    struct table_row *next;
    const char *cells[TABLE_COLUMN_COUNT]; /* NULL or "" where there is nothing to say */
    const char *exact[GP_RESOURCE_COUNT];  /* the share before it is rounded */
    const char *least_gpu_memory;          /* "40G", where the cell has "40G or more" */
    gp_names old_names;
    gp_names hosts;      /* of each node type; its name, where the policy gives none */
    gp_names partitions; /* none: any, or any other than those of the model's other rows */
    bool anywhere;
} table_row;

/*
 * A row for each model on each node type, in file order; and more where rules make partitions
 * differ. Rows that read the same become one, and those that no request could tell apart by its
 * model, partition and features get their hosts.
 */
table_row *table_rows(const gp_policy *policy, const cli_customer *who, gp_arena *arena);

#endif
