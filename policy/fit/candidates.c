/* Lists the node types that Slurm could give a job in one partition, or says why there is none. */
#include "fit.h"

#include "size.h"

static const gp_node_gpus_list *gpus_for(const gp_eval *eval, const gp_gres_request *gres)
{
    return gres->name ? &gres->name->found_on : &eval->policy->index->all_gpus;
}

static bool meets_our_terms(const gp_eval *eval, const gp_node_gpus *node_gpus)
{
    return gp_constraint_holds(eval->policy, &eval->filter.ours, node_gpus, 1);
}

static const gp_settings *strictest_of(const gp_part *parts, size_t count, gp_arena *arena)
{
    gp_settings *strictest = count > 1 ? GP_NEW(arena, gp_settings, 1) : NULL;
    if (!strictest)
        return parts[0].settings;
    *strictest = *parts[0].settings;
    for (size_t i = 1; i < count; i++)
        gp_settings_tighten(strictest, parts[i].settings);
    return strictest;
}

static void add_candidate(const gp_eval *eval, gp_partition *partition,
                          const gp_node_gpus *const *models, size_t count, gp_node_access access)
{
    /* A job that may take several nodes is judged at both ends of its range, and in two layouts. */
    uint64_t layouts = eval->filter.most_nodes > 1 ? 2 : 1;
    if (!gp_spend(eval->pass.effort, GP_CANDIDATE_STEPS * count * layouts))
        return;
    gp_candidate *candidate = GP_NEW(eval->arena, gp_candidate, 1);
    gp_part *parts = GP_NEW(eval->arena, gp_part, count);
    if (eval->arena->failed)
        return;
    for (size_t i = 0; i < count; i++) {
        parts[i].node_gpus = models[i];
        parts[i].settings = gp_model_settings(&partition->subject, models[i], GP_ALL_SETTINGS,
                                              &partition->settings, eval->arena);
        candidate->gpus += models[i]->count;
    }
    candidate->partition = partition->name;
    candidate->live = partition->live;
    candidate->node = models[0]->node;
    candidate->kind = count > 1 ? GP_ANY_MIX : GP_ONE_MODEL;
    if (partition->request->gres_count > 1)
        candidate->kind = GP_MODEL_FOR_EACH;
    candidate->parts = parts;
    candidate->part_count = count;
    candidate->node_gpus = candidate->kind == GP_ANY_MIX ? NULL : models[0];
    candidate->settings = strictest_of(parts, count, eval->arena);
    candidate->extra = access == GP_EXTRA;
    GP_APPEND(eval->arena, &partition->candidates, candidate);
}

/* Fills in a model for each further GPU type. Slurm could not tell two of one gres_type apart. */
static bool find_other_models(const gp_eval *eval, const gp_request *request,
                              const gp_node_gpus **models)
{
    const gp_node_type *node = models[0]->node;
    for (size_t i = 1; i < request->gres_count; i++) {
        const gp_node_gpus *node_gpus = node->models, *end = node->models + node->model_count;
        while (node_gpus < end && !GP_HOLDS(request->gres[i].name->found_on, node_gpus))
            node_gpus++;
        if (node_gpus == end || !meets_our_terms(eval, node_gpus))
            return false;
        for (size_t j = 0; j < i; j++)
            if (gp_same_text(models[j]->gres_type, node_gpus->gres_type))
                return false;
        models[i] = node_gpus;
    }
    return true;
}

/* One request may take any of several models of a node, or any mix of them. */
static void add_node(const gp_eval *eval, gp_partition *partition,
                     const gp_node_gpus *const *models, size_t count, gp_node_access access)
{
    const gp_request *request = partition->request;
    const gp_node_gpus *usable[GP_MAX_MODELS_PER_NODE], *each_gres[GP_MAX_GPU_TYPES];
    size_t usable_count = 0;
    for (size_t i = 0; i < count; i++) {
        each_gres[0] = models[i];
        if (!meets_our_terms(eval, models[i]) || !find_other_models(eval, request, each_gres))
            continue;
        usable[usable_count++] = models[i];
        add_candidate(eval, partition, each_gres, request->gres_count, access);
    }
    if (usable_count > 1 && request->gres_count == 1)
        add_candidate(eval, partition, usable, usable_count, access);
}

