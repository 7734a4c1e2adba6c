/*
 * Which of a job's partitions are places for it, and what its edits cost it there. A lenient
 * partition is one that is off or only audits: any job fits it as it is.
 */
#ifndef GP_PLACES_H
#define GP_PLACES_H

#include "policy/edit/edit.h"

/* Whether some node of the partition could run the job, whatever the rules say. */
bool gp_has_place_in(const gp_eval *eval, const gp_partition *partition, const gp_job *job);

/* Whether the partition lets the job in, though it is known to have no node for it. */
bool gp_lets_in_for_nothing(const gp_eval *eval, const gp_partition *partition);

/* Those in which Slurm could ever start the job. It may cost look-ups. */
gp_partitions gp_usable_partitions(gp_eval *eval, gp_partitions partitions);

/* Whether the edits take nodes or time from the job in a lenient partition. */
bool gp_edits_cost(const gp_eval *eval, const gp_partition *lenient, const gp_edits *edits);

/*
 * The lenient partition that is to decide in place of `lead`, since the edits cannot be made or
 * would cost the job a place that Slurm tries first. NULL for none.
 */
const gp_partition *gp_overruling_partition(const gp_eval *eval, gp_partitions partitions,
                                            const gp_partition *lead, const gp_edits *edits);

#endif
