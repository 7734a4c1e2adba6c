/* One request being held to one candidate, on a given number of nodes. */
#ifndef GP_MEASURING_H
#define GP_MEASURING_H

#include "allocation.h"
#include "share.h"

typedef struct {
    const gp_request *request;
    const gp_slurm_quirks *quirks;
    const gp_candidate *where;
    gp_allocation allocation;
    gp_share share;
    gp_arena *arena;
    gp_diagnostic **faults; /* NULL where only their codes are wanted */
    uint64_t codes;
} gp_measuring;

static inline void gp_add_fault(gp_measuring *job, gp_diagnostic fault)
{
    job->codes |= GP_BIT(fault.code);
    if (job->faults)
        gp_diagnostic_add(job->arena, job->faults, fault);
}

static inline uint64_t gp_limit_of(const gp_measuring *job, gp_setting name)
{
    return gp_setting_number(job->where->settings, name);
}

static inline const gp_rule *gp_rule_behind(const gp_measuring *job, gp_setting name)
{
    return gp_limit_of(job, name) ? job->where->settings->source[name] : NULL;
}

#endif
