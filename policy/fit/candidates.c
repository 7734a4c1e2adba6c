/* Lists the node types that Slurm could give a job in one partition, or says why there is none. */
#include "eval.h"

#include "policy/request/diagnostic.h"

static const gp_slots *slots_for(const gp_hearing *hearing, const gp_ask *ask)
{
    return ask->name ? &ask->name->slots : &hearing->policy->index->slots;
}

static bool meets_our_terms(const gp_hearing *hearing, const gp_slot *slot)
{
    return gp_constraint_holds(hearing->policy, &hearing->wishes.ours, slot, 1);
}

static void add_candidate(gp_hearing *hearing, gp_venue *venue, const gp_slot *const *slots,
                          size_t count, gp_welcome welcome)
{
    gp_candidate *candidate = GP_NEW(hearing->arena, gp_candidate, 1);
    gp_part *parts = GP_NEW(hearing->arena, gp_part, count);
    gp_settings *strictest = count > 1 ? GP_NEW(hearing->arena, gp_settings, 1) : NULL;
    if (!candidate || !parts)
        return;
    for (size_t i = 0; i < count; i++) {
        parts[i] = (gp_part){slots[i], gp_slot_settings(&venue->subject, slots[i], GP_ALL_SETTINGS,
                                                        &venue->settings, hearing->arena)};
        candidate->gpus += slots[i]->count;
        if (strictest && i == 0)
            *strictest = *parts[i].settings;
        else if (strictest)
            gp_settings_tighten(strictest, parts[i].settings);
    }
    candidate->partition = venue->subject.partition;
    candidate->node = slots[0]->node;
    candidate->slot = count == 1 || venue->request->ask_count > 1 ? slots[0] : NULL;
    candidate->settings = strictest ? strictest : parts[0].settings;
    candidate->extra = welcome == GP_EXTRA;
    candidate->parts = parts;
    candidate->part_count = count;
    candidate->venue = venue;
    *hearing->end_of_candidates = candidate;
    hearing->end_of_candidates = &candidate->next;
}

/* Fills in a slot for each further ask. Slurm could not tell two of one gres_type apart. */
static bool find_other_slots(const gp_hearing *hearing, const gp_request *request,
                             const gp_slot **slots)
{
    const gp_node_type *node = slots[0]->node;
    for (size_t i = 1; i < request->ask_count; i++) {
        const gp_slot *slot = node->slots, *end = node->slots + node->slot_count;
        while (slot < end && !gp_name_selects(request->asks[i].name, slot))
            slot++;
        if (slot == end || !meets_our_terms(hearing, slot))
            return false;
        for (size_t j = 0; j < i; j++)
            if (gp_same_text(slots[j]->gres_type, slot->gres_type))
                return false;
        slots[i] = slot;
    }
    return true;
}

/* One request may take any of several slots of a node, or any mix of them. */
static void add_node(gp_hearing *hearing, gp_venue *venue, const gp_slot *const *slots,
                     size_t count, gp_welcome welcome)
{
    const gp_request *request = venue->request;
    const gp_slot *usable[GP_MAX_MODELS_PER_NODE], *each_ask[GP_MAX_ASKS];
    size_t usable_count = 0;
    for (size_t i = 0; i < count; i++) {
        each_ask[0] = slots[i];
        if (!meets_our_terms(hearing, slots[i]) || !find_other_slots(hearing, request, each_ask))
            continue;
        usable[usable_count++] = slots[i];
        add_candidate(hearing, venue, each_ask, request->ask_count, welcome);
    }
    if (usable_count > 1 && request->ask_count == 1)
        add_candidate(hearing, venue, usable, usable_count, welcome);
}

static void add_candidates(gp_hearing *hearing, gp_venue *venue)
{
    const gp_slots *slots = slots_for(hearing, venue->request->asks);
    for (size_t first = 0, end = 0; first < slots->count; first = end) {
        const gp_node_type *node = slots->items[first]->node;
        while (end < slots->count && slots->items[end]->node == node)
            end++;
        if (!gp_node_in_partition(node, venue->subject.partition))
            continue;
        gp_welcome welcome = gp_welcome_of(hearing->policy, &hearing->wishes, node);
        if (welcome >= GP_EXTRA)
            add_node(hearing, venue, slots->items + first, end - first, welcome);
    }
}

static bool names_no_model(const gp_hearing *hearing, const gp_request *request)
{
    return !request->asks[0].name && !gp_constraint_has(&hearing->wishes.ours, GP_TERM_MODEL);
}

/* The default gives way where the user's own constraint or hosts rule it out. */
static bool add_default_model(gp_hearing *hearing, gp_venue *venue)
{
    const char *model = gp_setting_text(&venue->settings, GP_SET_DEFAULT_MODEL);
    gp_request *typed = model ? GP_NEW(hearing->arena, gp_request, 1) : NULL;
    const gp_request *untyped = venue->request;
    gp_candidate **end = hearing->end_of_candidates;
    if (!typed)
        return false;
    *typed = *untyped;
    typed->asks[0].name = gp_map_find(&hearing->policy->index->gpu_names, gp_span_of(model));
    venue->request = typed;
    add_candidates(hearing, venue);
    if (!*end)
        venue->request = untyped;
    return *end;
}

