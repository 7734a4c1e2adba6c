/* Updates that only a new job can stand in for. */
#ifndef GP_RESUBMIT_H
#define GP_RESUBMIT_H

#include "change.h"
#include "policy/decide/decision.h"
#include "policy/util/effort.h"

/*
 * Slurm works out the GPUs of --ntasks-per-gpu only once. After an update that sends counts of
 * tasks or nodes, or any field about GPUs, it keeps the old ones, or on 26.05 loses them all.
 */
bool gp_loses_implied_gpus(const gp_job *job, uint64_t sent);

/* Gives the fault `resubmit` to an update that is not on the short list of those that work. */
void gp_refuse_unless_workable(const gp_update *update, gp_decision *decision, gp_effort *effort);

#endif
