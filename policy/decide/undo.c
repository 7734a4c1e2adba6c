/* Takes the policy's edits off a job, one kind at a time, last made first. */
#include "undo.h"

#include <string.h>

#include "policy/edit/exclude.h"
#include "policy/slurm/tres.h"

enum { MOST_CLAUSES = 8, MOST_EXCLUDED_TYPES = 64 };

typedef struct {
    const gp_policy *policy;
    const gp_site *site;
    gp_pass pass;
    gp_arena *arena;
    gp_job edited; /* what the policy makes of the job as it stands */
    gp_job job;    /* less the edits found so far */
} undoing;

static gp_node_filter hosts_of(const undoing *undo, const gp_job *job)
{
    gp_node_filter filter = {0};
    gp_node_filter_read_hosts(undo->policy, &(gp_job){.exclude = job->exclude}, undo->arena,
                              &filter);
    return filter;
}

/* Slurm rewrites a host list, so two are the same if they come to the same hosts. */
static bool is_same(const undoing *undo, gp_job a, const gp_job *b)
{
    if (!gp_same_text(a.exclude, b->exclude)) {
        gp_host_count first = hosts_of(undo, &a).excluded, second = hosts_of(undo, b).excluded;
        if (!first.by_node || !second.by_node ||
            memcmp(first.by_node, second.by_node,
                   undo->policy->node_type_count * sizeof(*first.by_node)) != 0)
            return false;
    }
    a.exclude = b->exclude;
    return gp_job_same(&a, b);
}

static bool undo_if_ours(undoing *undo, const gp_job *without)
{
    gp_decision decision;
    if (gp_job_same(without, &undo->job))
        return false;
    gp_decide_on(undo->policy, undo->site, without, undo->pass, undo->arena, &decision);
    if (!gp_decision_edits(&decision) || !is_same(undo, decision.edited, &undo->edited))
        return false;
    undo->job = *without;
    return true;
}

static void undo_fill(undoing *undo)
{
    gp_job job = undo->job;
    job.mem_per_tres = NULL;
    undo_if_ours(undo, &job);
    job = undo->job;
    job.cpus_per_tres = NULL;
    undo_if_ours(undo, &job);
    job = undo->job;
    job.minutes = 0;
    undo_if_ours(undo, &job);
}

static const char *without_gpus(const undoing *undo, const char *list)
{
    gp_text others = gp_text_in(undo->arena);
    gp_span rest = gp_span_of(list);
    for (gp_tres item; gp_tres_next(&rest, &item);)
        if (item.kind != GP_TRES_GPU)
            gp_text_add_item(&others, ",", item.whole);
    return others.bytes;
}

static void undo_binding(undoing *undo)
{
    gp_job job = undo->job;
    job.tres[GP_PER_SOCKET] = NULL;
    job.sockets_per_node = 0;
    job.flags &= ~(uint32_t)GP_JOB_ENFORCE_BINDING;
    if (undo_if_ours(undo, &job) && !gp_is_empty(job.tres[GP_PER_NODE])) {
        job.tres[GP_PER_NODE] = without_gpus(undo, job.tres[GP_PER_NODE]);
        undo_if_ours(undo, &job);
    }
}

static void undo_cap(undoing *undo)
{
    gp_job job = undo->job;
    job.max_nodes = 0;
    undo_if_ours(undo, &job);
}

/* The constraint less its last `&` part; NULL where that was all of it. */
static const char *less_last_clause(const undoing *undo, const char *constraint)
{
    const char *last = constraint ? strrchr(constraint, '&') : NULL;
    return last ? gp_arena_copy(undo->arena, constraint, (size_t)(last - constraint)) : NULL;
}

/* Our clauses go on the end of the constraint, and of the preference too. */
static void undo_clauses(undoing *undo)
{
    gp_job job = undo->job;
    for (int clauses = 0; clauses < MOST_CLAUSES && !gp_is_empty(job.constraint); clauses++) {
        job.constraint = less_last_clause(undo, job.constraint);
        const char *prefer = less_last_clause(undo, job.prefer);
        job.prefer = prefer ? prefer : job.prefer;
        undo_if_ours(undo, &job);
    }
}

/* Types that were excluded together may come back only together, so try all before each. */
static void undo_exclusions(undoing *undo)
{
    const gp_policy *policy = undo->policy;
    gp_node_filter filter = hosts_of(undo, &undo->job);
    gp_node_types whole = {0};
    for (size_t i = 0; filter.excluded.by_node && i < policy->node_type_count; i++)
        if (!gp_hosts_open(policy, &filter, &policy->node_types[i]))
            GP_APPEND(undo->arena, &whole, &policy->node_types[i]);
    gp_job job = undo->job;
    job.exclude = gp_hosts_without(policy, job.exclude, &whole, undo->arena);
    if (!whole.count || undo_if_ours(undo, &job))
        return;
    for (size_t i = 0; i < whole.count && i < MOST_EXCLUDED_TYPES; i++) {
        job.exclude = gp_hosts_without(policy, undo->job.exclude,
                                       &(gp_node_types){&whole.items[i], 1}, undo->arena);
        undo_if_ours(undo, &job);
    }
}

gp_job gp_without_our_edits(const gp_policy *policy, const gp_site *site, const gp_job *job,
                            gp_pass pass, gp_arena *arena)
{
    gp_decision decision;
    gp_decide_on(policy, site, job, pass, arena, &decision);
    undoing undo = {policy, site, pass, arena, decision.edited, *job};
    if (!gp_decision_edits(&decision))
        return *job;
    undo_fill(&undo);
    undo_binding(&undo);
    undo_cap(&undo);
    undo_exclusions(&undo);
    undo_clauses(&undo);
    return undo.job;
}
