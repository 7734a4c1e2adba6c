/* What the parts of gp_decide_update share. */
#ifndef GP_UPDATING_H
#define GP_UPDATING_H

#include "change.h"

/* --- exclusions.c: a job's --exclude, as the node types that it closes whole, and other hosts. */

typedef struct {
    const bool *closed; /* by node type; NULL where none is */
    const char *others;
} gp_exclusions;

/* A list that is bad, or too long for the effort, is all `others`. */
gp_exclusions gp_exclusions_read(const gp_pass *pass, const char *list);
const char *gp_exclusions_write(const gp_pass *pass, gp_exclusions exclusions);

/*
 * The same hosts, spelled as the policy spells them. Slurm sorts and merges a job's list, so two
 * can be compared only in this form. It is also the form that is quick to read again.
 */
const char *gp_exclusions_tidy(const gp_pass *pass, const char *list);

/* --- undo.c: telling the policy's edits from the user's choices. */

/* The job less each edit that is ours. It is decided again on `pass`. */
gp_job gp_without_our_edits(gp_pass pass, const gp_job *job);

/* --- partial.c: Slurm applies an update field by field, and keeps those before one that fails. */

/* Whether the job is within the policy wherever Slurm might stop, on its way to `edited`. */
bool gp_is_safe_in_part(const gp_update *update, const gp_decision *decision, const gp_pass *pass);

/* --- resubmit.c: updates that only a new job can stand in for. */

/*
 * Slurm works out the GPUs of --ntasks-per-gpu only once. After an update that sends counts of
 * tasks or nodes, or any field about GPUs, it keeps the old ones, or on 26.05 loses them all.
 */
bool gp_loses_implied_gpus(const gp_job *job, uint64_t sent);

/* Gives the fault `resubmit` to an update that is not on the short list of those that work. */
void gp_refuse_unless_workable(const gp_update *update, gp_decision *decision, const gp_pass *pass);

static inline gp_request gp_request_of(const gp_pass *pass, const gp_job *job)
{
    gp_request request;
    gp_request_read(pass->policy, &pass->site->quirks, job, pass->arena, &request);
    return request;
}

#endif
