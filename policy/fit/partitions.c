/* The partitions that a job could run in: its own, those that rules route it to, or the default. */
#include "eval.h"

#include "policy/request/diagnostic.h"

void gp_venue_read_settings(gp_venue *venue, uint32_t wanted)
{
    gp_apply_rules(&venue->subject, wanted, &venue->settings);
    venue->mode = (gp_mode)gp_setting_number(&venue->settings, GP_SET_MODE);
}

static gp_venue *new_venue(gp_hearing *hearing, const char *partition)
{
    gp_venue *venue = GP_NEW(hearing->arena, gp_venue, 1);
    if (!venue)
        return NULL;
    venue->subject = (gp_subject){.sender = &hearing->sender, .partition = partition};
    venue->request = &hearing->request;
    if (hearing->request.ask_count)
        gp_venue_read_settings(venue, GP_ALL_SETTINGS);
    return venue;
}

/* The link that holds this partition's venue, or the empty one at the end. */
static gp_venue **link_for(gp_hearing *hearing, gp_span partition)
{
    gp_venue **link = &hearing->venues;
    while (*link && !gp_span_is(partition, (*link)->subject.partition))
        link = &(*link)->next;
    return link;
}

static gp_remark *list_named(gp_hearing *hearing, gp_span names)
{
    size_t count = 0;
    for (gp_span name; gp_span_next(&names, ',', &name);) {
        gp_venue **link = link_for(hearing, name);
        if (*link)
            continue;
        if (++count > GP_MAX_PARTITIONS) {
            hearing->venues = new_venue(hearing, NULL);
            return gp_bad_request(hearing->arena, GP_OVER_MANY, gp_span_of("partitions"));
        }
        const char *copy = gp_arena_copy(hearing->arena, name.start, name.length);
        *link = copy ? new_venue(hearing, copy) : NULL;
    }
    return NULL;
}

static bool routes_to(gp_hearing *hearing, const char *partition)
{
    gp_subject subject = {.sender = &hearing->sender, .partition = partition};
    gp_settings settings = {0};
    gp_apply_rules(&subject, 1U << GP_SET_ROUTE, &settings);
    return gp_setting_number(&settings, GP_SET_ROUTE);
}

/*
 * A partition that only audits moves no job, so it cannot stand in for a default that enforces.
 * The default comes last, for the job that fits no route.
 */
static void list_routes(gp_hearing *hearing, gp_venue *fallback)
{
    const gp_names *known = &hearing->policy->index->partitions;
    gp_venue **end = &hearing->venues;
    bool default_is_routed = false;
    for (size_t i = 0; i < known->count; i++) {
        gp_venue *venue =
            routes_to(hearing, known->items[i]) ? new_venue(hearing, known->items[i]) : NULL;
        if (!venue || (!gp_mode_edits(venue->mode) && gp_mode_edits(fallback->mode)))
            continue;
        venue->routed = true;
        default_is_routed |= gp_same_text(known->items[i], fallback->subject.partition);
        *end = venue;
        end = &venue->next;
    }
    bool has_routes = end != &hearing->venues;
    *end = default_is_routed || (has_routes && !fallback->subject.partition) ? NULL : fallback;
}

gp_remark *gp_list_venues(gp_hearing *hearing)
{
    const gp_job *job = &hearing->request.job;
    gp_remark *fault = list_named(hearing, gp_span_of(job->partition));
    if (hearing->venues)
        return fault;
    hearing->venues = new_venue(hearing, hearing->site->default_partition);
    /* A reservation has its own nodes, which a route could miss. */
    if (hearing->venues && hearing->request.ask_count && gp_is_empty(job->reservation) &&
        hearing->policy->index->rules.all_settings & 1U << GP_SET_ROUTE)
        list_routes(hearing, hearing->venues);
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

gp_venue *gp_lead_venue(const gp_hearing *hearing)
{
    gp_venue *lead = hearing->venues;
    for (gp_venue *venue = lead; venue; venue = venue->next)
        if (is_better(venue, lead))
            lead = venue;
    return lead;
}
