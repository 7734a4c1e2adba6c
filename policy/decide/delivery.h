/* Words an accepted update so that Slurm comes to the job that was judged. */
#ifndef GP_DELIVERY_H
#define GP_DELIVERY_H

#include "change.h"
#include "decision.h"

/* Adds edits, by changing `edited` or by taking a field of `asked` back to what the job has now. */
void gp_deliver_update(const gp_update *update, gp_decision *decision);

#endif
