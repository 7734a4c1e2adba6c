/* Finds a job's faults on each candidate of a venue, and which of them is the nearest miss. */
#include "eval.h"

#include "limits.h"
#include "policy/request/diagnostic.h"
#include "policy/slurm/units.h"
#include "policy/util/arithmetic.h"

uint64_t gp_options_used(const gp_job *job, const gp_slurm_quirks *quirks, gp_arena *arena)
{
    gp_options options;
    uint64_t used = 0;
    gp_options_from_job(job, quirks, arena, &options);
    for (gp_option option = 0; option < GP_OPTION_COUNT; option++)
        used |= (uint64_t)(options.values[option] != NULL) << option;
    return used;
}

static void check_options(gp_eval *eval, gp_candidate *where)
{
    const gp_job *job = &eval->request.job;
    uint64_t forbidden =
        gp_setting_number(where->settings, GP_SET_FORBID) & ~eval->terms.excused_options;
    if (!forbidden || (job->flags & GP_JOB_SETTLED && !eval->terms.is_update))
        return;
    if (!eval->used_options)
        eval->used_options = gp_options_used(job, &eval->site->quirks, eval->arena);
    for (forbidden &= eval->used_options; forbidden; forbidden &= forbidden - 1)
        gp_diagnostic_add(eval->arena, &where->faults,
                          (gp_diagnostic){.code = GP_FORBIDDEN_OPTION,
                                          .option = (gp_option)__builtin_ctzll(forbidden),
                                          .rule = where->settings->source[GP_SET_FORBID]});
}

/* A type cannot change under a step that names it, nor once the policy has chosen it. */
static void check_types(const gp_eval *eval, const gp_request *request, gp_candidate *where)
{
    for (size_t i = 0; i < request->gres_count; i++) {
        const gp_gres_request *gres = &request->gres[i];
        const char *type = gp_type_for(where, request, i);
        if (gp_type_is_fixed(eval, gres) && !(type && gp_span_is(gres->type, type)))
            gp_diagnostic_add(eval->arena, &where->faults,
                              (gp_diagnostic){.code = GP_LEGACY_NAME,
                                              .subject = gp_arena_copy(
                                                  eval->arena, gres->type.start, gres->type.length),
                                              .other = type ? type : ""});
    }
}

static void check_time(const gp_eval *eval, const gp_request *request, gp_candidate *where)
{
    uint64_t most = gp_setting_number(where->settings, GP_SET_MAX_TIME);
    uint64_t asked = most ? gp_minutes_in(eval, &request->job, where->partition) : 0;
    if (most && (!asked || asked > most))
        gp_diagnostic_add(eval->arena, &where->faults,
                          (gp_diagnostic){.code = GP_TOO_LONG,
                                          .option = GP_OPT_TIME,
                                          .asked = asked ? asked : GP_FOREVER,
                                          .allowed = most,
                                          .rule = where->settings->source[GP_SET_MAX_TIME]});
}

static void assess(gp_eval *eval, const gp_request *request, gp_candidate *where)
{
    const char *denial = gp_setting_text(where->settings, GP_SET_DENY);
    where->faults = NULL;
    check_types(eval, request, where);
    check_options(eval, where);
    gp_measure(request, &eval->site->quirks, where, eval->arena);
    check_time(eval, request, where);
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
    return model->node == mix->node && !mix->node_gpus &&
           gp_diagnostic_find(model->faults, GP_TOO_MANY_GPUS);
}

/* Among the venue's candidates of one node type, or of all. */
static const gp_candidate *nearest_of(const gp_eval *eval, const gp_venue *venue,
                                      const gp_node_type *node)
{
    const gp_candidate *nearest = NULL;
    for (const gp_candidate *each = eval->candidates; each; each = each->next)
        if (each->venue == venue && !each->extra && (!node || each->node == node) &&
            (!nearest || gp_is_nearer(each->faults, nearest->faults) ||
             is_too_small(nearest, each)))
            nearest = each;
    return nearest;
}

/* The nearest of those that do not fit, where those that do have too few hosts for the job. */
static const gp_candidate *miss_for_want_of_hosts(const gp_eval *eval, const gp_candidate *fit)
{
    const gp_candidate *miss = NULL;
    const gp_node_type *counted = NULL;
    uint64_t hosts = 0;
    for (const gp_candidate *each = eval->candidates; each; each = each->next) {
        if (each->venue != fit->venue)
            continue;
        if (each->faults && !each->extra && (!miss || gp_is_nearer(each->faults, miss->faults)))
            miss = each;
        if (each->faults)
            continue;
        if (each->node != counted)
            hosts = gp_plus(hosts, gp_hosts_open(eval->policy, &eval->filter, each->node));
        counted = each->node;
        if (hosts >= each->asked.nodes)
            return NULL;
    }
    return miss;
}

/* Every type that --nodelist names must fit. */
static const gp_candidate *decisive_candidate(const gp_eval *eval, const gp_venue *venue)
{
    const gp_policy *policy = eval->policy;
    for (size_t i = 0; eval->filter.listed.by_node && i < policy->node_type_count; i++) {
        if (!gp_is_required(policy, &eval->filter, &policy->node_types[i]))
            continue;
        const gp_candidate *nearest = nearest_of(eval, venue, &policy->node_types[i]);
        if (!nearest || nearest->faults)
            return nearest;
    }
    const gp_candidate *nearest = nearest_of(eval, venue, NULL);
    const gp_candidate *miss = nearest && !nearest->faults && nearest->asked.nodes > 1
                                   ? miss_for_want_of_hosts(eval, nearest)
                                   : NULL;
    return miss ? miss : nearest;
}

static void adopt(gp_eval *eval, gp_venue *venue, const gp_request *adapted)
{
    gp_request *copy = GP_NEW(eval->arena, gp_request, 1);
    if (copy) {
        *copy = *adapted;
        venue->request = copy;
    }
}

/* A candidate's edits are the venue's too, unless they would cost it the first that fits. */
static void assess_with_edits(gp_eval *eval, gp_venue *venue, gp_candidate *where,
                              const gp_candidate *first_fit)
{
    gp_request adapted;
    bool edited = gp_adapt(eval, venue->request, where, &adapted);
    assess(eval, edited ? &adapted : venue->request, where);
    if (!edited || where->faults)
        return;
    gp_candidate first = first_fit ? *first_fit : *where;
    assess(eval, &adapted, &first);
    if (first.faults)
        assess(eval, venue->request, where);
    else
        adopt(eval, venue, &adapted);
}

void gp_assess_venue(gp_eval *eval, gp_venue *venue)
{
    const gp_request *unedited = venue->request;
    const gp_candidate *first_fit = NULL;
    for (gp_candidate *each = eval->candidates; each; each = each->next) {
        if (each->venue != venue)
            continue;
        assess_with_edits(eval, venue, each, first_fit);
        if (!first_fit && !each->faults && !each->extra)
            first_fit = each;
    }
    for (gp_candidate *each = eval->candidates; venue->request != unedited && each;
         each = each->next)
        if (each->venue == venue && !each->faults)
            assess(eval, venue->request, each);

    gp_request adapted;
    venue->nearest = decisive_candidate(eval, venue);
    venue->faults = venue->nearest ? venue->nearest->faults
                                   : gp_diagnostic_new(eval->arena,
                                                       (gp_diagnostic){.code = GP_WRONG_PARTITION});
    if (venue->nearest && venue->faults && gp_adapt(eval, venue->request, venue->nearest, &adapted))
        adopt(eval, venue, &adapted);
}