static void add_candidates(const gp_eval *eval, gp_partition *partition)
{
    const gp_node_gpus_list *models = gpus_for(eval, partition->request->gres);
    size_t terms =
        eval->filter.constraint.count + eval->filter.prefer.count + eval->filter.ours.count;
    for (size_t first = 0, end = 0; first < models->count; first = end) {
        const gp_node_type *node = models->items[first]->node;
        while (end < models->count && models->items[end]->node == node)
            end++;
        if (!gp_spend(eval->pass.effort, 1 + node->partitions.count / 16 + terms / 4))
            return;
        if (!gp_node_in_partition(node, partition->name) ||
            !gp_has_kind_of_gres(node, partition->request))
            continue;
        gp_node_access access = gp_access_to(eval->policy, &eval->filter, node);
        if (access >= GP_EXTRA)
            add_node(eval, partition, models->items + first, end - first, access);
    }
}

static bool names_no_model(const gp_eval *eval, const gp_request *request)
{
    return !request->gres[0].name && !gp_constraint_has(&eval->filter.ours, GP_TERM_MODEL);
}

/* The default gives way where the user's own constraint or hosts rule it out. */
static bool add_default_model(const gp_eval *eval, gp_partition *partition)
{
    const char *model = gp_setting_text(&partition->settings, GP_SET_DEFAULT_MODEL);
    const gp_request *untyped = partition->request;
    if (!model)
        return false;
    gp_request typed = *untyped;
    typed.gres[0].name = gp_map_find(&eval->policy->index->gpu_names, gp_span_of(model));
    gp_partition_set_request(eval, partition, &typed);
    add_candidates(eval, partition);
    GP_EACH (each, partition->candidates)
        if (!each->extra)
            return true;
    partition->candidates.count = 0;
    partition->request = untyped;
    return false;
}

static void list_in(const gp_eval *eval, gp_partition *partition)
{
    bool is_settled = eval->pass.is_settled && !eval->pass.has_moved;
    bool needs_model = names_no_model(eval, partition->request) && !is_settled;
    if (needs_model && add_default_model(eval, partition))
        return;
    /* A GPU that we add ourselves has no model, and that is not the user's fault. */
    if (needs_model && eval->request.gres_count &&
        gp_setting_number(&partition->settings, GP_SET_UNTYPED)) {
        partition->faults = gp_diagnostic_new(
            eval->arena, (gp_diagnostic){.code = GP_MODEL_REQUIRED,
                                         .subject = partition->name,
                                         .rule = partition->settings.source[GP_SET_UNTYPED]});
        return;
    }
    add_candidates(eval, partition);
}

static bool offers_whole_gpus(gp_partitions partitions)
{
    GP_EACH (partition, partitions)
        GP_EACH (each, partition->candidates)
            if (!gp_has_slice(each) && !each->extra &&
                !gp_setting_text(each->settings, GP_SET_DENY))
                return true;
    return false;
}

/* Those on a host that the user lists stay. */
static void drop_slices(const gp_eval *eval, gp_candidates *candidates)
{
    size_t left = 0;
    GP_EACH (each, *candidates)
        if (!gp_has_slice(each) || gp_is_required(eval->policy, &eval->filter, each->node))
            candidates->items[left++] = each;
    candidates->count = left;
}

/* Whole nodes need all of their GPUs, so a job that is given a GPU by a rule is given those. */
static void add_all_gpus(const gp_eval *eval, gp_partition *partition)
{
    const gp_candidate *first = partition->candidates.items[0];
    if (gp_setting_number(first->settings, GP_SET_WHOLE_NODE) != GP_WHOLE_ALL_GPUS)
        return;
    gp_request whole = *partition->request;
    whole.gres[0].per[GP_PER_NODE] = first->node->gpus;
    gp_partition_set_request(eval, partition, &whole);
}

/* A partition's MinNodes adds nodes of any type to those that --nodelist names. */
static uint64_t most_nodes(gp_partitions partitions, const gp_request *request)
{
    uint64_t most = gp_most_nodes(request);
    GP_EACH (each, partitions)
        if (!request->job.max_nodes)
            most = gp_max(most, each->live->min_nodes);
    return most;
}

