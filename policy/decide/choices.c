/*
 * A job may list several QOS or reservations, and Slurm picks one later. The job is judged under
 * each, and so must come out of them all with one set of edits.
 */
#include "layers.h"

#include <string.h>

typedef struct {
    const char *qos, *reservation;
} choice;

typedef struct {
    const gp_policy *policy;
    const gp_site *site;
    gp_pass pass;
    gp_arena *arena;
    choice items[GP_MAX_CHOICES];
    size_t count;
} choices;

static bool is_judged_list(const gp_policy *policy, const char *text, gp_match key)
{
    return text && policy->index->rules.all_matches & 1U << key && strchr(text, ',');
}

static gp_names split(const gp_policy *policy, const char *text, gp_match key, gp_arena *arena)
{
    gp_names names = {0};
    gp_span rest = gp_span_of(is_judged_list(policy, text, key) ? text : NULL);
    for (gp_span name; names.count <= GP_MAX_CHOICES && gp_span_next(&rest, ',', &name);)
        GP_APPEND(arena, &names, gp_arena_copy(arena, name.start, name.length));
    if (!names.count)
        GP_APPEND(arena, &names, text);
    return names;
}

static void decide_under(const choices *all, size_t index, gp_job job, gp_decision *decision)
{
    const choice *chosen = &all->items[index % all->count];
    const gp_job whole = job;
    job.qos = chosen->qos;
    job.reservation = chosen->reservation;
    *decision = gp_run_stages(all->policy, all->site, &job, all->pass, all->arena);
    decision->asked = whole;
    decision->edited.qos = whole.qos;
    decision->edited.reservation = whole.reservation;
}

/* Passes the edited job on through the others, and then through all again to see that it holds. */
static bool pass_round(const choices *all, size_t first, gp_decision *decision)
{
    for (size_t turn = 1; turn < 2 * all->count; turn++) {
        gp_job job = gp_decision_edits(decision) ? decision->edited : decision->asked;
        gp_decision next;
        choices again = *all;
        again.pass.is_settled |= gp_decision_edits(decision);
        decide_under(&again, first + turn, job, &next);
        next.asked = decision->asked;
        if (gp_decision_refuses(&next) ||
            (!gp_decision_edits(decision) && gp_decision_edits(&next)))
            *decision = next;
        else if (gp_decision_edits(&next))
            decision->edited = next.edited;
        decision->retypes |= next.retypes;
        if (gp_decision_refuses(decision)) {
            decision->edited = decision->asked;
            return false;
        }
    }
    return true;
}

/* Each gets a turn to edit first, since what one fills in may be too much for another. */
static void decide_under_all(const choices *all, const gp_job *job, gp_decision *decision)
{
    for (size_t i = 0; i < all->count; i++) {
        decide_under(all, i, *job, decision);
        if (gp_decision_refuses(decision))
            return;
    }
    for (size_t first = 0; first < all->count; first++) {
        decide_under(all, first, *job, decision);
        if (pass_round(all, first, decision))
            return;
    }
}

gp_decision gp_decide_choices(const gp_policy *policy, const gp_site *site, const gp_job *job,
                              gp_pass pass, gp_arena *arena)
{
    if (!is_judged_list(policy, job->qos, GP_MATCH_QOS) &&
        !is_judged_list(policy, job->reservation, GP_MATCH_RESERVATION))
        return gp_run_stages(policy, site, job, pass, arena);
    gp_names qos = split(policy, job->qos, GP_MATCH_QOS, arena);
    gp_names reservations = split(policy, job->reservation, GP_MATCH_RESERVATION, arena);
    choices all = {policy, site, pass, arena, .count = qos.count * reservations.count};
    gp_decision decision = gp_decision_of(policy, site, job, arena);
    if (!all.count || all.count > GP_MAX_CHOICES) {
        decision.faults = gp_bad_request(arena, GP_OVER_MANY, gp_span_of("QOS or reservations"));
        return decision;
    }
    for (size_t i = 0; i < all.count; i++)
        all.items[i] = (choice){qos.items[i % qos.count], reservations.items[i / qos.count]};
    decide_under_all(&all, job, &decision);
    return decision;
}
