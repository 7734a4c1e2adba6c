/* Finds a job's faults on each candidate of a partition, and which of them is the nearest miss. */
#include "check.h"

#include "adapt.h"
#include "limits.h"
#include "option_rules.h"
#include "policy/request/diagnostic.h"
#include "policy/util/arithmetic.h"
#include "time_limit.h"

/* A type cannot change under a step that names it, nor once the policy has chosen it. */
static void check_types(const gp_eval *eval, const gp_request *request, gp_candidate *where)
{
    for (size_t i = 0; i < request->gres_count; i++) {
        const gp_gres_request *gres = &request->gres[i];
        const char *type = gp_type_for(where, i);
        if (gp_type_is_fixed(eval, gres) && !(type && gp_span_is(gres->type, type)))
            gp_diagnostic_add(eval->arena, &where->faults,
                              (gp_diagnostic){.code = GP_LEGACY_NAME,
                                              .subject = gp_arena_copy(
                                                  eval->arena, gres->type.start, gres->type.length),
                                              .other = type ? type : ""});
    }
}

/* Some releases start such a job without all of its GPUs, or crash on it. */
static bool overcommit_is_unsafe(const gp_request *request, const gp_slurm_quirks *quirks,
                                 const gp_candidate *where)
{
    const gp_job *job = &request->job;
    bool has_spare_cores = job->cores_per_socket > 1 || job->sockets_per_node > 1;
    if (!(job->flags & GP_JOB_OVERCOMMIT) || !request->gres[0].per[GP_PER_TASK])
        return false;
    return (quirks->overcommit_crashes && has_spare_cores) ||
           gp_never_starts(request, quirks, where);
}

static void check_gpus_are_clear(gp_eval *eval, const gp_request *request, gp_candidate *where)
{
    gp_diagnostic fault = {.code = GP_UNCLEAR_GPUS, .option = gp_unclear_option(request)};
    /* Slurm counts the tasks of --ntasks-per-gpu anew. */
    uint64_t tasks = request->job.tasks_per_gpu ? 0 : request->job.tasks;
    const gp_slurm_quirks *quirks = &eval->site->quirks;
    bool would_crash = quirks->short_steps_crash && request->job.flags & GP_JOB_SRUN;
    if (overcommit_is_unsafe(request, quirks, where))
        fault.option = GP_OPT_OVERCOMMIT;
    /* Earlier releases may leave out a node that has no task, or under --overcommit its GPUs. */
    bool needs_each_node = quirks->nodes_need_tasks || would_crash ||
                           request->job.flags & GP_JOB_OVERCOMMIT ||
                           gp_setting_number(where->settings, GP_SET_MIN_GPUS_PER_JOB);
    if (fault.option == GP_OPTION_COUNT && tasks && needs_each_node) {
        fault.asked = tasks;
        fault.allowed = gp_fewest_nodes(request, where);
        if (tasks < fault.allowed)
            fault.option = GP_OPT_NTASKS;
    }
    if (fault.option != GP_OPTION_COUNT)
        gp_diagnostic_add(eval->arena, &where->faults, fault);
}

static void check(gp_eval *eval, const gp_request *request, gp_candidate *where)
{
    const char *denial = gp_setting_text(where->settings, GP_SET_DENY);
    where->faults = NULL;
    check_types(eval, request, where);
    gp_check_options(eval, where);
    check_gpus_are_clear(eval, request, where);
    gp_measure(request, &eval->site->quirks, where, eval->arena);
    gp_check_time(eval, &request->job, where);
    if (denial)
        where->faults = gp_diagnostic_new(
            eval->arena, (gp_diagnostic){.code = GP_DENIED,
                                         .other = denial,
                                         .rule = where->settings->source[GP_SET_DENY]});
}

static size_t count_of(const gp_diagnostic *faults)
{
    size_t count = 0;
    for (; faults; faults = faults->next)
        count++;
    return count;
}

bool gp_is_nearer(const gp_diagnostic *faults, const gp_diagnostic *than)
{
    if (!faults || !than)
        return than;
    if (faults->code == GP_DENIED || than->code == GP_DENIED)
        return faults->code != GP_DENIED;
    if (count_of(faults) != count_of(than))
        return count_of(faults) < count_of(than);
    /* The most generous limit is the one that the job misses by the smallest factor. */
    for (; faults && than; faults = faults->next, than = than->next) {
        uint64_t ours = gp_times(gp_min(faults->asked, faults->allowed),
                                 gp_max(gp_max(than->asked, than->allowed), 1));
        uint64_t theirs = gp_times(gp_min(than->asked, than->allowed),
                                   gp_max(gp_max(faults->asked, faults->allowed), 1));
        if (ours != theirs)
            return ours > theirs;
    }
    return false;
}

