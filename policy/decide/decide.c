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

static void hear_gpuless(gp_eval *eval)
{
    const gp_policy *policy = eval->policy;
    eval->filter.most_nodes = gp_most_nodes(&eval->request);
    /* A list that we cannot read is Slurm's to refuse. */
    if (policy->index->rules.hardware_settings & 1U << GP_SET_WITHOUT_GPU)
        gp_node_filter_read_hosts(policy, &eval->request.job, eval->arena, &eval->filter);
    for (gp_venue *venue = eval->venues; venue; venue = venue->next)
        gp_hear_gpuless(eval, venue);
}

static bool is_heard_on_gpus(const gp_venue *venue)
{
    return venue->request->gres_count && venue->mode != GP_MODE_OFF && !venue->faults;
}

static void hear_on_gpus(gp_eval *eval)
{
    gp_venue *first = eval->venues;
    while (first && !is_heard_on_gpus(first))
        first = first->next;
    if (!first)
        return;
    gp_diagnostic *faults =
        gp_node_filter_read(eval->policy, &eval->request.job, gp_most_nodes(first->request),
                            eval->arena, &eval->filter);
    for (gp_venue *venue = first; venue && !eval->arena->failed; venue = venue->next)
        if (is_heard_on_gpus(venue) && !(venue->faults = faults))
            gp_list_candidates(eval, venue);
    gp_drop_slices(eval);
    for (gp_venue *venue = first; venue; venue = venue->next)
        if (is_heard_on_gpus(venue))
            gp_assess_venue(eval, venue);
}

static void hear(gp_eval *eval, const gp_job *job)
{
    gp_diagnostic *faults = gp_request_read(eval->policy, job, eval->arena, &eval->request);
    gp_diagnostic *too_many = gp_list_venues(eval);
    faults = faults ? faults : too_many;
    if (!faults && !eval->request.gres_count)
        hear_gpuless(eval);
    for (gp_venue *venue = eval->venues; faults && venue; venue = venue->next) {
        gp_venue_read_settings(venue, GP_ALL_SETTINGS);
        venue->faults = faults;
    }
    hear_on_gpus(eval);
    for (gp_venue *venue = eval->venues; venue; venue = venue->next)
        if (venue->mode == GP_MODE_OFF)
            *venue = (gp_venue){venue->next, venue->subject, venue->settings,
                                venue->mode, &eval->request, .routed = venue->routed};
}

/* Whether the job could go to this partition alone just as it is. */
static bool takes_as_it_is(const gp_eval *eval, const gp_venue *venue, const gp_venue *lead)
{
    gp_job job = eval->request.job;
    gp_decision alone;
    if (venue->faults && (!lead->faults || venue->mode == GP_MODE_ENFORCE))
        return false;
    job.partition = venue->subject.partition;
    gp_decide_on(eval->policy, eval->site, &job, eval->terms, eval->arena, &alone);
    return !gp_decision_refuses(&alone) && gp_job_same(&job, &alone.edited);
}

/*
 * A partition that only audits takes the job as it came, so the job keeps only those others that
 * would too. Where that drops any, the drop is the decision, and is enforced.
 */
static void guard_enforcing_venues(gp_eval *eval, const gp_venue *lead, gp_decision *decision)
{
    bool drops = false;
    for (gp_venue *venue = eval->venues; venue; venue = venue->next) {
        venue->kept = !gp_mode_edits(venue->mode) || takes_as_it_is(eval, venue, lead);
        drops |= !venue->kept;
    }
    if (!drops)
        return;
    decision->mode = GP_MODE_ENFORCE;
    decision->edited = decision->asked;
    decision->faults = decision->notices = NULL;
}

/* A partition that only audits would take the job as it came, so it stays if the job does. */
static void keep_passive_venues(gp_eval *eval, const gp_decision *decision)
{
    for (gp_venue *venue = eval->venues; venue; venue = venue->next)
        if (!gp_mode_edits(venue->mode) && !gp_is_empty(decision->asked.partition))
            venue->kept |= gp_job_same(&decision->asked, &decision->edited);
}

