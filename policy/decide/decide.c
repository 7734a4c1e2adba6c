/* A decision from end to end: hear the job in each partition, take the lead, and plan its edits. */
#include "decide.h"

#include "policy/edit/plan.h"
#include "policy/fit/allocation.h"
#include "policy/request/diagnostic.h"

bool gp_policy_concerns(const gp_policy *policy, const gp_job *job)
{
    return policy->index->rules.all_settings & 1U << GP_SET_WITHOUT_GPU || gp_job_mentions_gpu(job);
}

bool gp_decision_refuses(const gp_decision *decision)
{
    return decision->faults && decision->mode == GP_MODE_ENFORCE;
}

bool gp_decision_edits(const gp_decision *decision)
{
    return gp_mode_edits(decision->mode) && !gp_decision_refuses(decision);
}

const char *gp_decision_verdict(const gp_decision *decision)
{
    if (!decision->faults)
        return "accept";
    if (decision->mode == GP_MODE_ENFORCE)
        return "refuse";
    return decision->mode == GP_MODE_WARN ? "warn" : "audit";
}

static void hear_gpuless(gp_hearing *hearing)
{
    const gp_policy *policy = hearing->policy;
    hearing->wishes.most_nodes = gp_most_nodes(&hearing->request);
    /* A list that we cannot read is Slurm's to refuse. */
    if (policy->index->rules.hardware_settings & 1U << GP_SET_WITHOUT_GPU)
        gp_wishes_read_hosts(policy, &hearing->request.job, hearing->arena, &hearing->wishes);
    for (gp_venue *venue = hearing->venues; venue; venue = venue->next)
        gp_hear_gpuless(hearing, venue);
}

static bool is_heard_on_gpus(const gp_venue *venue)
{
    return venue->request->ask_count && venue->mode != GP_MODE_OFF && !venue->faults;
}

static void hear_on_gpus(gp_hearing *hearing)
{
    gp_venue *first = hearing->venues;
    while (first && !is_heard_on_gpus(first))
        first = first->next;
    if (!first)
        return;
    gp_remark *faults =
        gp_wishes_read(hearing->policy, &hearing->request.job, gp_most_nodes(first->request),
                       hearing->arena, &hearing->wishes);
    for (gp_venue *venue = first; venue && !hearing->arena->failed; venue = venue->next)
        if (is_heard_on_gpus(venue) && !(venue->faults = faults))
            gp_list_candidates(hearing, venue);
    gp_drop_slices(hearing);
    for (gp_venue *venue = first; venue; venue = venue->next)
        if (is_heard_on_gpus(venue))
            gp_assess_venue(hearing, venue);
}

static void hear(gp_hearing *hearing, const gp_job *job)
{
    gp_remark *faults = gp_request_read(hearing->policy, job, hearing->arena, &hearing->request);
    gp_remark *too_many = gp_list_venues(hearing);
    faults = faults ? faults : too_many;
    if (!faults && !hearing->request.ask_count)
        hear_gpuless(hearing);
    for (gp_venue *venue = hearing->venues; faults && venue; venue = venue->next) {
        gp_venue_read_settings(venue, GP_ALL_SETTINGS);
        venue->faults = faults;
    }
    hear_on_gpus(hearing);
    for (gp_venue *venue = hearing->venues; venue; venue = venue->next)
        if (venue->mode == GP_MODE_OFF)
            *venue = (gp_venue){venue->next, venue->subject,    venue->settings,
                                venue->mode, &hearing->request, .routed = venue->routed};
}

/* Whether the job could go to this partition alone just as it is. */
static bool takes_as_it_is(const gp_hearing *hearing, const gp_venue *venue, const gp_venue *lead)
{
    gp_job job = hearing->request.job;
    gp_decision alone;
    if (venue->faults && (!lead->faults || venue->mode == GP_MODE_ENFORCE))
        return false;
    job.partition = venue->subject.partition;
    gp_decide_on(hearing->policy, hearing->site, &job, hearing->terms, hearing->arena, &alone);
    return !gp_decision_refuses(&alone) && gp_job_same(&job, &alone.edited);
}

/*
 * A partition that only audits takes the job as it came, so the job keeps only those others that
 * would too. Where that drops any, the drop is the decision, and is enforced.
 */
static void guard_enforcing_venues(gp_hearing *hearing, const gp_venue *lead, gp_decision *decision)
{
    bool drops = false;
    for (gp_venue *venue = hearing->venues; venue; venue = venue->next) {
        venue->kept = !gp_mode_edits(venue->mode) || takes_as_it_is(hearing, venue, lead);
        drops |= !venue->kept;
    }
    if (!drops)
        return;
    decision->mode = GP_MODE_ENFORCE;
    decision->edited = decision->asked;
    decision->faults = decision->notices = NULL;
}