/* That one model of a node has too few GPUs is beside the point where a mix would do. */
static bool is_too_small(const gp_candidate *model, const gp_candidate *mix)
{
    return model->node == mix->node && mix->kind == GP_ANY_MIX &&
           gp_diagnostic_find(model->faults, GP_TOO_MANY_GPUS);
}

/* Among those of one node type, or for NULL of all. */
static const gp_candidate *nearest_of(gp_candidates candidates, const gp_node_type *node)
{
    const gp_candidate *nearest = NULL;
    GP_EACH (each, candidates) {
        if (each->extra || (node && each->node != node))
            continue;
        if (!nearest || gp_is_nearer(each->faults, nearest->faults) || is_too_small(nearest, each))
            nearest = each;
    }
    return nearest;
}

/* The nearest of those that do not fit, where those that do have too few hosts for the job. */
static const gp_candidate *miss_for_want_of_hosts(const gp_eval *eval, gp_candidates candidates)
{
    const gp_candidate *miss = NULL;
    gp_candidates fitting = {0};
    GP_EACH (each, candidates) {
        if (!each->faults)
            GP_APPEND(eval->arena, &fitting, each);
        else if (!each->extra && (!miss || gp_is_nearer(each->faults, miss->faults)))
            miss = each;
    }
    return gp_has_enough_hosts(eval, fitting) ? NULL : miss;
}

static const gp_candidate *decisive_candidate(const gp_eval *eval, gp_candidates candidates)
{
    /* Every node type that --nodelist names must fit. */
    const gp_policy *policy = eval->policy;
    for (size_t i = 0; eval->filter.listed.by_node && i < policy->node_type_count; i++) {
        if (!gp_is_required(policy, &eval->filter, &policy->node_types[i]))
            continue;
        const gp_candidate *nearest = nearest_of(candidates, &policy->node_types[i]);
        if (!nearest || nearest->faults)
            return nearest;
    }
    const gp_candidate *nearest = nearest_of(candidates, NULL);
    if (!nearest || nearest->faults || nearest->asked.nodes == 1)
        return nearest;
    const gp_candidate *miss = miss_for_want_of_hosts(eval, candidates);
    return miss ? miss : nearest;
}

/* As gp_adapt, and with a time limit for a job that needs one. */
static bool adapt(const gp_eval *eval, const gp_request *request, const gp_candidate *where,
                  gp_request *adapted)
{
    bool edited = gp_adapt(eval, request, where, adapted);
    uint32_t minutes = gp_time_to_give(eval, &request->job, where);
    if (!minutes)
        return edited;
    if (!edited)
        *adapted = *request;
    adapted->job.minutes = minutes;
    return true;
}

/* A candidate's edits are the partition's too, unless they would cost it the first that fits. */
static void check_with_edits(gp_eval *eval, gp_partition *partition, gp_candidate *where,
                             const gp_candidate *first_fit)
{
    gp_request adapted;
    bool edited = adapt(eval, partition->request, where, &adapted);
    check(eval, edited ? &adapted : partition->request, where);
    if (!edited || where->faults)
        return;
    gp_candidate first = first_fit ? *first_fit : *where;
    check(eval, &adapted, &first);
    if (first.faults)
        check(eval, partition->request, where);
    else
        gp_partition_set_request(eval, partition, &adapted);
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
            check(eval, partition->request, each);

    partition->nearest = decisive_candidate(eval, partition->candidates);
    if (partition->nearest)
        partition->faults = partition->nearest->faults;
    else
        partition->faults =
            gp_diagnostic_new(eval->arena, (gp_diagnostic){.code = GP_WRONG_PARTITION});

    /* A partition that only warns still edits the job. */
    gp_request adapted;
    if (partition->nearest && partition->faults &&
        adapt(eval, partition->request, partition->nearest, &adapted))
        gp_partition_set_request(eval, partition, &adapted);
    GP_EACH (each, partition->candidates)
        each->request = partition->request;
}

void gp_check_candidates(gp_eval *eval, gp_partitions partitions)
{
    GP_EACH (partition, partitions)
        if (gp_partition_is_open(partition))
            check_partition(eval, partition);
}
