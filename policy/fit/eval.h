/*
 * The first half of a decision: how a job fares in each partition that it could run in, and on
 * each candidate there. plan.h has the second half, the edits.
 */
#ifndef GP_EVAL_H
#define GP_EVAL_H

#include "policy/config/rules.h"
#include "policy/request/node_filter.h"
#include "policy/request/request.h"

typedef struct {
    const gp_node_type **items;
    size_t count;
} gp_nodes;

/* A partition that the job could run in. */
typedef struct gp_venue {
    struct gp_venue *next;
    gp_subject subject;
    gp_settings settings; /* of the rules that name no hardware */
    gp_mode mode;
    const gp_request *request; /* with the edits without which it could not fit here */
    gp_diagnostic *faults;     /* NULL where it fits */
    const gp_candidate *nearest;
    gp_nodes excluded; /* for a job without GPUs */
    bool routed;       /* by a rule, not by the user or by Slurm's default */
    bool kept;
} gp_venue;

/* What an update can and cannot do; zeroed for a submission. */
typedef struct {
    bool is_update;
    bool may_bind;    /* the job already has the binding bit, which no update can set */
    bool has_moved;   /* so a request with no model is one again, whatever was settled */
    bool limits_only; /* no pair and no fill: only the edits that hold a job to its limits */
    uint64_t excused_options; /* those that `forbid` is not to see, a bit each */
} gp_terms;

typedef struct {
    const gp_policy *policy;
    const gp_site *site;
    gp_arena *arena;
    gp_terms terms;
    gp_sender sender;
    gp_request request;
    gp_node_filter filter;
    uint64_t used_options; /* 0 until a rule needs them */
    gp_venue *venues;
    gp_candidate *candidates, **end_of_candidates;
} gp_eval;

/* decide.c: a decision with nothing to say yet. */
gp_decision gp_decision_of(const gp_policy *policy, const gp_site *site, const gp_job *job,
                           gp_arena *arena);

/* gp_decide on these terms, of a job with at most one QOS and one reservation. */
void gp_decide_single(const gp_policy *policy, const gp_site *site, const gp_job *job,
                      gp_terms terms, gp_arena *arena, gp_decision *decision);

/* choices.c: the same, of any job. */
void gp_decide_on(const gp_policy *policy, const gp_site *site, const gp_job *job, gp_terms terms,
                  gp_arena *arena, gp_decision *decision);

/* venue.c */

/* Lists the venues, with no settings yet for a job without GPUs. Returns a fault, or NULL. */
gp_diagnostic *gp_list_venues(gp_eval *eval);
void gp_venue_read_settings(gp_venue *venue, uint32_t wanted);

/* The first that the job fits; else the first that lets it in; else the nearest miss. */
gp_venue *gp_lead_venue(const gp_eval *eval);

static inline bool gp_mode_edits(gp_mode mode)
{
    return mode == GP_MODE_ENFORCE || mode == GP_MODE_WARN;
}

/* candidates.c */

void gp_list_candidates(gp_eval *eval, gp_venue *venue);

/* Once all are listed: a request that names no model takes slices only for want of whole GPUs. */
void gp_drop_slices(gp_eval *eval);

/* Why a venue has no candidate. */
gp_diagnostic *gp_why_no_candidate(gp_eval *eval, const gp_venue *venue);

/* The type that selects a candidate's GPUs for one ask; NULL for a mix of types. */
const char *gp_type_for(const gp_candidate *where, const gp_request *request, size_t gres);

/* Whether an interactive job's steps repeat this ask, as they do for every option but --gres. */
bool gp_step_repeats(const gp_gres_request *gres, uint32_t flags);

/* Whether an ask must keep its type: the policy has chosen it, or the first step will name it. */
bool gp_type_is_fixed(const gp_eval *eval, const gp_gres_request *gres);

/* assess.c */

/* Gives each of a venue's candidates its faults, and the venue those of its nearest miss. */
void gp_assess_venue(gp_eval *eval, gp_venue *venue);
bool gp_is_nearer(const gp_diagnostic *faults, const gp_diagnostic *than);

/* The options that made a job, a bit each. */
uint64_t gp_options_used(const gp_job *job, const gp_slurm_quirks *quirks, gp_arena *arena);

/* adapt.c */

/* Copies `request` to `adapted` with the edits that a candidate needs; false where it needs none.
 */
bool gp_adapt(const gp_eval *eval, const gp_request *request, const gp_candidate *where,
              gp_request *adapted);

/* Gives a job whose GPUs are bound to sockets the task count that keeps its CPUs as asked. */
void gp_count_bound_tasks(gp_request *request, const gp_slurm_quirks *quirks, uint64_t nodes);

/* Gives its tasks the CPUs of their GPUs, once nothing will change those any more. */
void gp_count_task_cpus(gp_request *request);

void gp_pin_nodes(gp_job *job, uint64_t nodes);

/* The time limit that the job would get in a partition; 0 where that is unknown. */
uint32_t gp_minutes_in(const gp_eval *eval, const gp_job *job, const char *partition);

/* fence.c */

bool gp_nodes_hold(const gp_nodes *nodes, const gp_node_type *node);

/* Adds `&` clauses that every `good` node meets, and takes those that they exclude out of `bad`. */
void gp_exclude_by_features(const gp_eval *eval, const gp_nodes *good, gp_nodes *bad,
                            gp_text *clauses);

/* A host list less the hosts of these node types; NULL where none is left. */
const char *gp_hosts_without(const gp_policy *policy, const char *list, const gp_nodes *nodes,
                             gp_arena *arena);

/* Keeps a job off the `hosts` of these node types. */
void gp_exclude_hosts(const gp_eval *eval, const gp_nodes *excluded, gp_job *job);

/* gpuless.c */

/* Judges a job without GPUs, or gives the venue a request with the GPU that a rule adds. */
void gp_hear_gpuless(gp_eval *eval, gp_venue *venue);

/* Keeps the venues that agree with the lead, and keeps the job off the nodes that they exclude. */
gp_job gp_plan_gpuless(gp_eval *eval, gp_venue *lead);

#endif