/* A partition that only audits would take the job as it came, so it stays if the job does. */
static void keep_passive_venues(gp_hearing *hearing, const gp_decision *decision)
{
    for (gp_venue *venue = hearing->venues; venue; venue = venue->next)
        if (!gp_mode_edits(venue->mode) && !gp_is_empty(decision->asked.partition))
            venue->kept |= gp_job_same(&decision->asked, &decision->edited);
}

static void write_partitions(gp_hearing *hearing, const gp_venue *lead, gp_decision *decision)
{
    bool is_named = !gp_is_empty(decision->asked.partition), drops = false;
    for (const gp_venue *venue = hearing->venues; venue; venue = venue->next)
        drops |= !venue->kept && (is_named || venue->routed);
    if (!drops && !lead->routed)
        return;
    gp_text names = gp_text_in(hearing->arena);
    for (const gp_venue *venue = hearing->venues; venue; venue = venue->next)
        if (venue->kept)
            gp_text_add_item(&names, ",", gp_span_of(venue->subject.partition));
    bool moves = is_named || !gp_same_text(names.bytes, hearing->site->default_partition);
    if (!names.length || !(drops || moves))
        return;
    decision->edited.partition = names.bytes;
    if (moves)
        gp_remark_add(hearing->arena, &decision->notices,
                      (gp_remark){.code = GP_MOVED, .variant = lead->routed, .other = names.bytes});
}

static void plan(gp_hearing *hearing, gp_venue *lead, gp_decision *decision)
{
    if (lead->nearest)
        gp_plan_job(hearing, lead, decision);
    else if (!lead->request->ask_count)
        decision->edited = gp_plan_gpuless(hearing, lead);
    else /* There is nothing to edit for, so all stay that let the job in. */
        for (gp_venue *venue = hearing->venues; venue; venue = venue->next)
            venue->kept = venue->mode != GP_MODE_ENFORCE && venue->routed == lead->routed;
    if (gp_mode_edits(lead->mode))
        keep_passive_venues(hearing, decision);
    else if (!gp_is_empty(decision->asked.partition))
        guard_enforcing_venues(hearing, lead, decision);
    write_partitions(hearing, lead, decision);
}

/* Without the sender's names we cannot know the rules, which matters only if they might bind. */
static void wait_for_names(const gp_hearing *hearing, gp_decision *decision)
{
    uint32_t personal = hearing->policy->index->rules.personal_settings;
    if (!gp_sender_is_unknown(&hearing->sender) ||
        (decision->mode != GP_MODE_ENFORCE && !(personal & 1U << GP_SET_MODE)))
        return;
    decision->mode = GP_MODE_ENFORCE;
    decision->nearest = NULL;
    decision->faults = gp_remark_new(hearing->arena, (gp_remark){.code = GP_TRY_AGAIN});
}

static void conclude(gp_hearing *hearing, gp_venue *lead, gp_decision *decision)
{
    decision->mode = lead->mode;
    decision->wants_gpu = lead->request->ask_count;
    decision->quiet = gp_setting_number(&lead->settings, GP_SET_NOTICES);
    decision->candidates = hearing->candidates;
    decision->faults = lead->faults;
    decision->nearest = lead->faults ? lead->nearest : NULL;
    decision->site_message = gp_setting_text(
        decision->nearest ? decision->nearest->settings : &lead->settings, GP_SET_MESSAGE);
    if (lead->faults && lead->faults->code == GP_WRONG_PARTITION)
        decision->faults = gp_why_no_candidate(hearing, lead);
    if (!gp_decision_refuses(decision))
        plan(hearing, lead, decision);
    wait_for_names(hearing, decision);
    if (!gp_decision_refuses(decision))
        return;
    decision->edited = decision->asked;
    decision->notices = NULL;
    for (gp_candidate *each = hearing->candidates; each; each = each->next)
        each->kept = false;
}

gp_decision gp_decision_of(const gp_policy *policy, const gp_site *site, const gp_job *job,
                           gp_arena *arena)
{
    return (gp_decision){
        .policy = policy, .site = site, .arena = arena, .asked = *job, .edited = *job};
}

void gp_decide_single(const gp_policy *policy, const gp_site *site, const gp_job *job,
                      gp_terms terms, gp_arena *arena, gp_decision *decision)
{
    *decision = gp_decision_of(policy, site, job, arena);
    gp_hearing *hearing = GP_NEW(arena, gp_hearing, 1);
    if (!hearing)
        return;
    hearing->policy = policy;
    hearing->site = site;
    hearing->arena = arena;
    hearing->terms = terms;
    hearing->sender = (gp_sender){.policy = policy, .site = site, .job = &hearing->request.job};
    hearing->end_of_candidates = &hearing->candidates;
    hear(hearing, job);
    gp_venue *lead = gp_lead_venue(hearing);
    if (lead && !arena->failed)
        conclude(hearing, lead, decision);
}

void gp_decide(const gp_policy *policy, const gp_site *site, const gp_job *job, gp_arena *arena,
               gp_decision *decision)
{
    gp_decide_on(policy, site, job, (gp_terms){0}, arena, decision);
}
