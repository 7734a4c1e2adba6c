/* How far a job's --mem and --time may vary, with no change to its verdict, edits or notices. */
#ifndef GP_LEEWAY_H
#define GP_LEEWAY_H

#include "decision.h"

/* Both ends are included. An option that the job leaves out goes from 0 to 0. */
typedef struct {
    uint64_t least_mib, most_mib;
    uint32_t least_minutes, most_minutes;
} gp_leeway;

static inline gp_leeway gp_no_leeway(const gp_job *job)
{
    return (gp_leeway){job->mem_per_node_mib, job->mem_per_node_mib, job->minutes, job->minutes};
}

static inline bool gp_is_within(const gp_job *job, const gp_leeway *leeway)
{
    return leeway->least_mib <= job->mem_per_node_mib &&
           job->mem_per_node_mib <= leeway->most_mib && leeway->least_minutes <= job->minutes &&
           job->minutes <= leeway->most_minutes;
}

/* Whether a submission's decision is of a kind that may hold for other figures too. */
bool gp_may_have_leeway(const gp_decision *decision);

/* For such a one. It takes up to four more decisions, which share a part of one's effort. */
gp_leeway gp_leeway_of(const gp_decision *decision);

#endif
