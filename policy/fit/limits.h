/* Holding a request to the limits of one candidate. */
#ifndef GP_LIMITS_H
#define GP_LIMITS_H

#include "count_limits.h"

/* Sets a candidate's `asked` and `share` at the fewest nodes, and adds its size faults there. */
void gp_measure(const gp_request *request, const gp_slurm_quirks *quirks, gp_candidate *where,
                gp_arena *arena);

/*
 * The codes of a job's size faults, a bit each: on this many nodes, split evenly; on as many,
 * however Slurm splits it; and on any number from its fewest up to `most`.
 */
uint64_t gp_faults_if_even(const gp_request *request, const gp_slurm_quirks *quirks,
                           const gp_candidate *where, uint64_t nodes);
uint64_t gp_faults_on(const gp_request *request, const gp_slurm_quirks *quirks,
                      const gp_candidate *where, uint64_t nodes);
uint64_t gp_faults_up_to(const gp_request *request, const gp_slurm_quirks *quirks,
                         const gp_candidate *where, uint64_t most);

/* Whether a node of this candidate keeps its share, whatever part of the split falls to it. */
bool gp_fits_split(const gp_request *request, const gp_slurm_quirks *quirks,
                   const gp_candidate *where, gp_split split);

/* Whether the job's CPUs fit one socket of each node. */
bool gp_fits_a_socket(const gp_request *request, const gp_slurm_quirks *quirks,
                      const gp_candidate *where);

/* The least that a fault's figure can have been, before each node rounded it up to whole cores. */
static inline uint64_t gp_total_before_rounding(const gp_diagnostic *fault,
                                                const gp_candidate *where)
{
    if (fault->code != GP_TOO_MANY_CPUS || !where)
        return fault->asked;
    uint64_t nodes = fault->variant == GP_IN_ALL ? where->asked.nodes : 1;
    uint64_t rounding = gp_times(nodes, where->node->threads_per_core - 1);
    return gp_max(fault->asked - gp_min(fault->asked, rounding), fault->allowed + 1);
}

#endif
