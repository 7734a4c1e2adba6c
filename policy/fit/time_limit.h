/* The `max_time` and `min_time` settings. */
#ifndef GP_TIME_LIMIT_H
#define GP_TIME_LIMIT_H

#include "eval.h"

/* The time limit to give a job that has none, where its partition's would not fit. Otherwise 0. */
uint32_t gp_time_to_give(const gp_eval *eval, const gp_job *job, const gp_candidate *where);

/* Adds a candidate's fault for the job's time limit. */
void gp_check_time(const gp_eval *eval, const gp_job *job, gp_candidate *where);

#endif