void gp_list_candidates(gp_eval *eval, gp_partitions partitions)
{
    bool has_filter = false;
    gp_diagnostic *filter_faults = NULL;
    GP_EACH (partition, partitions) {
        if (!gp_partition_is_open(partition) || eval->arena->failed)
            continue;
        if (!has_filter)
            filter_faults = gp_node_filter_read(eval->policy, &eval->request.job,
                                                most_nodes(partitions, partition->request),
                                                eval->arena, &eval->filter);
        has_filter = true;
        partition->faults = filter_faults;
        if (!filter_faults)
            list_in(eval, partition);
        if (!eval->request.gres_count && eval->request.job.flags & GP_JOB_WHOLE_NODE &&
            partition->candidates.count)
            add_all_gpus(eval, partition);
    }
    /* A request that names no model takes MIG slices only for want of whole GPUs. */
    if (!names_no_model(eval, &eval->request) || !offers_whole_gpus(partitions))
        return;
    GP_EACH (partition, partitions)
        if (!partition->request->gres[0].name)
            drop_slices(eval, &partition->candidates);
}

/* The first thing that keeps a job from these GPUs, in any partition; GP_NONE_KNOWN for nothing. */
static unsigned obstacle_to(const gp_eval *eval, const gp_request *request,
                            const gp_node_gpus *gpus)
{
    const gp_node_gpus *each_gres[GP_MAX_GPU_TYPES] = {gpus};
    const gp_node_filter *filter = &eval->filter;
    gp_node_access access = gp_access_to(eval->policy, filter, gpus->node);
    if (!gp_has_kind_of_gres(gpus->node, request))
        return GP_BY_SHARDS;
    if (access == GP_EXCLUDED_BY_GRES)
        return GP_BY_OTHER_GRES;
    if (!meets_our_terms(eval, gpus))
        return GP_BY_PROPERTY;
    if (!find_other_models(eval, request, each_gres))
        return GP_BY_MODELS;
    if (!gp_constraint_holds(eval->policy, &filter->constraint, gpus, filter->most_nodes))
        return GP_BY_CONSTRAINT;
    if (filter->reserved && !filter->reserved[gp_node_id(eval->policy, gpus->node)])
        return GP_BY_RESERVATION;
    return access == GP_WANTED ? GP_NONE_KNOWN : GP_BY_HOSTS;
}

static void add_new_names(gp_sender *sender, gp_names *list, gp_names partitions)
{
    enum { MOST_NAMED = 16 };
    GP_EACH (name, partitions) {
        if (list->count == MOST_NAMED)
            return;
        if (!gp_names_hold(list, gp_span_of(name)) && gp_may_name_partition(sender, name))
            GP_APPEND(sender->arena, list, name);
    }
}

/* Advice and `adjust` send the job to `other`, so partitions that would not run it stand apart. */
static gp_diagnostic wrong_partition(gp_sender *sender, const char *partition, gp_names elsewhere)
{
    gp_text open = gp_text_in(sender->arena), barred = gp_text_in(sender->arena);
    GP_EACH (name, elsewhere)
        gp_text_add_item(gp_bars_in(sender, name, NULL) ? &barred : &open, ", ", gp_span_of(name));
    gp_diagnostic fault = {.code = GP_WRONG_PARTITION, .subject = partition, .other = open.bytes};
    if (barred.length && !open.length)
        fault.causes = gp_diagnostic_new(sender->arena, (gp_diagnostic){.subject = barred.bytes});
    return fault;
}

gp_diagnostic *gp_why_no_candidate(const gp_eval *eval, const gp_partition *partition)
{
    gp_sender sender = eval->sender;
    gp_diagnostic fault = {.code = GP_NO_SUCH_GPU, .subject = partition->name};
    fault.variant = eval->policy->node_type_count ? GP_BY_SHARDS : GP_NONE_KNOWN;
    gp_names elsewhere = {0};
    bool is_elsewhere = false;
    GP_EACH (gpus, *gpus_for(eval, partition->request->gres)) {
        unsigned obstacle = obstacle_to(eval, partition->request, gpus);
        if (!obstacle && !gp_node_in_partition(gpus->node, partition->name)) {
            is_elsewhere = true;
            add_new_names(&sender, &elsewhere, gpus->node->partitions);
        } else { /* with no obstacle, a listed host of another type is what fails */
            fault.variant = (unsigned)gp_max(fault.variant, obstacle ? obstacle : GP_BY_HOSTS);
        }
    }
    if (is_elsewhere)
        fault = wrong_partition(&sender, partition->name, elsewhere);
    return gp_diagnostic_new(eval->arena, fault);
}
