/* Writing the partitions that are left to a job, and telling why it lost the others. */
#ifndef GP_PARTITION_LIST_H
#define GP_PARTITION_LIST_H

#include "edit.h"

/* Writes the partitions of `edits` into its job, where Slurm would not pick just those. */
void gp_write_partitions(const gp_eval *eval, gp_partitions partitions, const gp_partition *lead,
                         gp_edits *edits);

#endif
