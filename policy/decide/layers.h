/* The layers of a decision, from the outermost in. Each calls the next. */
#ifndef GP_LAYERS_H
#define GP_LAYERS_H

#include "decision.h"
#include "policy/edit/edit.h"

/* --- adjust.c: the `adjust` setting: fixing a job instead of refusing it. */

/* As gp_decide_with_qos, but fixes the job where a rule allows that for every one of its faults. */
gp_decision gp_decide_adjusted(gp_pass pass, const gp_job *job);

/* --- default_qos.c: the `default_qos` setting. */

/* As gp_decide_choices, but a GPU job with no QOS gets the first of the rule's that it fits. */
gp_decision gp_decide_with_qos(gp_pass pass, const gp_job *job);

/* --- choices.c: jobs that list several QOS or reservations, of which Slurm picks one later. */

bool gp_has_choices(const gp_policy *policy, const gp_job *job);

/* As gp_run_stages, for any job. It must pass under each choice, with one set of edits. */
gp_decision gp_decide_choices(gp_pass pass, const gp_job *job);

/* --- stages.c: one decision, stage by stage. */

/* Judges a job that has at most one QOS and one reservation. */
gp_decision gp_run_stages(gp_pass pass, const gp_job *job);

/*
 * --- places.c: which of a job's partitions are places for it, and what its edits cost it there.
 * A lenient partition is one that is off or only audits: any job fits it as it is.
 */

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

/* --- propose.c: judging a job in each of its partitions. */

/*
 * Gives each candidate of an open partition its faults. The partition gets those of its nearest
 * miss, and the edits without which the job could not be held to its limits there.
 */
void gp_propose_and_check(gp_eval *eval, gp_partitions partitions);

#endif
