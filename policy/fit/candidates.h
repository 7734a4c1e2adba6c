/* Listing the node types that Slurm could give a job in each of its partitions. */
#ifndef GP_CANDIDATES_H
#define GP_CANDIDATES_H

#include "partitions.h"

/* Gives each open partition its candidates, or the fault that keeps it from having any. */
void gp_list_candidates(gp_eval *eval, gp_partitions partitions);

/*
 * Why a partition has no candidate. It reads the whole table, so ask only for the one that decides.
 */
gp_diagnostic *gp_why_no_candidate(const gp_eval *eval, const gp_partition *partition);

#endif
