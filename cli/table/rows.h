/* The users' table as text cells. */
#ifndef CLI_TABLE_ROWS_H
#define CLI_TABLE_ROWS_H

#include "offer.h"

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
