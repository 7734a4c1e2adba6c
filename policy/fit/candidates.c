/* Lists the node types that Slurm could give a job in one partition, or says why there is none. */
#include "eval.h"

#include "policy/request/diagnostic.h"

static const gp_node_gpus_list *gpus_for(const gp_eval *eval, const gp_gres_request *gres)
{
    return gres->name ? &gres->name->found_on : &eval->policy->index->all_gpus;
}

static bool meets_our_terms(const gp_eval *eval, const gp_node_gpus *node_gpus)
{
    return gp_constraint_holds(eval->policy, &eval->filter.ours, node_gpus, 1);
}

static void add_candidate(gp_eval *eval, gp_venue *venue, const gp_node_gpus *const *models,
                          size_t count, gp_node_access access)
{
    gp_candidate *candidate = GP_NEW(eval->arena, gp_candidate, 1);
    gp_part *parts = GP_NEW(eval->arena, gp_part, count);
    gp_settings *strictest = count > 1 ? GP_NEW(eval->arena, gp_settings, 1) : NULL;
    if (!candidate || !parts)
        return;
    for (size_t i = 0; i < count; i++) {
        parts[i] =
            (gp_part){models[i], gp_model_settings(&venue->subject, models[i], GP_ALL_SETTINGS,
                                                   &venue->settings, eval->arena)};
        candidate->gpus += models[i]->count;
        if (strictest && i == 0)
            *strictest = *parts[i].settings;
        else if (strictest)
            gp_settings_tighten(strictest, parts[i].settings);
    }
    candidate->partition = venue->subject.partition;
    candidate->node = models[0]->node;
    candidate->node_gpus = count == 1 || venue->request->gres_count > 1 ? models[0] : NULL;
    candidate->settings = strictest ? strictest : parts[0].settings;
    candidate->extra = access == GP_EXTRA;
    candidate->parts = parts;
    candidate->part_count = count;
    candidate->venue = venue;
    *eval->end_of_candidates = candidate;
    eval->end_of_candidates = &candidate->next;
}

/* Fills in a node's GPUs of one model for each further ask. Slurm could not tell two of one
 * gres_type apart. */
