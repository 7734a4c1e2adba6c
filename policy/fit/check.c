/* Finds a job's faults on a candidate, and which candidate of a partition is the nearest miss. */
#include "fit.h"

#include "size.h"

/* A type cannot change under a step that names it, nor once the policy has chosen it. */
static void check_types(const gp_eval *eval, const gp_request *request, gp_candidate *where)
{
    for (size_t i = 0; i < request->gres_count; i++) {
        const gp_gres_request *gres = &request->gres[i];
        const char *type = gp_type_for(where, i);
        if (gp_type_is_fixed(eval, gres) && !gp_span_equals(gres->type, gp_span_of(type)))
            gp_diagnostic_add(eval->arena, &where->faults,
                              (gp_diagnostic){.code = GP_LEGACY_NAME,
                                              .subject = gp_span_copy(eval->arena, gres->type),
                                              .other = type ? type : ""});
    }
}

/*
 * A node with no task may give CPUs and no GPU. Before 24.11, `--gres=gpu:1 -n1` under MinNodes=2
 * does get both GPUs, but the step of such an srun ends the slurmctld of 22.05.
 */
static bool lacks_tasks(const gp_request *request, uint64_t nodes)
{
    const gp_job *job = &request->job;
    if (!job->tasks || job->tasks >= nodes)
        return false;
    if (request->quirks->nodes_need_tasks || job->flags & GP_JOB_SRUN)
        return true;
    return !request->gres[0].per[GP_PER_NODE] || gp_rare_traits(request);
}

/* A job in the queue may only look rare, by the counts that Slurm has filled in. */
static bool divides(const gp_request *request, uint64_t nodes)
{
    const gp_job *job = &request->job;
    if (!gp_gpus_divide(request, nodes))
        return false;
    if (job->tasks_per_node || request->has_our_edits)
        return true;
    return job->tasks % nodes == 0 || !(gp_rare_traits(request) & GP_EVEN_TASKS);
}

/* Its `option` is GP_OPTION_COUNT where Slurm will give just the GPUs that we count. */
static gp_diagnostic unclear_gpus(const gp_request *request, uint64_t nodes)
{
    const gp_job *job = &request->job;
    unsigned traits = gp_rare_traits(request);
    if (traits & GP_CANNOT_BE_EVEN)
        return (gp_diagnostic){.variant = GP_OWN_ORDER,
                               .option = gp_option_with(request, GP_CANNOT_BE_EVEN)};
    if (traits & GP_NO_OVERCOMMIT && job->flags & GP_JOB_OVERCOMMIT)
        return (gp_diagnostic){.variant = GP_OVERCOMMITTED,
                               .option = GP_OPT_OVERCOMMIT,
                               .other = gp_option_name(gp_option_with(request, GP_NO_OVERCOMMIT))};
    if (!job->tasks_per_gpu && lacks_tasks(request, nodes))
        return (gp_diagnostic){
            .variant = GP_FEW_TASKS, .option = GP_OPT_NTASKS, .asked = job->tasks};
    if (job->tasks_per_node && job->tasks > gp_times(job->tasks_per_node, nodes))
        return (gp_diagnostic){
            .variant = GP_TASKS_LEFT_OVER, .option = GP_OPT_NTASKS_PER_NODE, .asked = job->tasks};
    if (traits && !divides(request, nodes))
        return (gp_diagnostic){.variant = GP_UNEVEN_GPUS,
                               .option = gp_option_with(request, GP_RARE),
                               .asked = gp_request_gpus(request, nodes)};
    return (gp_diagnostic){.option = GP_OPTION_COUNT};
}

void gp_check_candidate(gp_eval *eval, const gp_request *request, gp_candidate *where)
{
    const char *denial = gp_setting_text(where->settings, GP_SET_DENY);
    where->faults = NULL;
    check_types(eval, request, where);
    gp_check_options(eval, where);
    uint64_t nodes = gp_fewest_nodes(request, where);
    gp_diagnostic unclear = unclear_gpus(request, nodes);
    unclear.code = GP_UNCLEAR_GPUS;
    unclear.allowed = nodes;
    if (unclear.option != GP_OPTION_COUNT)
        gp_diagnostic_add(eval->arena, &where->faults, unclear);
    gp_measure(request, where, eval->arena);
    gp_diagnostic of_time = gp_time_fault(eval, &request->job, where);
    if (of_time.code != GP_CODE_COUNT)
        gp_diagnostic_add(eval->arena, &where->faults, of_time);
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

const gp_candidate *gp_nearest_miss(gp_candidates candidates)
{
    const gp_candidate *miss = NULL;
    GP_EACH (each, candidates)
        if (each->faults && !each->extra && (!miss || gp_is_nearer(each->faults, miss->faults)))
            miss = each;
    return miss;
}

const gp_candidate *gp_decisive_candidate(const gp_eval *eval, gp_candidates candidates)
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
    /* Those that fit may have too few hosts for the job. */
    gp_candidates fitting = {0};
    GP_EACH (each, candidates)
        if (!each->faults)
            GP_APPEND(eval->arena, &fitting, each);
    const gp_candidate *miss =
        gp_has_enough_hosts(eval, fitting) ? NULL : gp_nearest_miss(candidates);
    return miss ? miss : nearest;
}
