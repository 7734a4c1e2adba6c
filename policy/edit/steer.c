/*
 * Keeps a job on the candidates that it fits. Slurm knows nothing of candidates: it gives any node
 * that answers to the job's partitions, GPU type, constraint and host lists. So for a choice of
 * type we survey what Slurm could reach, and exclude whatever is not kept.
 */
#include "steer.h"

#include <string.h>

#include "exclude.h"
#include "policy/fit/allocation.h"
#include "policy/fit/binding.h"
#include "policy/util/arithmetic.h"

enum { GOOD = 1, BAD = 2, GOOD_HERE = 4 };
enum { MOST_TRIES = 16 }; /* of each kind, to bound the time on a site of look-alike nodes */

typedef struct {
    gp_plan *plan;
    unsigned char *marks; /* by node type */
    gp_candidates chosen; /* with room for all that are kept */
    bool may_add_features;

    const gp_candidate *typed_as; /* whose GPU types the job is to have; NULL for none */
    gp_node_types good, bad;
    gp_text clauses;
    size_t loose; /* bad node types that nothing excludes */
} attempt;

static const char *type_in(const attempt *try, size_t gres)
{
    /* Shards need not have their GPU's type. */
    if (gp_is_shard_job(&try->plan->request))
        return "";
    const char *type = try->typed_as ? gp_type_for(try->typed_as, gres) : NULL;
    return type ? type : "";
}

static uint32_t gpus_of_type(const gp_node_type *node, const char *type)
{
    uint32_t gpus = 0;
    for (const gp_node_gpus *node_gpus = node->models; node_gpus < node->models + node->model_count;
         node_gpus++)
        if (!*type || gp_same_text(node_gpus->gres_type, type))
            gpus += node_gpus->count;
    return gpus;
}

/* Whether the candidate stands for all the GPUs that its node would give under these types. */
static bool covers_its_node(const attempt *try, const gp_candidate *where)
{
    const gp_request *request = &try->plan->request;
    for (size_t i = 0; i < request->gres_count; i++) {
        const char *type = type_in(try, i);
        if ((*type && !gp_same_text(type, gp_type_for(where, i))) ||
            gp_capacity(where, request, i) != gpus_of_type(where->node, type))
            return false;
    }
    return true;
}

/* Only a count for each node keeps Slurm off smaller ones. With a total, it may wait on them. */
static bool has_enough_gpus(const attempt *try, const gp_node_type *node)
{
    const gp_request *request = &try->plan->request;
    if (!gp_has_kind_of_gres(node, request))
        return false;
    for (size_t i = 0; i < request->gres_count; i++)
        if (gpus_of_type(node, type_in(try, i)) < gp_max(request->gres[i].per[GP_PER_NODE], 1))
            return false;
    return true;
}

/* 0 where Slurm could not give the job this node type here. */
static unsigned char verdict_on(const attempt *try, const char *partition, const gp_node_type *node)
{
    const gp_eval *eval = try->plan->eval;
    if (try->marks[gp_node_id(eval->policy, node)] & GOOD_HERE)
        return GOOD;
    if (!gp_node_in_partition(node, partition) || !has_enough_gpus(try, node))
        return 0;
    return gp_access_to(eval->policy, &eval->filter, node) >= GP_EXTRA ? BAD : 0;
}

/* Features and exclusions hold in every partition, so a node cannot be good in only some. */
static bool record_partition(attempt *try, const char *partition)
{
    const gp_eval *eval = try->plan->eval;
    const gp_index *index = eval->policy->index;
    const char *type = type_in(try, 0);
    const gp_node_gpus_list *models =
        *type ? gp_map_find(&index->gres_types, gp_span_of(type)) : &index->all_gpus;
    for (size_t i = 0; try->good.count && i < models->count; i++) {
        const gp_node_type *node = models->items[i]->node;
        unsigned char verdict = verdict_on(try, partition, node);
        if (verdict && try->marks[gp_node_id(eval->policy, node)] & (GOOD | BAD) & ~verdict)
            return false;
    }
    for (size_t i = 0; i < models->count; i++) {
        const gp_node_type *node = models->items[i]->node;
        unsigned char *mark = &try->marks[gp_node_id(eval->policy, node)];
        unsigned char verdict = verdict_on(try, partition, node);
        if (verdict & ~*mark)
            GP_APPEND(eval->arena, verdict == GOOD ? &try->good : &try->bad, node);
        *mark |= verdict;
    }
    return true;
}

