/* What the policy makes of a job. */
#ifndef GP_DECISION_H
#define GP_DECISION_H

#include "policy/fit/eval.h"

typedef struct {
    const gp_policy *policy;
    const gp_site *site;
    gp_arena *arena; /* the caller's; it holds everything that the decision points to */
    gp_job asked;
    gp_job edited; /* equal to `asked` where the policy has nothing to change */
    gp_mode mode;  /* of the partition that decided */
    bool is_update;
    bool wants_gpu;
    bool retypes;    /* the edits change a GPU type that the user typed */
    gp_notices told; /* which of its notices the user gets */
    gp_diagnostic *faults, *notices;
    const char *partition;       /* the one that decided */
    const gp_settings *settings; /* there, and on `nearest`; NULL where no partition was reached */
    const char *site_message;    /* a rule's `message`, for a job with faults */
    gp_candidates candidates;
    gp_candidates kept;          /* where the edited job may run */
    const gp_candidate *nearest; /* where `faults` come from; NULL for a fault of the request */
} gp_decision;

/* The mode says what becomes of a job with faults, and the verdict what became of this one. */
typedef enum { GP_ACCEPT, GP_REFUSE, GP_WARN, GP_AUDIT } gp_verdict;

gp_verdict gp_verdict_of(const gp_decision *decision);
const char *gp_verdict_name(gp_verdict verdict); /* "accept" */
bool gp_decision_refuses(const gp_decision *decision);

/* Edits are made under `enforce` and `warn`, to a job that is let in. */
bool gp_decision_edits(const gp_decision *decision);

/* The set of fields that those edits change. */
uint64_t gp_decision_changes(const gp_decision *decision);

/* Refuses the job for this one fault, whatever the mode, and drops its edits. */
void gp_decision_refuse(gp_decision *decision, gp_diagnostic fault);

/* For questions about who sent the job. */
static inline gp_sender gp_sender_of(const gp_decision *decision)
{
    return (gp_sender){decision->policy, decision->site, &decision->asked,
                       .arena = decision->arena};
}

/* A decision with nothing to say yet. */
gp_decision gp_decision_of(const gp_pass *pass, const gp_job *job);

/* The refusal of a job that takes more effort to judge than it may. */
gp_decision gp_decision_past_limit(const gp_pass *pass, const gp_job *job);

/* --- decide.c: the one decision that the controller plugin and the command share. */

/* Judges a submission. Where `arena->failed` is then set, the decision is void. */
void gp_decide(const gp_policy *policy, const gp_site *site, const gp_job *job, gp_arena *arena,
               gp_decision *decision);

/* The same, for any kind of pass. */
gp_decision gp_decide_on(gp_pass pass, const gp_job *job);

/* Whether the policy could have anything to say of this job. It is much quicker than deciding. */
bool gp_policy_concerns(const gp_policy *policy, const gp_job *job);

#endif
