/*
 * Slurm knows nothing of candidates: it gives any node that answers to a job's partitions, GPU
 * type, constraint and host lists. A survey finds what it could reach under one choice of type, and
 * how to exclude whatever is not kept.
 */
#ifndef GP_SURVEY_H
#define GP_SURVEY_H

#include "policy/fit/fit.h"
#include "steps.h"

typedef struct {
    /* Set these once. */
    gp_plan *plan;
    unsigned char *marks; /* by node type */
    gp_candidates chosen; /* with room for all that are kept */
    bool may_add_features;
    uint32_t least_tier; /* of the first partition that is left to the job */

    const gp_candidate *typed_as; /* whose GPU types the job is to have; NULL for none */
    gp_node_types good, bad;      /* those that Slurm could reach: kept, and not */
    gp_text clauses;
    size_t loose; /* bad node types that nothing excludes; SIZE_MAX where the job could not start */
} gp_survey;

/* Returns whether these types, on one node type or on all that are kept, steer the job exactly. */
bool gp_try_steering(gp_survey *survey, const gp_candidate *typed_as, const gp_node_type *only);

/* The type that one of the request's GPUs had in the last survey; "" for none. */
const char *gp_surveyed_type(const gp_survey *survey, size_t gres);

#endif
