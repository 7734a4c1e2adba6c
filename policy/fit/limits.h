/* Holding a request to the limits of one candidate. */
#ifndef GP_LIMITS_H
#define GP_LIMITS_H

#include "count_limits.h"

/*
 * The codes of the size faults on this many nodes, a bit each. The faults themselves are added to
 * `*faults`, unless that is NULL.
 */
uint64_t gp_size_faults(const gp_request *request, const gp_slurm_quirks *quirks,
                        const gp_candidate *where, uint64_t nodes, gp_layout layout,
                        gp_arena *arena, gp_diagnostic **faults);

/* Sets a candidate's `asked` and `share` at the fewest nodes, and adds its size faults there. */
void gp_measure(const gp_request *request, const gp_slurm_quirks *quirks, gp_candidate *where,
                gp_arena *arena);

/* Whether the job fits on this many nodes, however Slurm lays it out. */
bool gp_always_fits(const gp_request *request, const gp_slurm_quirks *quirks,
                    const gp_candidate *where, uint64_t nodes);

/* The codes of all the faults that the job could have on its fewest nodes, or on up to `most`. */
uint64_t gp_faults_up_to(const gp_request *request, const gp_slurm_quirks *quirks,
                         const gp_candidate *where, uint64_t most);

/* The least that a fault's total can have been, before Slurm rounded it up to whole cores. */
static inline uint64_t gp_total_before_rounding(const gp_diagnostic *fault,
                                                const gp_candidate *where)
{
    if (fault->code != GP_TOO_MANY_CPUS || !where)
        return fault->asked;
    return gp_max(fault->asked - gp_min(fault->asked, where->node->threads_per_core - 1),
                  fault->allowed + 1);
}

#endif
