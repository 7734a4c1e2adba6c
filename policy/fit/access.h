/*
 * Who may use a partition, and who may hear of it, by Slurm's own settings. Asking may cost a
 * look-up, so ask only where a job would lose a place, or a message would name one. What is not
 * known counts as open.
 */
#ifndef GP_ACCESS_H
#define GP_ACCESS_H

#include "candidate.h"

/* What keeps Slurm from ever starting a job in a partition. */
enum { GP_BARRED_SENDER = 1, GP_BARRED_TIME = 2, GP_BARRED_GPUS = 4 };

/* A set of those. With NULL for `where`, the job's GPUs are not counted. */
unsigned gp_bars_in(gp_sender *sender, const char *partition, const gp_candidate *where);

/* True for the job's own partitions, and for those that sinfo shows its sender. */
bool gp_may_name_partition(gp_sender *sender, const char *partition);

/* Whether any such partition has these nodes, or GPUs of this name. */
bool gp_may_name_nodes(gp_sender *sender, const gp_node_type *node);
bool gp_may_name_model(gp_sender *sender, const char *name);

#endif
