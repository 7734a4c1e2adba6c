/* Ranks a job's partitions by how it fares in them. */
#include "fit.h"

/* From worst to best. */
enum { REFUSES_OUTRIGHT, REFUSES, LETS_IN_BLIND, LETS_IN, FITS };

static int rank_of(const gp_partition *partition)
{
    if (!partition->faults)
        return FITS;
    if (partition->mode != GP_MODE_ENFORCE)
        return partition->nearest ? LETS_IN : LETS_IN_BLIND;
    return partition->nearest ? REFUSES : REFUSES_OUTRIGHT;
}

static bool is_better(const gp_partition *partition, const gp_partition *than)
{
    int rank = rank_of(partition);
    if (rank != rank_of(than))
        return rank > rank_of(than);
    if (rank == REFUSES)
        return gp_is_nearer(partition->faults, than->faults);
    return gp_mode_edits(partition->mode) && !gp_mode_edits(than->mode);
}

const gp_partition *gp_choose_partition(gp_partitions partitions)
{
    const gp_partition *lead = partitions.items[0];
    GP_EACH (each, partitions)
        if (is_better(each, lead))
            lead = each;
    return lead;
}
