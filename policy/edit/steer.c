/*
 * Keeps a job on the candidates that it fits, by the first of four means that is enough: a shorter
 * list of partitions, a constraint, excluded hosts, and a GPU type. A survey tries the first three
 * under one choice of type. Read find_steering for the choices, and gp_steer for the rest.
 */
#include "steps.h"

enum { MOST_TRIES = 16 }; /* of each kind, to bound the time on a site of look-alike nodes */
enum { GPU_TYPE = 1, NODE_TYPE = 2 };

/* srun's step joins its untyped options to the job's GPUs for each node, and they must agree. */
static bool type_breaks_srun(const gp_plan *plan)
{
    const gp_gres_request *asked = &plan->eval->request.gres[0];
    uint32_t flags = plan->request.job.flags;
    if (!(flags & GP_JOB_SRUN) || !plan->request.quirks->srun_takes_job_gres)
        return false;
    if (asked->type.length || !plan->request.gres[0].per[GP_PER_NODE])
        return false;
    return gp_step_repeats(asked, flags);
}

static bool type_harms_steps(const gp_plan *plan)
{
    if (type_breaks_srun(plan) || gp_must_keep_gpus_implied(&plan->request))
        return true;
    bool has_gpus_per_task = plan->request.gres[0].per[GP_PER_TASK];
    return has_gpus_per_task && plan->request.quirks->typed_tasks_break_steps;
}

/* On one node, GPUs for the job say the same, and srun does not see those. */
static bool hide_type_from_srun(gp_plan *plan)
{
    uint64_t *per = plan->request.gres[0].per;
    if (!plan->request.gres[0].type.length || !type_breaks_srun(plan))
        return true;
    GP_EACH (each, plan->kept)
        if (each->asked.nodes > 1)
            return false;
    per[GP_PER_JOB] = per[GP_PER_NODE];
    per[GP_PER_NODE] = 0;
    gp_pin_nodes(&plan->request.job, 1);
    return true;
}

/* Where the GPUs that the user named have one type, that is the job's. NULL: it may go untyped. */
static const gp_candidate *natural_type(const gp_plan *plan)
{
    const gp_request *request = &plan->request;
    const gp_gres_request *gres = &request->gres[0];
    const gp_candidate *first = plan->kept.items[0];
    if (request->gres_count > 1)
        return first;
    if (gp_type_is_fixed(plan->eval, gres) && !plan->has_faults)
        return first;
    if (!gres->name || !gres->name->gres_type)
        return NULL;
    if (!gres->type.length && type_harms_steps(plan))
        return NULL;
    return first;
}

/* The first kept candidate of the type that the user gave, or else the first of all. */
static const gp_candidate *first_type(const gp_plan *plan)
{
    GP_EACH (each, plan->kept)
        if (each->node_gpus && gp_span_is(plan->request.gres[0].type, each->node_gpus->gres_type))
            return each;
    return plan->kept.items[0];
}

/* Tries the GPU type of each of the first candidates, its node type, or both. */
static bool try_each(gp_survey *survey, unsigned by)
{
    const gp_candidates *kept = &survey->plan->kept;
    GP_EACH_OF (each, kept->items, gp_min(kept->count, MOST_TRIES))
        if (gp_try_steering(survey, by & GPU_TYPE ? *each : NULL,
                            by & NODE_TYPE ? (*each)->node : NULL))
            return true;
    return false;
}

/* Each step leaves the job less choice than the one before. */
static bool find_steering(gp_survey *survey)
{
    const gp_candidate *natural = natural_type(survey->plan);
    if (gp_try_steering(survey, natural, NULL))
        return true;
    if (natural)
        return try_each(survey, GPU_TYPE | NODE_TYPE);
    if (type_harms_steps(survey->plan) && try_each(survey, NODE_TYPE))
        return true;
    if (gp_try_steering(survey, first_type(survey->plan), NULL))
        return true;
    if (try_each(survey, GPU_TYPE))
        return true;
    if (try_each(survey, NODE_TYPE))
        return true;
    return try_each(survey, GPU_TYPE | NODE_TYPE);
}

/* Any steering that keeps the partition which Slurm tries first beats one that does not. */
static bool find_steering_by_tier(gp_survey *survey)
{
    const gp_candidates *kept = &survey->plan->kept;
    survey->least_tier = kept->items[0]->live->tier;
    bool tiers_differ = kept->items[kept->count - 1]->live->tier < survey->least_tier;
    if (tiers_differ && find_steering(survey))
        return true;
    survey->least_tier = 0;
    return find_steering(survey);
}

