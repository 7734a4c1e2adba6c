/* A place that Slurm could give a job: one node type in one partition. */
#ifndef GP_CANDIDATE_H
#define GP_CANDIDATE_H

#include "policy/config/rules.h"
#include "policy/request/request.h"

/* What a job takes, or may take. */
typedef struct {
    uint64_t nodes, gpus, cpus, memory_mib;
} gp_size;

/* GPUs that a candidate draws on, with their own settings. */
typedef struct {
    const gp_node_gpus *node_gpus;
    const gp_settings *settings;
} gp_part;

typedef enum {
    GP_ONE_MODEL,      /* the request's one GPU type, met by one model */
    GP_ANY_MIX,        /* the same, met by whichever of the node's models Slurm picks */
    GP_MODEL_FOR_EACH, /* several GPU types, each with its model */
} gp_candidate_kind;

/* The stages that list and check candidates fill one in. Those after them only read it. */
typedef struct {
    const char
        *partition; /* NULL where it is unknown; one partition's candidates share the pointer */
    const gp_live_partition *live; /* Slurm's own settings there; all 0 where they are unknown */
    const gp_node_type *node;
    gp_candidate_kind kind;
    gp_part *parts; /* one for each model */
    size_t part_count;
    const gp_node_gpus *node_gpus; /* those of the first part; NULL for a mix */
    uint32_t gpus;                 /* over all parts */
    const gp_settings *settings;   /* the strictest of all parts */
    bool extra; /* Slurm may add it to the job, but it does not meet the request by itself */

    const gp_request *request; /* as its partition judged it */
    gp_size asked, share;      /* at the fewest nodes; a share may be GP_NO_LIMIT */
    gp_size fair_share;        /* without what an `allow_` setting adds: the most to give unasked */
    gp_diagnostic *faults;     /* NULL where the job fits */
} gp_candidate;

/* In the order of the job's partitions, and within each in that of the file. */
typedef struct {
    gp_candidate **items;
    size_t count;
} gp_candidates;

static inline bool gp_candidates_have_node(gp_candidates candidates, const gp_node_type *node)
{
    GP_EACH (each, candidates)
        if (each->node == node)
            return true;
    return false;
}

static inline bool gp_has_slice(const gp_candidate *candidate)
{
    for (size_t i = 0; i < candidate->part_count; i++)
        if (candidate->parts[i].node_gpus->model->slice)
            return true;
    return false;
}

/* The fewest nodes with which a job could run on each of them. */
static inline uint64_t gp_nodes_for_any(gp_candidates candidates)
{
    uint64_t nodes = 0;
    GP_EACH (each, candidates)
        nodes = gp_max(nodes, each->asked.nodes);
    return nodes;
}

static inline bool gp_all_take_nodes(gp_candidates candidates, uint64_t nodes)
{
    GP_EACH (each, candidates)
        if (each->asked.nodes != nodes)
            return false;
    return true;
}

static inline bool gp_gets_whole_nodes(const gp_request *request, const gp_candidate *where)
{
    return request->job.flags & GP_JOB_EXCLUSIVE || where->live->is_exclusive;
}

/* Whether a node could hold the job at all, whatever its share. */
static inline bool gp_could_hold(const gp_candidate *where)
{
    const gp_node_type *node = where->node;
    const gp_size *asked = &where->asked;
    if (asked->gpus > gp_times(asked->nodes, where->gpus))
        return false;
    if (node->cpus && asked->cpus > gp_times(asked->nodes, node->cpus))
        return false;
    return !node->memory_mib || asked->memory_mib <= gp_times(asked->nodes, node->memory_mib);
}

/* The type that selects a candidate's GPUs for one of the request's; NULL for a mix of types. */
static inline const char *gp_type_for(const gp_candidate *where, size_t gres)
{
    const char *type = where->parts[gres].node_gpus->gres_type;
    for (size_t i = 1; where->kind == GP_ANY_MIX && i < where->part_count; i++)
        if (!gp_same_text(type, where->parts[i].node_gpus->gres_type))
            return NULL;
    return type;
}

#endif
