/* How large a job is on a candidate, and how large it may be. None of this edits the request. */
#ifndef GP_SIZE_H
#define GP_SIZE_H

#include "candidate.h"

/* --- counts.c: the nodes, tasks and GPUs of a request, and how Slurm may split them. */

/* The tasks of a job of this many nodes. */
uint64_t gp_request_tasks(const gp_request *request, uint64_t nodes);

/* The GPUs of one type, and of all, in a job of this many nodes. */
uint64_t gp_gres_gpus(const gp_request *request, const gp_gres_request *gres, uint64_t nodes);
uint64_t gp_request_gpus(const gp_request *request, uint64_t nodes);

/* One type's GPUs on each node, or 0 where Slurm may split them as it likes. */
uint64_t gp_gpus_each(const gp_request *request, const gp_gres_request *gres, uint64_t nodes);

/* Whether its GPUs are counted for the job, and neither for each node nor for each task. */
bool gp_has_free_total(const gp_request *request);

/* Whether all of its counts of GPUs can be met with the same number on each node. */
bool gp_gpus_divide(const gp_request *request, uint64_t nodes);

/* What any one node of a job may give. */
typedef struct {
    uint64_t nodes;
    uint64_t fewest_gpus, most_gpus;
    uint64_t step; /* from one count of GPUs to the next, since a task does not straddle nodes */
    uint64_t most_tasks;
} gp_split;

/* Where no node has `room` for more GPUs. */
gp_split gp_split_of(const gp_request *request, uint64_t nodes, uint64_t room);

/* How many GPUs a node of this candidate has for one of the request's types. */
uint32_t gp_capacity(const gp_candidate *where, const gp_request *request, size_t gres);

/* The threads of a core that the job may run on. It is given the others too. */
uint64_t gp_usable_threads(const gp_job *job, const gp_node_type *node);

/* The fewest nodes of this candidate that hold the job; failing any, the most that it may have. */
uint64_t gp_fewest_nodes(const gp_request *request, const gp_candidate *where);

/* The most nodes that Slurm might give the job on a busy cluster. */
uint64_t gp_most_nodes(const gp_request *request);

/* --- defaults.c: what Slurm's own settings make of a job, once the plugin has seen it. */

/* The DefCpuPerGPU that this request would get; 0 where it gets none. */
uint64_t gp_default_cpus(const gp_request *request, const gp_candidate *where);

/* The job's own figure, or else DefCpuPerGPU; 0 for neither. */
uint64_t gp_cpus_per_gpu_on(const gp_request *request, const gp_candidate *where);

/* Gives the request Slurm's default, if it would get one. Returns the setting's name, or NULL. */
const char *gp_apply_default(gp_request *request, const gp_candidate *where, gp_resource resource);

/* Gives it what a job gets where Slurm has no default for memory, and returns words for that. */
const char *gp_give_all_memory(gp_request *request, const gp_candidate *where);

/*
 * Adds the CPUs that Slurm would add for MaxMemPerCPU. Returns the option whose memory they are
 * for, or GP_OPTION_COUNT where there are none. With `by_task`, each task gets the same number.
 */
gp_option gp_add_cpus_for_memory(const gp_request *request, const gp_candidate *where, bool by_task,
                                 gp_job *job);

/* The job with the CPUs that MaxMemPerCPU adds for its own or default memory. */
gp_job gp_raised_for_memory(const gp_request *request, const gp_candidate *where);

/* --- allocation.c: the CPUs and memory that Slurm would give, often more than was asked for. */

typedef struct {
    gp_size total;
    gp_size busiest; /* node */
    uint64_t tasks;
    uint64_t spare_cpus; /* of the total, which no task takes and any node may give */
    gp_option cpu_option, memory_option, task_option; /* which of them made each figure */
} gp_allocation;

/*
 * On this many nodes, split as evenly as can be. Slurm's defaults are left out, since they can
 * always be lowered; its other settings count.
 */
gp_allocation gp_allocation_at(const gp_request *request, const gp_candidate *where,
                               uint64_t nodes);

/* The most that one node of a split could give beside this many GPUs. */
gp_allocation gp_allocation_beside(const gp_request *request, const gp_candidate *where,
                                   gp_split split, uint64_t gpus);

/* A job's CPUs without those that Slurm gives only at times, or only on some releases. */
uint64_t gp_sure_cpus(const gp_request *request, const gp_candidate *where, uint64_t nodes);

/* --- share.c: the CPUs and memory that go with a job's GPUs. */

typedef struct {
    gp_size fair;    /* the most to give unasked */
    gp_size allowed; /* raised to what the candidate's `allow_` settings let a job ask for */
} gp_share;

/* Of one node in a job of `nodes`. Where Slurm may choose among its GPUs, the worst choice. */
gp_share gp_share_of_node(const gp_request *request, const gp_candidate *where, uint64_t nodes,
                          uint64_t gpus);