/* Excludes what it can. A job that chose its GPUs gets a type, so that it gets no others. */
static void settle_for_less(gp_survey *survey)
{
    const gp_plan *plan = survey->plan;
    gp_try_steering(survey, natural_type(plan), NULL);
    size_t loose_as_it_is = survey->loose;
    gp_try_steering(survey, first_type(plan), NULL);
    bool chose_gpus = plan->request.gres[0].name || plan->eval->filter.ours.count;
    bool type_helps = survey->loose < loose_as_it_is;
    if (!chose_gpus && !type_helps)
        gp_try_steering(survey, natural_type(plan), NULL);
}

static const char *with_clauses(const gp_survey *survey, const char *constraint)
{
    if (!survey->clauses.length)
        return constraint;
    if (gp_is_empty(constraint))
        return survey->clauses.bytes;
    return gp_format(survey->plan->eval->arena, "%s&%s", constraint, survey->clauses.bytes);
}

/* Slurm refuses a job whose preference no node can meet, so where in doubt it goes. */
static bool prefers_a_good_node(const gp_survey *survey)
{
    const gp_eval *eval = survey->plan->eval;
    const gp_node_filter *filter = &eval->filter;
    if (!filter->prefer.count || gp_constraint_is_counted(&filter->prefer) ||
        gp_constraint_has(&filter->prefer, GP_TERM_UNLISTED))
        return false;
    for (size_t i = 0; i < survey->good.count; i++)
        if (gp_constraint_holds(eval->policy, &filter->prefer, survey->good.items[i]->models, 1))
            return true;
    return false;
}

/* A model of several types keeps the one that is left, so that Slurm's limits on it bind. */
static const char *type_left(const gp_plan *plan)
{
    const char *type = gp_type_for(plan->kept.items[0], 0);
    GP_EACH (each, plan->kept) {
        const char *own = gp_type_for(each, 0);
        if (!own || !gp_same_text(type, own))
            return "";
    }
    return type;
}

/* One that it named, or else the one that Slurm would have given it. */
static bool drops_a_partition(const gp_plan *plan)
{
    const gp_job *job = &plan->request.job;
    const char *usual = gp_default_partition(plan->eval->policy, plan->eval->site, job);
    bool keeps_usual = gp_same_text(plan->kept.items[0]->partition, usual);
    size_t left = 1;
    for (size_t i = 1; i < plan->kept.count; i++) {
        left += plan->kept.items[i]->partition != plan->kept.items[i - 1]->partition;
        keeps_usual |= gp_same_text(plan->kept.items[i]->partition, usual);
    }
    return gp_is_empty(job->partition) ? !keeps_usual : left < plan->partition_count;
}

static void apply(const gp_survey *survey)
{
    const gp_eval *eval = survey->plan->eval;
    gp_request *request = &survey->plan->request;
    gp_job *job = &request->job;
    for (size_t i = 0; i < request->gres_count; i++)
        request->gres[i].type = gp_span_of(gp_surveyed_type(survey, i));
    if (eval->filter.ours.count)
        job->constraint = gp_constraint_write(&eval->filter.constraint, true, eval->arena);
    if (survey->loose == SIZE_MAX)
        return;
    survey->plan->kept = survey->chosen;
    bool narrows_type = request->gres[0].type.length && !eval->request.gres[0].type.length;
    if (!survey->typed_as && eval->request.gres[0].type.length)
        request->gres[0].type = gp_span_of(type_left(survey->plan));
    job->constraint = with_clauses(survey, job->constraint);
    /* A preference stands in for the constraint, so it needs the same clauses. */
    if (survey->clauses.length || survey->bad.count || narrows_type ||
        drops_a_partition(survey->plan))
        job->prefer = prefers_a_good_node(survey) ? with_clauses(survey, job->prefer) : NULL;
    gp_exclude_hosts(eval, &survey->bad, job);
}

/* Says why no survey came out exact, and leaves the best that there is. */
static gp_steering give_up(gp_survey *survey)
{
    bool is_blocked = false;
    if (!survey->may_add_features) {
        survey->may_add_features = true;
        is_blocked = find_steering(survey);
        survey->may_add_features = false;
    }
    settle_for_less(survey);
    if (is_blocked)
        return GP_BLOCKED;
    return survey->loose == SIZE_MAX ? GP_NO_CHOICE : GP_LOOSE;
}

gp_steering gp_steer(gp_plan *plan)
{
    const gp_eval *eval = plan->eval;
    /* Slurm loses, or refuses, whatever follows a counted term. */
    bool is_counted = gp_constraint_is_counted(&eval->filter.constraint);
    gp_survey survey = {.plan = plan,
                        .marks = GP_NEW(eval->arena, unsigned char, eval->policy->node_type_count),
                        .chosen.items = GP_NEW(eval->arena, gp_candidate *, plan->kept.count),
                        .may_add_features = !is_counted};
    if (eval->arena->failed)
        return GP_LOOSE;
    gp_steering steering = find_steering_by_tier(&survey) ? GP_STEERED : give_up(&survey);
    apply(&survey);
    return hide_type_from_srun(plan) ? steering : GP_BREAKS_SRUN;
}