/* Takes the kept candidates from number `first` to the end of its partition, and returns that. */
static size_t survey_partition(attempt *try, size_t first, const gp_node_type *only)
{
    const gp_policy *policy = try->plan->eval->policy;
    const gp_candidates *kept = &try->plan->kept;
    const char *partition = kept->items[first]->partition;
    size_t end = first, chosen_before = try->chosen.count;
    for (; end < kept->count && kept->items[end]->partition == partition; end++) {
        gp_candidate *each = kept->items[end];
        if ((only && each->node != only) || !covers_its_node(try, each))
            continue;
        try->chosen.items[try->chosen.count++] = each;
        try->marks[gp_node_id(policy, each->node)] |= GOOD_HERE;
    }
    if (try->chosen.count > chosen_before && !record_partition(try, partition))
        try->chosen.count = chosen_before;
    for (size_t i = first; i < end; i++)
        try->marks[gp_node_id(policy, kept->items[i]->node)] &= GOOD | BAD;
    return end;
}

/* Returns whether these types, on one node type or on all that are kept, steer the job exactly. */
static bool try_steering(attempt *try, const gp_candidate *typed_as, const gp_node_type *only)
{
    const gp_eval *eval = try->plan->eval;
    *try = (attempt){try->plan,
                     try->marks,
                     {try->chosen.items, 0},
                     try->may_add_features,
                     typed_as,
                     .clauses = gp_text_in(eval->arena)};
    memset(try->marks, 0, eval->policy->node_type_count);
    for (size_t first = 0; first < try->plan->kept.count;)
        first = survey_partition(try, first, only);
    if (!gp_choice_is_viable(try->plan, try->chosen)) {
        try->loose = SIZE_MAX;
        return false;
    }
    if (try->bad.count && try->may_add_features && !eval->filter.is_pool)
        gp_exclude_by_features(eval, &try->good, &try->bad, &try->clauses);
    for (size_t i = 0; i < try->bad.count; i++)
        try->loose += !try->bad.items[i]->hosts;
    return !try->loose;
}

/* srun's step joins its own untyped options to the job's GPUs for each node, and they must agree.
 */
static bool type_breaks_srun(const gp_plan *plan)
{
    const gp_gres_request *asked = &plan->eval->request.gres[0];
    uint32_t flags = plan->request.job.flags;
    return flags & GP_JOB_SRUN && plan->eval->site->quirks.srun_takes_job_gres &&
           !asked->type.length && plan->request.gres[0].per[GP_PER_NODE] &&
           gp_step_repeats(asked, flags);
}

static bool type_harms_steps(const gp_plan *plan)
{
    return type_breaks_srun(plan) || (plan->request.gres[0].per[GP_PER_TASK] &&
                                      plan->eval->site->quirks.typed_tasks_break_steps);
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
    if (request->gres_count > 1 || (gp_type_is_fixed(plan->eval, gres) && !plan->has_faults))
        return first;
    if (!gres->name || !gres->name->gres_type)
        return NULL;
    return gres->type.length || !type_harms_steps(plan) ? first : NULL;
}

/* The first kept candidate of the type that the user gave, or else the first of all. */
static const gp_candidate *first_type(const gp_plan *plan)
{
    GP_EACH (each, plan->kept)
        if (each->node_gpus && gp_span_is(plan->request.gres[0].type, each->node_gpus->gres_type))
            return each;
    return plan->kept.items[0];
}

static bool try_each(attempt *try, bool with_its_type, bool on_its_node_alone)
{
    const gp_candidate *natural = natural_type(try->plan);
    int tries = 0;
    GP_EACH (each, try->plan->kept) {
        if (++tries > MOST_TRIES)
            break;
        if (try_steering(try, with_its_type ? each : natural,
                         on_its_node_alone ? each->node : NULL))
            return true;
    }
    return false;
}

static bool find_steering(attempt *try)
{
    const gp_candidate *natural = natural_type(try->plan);
    if (try_steering(try, natural, NULL))
        return true;
    if (natural)
        return try_each(try, true, true);
    if (type_harms_steps(try->plan) && try_each(try, false, true))
        return true;
    return try_steering(try, first_type(try->plan), NULL) || try_each(try, true, false) ||
           try_each(try, false, true) || try_each(try, true, true);
}

