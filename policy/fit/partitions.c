/* The partitions that a job could run in: its own, those that rules route it to, or the default. */
#include "eval.h"

#include "policy/request/diagnostic.h"

void gp_venue_read_settings(gp_venue *venue, uint32_t wanted)
{
    gp_apply_rules(&venue->subject, wanted, &venue->settings);
    venue->mode = (gp_mode)gp_setting_number(&venue->settings, GP_SET_MODE);
}

static gp_venue *new_venue(gp_eval *eval, const char *partition)
{
    gp_venue *venue = GP_NEW(eval->arena, gp_venue, 1);
    if (!venue)
        return NULL;
    venue->subject = (gp_subject){.sender = &eval->sender, .partition = partition};
    venue->request = &eval->request;
    if (eval->request.gres_count)
        gp_venue_read_settings(venue, GP_ALL_SETTINGS);
    return venue;
}

/* The link that holds this partition's venue, or the empty one at the end. */
static gp_venue **link_for(gp_eval *eval, gp_span partition)
{
    gp_venue **link = &eval->venues;
    while (*link && !gp_span_is(partition, (*link)->subject.partition))
        link = &(*link)->next;
    return link;
}

static gp_diagnostic *list_named(gp_eval *eval, gp_span names)
{
    size_t count = 0;
    for (gp_span name; gp_span_next(&names, ',', &name);) {
        gp_venue **link = link_for(eval, name);
        if (*link)
            continue;
        if (++count > GP_MAX_PARTITIONS) {
            eval->venues = new_venue(eval, NULL);
            return gp_bad_request(eval->arena, GP_OVER_MANY, gp_span_of("partitions"));
        }
        const char *copy = gp_arena_copy(eval->arena, name.start, name.length);
        *link = copy ? new_venue(eval, copy) : NULL;
    }
    return NULL;
}

static bool routes_to(gp_eval *eval, const char *partition)
{
    gp_subject subject = {.sender = &eval->sender, .partition = partition};
    gp_settings settings = {0};
    gp_apply_rules(&subject, 1U << GP_SET_ROUTE, &settings);
    return gp_setting_number(&settings, GP_SET_ROUTE);
}

/*
 * A partition that only audits moves no job, so it cannot stand in for a default that enforces.
 * The default comes last, for the job that fits no route.
 */
static void list_routes(gp_eval *eval, gp_venue *fallback)
{
    const gp_names *known = &eval->policy->index->partitions;
    gp_venue **end = &eval->venues;
    bool default_is_routed = false;
    for (size_t i = 0; i < known->count; i++) {
        gp_venue *venue =
            routes_to(eval, known->items[i]) ? new_venue(eval, known->items[i]) : NULL;
        if (!venue || (!gp_mode_edits(venue->mode) && gp_mode_edits(fallback->mode)))
            continue;
        venue->routed = true;
        default_is_routed |= gp_same_text(known->items[i], fallback->subject.partition);
        *end = venue;
        end = &venue->next;
    }
    bool has_routes = end != &eval->venues;
    *end = default_is_routed || (has_routes && !fallback->subject.partition) ? NULL : fallback;
}

gp_diagnostic *gp_list_venues(gp_eval *eval)
{
    const gp_job *job = &eval->request.job;
    gp_diagnostic *fault = list_named(eval, gp_span_of(job->partition));
    if (eval->venues)
        return fault;
    eval->venues = new_venue(eval, eval->site->default_partition);
    /* A reservation has its own nodes, which a route could miss. */
    if (eval->venues && eval->request.gres_count && gp_is_empty(job->reservation) &&
        eval->policy->index->rules.all_settings & 1U << GP_SET_ROUTE)
        list_routes(eval, eval->venues);
    return NULL;
}

static bool is_better(const gp_venue *venue, const gp_venue *than)
{
    if (!than->faults || !venue->faults)
        return than->faults;
    if (than->mode != GP_MODE_ENFORCE || venue->mode != GP_MODE_ENFORCE) {
        bool lets_in = venue->mode != GP_MODE_ENFORCE;
        return lets_in && (than->mode == GP_MODE_ENFORCE || (venue->nearest && !than->nearest));
    }
    return venue->nearest && (!than->nearest || gp_is_nearer(venue->faults, than->faults));
}

gp_venue *gp_lead_venue(const gp_eval *eval)
{
    gp_venue *lead = eval->venues;
    for (gp_venue *venue = lead; venue; venue = venue->next)
        if (is_better(venue, lead))
            lead = venue;
    return lead;
}