static void write_partitions(gp_eval *eval, const gp_venue *lead, gp_decision *decision)
{
    bool is_named = !gp_is_empty(decision->asked.partition), drops = false;
    for (const gp_venue *venue = eval->venues; venue; venue = venue->next)
        drops |= !venue->kept && (is_named || venue->routed);
    if (!drops && !lead->routed)
        return;
    gp_text names = gp_text_in(eval->arena);
    for (const gp_venue *venue = eval->venues; venue; venue = venue->next)
        if (venue->kept)
            gp_text_add_item(&names, ",", gp_span_of(venue->subject.partition));
    bool moves = is_named || !gp_same_text(names.bytes, eval->site->default_partition);
    if (!names.length || !(drops || moves))
        return;
    decision->edited.partition = names.bytes;
    if (moves)
        gp_diagnostic_add(
            eval->arena, &decision->notices,
            (gp_diagnostic){.code = GP_MOVED, .variant = lead->routed, .other = names.bytes});
}

static void plan(gp_eval *eval, gp_venue *lead, gp_decision *decision)
{
    if (lead->nearest)
        gp_plan_job(eval, lead, decision);
    else if (!lead->request->gres_count)
        decision->edited = gp_plan_gpuless(eval, lead);
    else /* There is nothing to edit for, so all stay that let the job in. */
        for (gp_venue *venue = eval->venues; venue; venue = venue->next)
            venue->kept = venue->mode != GP_MODE_ENFORCE && venue->routed == lead->routed;
    if (gp_mode_edits(lead->mode))
        keep_passive_venues(eval, decision);
    else if (!gp_is_empty(decision->asked.partition))
        guard_enforcing_venues(eval, lead, decision);
    write_partitions(eval, lead, decision);
}

/* Without the sender's names we cannot know the rules, which matters only if they might bind. */
static void wait_for_names(const gp_eval *eval, gp_decision *decision)
{
    uint32_t personal = eval->policy->index->rules.personal_settings;
    if (!gp_sender_is_unknown(&eval->sender) ||
        (decision->mode != GP_MODE_ENFORCE && !(personal & 1U << GP_SET_MODE)))
        return;
    decision->mode = GP_MODE_ENFORCE;
    decision->nearest = NULL;
    decision->faults = gp_diagnostic_new(eval->arena, (gp_diagnostic){.code = GP_TRY_AGAIN});
}

static void conclude(gp_eval *eval, gp_venue *lead, gp_decision *decision)
{
    decision->mode = lead->mode;
    decision->wants_gpu = lead->request->gres_count;
    decision->quiet = gp_setting_number(&lead->settings, GP_SET_NOTICES);
    decision->candidates = eval->candidates;
    decision->faults = lead->faults;
    decision->nearest = lead->faults ? lead->nearest : NULL;
    decision->site_message = gp_setting_text(
        decision->nearest ? decision->nearest->settings : &lead->settings, GP_SET_MESSAGE);
    if (lead->faults && lead->faults->code == GP_WRONG_PARTITION)
        decision->faults = gp_why_no_candidate(eval, lead);
    if (!gp_decision_refuses(decision))
        plan(eval, lead, decision);
    wait_for_names(eval, decision);
    if (!gp_decision_refuses(decision))
        return;
    decision->edited = decision->asked;
    decision->notices = NULL;
    for (gp_candidate *each = eval->candidates; each; each = each->next)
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
    gp_eval *eval = GP_NEW(arena, gp_eval, 1);
    if (!eval)
        return;
    eval->policy = policy;
    eval->site = site;
    eval->arena = arena;
    eval->terms = terms;
    eval->sender = (gp_sender){.policy = policy, .site = site, .job = &eval->request.job};
    eval->end_of_candidates = &eval->candidates;
    hear(eval, job);
    gp_venue *lead = gp_lead_venue(eval);
    if (lead && !arena->failed)
        conclude(eval, lead, decision);
}

void gp_decide(const gp_policy *policy, const gp_site *site, const gp_job *job, gp_arena *arena,
               gp_decision *decision)
{
    gp_decide_on(policy, site, job, (gp_terms){0}, arena, decision);
}
