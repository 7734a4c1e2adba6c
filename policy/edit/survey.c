/* Marks each node type that Slurm could give a job as good or bad, partition by partition. */
#include "steps.h"

#include <string.h>

enum { GOOD = 1, BAD = 2, GOOD_HERE = 4 };

const char *gp_surveyed_type(const gp_survey *survey, size_t gres)
{
    /* Shards need not have their GPU's type. */
    if (gp_is_shard_job(&survey->plan->request))
        return "";
    const char *type = survey->typed_as ? gp_type_for(survey->typed_as, gres) : NULL;
    return type ? type : "";
}

static uint32_t gpus_of_type(const gp_node_type *node, const char *type)
{
    return *type ? gp_gpus_of_type(node, type) : node->gpus;
}

/* Whether the candidate stands for all the GPUs that its node would give under these types. */
static bool covers_its_node(const gp_survey *survey, const gp_candidate *where)
{
    const gp_request *request = &survey->plan->request;
    for (size_t i = 0; i < request->gres_count; i++) {
        const char *type = gp_surveyed_type(survey, i);
        if (*type && !gp_same_text(type, gp_type_for(where, i)))
            return false;
        if (gp_capacity(where, request, i) != gpus_of_type(where->node, type))
            return false;
    }
    return true;
}

/* Only a count for each node keeps Slurm off smaller ones. With a total, it may wait on them. */
static bool has_enough_gpus(const gp_survey *survey, const gp_node_type *node)
{
    const gp_request *request = &survey->plan->request;
    if (!gp_has_kind_of_gres(node, request))
        return false;
    for (size_t i = 0; i < request->gres_count; i++)
        if (gpus_of_type(node, gp_surveyed_type(survey, i)) <
            gp_max(request->gres[i].per[GP_PER_NODE], 1))
            return false;
    return true;
}

/* 0 where Slurm could not give the job this node type here. */
static unsigned char verdict_on(const gp_survey *survey, const char *partition,
                                const gp_node_type *node)
{
    const gp_eval *eval = survey->plan->eval;
    if (survey->marks[gp_node_id(eval->policy, node)] & GOOD_HERE)
        return GOOD;
    if (!gp_node_in_partition(node, partition) || !has_enough_gpus(survey, node))
        return 0;
    return gp_access_to(eval->policy, &eval->filter, node) >= GP_EXTRA ? BAD : 0;
}

/* Features and exclusions hold in every partition, so a node cannot be good in only some. */
static bool record_partition(gp_survey *survey, const char *partition)
{
    const gp_eval *eval = survey->plan->eval;
    const gp_index *index = eval->policy->index;
    const char *type = gp_surveyed_type(survey, 0);
    const gp_node_gpus_list *models =
        *type ? gp_map_find(&index->gres_types, gp_span_of(type)) : &index->all_gpus;
    for (size_t i = 0; survey->good.count && i < models->count; i++) {
        const gp_node_type *node = models->items[i]->node;
        unsigned char verdict = verdict_on(survey, partition, node);
        if (verdict && survey->marks[gp_node_id(eval->policy, node)] & (GOOD | BAD) & ~verdict)
            return false;
    }
    for (size_t i = 0; i < models->count; i++) {
        const gp_node_type *node = models->items[i]->node;
        unsigned char *mark = &survey->marks[gp_node_id(eval->policy, node)];
        unsigned char verdict = verdict_on(survey, partition, node);
        if (verdict & ~*mark)
            GP_APPEND(eval->arena, verdict == GOOD ? &survey->good : &survey->bad, node);
        *mark |= verdict;
    }
    return true;
}

/* Takes the kept candidates from number `first` to the end of its partition, and returns that. */
static size_t survey_partition(gp_survey *survey, size_t first, const gp_node_type *only)
{
    const gp_policy *policy = survey->plan->eval->policy;
    const gp_candidates *kept = &survey->plan->kept;
    const char *partition = kept->items[first]->partition;
    size_t end = first, chosen_before = survey->chosen.count;
    for (; end < kept->count && kept->items[end]->partition == partition; end++) {
        gp_candidate *each = kept->items[end];
        if ((only && each->node != only) || !covers_its_node(survey, each))
            continue;
        survey->chosen.items[survey->chosen.count++] = each;
        survey->marks[gp_node_id(policy, each->node)] |= GOOD_HERE;
    }
    if (survey->chosen.count > chosen_before && !record_partition(survey, partition))
        survey->chosen.count = chosen_before;
    for (size_t i = first; i < end; i++)
        survey->marks[gp_node_id(policy, kept->items[i]->node)] &= GOOD | BAD;
    return end;
}

/* Whether the job could get this node type only in a partition that holds it to nothing. */
static bool is_spared(const gp_survey *survey, const gp_node_type *node)
{
    const gp_eval *eval = survey->plan->eval;
    if (survey->marks[gp_node_id(eval->policy, node)])
        return false;
    GP_EACH (partition, eval->lenient)
        if (verdict_on(survey, partition, node))
            return true;
    return false;
}

static size_t count_without_hosts(gp_node_types nodes)
{
    size_t count = 0;
    GP_EACH (node, nodes)
        count += !node->hosts;
    return count;
}

/* A constraint holds in all partitions, so it must let in spared nodes, if hosts do the rest. */
static void exclude_by_features(gp_survey *survey)
{
    const gp_eval *eval = survey->plan->eval;
    const gp_policy *policy = eval->policy;
    if (eval->lenient.count && !count_without_hosts(survey->bad))
        for (size_t i = 0; i < policy->node_type_count; i++)
            if (is_spared(survey, &policy->node_types[i]))
                GP_APPEND(eval->arena, &survey->good, &policy->node_types[i]);
    gp_exclude_by_features(eval, &survey->good, &survey->bad, &survey->clauses);
}

bool gp_try_steering(gp_survey *survey, const gp_candidate *typed_as, const gp_node_type *only)
{
    const gp_eval *eval = survey->plan->eval;
    survey->typed_as = typed_as;
    survey->chosen.count = 0;
    survey->good = survey->bad = (gp_node_types){0};
    survey->clauses = gp_text_in(eval->arena);
    memset(survey->marks, 0, eval->policy->node_type_count);
    for (size_t first = 0; first < survey->plan->kept.count;)
        first = survey_partition(survey, first, only);
    if (!gp_choice_is_viable(survey->plan, survey->chosen) ||
        survey->chosen.items[0]->live->tier < survey->least_tier) {
        survey->loose = SIZE_MAX;
        return false;
    }
    if (survey->bad.count && survey->may_add_features && !eval->filter.is_pool)
        exclude_by_features(survey);
    survey->loose = count_without_hosts(survey->bad);
    return !survey->loose;
}