static bool find_other_models(const gp_eval *eval, const gp_request *request,
                              const gp_node_gpus **models)
{
    const gp_node_type *node = models[0]->node;
    for (size_t i = 1; i < request->gres_count; i++) {
        const gp_node_gpus *node_gpus = node->models, *end = node->models + node->model_count;
        while (node_gpus < end && !gp_name_selects(request->gres[i].name, node_gpus))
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
static void add_node(gp_eval *eval, gp_venue *venue, const gp_node_gpus *const *models,
                     size_t count, gp_node_access access)
{
    const gp_request *request = venue->request;
    const gp_node_gpus *usable[GP_MAX_MODELS_PER_NODE], *each_gres[GP_MAX_GPU_TYPES];
    size_t usable_count = 0;
    for (size_t i = 0; i < count; i++) {
        each_gres[0] = models[i];
        if (!meets_our_terms(eval, models[i]) || !find_other_models(eval, request, each_gres))
            continue;
        usable[usable_count++] = models[i];
        add_candidate(eval, venue, each_gres, request->gres_count, access);
    }
    if (usable_count > 1 && request->gres_count == 1)
        add_candidate(eval, venue, usable, usable_count, access);
}

static void add_candidates(gp_eval *eval, gp_venue *venue)
{
    const gp_node_gpus_list *models = gpus_for(eval, venue->request->gres);
    for (size_t first = 0, end = 0; first < models->count; first = end) {
        const gp_node_type *node = models->items[first]->node;
        while (end < models->count && models->items[end]->node == node)
            end++;
        if (!gp_node_in_partition(node, venue->subject.partition))
            continue;
        gp_node_access access = gp_access_to(eval->policy, &eval->filter, node);
        if (access >= GP_EXTRA)
            add_node(eval, venue, models->items + first, end - first, access);
    }
}

static bool names_no_model(const gp_eval *eval, const gp_request *request)
{
    return !request->gres[0].name && !gp_constraint_has(&eval->filter.ours, GP_TERM_MODEL);
}

/* The default gives way where the user's own constraint or hosts rule it out. */
static bool add_default_model(gp_eval *eval, gp_venue *venue)
{
    const char *model = gp_setting_text(&venue->settings, GP_SET_DEFAULT_MODEL);
    gp_request *typed = model ? GP_NEW(eval->arena, gp_request, 1) : NULL;
    const gp_request *untyped = venue->request;
    gp_candidate **end = eval->end_of_candidates;
    if (!typed)
        return false;
    *typed = *untyped;
    typed->gres[0].name = gp_map_find(&eval->policy->index->gpu_names, gp_span_of(model));
    venue->request = typed;
    add_candidates(eval, venue);
    if (!*end)
        venue->request = untyped;
    return *end;
}

void gp_list_candidates(gp_eval *eval, gp_venue *venue)
{
    bool is_settled = venue->request->job.flags & GP_JOB_SETTLED && !eval->terms.has_moved;
    bool needs_model = names_no_model(eval, venue->request) && !is_settled;
    if (needs_model && add_default_model(eval, venue))
        return;
    if (needs_model && eval->request.gres_count &&
        gp_setting_number(&venue->settings, GP_SET_UNTYPED))
        venue->faults = gp_diagnostic_new(
            eval->arena, (gp_diagnostic){.code = GP_MODEL_REQUIRED,
                                         .subject = venue->subject.partition,
                                         .rule = venue->settings.source[GP_SET_UNTYPED]});
    else
        add_candidates(eval, venue);
}

static bool has_slice(const gp_candidate *candidate)
{
    for (size_t i = 0; i < candidate->part_count; i++)
        if (candidate->parts[i].node_gpus->model->slice)
            return true;
    return false;
}

void gp_drop_slices(gp_eval *eval)
{
    const gp_candidate *whole = eval->candidates;
    if (!whole || !names_no_model(eval, &eval->request))
        return;
    while (whole &&
           (has_slice(whole) || whole->extra || gp_setting_text(whole->settings, GP_SET_DENY)))
        whole = whole->next;
    for (gp_candidate **link = &eval->candidates; whole && *link;) {
        const gp_candidate *candidate = *link;
        if (has_slice(candidate) && !candidate->venue->request->gres[0].name &&
            !gp_is_required(eval->policy, &eval->filter, candidate->node))
            *link = candidate->next;
        else
            link = &(*link)->next;
    }
}

/* The first thing that keeps a job from a node's GPUs of one model, in any partition. False where
 * nothing does. */
static bool find_obstacle(const gp_eval *eval, const gp_request *request,
                          const gp_node_gpus *node_gpus, unsigned *obstacle)
{
    const gp_node_gpus *each_gres[GP_MAX_GPU_TYPES] = {node_gpus};
    const gp_node_filter *filter = &eval->filter;
    if (!meets_our_terms(eval, node_gpus))
        *obstacle = GP_BY_PROPERTY;
    else if (!find_other_models(eval, request, each_gres))
        *obstacle = GP_BY_MODELS;
    else if (!gp_constraint_holds(eval->policy, &filter->constraint, node_gpus, filter->most_nodes))
        *obstacle = GP_BY_CONSTRAINT;
    else if (gp_access_to(eval->policy, filter, node_gpus->node) != GP_WANTED)
        *obstacle = GP_BY_HOSTS;
    else
        return false;
    return true;
}

static void add_new_names(gp_arena *arena, gp_names *list, const gp_names *names)
{
    enum { MOST_NAMED = 16 };
    for (size_t i = 0; i < names->count && list->count < MOST_NAMED; i++)
        if (!gp_names_hold(list, gp_span_of(names->items[i])))
            GP_APPEND(arena, list, names->items[i]);
}

gp_diagnostic *gp_why_no_candidate(gp_eval *eval, const gp_venue *venue)
{
    const gp_node_gpus_list *models = gpus_for(eval, venue->request->gres);
    gp_diagnostic fault = {.code = GP_NO_SUCH_GPU, .subject = venue->subject.partition};
    gp_names elsewhere = {0};
    for (size_t i = 0; i < models->count; i++) {
        const gp_node_type *node = models->items[i]->node;
        unsigned obstacle = GP_BY_HOSTS; /* where a listed host of another type is what fails */
        if (!find_obstacle(eval, venue->request, models->items[i], &obstacle) &&
            !gp_node_in_partition(node, venue->subject.partition))
            add_new_names(eval->arena, &elsewhere, &node->partitions);
        else if (obstacle > fault.variant)
            fault.variant = obstacle;
    }
    gp_text names = gp_text_in(eval->arena);
    for (size_t i = 0; i < elsewhere.count; i++)
        gp_text_add_item(&names, ", ", gp_span_of(elsewhere.items[i]));
    if (elsewhere.count)
        fault = (gp_diagnostic){
            .code = GP_WRONG_PARTITION, .subject = fault.subject, .other = names.bytes};
    return gp_diagnostic_new(eval->arena, fault);
}

const char *gp_type_for(const gp_candidate *where, const gp_request *request, size_t gres)
{
    const char *type = where->parts[gres].node_gpus->gres_type;
    for (size_t i = 1; request->gres_count == 1 && i < where->part_count; i++)
        if (!gp_same_text(type, where->parts[i].node_gpus->gres_type))
            return NULL;
    return type;
}

bool gp_step_repeats(const gp_gres_request *gres, uint32_t flags)
{
    return gres->per[GP_PER_SOCKET] || gres->per[GP_PER_TASK] || gres->per[GP_PER_JOB] ||
           flags & GP_JOB_GPUS_PER_NODE;
}

bool gp_type_is_fixed(const gp_eval *eval, const gp_gres_request *gres)
{
    uint32_t flags = eval->request.job.flags;
    if (gres->type.length && flags & GP_JOB_SETTLED)
        return gp_map_find(&eval->policy->index->gres_types, gres->type);
    if (!gres->type.length || !(flags & GP_JOB_INTERACTIVE) || flags & GP_JOB_DETACHED)
        return false;
    return gp_step_repeats(gres, flags) ||
           (flags & GP_JOB_SRUN && !eval->site->quirks.srun_takes_job_gres);
}
