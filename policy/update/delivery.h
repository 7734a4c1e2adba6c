/* Words an accepted update so that Slurm comes to the job that was judged. */
#ifndef GP_DELIVERY_H
#define GP_DELIVERY_H

#include "change.h"
#include "policy/decide/decision.h"

/*
 * Slurm works out the GPUs of --ntasks-per-gpu only once. After an update that sends counts of
 * tasks or nodes, or any field about GPUs, it keeps the old ones, or on 26.05 loses them all.
 */
bool gp_loses_implied_gpus(const gp_job *job, uint64_t sent);

gp_job gp_with_gpus_written(const gp_policy *policy, const gp_site *site, const gp_job *job,
                            gp_arena *arena);

/* Adds edits, by changing `edited` or by taking a field of `asked` back to what the job has now. */
void gp_deliver_update(const gp_update *update, gp_decision *decision);

#endif
