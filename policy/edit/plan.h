/* The second half of a decision: the edits that keep a job on the candidates that it fits. */
#ifndef GP_PLAN_H
#define GP_PLAN_H

#include "policy/fit/eval.h"

typedef struct {
    gp_eval *eval;
    gp_request request; /* as edited so far */
    bool has_faults;    /* its partition only warns, so it must still run as it was asked */
    gp_diagnostic *notices;
} gp_plan;

#define GP_EACH_KEPT(candidate, plan)                                                      \
    for (gp_candidate * (candidate) = gp_next_kept((plan)->eval->candidates); (candidate); \
         (candidate) = gp_next_kept((candidate)->next))

static inline gp_candidate *gp_next_kept(gp_candidate *candidate)
{
    while (candidate && !candidate->kept)
        candidate = candidate->next;
    return candidate;
}

/* plan.c */

/* Marks the venues and candidates that are kept, and sets the decision's edits and diagnostics. */
void gp_plan_job(gp_eval *eval, gp_venue *lead, gp_decision *decision);

/* Whether the job could start on the candidates that are `chosen`. */
bool gp_choice_is_viable(const gp_plan *plan);

/* Keeps only those. Returns whether that dropped any. */
bool gp_keep_chosen(gp_plan *plan);

/* Keeps the job to this many nodes, without making it take them. */
void gp_cap_nodes(gp_plan *plan, uint64_t cap);

/* pairs.c */

/* Whether the job asks for two GPUs on each of this candidate's nodes, and has not opted out. */
bool gp_is_pair_job(const gp_request *request, const gp_candidate *where);

/* Returns whether the pair depends on steering the job off some candidates that it fits. */
bool gp_place_on_pairs(gp_plan *plan);

/* Whether the job's CPUs fit one socket of each node. */
bool gp_fits_a_socket(const gp_request *request, const gp_slurm_quirks *quirks,
                      const gp_candidate *where);

/* steer.c */

typedef enum {
    GP_STEERED,
    GP_LOOSE,      /* the policy gives nothing to tell some node types apart */
    GP_BLOCKED,    /* features would, but for the user's counted constraint */
    GP_BREAKS_SRUN /* a type would, but for srun's own step */
} gp_steering;

/* Sets the GPU types, constraint and host lists that keep the job on the kept candidates. */
gp_steering gp_steer(gp_plan *plan);

/* fill.c */
void gp_fill(gp_plan *plan);

/* The resources that a candidate's `fill` would give this request, a bit each. */
unsigned gp_fills(const gp_request *request, const gp_candidate *where);

/* notices.c: adds those of renaming, an added GPU, the cost, and the site's own. */
void gp_add_notices(gp_plan *plan);

#endif
