/* A job on its way through the edits, and the candidates that it is still to be kept on. */
#ifndef GP_PLAN_H
#define GP_PLAN_H

#include "policy/fit/eval.h"

typedef struct {
    const gp_eval *eval;
    gp_request request;     /* as edited so far */
    gp_candidates kept;     /* never empty */
    size_t partition_count; /* of the job as it came */
    bool has_faults;        /* its partition only warns, so it must still run as it was asked */
    gp_diagnostic *notices;
} gp_plan;

/* Whether the job could start on `chosen`, which are some of those that are kept. */
bool gp_choice_is_viable(const gp_plan *plan, gp_candidates chosen);

/* Keeps only those, if it could. Returns whether it did. */
bool gp_keep_if_viable(gp_plan *plan, gp_candidates chosen);

#endif
