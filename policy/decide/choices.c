/*
 * A job may list several QOS or reservations, and Slurm picks one later. The job is judged under
 * each, and so must come out of them all with one set of edits.
 */
#include "layers.h"

#include <string.h>

typedef struct {
    gp_names qos, reservations;
    size_t count; /* of their combinations */
} choices;

static bool is_judged_list(const gp_policy *policy, const char *text, gp_match key)
{
    return text && policy->index->rules.all_matches & 1U << key && strchr(text, ',');
}

static gp_names split(const gp_pass *pass, const char *text, gp_match key)
{
    gp_names names = {0};
    gp_span rest = gp_span_of(is_judged_list(pass->policy, text, key) ? text : NULL);
    for (gp_span name; names.count <= GP_MAX_CHOICES && gp_span_next(&rest, ',', &name);)
        GP_APPEND(pass->arena, &names, gp_span_copy(pass->arena, name));
    if (!names.count)
        GP_APPEND(pass->arena, &names, text);
    return names;
}

static gp_decision decide_under(const choices *all, size_t index, gp_pass pass, const gp_job *job)
{
    gp_job chosen = *job;
    chosen.qos = all->qos.items[index % all->qos.count];
    chosen.reservation = all->reservations.items[index / all->qos.count % all->reservations.count];
    gp_decision decision = gp_run_stages(pass, &chosen);
    decision.asked = *job;
    decision.edited.qos = job->qos;
    decision.edited.reservation = job->reservation;
    return decision;
}

/* Passes the edited job on through the others, and then through all again to see that it holds. */
static gp_decision pass_round(const choices *all, size_t first, gp_pass pass, const gp_job *job)
{
    gp_decision decision = decide_under(all, first, pass, job);
    for (size_t turn = 1; turn < 2 * all->count && !gp_decision_refuses(&decision); turn++) {
        bool is_edited = gp_decision_edits(&decision);
        pass.is_settled |= is_edited;
        gp_decision next =
            decide_under(all, first + turn, pass, is_edited ? &decision.edited : job);
        next.asked = *job;
        if (gp_decision_refuses(&next) || (!is_edited && gp_decision_edits(&next)))
            decision = next;
        else if (gp_decision_edits(&next))
            decision.edited = next.edited;
        decision.retypes |= next.retypes;
    }
    if (gp_decision_refuses(&decision))
        decision.edited = *job;
    return decision;
}

bool gp_has_choices(const gp_policy *policy, const gp_job *job)
{
    return is_judged_list(policy, job->qos, GP_MATCH_QOS) ||
           is_judged_list(policy, job->reservation, GP_MATCH_RESERVATION);
}

gp_decision gp_decide_choices(gp_pass pass, const gp_job *job)
{
    if (!gp_has_choices(pass.policy, job))
        return gp_run_stages(pass, job);
    choices all = {split(&pass, job->qos, GP_MATCH_QOS),
                   split(&pass, job->reservation, GP_MATCH_RESERVATION), 0};
    all.count = all.qos.count * all.reservations.count;
    gp_decision decision = gp_decision_of(&pass, job);
    if (pass.arena->failed || all.count > GP_MAX_CHOICES) {
        decision.faults =
            gp_bad_request(pass.arena, GP_OVER_MANY, gp_span_of("QOS or reservations"));
        return decision;
    }
    for (size_t i = 0; i < all.count; i++) {
        decision = decide_under(&all, i, pass, job);
        if (gp_decision_refuses(&decision))
            return decision;
    }
    /* Each gets a turn to edit first, since what one fills in may be too much for another. */
    for (size_t first = 0; first < all.count; first++) {
        decision = pass_round(&all, first, pass, job);
        if (!gp_decision_refuses(&decision))
            break;
    }
    return decision;
}
