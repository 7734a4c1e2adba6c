/* One evaluation of one job: what all the stages of a decision read. */
#ifndef GP_EVAL_H
#define GP_EVAL_H

#include "candidate.h"
#include "policy/request/filter.h"

typedef enum {
    GP_SUBMISSION, /* or the trial of a Try: line, which is the submission that it advises */
    GP_UPDATE,
    GP_RECHECK, /* of a job that has had its edits: only those that hold it to its limits count */
} gp_pass_kind;

/* By what a job is judged, and why. For a submission, all but the first three are zero. */
typedef struct {
    const gp_policy *policy;
    const gp_site *site;
    gp_arena *arena;
    gp_pass_kind kind;
    bool is_settled;      /* the policy has passed these GPUs, and chosen their type */
    bool may_bind;        /* the job already has the binding bit, which no update can set */
    bool has_moved;       /* so a request with no model is one again, whatever was settled */
    bool has_new_nodes;   /* an update names other nodes or GPUs */
    bool time_is_unknown; /* a job with no time limit may have any, not just the default */
    bool tests_advice;    /* so it must pass as it is, with nothing adjusted */
    bool is_adjusted;     /* so its list of partitions may be ours */
    gp_trial trials;      /* the rules on trial that count */
    unsigned wants_share; /* a bit for each resource of which the job is to be given its share */
    uint64_t excused_options; /* those that `forbid` is not to see, a bit each */
    gp_effort *effort;        /* shared by all passes over one job; NULL: gp_decide_on starts one */
} gp_pass;

/* A pass over a job that has had its edits, at the cost of the same effort. */
static inline gp_pass gp_recheck_after(const gp_pass *pass)
{
    return (gp_pass){pass->policy,          pass->site,
                     pass->arena,           GP_RECHECK,
                     .is_settled = true,    .excused_options = UINT64_MAX,
                     .effort = pass->effort};
}

typedef struct {
    const gp_policy *policy;
    const gp_site *site;
    gp_arena *arena;
    gp_pass pass;
    gp_sender sender;
    gp_request request;    /* as it came */
    gp_diagnostic *faults; /* that keep the request from being judged at all */
    gp_node_filter filter; /* read once some partition needs it */
    uint64_t used_options; /* 0 until a rule needs them */
    gp_names lenient; /* those of its partitions, off or in audit, that its edits should spare */
} gp_eval;

/* Parses the job. NULL when memory runs out. */
gp_eval *gp_eval_start(gp_pass pass, const gp_job *job);

/* The time limit that the job would get in a partition; 0 where that is unknown. */
uint32_t gp_minutes_in(const gp_pass *pass, const gp_job *job, const char *partition);

/* Whether an interactive job's steps repeat these GPUs, as they do for every option but --gres. */
bool gp_step_repeats(const gp_gres_request *gres, uint32_t flags);

/* Whether GPUs must keep their type: the policy has chosen it, or the first step will name it. */
bool gp_type_is_fixed(const gp_eval *eval, const gp_gres_request *gres);

/* Whether some one partition has enough hosts for the job among these candidates. */
bool gp_has_enough_hosts(const gp_eval *eval, gp_candidates candidates);

/* The options that made a job, a bit each. */
uint64_t gp_options_used(const gp_job *job, const gp_slurm_quirks *quirks, gp_arena *arena);

#endif
