/* Choosing the partition that decides on a job. */
#ifndef GP_CHOOSE_H
#define GP_CHOOSE_H

#include "partitions.h"

/*
 * The first that the job fits; else the first that lets it in; else the nearest miss. Among equals,
 * one that edits jobs comes before one that only audits.
 */
const gp_partition *gp_choose_partition(gp_partitions partitions);

#endif
