/*
 * Each limit on memory or time is a least or a most. So where a job meets and misses the same ones
 * at two opposite corners, it does everywhere between. The corners are guessed from the limits
 * nearest to the job, and then put to the engine.
 */
#include "leeway.h"

#include "decide.h"
#include "policy/slurm/units.h"

enum { LEEWAY_STEPS = GP_DECISION_STEPS / 8 };

/* Faults and other notices rest on searches among other requests, which no decision shows. */
bool gp_may_have_leeway(const gp_decision *decision)
{
    const uint64_t plain_notices = GP_BIT(GP_RENAMED) | GP_BIT(GP_GPU_ADDED) | GP_BIT(GP_PAIR) |
                                   GP_BIT(GP_NO_PAIR) | GP_BIT(GP_COST) | GP_BIT(GP_SITE_NOTICE);
    /* So does a job that is also judged under rules on trial, or under each of `default_qos`. */
    const gp_rule_file *rules = &decision->policy->index->rules;
    if (rules->trials & ~GP_BIT(GP_NO_TRIAL) || rules->all_settings & GP_BIT(GP_SET_DEFAULT_QOS))
        return false;
    return !decision->faults && !(gp_codes_in(decision->notices) & ~plain_notices);
}

typedef struct {
    uint64_t own, least, most;
} guess;

/* `limit` is the last figure on one side of a line. */
static void stop_at(guess *range, uint64_t limit)
{
    if (range->own <= limit)
        range->most = gp_min(range->most, limit);
    else
        range->least = gp_max(range->least, limit + 1);
}

static void stop_at_limits(const gp_candidate *where, guess *mib, guess *minutes)
{
    uint64_t shortest = gp_setting_number(where->settings, GP_SET_MIN_TIME);
    stop_at(mib, gp_over(where->share.memory_mib, where->share.nodes));
    stop_at(minutes, gp_setting_number(where->settings, GP_SET_MAX_TIME));
    stop_at(minutes, shortest ? shortest - 1 : 0);
}

static bool have_same_notices(const gp_diagnostic *a, const gp_diagnostic *b)
{
    for (; a && b; a = a->next, b = b->next)
        if (a->code != b->code || a->variant != b->variant || a->asked != b->asked ||
            a->allowed != b->allowed || a->rule != b->rule)
            return false;
    return a == b;
}

/* Under MaxMemPerCPU, more memory can mean more nodes, which have limits of their own. */
static bool fare_alike(gp_candidates a, gp_candidates b)
{
    for (size_t i = 0; a.count == b.count && i < a.count; i++)
        if (gp_codes_in(a.items[i]->faults) != gp_codes_in(b.items[i]->faults) ||
            a.items[i]->asked.nodes != b.items[i]->asked.nodes)
            return false;
    return a.count == b.count;
}

static bool are_alike(const gp_decision *a, const gp_decision *b)
{
    uint64_t changed = gp_decision_changes(a);
    if (b->faults || changed != gp_decision_changes(b) || a->edited.flags != b->edited.flags)
        return false;
    return !(changed & gp_job_differences(&a->edited, &b->edited)) && a->told == b->told &&
           have_same_notices(a->notices, b->notices) && fare_alike(a->candidates, b->candidates);
}

/* Moves a corner in one direction, if the decision holds there too. */
static void stretch(const gp_decision *decision, gp_effort *effort, gp_job *corner, gp_field field,
                    uint64_t figure)
{
    uint64_t own = gp_job_number(corner, field);
    if (!own || own == figure)
        return;
    gp_arena arena = {0};
    gp_decision there;
    gp_job moved = *corner;
    gp_job_set_number(&moved, field, figure);
    gp_decide_on(decision->policy, decision->site, &moved,
                 (gp_pass){.kind = GP_SUBMISSION, .effort = effort}, &arena, &there);
    if (!arena.failed && gp_spend(effort, 0) && are_alike(decision, &there))
        *corner = moved;
    gp_arena_free(&arena);
}

gp_leeway gp_leeway_of(const gp_decision *decision)
{
    gp_job low = decision->asked, high = low;
    guess mib = {low.mem_per_node_mib, 1, GP_NO_LIMIT}, minutes = {low.minutes, 1, GP_FOREVER};
    GP_EACH (each, decision->candidates)
        stop_at_limits(each, &mib, &minutes);
    gp_effort effort = {LEEWAY_STEPS};
    stretch(decision, &effort, &high, GP_FIELD_MEM_PER_NODE, mib.most);
    stretch(decision, &effort, &high, GP_FIELD_MINUTES, minutes.most);
    stretch(decision, &effort, &low, GP_FIELD_MEM_PER_NODE, mib.least);
    stretch(decision, &effort, &low, GP_FIELD_MINUTES, minutes.least);
    return (gp_leeway){low.mem_per_node_mib, high.mem_per_node_mib, low.minutes, high.minutes};
}
