/* Holding a request to the limits of one candidate. */
#ifndef GP_LIMITS_H
#define GP_LIMITS_H

#include "allocation.h"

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

/* Whether a rule lets a job have this many GPUs on a node. */
bool gp_count_is_allowed(const gp_settings *settings, uint64_t gpus);

#endif