void gp_list_candidates(gp_hearing *hearing, gp_venue *venue)
{
    bool is_settled = venue->request->job.flags & GP_JOB_SETTLED && !hearing->terms.has_moved;
    bool needs_model = names_no_model(hearing, venue->request) && !is_settled;
    if (needs_model && add_default_model(hearing, venue))
        return;
    if (needs_model && hearing->request.ask_count &&
        gp_setting_number(&venue->settings, GP_SET_UNTYPED))
        venue->faults = gp_remark_new(hearing->arena,
                                      (gp_remark){.code = GP_MODEL_REQUIRED,
                                                  .subject = venue->subject.partition,
                                                  .rule = venue->settings.source[GP_SET_UNTYPED]});
    else
        add_candidates(hearing, venue);
}

static bool has_slice(const gp_candidate *candidate)
{
    for (size_t i = 0; i < candidate->part_count; i++)
        if (candidate->parts[i].slot->model->slice)
            return true;
    return false;
}

void gp_drop_slices(gp_hearing *hearing)
{
    const gp_candidate *whole = hearing->candidates;
    if (!whole || !names_no_model(hearing, &hearing->request))
        return;
    while (whole &&
           (has_slice(whole) || whole->extra || gp_setting_text(whole->settings, GP_SET_DENY)))
        whole = whole->next;
    for (gp_candidate **link = &hearing->candidates; whole && *link;) {
        const gp_candidate *candidate = *link;
        if (has_slice(candidate) && !candidate->venue->request->asks[0].name &&
            !gp_is_required(hearing->policy, &hearing->wishes, candidate->node))
            *link = candidate->next;
        else
            link = &(*link)->next;
    }
}

/* The first thing that keeps a job from a slot, in any partition. False where nothing does. */
static bool find_obstacle(const gp_hearing *hearing, const gp_request *request, const gp_slot *slot,
                          unsigned *obstacle)
{
    const gp_slot *each_ask[GP_MAX_ASKS] = {slot};
    const gp_wishes *wishes = &hearing->wishes;
    if (!meets_our_terms(hearing, slot))
        *obstacle = GP_BY_PROPERTY;
    else if (!find_other_slots(hearing, request, each_ask))
        *obstacle = GP_BY_MODELS;
    else if (!gp_constraint_holds(hearing->policy, &wishes->constraint, slot, wishes->most_nodes))
        *obstacle = GP_BY_CONSTRAINT;
    else if (gp_welcome_of(hearing->policy, wishes, slot->node) != GP_WANTED)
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

gp_remark *gp_why_no_candidate(gp_hearing *hearing, const gp_venue *venue)
{
    const gp_slots *slots = slots_for(hearing, venue->request->asks);
    gp_remark fault = {.code = GP_NO_SUCH_GPU, .subject = venue->subject.partition};
    gp_names elsewhere = {0};
    for (size_t i = 0; i < slots->count; i++) {
        const gp_node_type *node = slots->items[i]->node;
        unsigned obstacle = GP_BY_HOSTS; /* where a listed host of another type is what fails */
        if (!find_obstacle(hearing, venue->request, slots->items[i], &obstacle) &&
            !gp_node_in_partition(node, venue->subject.partition))
            add_new_names(hearing->arena, &elsewhere, &node->partitions);
        else if (obstacle > fault.variant)
            fault.variant = obstacle;
    }
    gp_text names = gp_text_in(hearing->arena);
    for (size_t i = 0; i < elsewhere.count; i++)
        gp_text_add_item(&names, ", ", gp_span_of(elsewhere.items[i]));
    if (elsewhere.count)
        fault =
            (gp_remark){.code = GP_WRONG_PARTITION, .subject = fault.subject, .other = names.bytes};
    return gp_remark_new(hearing->arena, fault);
}

const char *gp_type_for(const gp_candidate *where, const gp_request *request, size_t ask)
{
    const char *type = where->parts[ask].slot->gres_type;
    for (size_t i = 1; request->ask_count == 1 && i < where->part_count; i++)
        if (!gp_same_text(type, where->parts[i].slot->gres_type))
            return NULL;
    return type;
}

bool gp_step_repeats(const gp_ask *ask, uint32_t flags)
{
    return ask->per[GP_PER_SOCKET] || ask->per[GP_PER_TASK] || ask->per[GP_PER_JOB] ||
           flags & GP_JOB_GPUS_PER_NODE;
}

bool gp_type_is_fixed(const gp_hearing *hearing, const gp_ask *ask)
{
    uint32_t flags = hearing->request.job.flags;
    if (ask->type.length && flags & GP_JOB_SETTLED)
        return gp_map_find(&hearing->policy->index->gres_types, ask->type);
    if (!ask->type.length || !(flags & GP_JOB_INTERACTIVE) || flags & GP_JOB_DETACHED)
        return false;
    return gp_step_repeats(ask, flags) ||
           (flags & GP_JOB_SRUN && !hearing->site->dialect.srun_takes_job_gres);
}