/* Excludes what can be excluded. A job that chose its GPUs gets a type, so that it gets no others.
 */
static void settle_for_less(attempt *try)
{
    const gp_plan *plan = try->plan;
    try_steering(try, natural_type(plan), NULL);
    size_t loose = try->loose;
    try_steering(try, first_type(plan), NULL);
    if (!plan->request.gres[0].name && !plan->eval->filter.ours.count && loose <= try->loose)
        try_steering(try, natural_type(plan), NULL);
}

static const char *with_clauses(const attempt *try, const char *constraint)
{
    if (!try->clauses.length || gp_is_empty(constraint))
        return try->clauses.length ? try->clauses.bytes : constraint;
    return gp_format(try->plan->eval->arena, "%s&%s", constraint, try->clauses.bytes);
}

/* Slurm refuses a job whose preference no node can meet, so where in doubt it goes. */
static bool prefers_a_good_node(const attempt *try)
{
    const gp_eval *eval = try->plan->eval;
    const gp_node_filter *filter = &eval->filter;
    if (!filter->prefer.count || gp_constraint_is_counted(&filter->prefer) ||
        gp_constraint_has(&filter->prefer, GP_TERM_UNLISTED))
        return false;
    for (size_t i = 0; i < try->good.count; i++)
        if (gp_constraint_holds(eval->policy, &filter->prefer, try->good.items[i]->models, 1))
            return true;
    return false;
}

/* A model of several types keeps the one that is left, so that Slurm's limits on it bind. */
static const char *type_left(const gp_plan *plan)
{
    const char *type = NULL;
    GP_EACH (each, plan->kept) {
        const char *own = gp_type_for(each, 0);
        if (!own || (type && !gp_same_text(type, own)))
            return "";
        type = own;
    }
    return type;
}

static bool drops_a_partition(const gp_plan *plan)
{
    size_t left = 1;
    for (size_t i = 1; i < plan->kept.count; i++)
        left += plan->kept.items[i]->partition != plan->kept.items[i - 1]->partition;
    return left < plan->partition_count && !gp_is_empty(plan->request.job.partition);
}

static void apply(const attempt *try)
{
    const gp_eval *eval = try->plan->eval;
    gp_request *request = &try->plan->request;
    gp_job *job = &request->job;
    for (size_t i = 0; i < request->gres_count; i++)
        request->gres[i].type = gp_span_of(type_in(try, i));
    if (eval->filter.ours.count)
        job->constraint = gp_constraint_write(&eval->filter.constraint, true, eval->arena);
    if (try->loose == SIZE_MAX)
        return;
    try->plan->kept = try->chosen;
    bool narrows_type = request->gres[0].type.length && !eval->request.gres[0].type.length;
    if (!try->typed_as && eval->request.gres[0].type.length)
        request->gres[0].type = gp_span_of(type_left(try->plan));
    job->constraint = with_clauses(try, job->constraint);
    /* A preference stands in for the constraint, so it needs the same clauses. */
    if (try->clauses.length || try->bad.count || narrows_type || drops_a_partition(try->plan))
        job->prefer = prefers_a_good_node(try) ? with_clauses(try, job->prefer) : NULL;
    gp_exclude_hosts(eval, &try->bad, job);
}

gp_steering gp_steer(gp_plan *plan)
{
    const gp_eval *eval = plan->eval;
    /* Slurm loses, or refuses, whatever follows a counted term. */
    bool is_counted = gp_constraint_is_counted(&eval->filter.constraint);
    attempt try = {.plan = plan,
                   .marks = GP_NEW(eval->arena, unsigned char, eval->policy->node_type_count),
                   .chosen.items = GP_NEW(eval->arena, gp_candidate *, plan->kept.count),
                   .may_add_features = !is_counted};
    if (!try.marks || !try.chosen.items)
        return GP_LOOSE;
    gp_steering steering = find_steering(&try) ? GP_STEERED : GP_LOOSE;
    if (steering == GP_LOOSE && is_counted) {
        try.may_add_features = true;
        steering = find_steering(&try) ? GP_BLOCKED : GP_LOOSE;
        try.may_add_features = false;
    }
    if (steering != GP_STEERED)
        settle_for_less(&try);
    apply(&try);
    return hide_type_from_srun(plan) ? steering : GP_BREAKS_SRUN;
}
