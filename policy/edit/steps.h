/* The steps by which edit.c edits a job, and what they share. */
#ifndef GP_STEPS_H
#define GP_STEPS_H

#include "policy/fit/fit.h"
#include "policy/fit/size.h"

/* --- plan.c: a job on its way through the edits, and the candidates that are left to it. */

typedef struct {
    const gp_eval *eval;
    gp_request request;     /* as edited so far */
    gp_candidates kept;     /* never empty */
    size_t partition_count; /* of the job as it came */
    bool has_faults;        /* its partition only warns, so it must still run as it was asked */
    gp_diagnostic *notices;
} gp_plan;

static inline void gp_tell(gp_plan *plan, gp_diagnostic notice)
{
    gp_diagnostic_add(plan->eval->arena, &plan->notices, notice);
}

/* Whether the job could start on `chosen`, which are some of those that are kept. */
bool gp_choice_is_viable(const gp_plan *plan, gp_candidates chosen);

/* Keeps only those, if it could. Returns whether it did. */
bool gp_keep_if_viable(gp_plan *plan, gp_candidates chosen);

/* --- even.c: leaving Slurm no choice in how to split a job over its nodes. */

void gp_pin_nodes(gp_job *job, uint64_t nodes);

/* Lays the job's tasks evenly over this many nodes, where nothing else says where they go. */
void gp_pin_tasks(gp_request *request, uint64_t nodes);

/* Puts the same number of GPUs on each of this many nodes. False where they do not divide. */
bool gp_pin_gpus(gp_request *request, uint64_t nodes);

/* The one rule for a rare request. Where its GPUs do not divide, only its nodes are fixed. */
void gp_make_even(gp_request *request, uint64_t nodes);

/* Gives the job so many CPUs for each GPU, as --cpus-per-gpu unless Slurm would miscount that. */
void gp_set_gpu_cpus(gp_request *request, uint64_t cpus);

/* Gives it --cpus-per-task, with the fields that the clients derive from that. */
void gp_set_task_cpus(gp_request *request, uint64_t cpus);

/* --- pairs.c: putting a job's GPUs on an NVLink pair, or into one larger linked group. */

/* Whether the job asks for two GPUs on each of this candidate's nodes, and has not opted out. */
bool gp_is_pair_job(const gp_request *request, const gp_candidate *where);

static inline bool gp_is_on_one_socket(const gp_request *request)
{
    return request->job.sockets_per_node == 1 && request->gres[0].per[GP_PER_SOCKET];
}

/* Returns whether the pair depends on steering the job off some candidates that it fits. */
bool gp_place_on_pairs(gp_plan *plan);

/* --- node_count.c: holding a job to the numbers of nodes on which it fits. */

/* Keeps the job to this many nodes, without making it take them. */
void gp_cap_nodes(gp_plan *plan, uint64_t cap);

/* Caps the nodes where Slurm could give the job more than it fits on. */
void gp_hold_to_nodes_that_fit(gp_plan *plan);

/* --- exclude.c: keeping a job off some node types, by features that they lack or by hosts. */

/* Adds `&` clauses that every `good` node meets, and takes those that they exclude out of `bad`. */
void gp_exclude_by_features(const gp_eval *eval, const gp_node_types *good, gp_node_types *bad,
                            gp_text *clauses);

/* Keeps a job off the `hosts` of these node types. */
void gp_exclude_hosts(const gp_eval *eval, const gp_node_types *excluded, gp_job *job);

/*
 * --- survey.c: Slurm knows nothing of candidates. It gives any node that answers to a job's
 * partitions, GPU type, constraint and host lists. A survey finds what it could reach under one
 * choice of type, and how to exclude whatever is not kept.
 */

typedef struct {
    /* Set these once. */
    gp_plan *plan;
    unsigned char *marks; /* by node type */
    gp_candidates chosen; /* with room for all that are kept */
    bool may_add_features;
    uint32_t least_tier; /* of the first partition that is left to the job */

    const gp_candidate *typed_as; /* whose GPU types the job is to have; NULL for none */
    gp_node_types good, bad;      /* those that Slurm could reach: kept, and not */
    gp_text clauses;
    size_t loose; /* bad node types that nothing excludes; SIZE_MAX where the job could not start */
} gp_survey;

/* Returns whether these types, on one node type or on all that are kept, steer the job exactly. */
bool gp_try_steering(gp_survey *survey, const gp_candidate *typed_as, const gp_node_type *only);

/* The type that one of the request's GPUs had in the last survey; "" for none. */
const char *gp_surveyed_type(const gp_survey *survey, size_t gres);

/* --- steer.c: keeping a job on the candidates that it fits. */

typedef enum {
    GP_STEERED,
    GP_LOOSE,      /* the policy gives nothing to tell some node types apart */
    GP_NO_CHOICE,  /* no one GPU type leaves it the nodes that it needs */
    GP_BLOCKED,    /* features would, but for the user's counted constraint */
    GP_BREAKS_SRUN /* a type would, but for srun's own step */
} gp_steering;

/* Sets the GPU types, constraint and host lists that keep the job on the kept candidates. */
gp_steering gp_steer(gp_plan *plan);

/* --- amount.c: giving a job as much as it may have of CPUs or memory that it did not ask for. */

/* Whether `changed` fits wherever the plan's request does. Slurm's defaults play no part. */
bool gp_does_no_harm(const gp_plan *plan, const gp_request *changed);

/*
 * Gives the job its share by --cpus-per-gpu, --cpus-per-task (with a task for each GPU),
 * --mem-per-gpu or --mem, or the most below that which does no harm. Returns it, or 0 for none.
 */
uint64_t gp_give_share(gp_plan *plan, gp_option option);

/* Lowers Slurm's default for a resource, and says so, where it would take the job past a limit. */
void gp_lower_default(gp_plan *plan, gp_resource resource);

/*
 * How the job is to be given memory. Slurm checks DefMemPerCPU against a node even beside
 * --mem-per-gpu, so where that would not fit, only --mem will do.
 */
gp_option gp_memory_option(const gp_plan *plan);

/* --- fill.c: settling what a job left unsaid. */

/* Gives what `fill` names, and lowers those of Slurm's defaults that would pass the share. */
void gp_fill(gp_plan *plan);

/* --- binding.c: the counts that keep a job's CPUs as asked, once its GPUs are bound. */

/*
 * The last edit, once nothing will change the job's CPUs or GPUs any more: the counts that Slurm
 * needs beside those. They leave the allocation as it was asked for.
 */
void gp_finish_counts(gp_plan *plan);

/* --- notices.c: what an accepted job is told. */

/* Adds those of renaming, an added GPU, GPUs lost in its `partitions`, the cost and the site. */
void gp_add_notices(gp_plan *plan, gp_partitions partitions);

/* --- without_gpu.c: keeping a job without GPUs off the GPU nodes that are closed to it. */

/* Edits `job` for `lead` and the partitions that agree with it, and returns those. */
gp_partitions gp_keep_off_gpu_nodes(const gp_eval *eval, gp_partitions partitions,
                                    const gp_partition *lead, gp_job *job);

#endif
