/* The counts of a replay. They grow with the users and partitions, not with the jobs. */
#ifndef CLI_TALLY_H
#define CLI_TALLY_H

#include "cli/common/counts.h"
#include "cli/job/past_job.h"

/* Only the first two have examples. */
typedef enum { TALLY_CODE, TALLY_EDIT, TALLY_PARTITION, TALLY_USER, TALLY_VIEW_COUNT } tally_view;

typedef struct {
    gp_arena *arena;
    uint64_t jobs, gpu_jobs, undated;
    uint64_t outcomes[CLI_OUTCOME_COUNT], bases[PAST_BASIS_COUNT];
    size_t first_unclear_line;
    unsigned columns; /* of the history: bit (1 << sacct_column) */
    cli_counts views[TALLY_VIEW_COUNT];
} cli_tally;

cli_tally tally_in(gp_arena *arena);
void tally_add(cli_tally *tally, const past_job *job);

#endif