/* Of all those nodes, where they are split as evenly as can be. */
gp_share gp_share_on(const gp_request *request, const gp_candidate *where, uint64_t nodes);

/* GPUs of one model that a running job holds on one node. */
typedef struct {
    const gp_node_gpus *node_gpus;
    uint32_t gpus;
} gp_holding;

/* The share that these GPUs give a job in `job->partition`. */
gp_size gp_share_of(const gp_policy *policy, const gp_site *site, const gp_job *job,
                    const gp_holding *holdings, size_t count, gp_arena *arena);

/* --- One request being held to one candidate, on a given number of nodes. */

typedef struct {
    const gp_request *request;
    const gp_candidate *where;
    gp_allocation allocation;
    gp_share share;
    gp_arena *arena;
    gp_diagnostic **faults; /* NULL where only their codes are wanted */
    uint64_t codes;
} gp_measuring;

static inline void gp_add_fault(gp_measuring *job, gp_diagnostic fault)
{
    job->codes |= GP_BIT(fault.code);
    if (job->faults)
        gp_diagnostic_add(job->arena, job->faults, fault);
}

static inline uint64_t gp_limit_of(const gp_measuring *job, gp_setting name)
{
    return gp_setting_number(job->where->settings, name);
}

static inline const gp_rule *gp_rule_behind(const gp_measuring *job, gp_setting name)
{
    return gp_limit_of(job, name) ? job->where->settings->source[name] : NULL;
}

/* --- count_limits.c: holding a job to the limits on its numbers of GPUs, nodes and tasks. */

void gp_check_counts(gp_measuring *job);

/* Whether a rule lets a job have this many GPUs on a node. */
bool gp_count_is_allowed(const gp_settings *settings, uint64_t gpus);

/* --- limits.c: holding a request to the limits of one candidate. */

/* Sets a candidate's `asked` and `share` at the fewest nodes, and adds its size faults there. */
void gp_measure(const gp_request *request, gp_candidate *where, gp_arena *arena);

/*
 * The codes of a job's size faults, a bit each: on this many nodes, split evenly; on as many,
 * however Slurm splits it; and on any number from its fewest up to `most`.
 */
uint64_t gp_faults_if_even(const gp_request *request, const gp_candidate *where, uint64_t nodes);
uint64_t gp_faults_on(const gp_request *request, const gp_candidate *where, uint64_t nodes);
uint64_t gp_faults_up_to(const gp_request *request, const gp_candidate *where, uint64_t most);

/* Whether a node of this candidate keeps its share, whatever part of the split falls to it. */
bool gp_fits_split(const gp_request *request, const gp_candidate *where, gp_split split);

/* Whether the job's CPUs fit one socket of each node. */
bool gp_fits_a_socket(const gp_request *request, const gp_candidate *where);

/* The least that a fault's figure can have been, before each node rounded it up to whole cores. */
static inline uint64_t gp_total_before_rounding(const gp_diagnostic *fault,
                                                const gp_candidate *where)
{
    if (fault->code != GP_TOO_MANY_CPUS || !where)
        return fault->asked;
    uint64_t nodes = fault->variant == GP_IN_ALL ? where->asked.nodes : 1;
    uint64_t rounding = gp_times(nodes, where->node->threads_per_core - 1);
    return gp_max(fault->asked - gp_min(fault->asked, rounding), fault->allowed + 1);
}

/* --- Which counts of GPUs the rules want linked to each other, on which nodes. */

/* On the fullest socket, where they are spread as evenly as can be. */
static inline uint64_t gp_gpus_on_a_socket(const gp_node_type *node)
{
    return gp_over_up(node->gpus, gp_max(node->sockets, 1));
}

/* Whether a job with this many GPUs on the node is to get them from one of its groups. */
static inline bool gp_wants_link(const gp_node_type *node, const gp_settings *settings,
                                 uint64_t gpus)
{
    uint64_t largest_group = node->nvlink == GP_NVLINK_ALL ? node->gpus : 0;
    GP_EACH_OF (group, node->links, node->link_count)
        largest_group = gp_max(largest_group, group->gpu_count);
    if (gpus < 2 || gpus > largest_group)
        return false;
    if (gpus == 2)
        return gp_setting_number(settings, GP_SET_PAIRS) != GP_PAIRS_OFF;
    return gp_setting_number(settings, GP_SET_LINKS);
}

/* --- gpu_count.c: how many GPUs of the cluster are open to a job. */

/*
 * Those of these candidates; a node type counts once, however many partitions hold it. One whose
 * `hosts` are unknown counts as one node, and clears `*is_exact`.
 */
uint64_t gp_count_gpus(const gp_policy *policy, gp_candidates candidates, gp_arena *arena,
                       bool *is_exact);

/* Whether a job misses a candidate only by figures that it could lower and stay the same job. */
bool gp_misses_by_size(const gp_candidate *where);

#endif
