/* For each candidate, proposes edits that leave Slurm no harmful choice, and checks the result. */
#include "layers.h"

/* As gp_lay_out, and with a time limit for a job whose partition's would not fit. */
static bool propose(const gp_eval *eval, const gp_request *request, const gp_candidate *where,
                    gp_request *proposed)
{
    bool edited = gp_lay_out(eval, request, where, proposed);
    uint64_t minutes = request->job.minutes ? 0 : gp_time_fault(eval, &request->job, where).allowed;
    if (!minutes)
        return edited;
    if (!edited)
        *proposed = *request;
    proposed->job.minutes = (uint32_t)minutes;
    return true;
}

/* A candidate's edits are the partition's too, unless they would cost it the first that fits. */
static void check_with_edits(gp_eval *eval, gp_partition *partition, gp_candidate *where,
                             const gp_candidate *first_fit)
{
    gp_request proposed;
    bool edited = propose(eval, partition->request, where, &proposed);
    gp_check_candidate(eval, edited ? &proposed : partition->request, where);
    if (!edited || where->faults)
        return;
    gp_candidate first = first_fit ? *first_fit : *where;
    gp_check_candidate(eval, &proposed, &first);
    if (first.faults)
        gp_check_candidate(eval, partition->request, where);
    else
        gp_partition_set_request(eval, partition, &proposed);
}

static void check_partition(gp_eval *eval, gp_partition *partition)
{
    const gp_request *unedited = partition->request;
    const gp_candidate *first_fit = NULL;
    GP_EACH (each, partition->candidates) {
        check_with_edits(eval, partition, each, first_fit);
        if (!first_fit && !each->faults && !each->extra)
            first_fit = each;
    }
    GP_EACH (each, partition->candidates)
        if (partition->request != unedited && !each->faults)
            gp_check_candidate(eval, partition->request, each);

    partition->nearest = gp_decisive_candidate(eval, partition->candidates);
    if (partition->nearest)
        partition->faults = partition->nearest->faults;
    else
        partition->faults =
            gp_diagnostic_new(eval->arena, (gp_diagnostic){.code = GP_WRONG_PARTITION});

    /* A partition that only warns still edits the job. */
    gp_request proposed;
    if (partition->nearest && partition->faults &&
        propose(eval, partition->request, partition->nearest, &proposed))
        gp_partition_set_request(eval, partition, &proposed);
    GP_EACH (each, partition->candidates)
        each->request = partition->request;
}

void gp_propose_and_check(gp_eval *eval, gp_partitions partitions)
{
    GP_EACH (partition, partitions)
        if (gp_partition_is_open(partition))
            check_partition(eval, partition);
}
