/* Where the user wants a job: its --constraint, --prefer, hosts, reservation and other GRES. */
#ifndef GP_FILTER_H
#define GP_FILTER_H

#include "request.h"

/* --- constraint.c: Slurm's --constraint, which is read from left to right with no precedence. */

typedef enum {
    GP_TERM_FEATURE,
    GP_TERM_UNLISTED, /* a feature of no node type, which may hold anywhere */
    GP_TERM_MODEL,
    GP_TERM_PROPERTY,
    GP_TERM_OPEN,
    GP_TERM_CLOSE,
} gp_term_kind;

typedef struct {
    gp_term_kind kind;
    bool after_or;  /* a `|` joins it to what comes before */
    uint64_t nodes; /* the count of "a*2", or 0 */
    gp_span text;   /* without that count */
    union {
        const gp_feature *feature;
        const gp_gpu_name *model;
        gp_property property;
    };
} gp_term;

typedef struct {
    gp_term *items;
    size_t count;
} gp_constraint;

/* False for text that Slurm could not read either. NULL and "" have no terms. */
bool gp_constraint_read(const gp_policy *policy, const char *text, gp_arena *arena,
                        gp_constraint *constraint);

/*
 * Moves each `&` part that names a model or a property from `constraint` to `ours`, since Slurm
 * knows neither. False where a property stands beside a feature that only Slurm can judge.
 */
bool gp_constraint_split(gp_constraint *constraint, gp_arena *arena, gp_constraint *ours);

/* Whether a node's GPUs of one model may be part of a job of up to `nodes` nodes. */
bool gp_constraint_holds(const gp_policy *policy, const gp_constraint *constraint,
                         const gp_node_gpus *node_gpus, uint64_t nodes);

bool gp_constraint_has(const gp_constraint *constraint, gp_term_kind kind);
bool gp_constraint_is_counted(const gp_constraint *constraint);

/* NULL for no terms. Without its counts, a constraint has `|` between what was counted. */
const char *gp_constraint_write(const gp_constraint *constraint, bool with_counts, gp_arena *arena);

/*
 * --- host_parts.c: a job that we keep off some node types has their `hosts` in its --exclude,
 * letter for letter. Reading those as wholes makes such a list cost by its node types, and not by
 * its hosts.
 */

typedef struct {
    gp_span hosts;             /* a host list of its own */
    const gp_node_type *whole; /* whose `hosts` it is; NULL for any other name or range */
} gp_host_part;

/* Moves the next part of a host list from `rest` to `part`; false at the list's end. */
bool gp_next_host_part(const gp_policy *policy, gp_span *rest, gp_host_part *part);

/* A host list less the hosts of the node types that are `closed`; NULL where none is left. */
const char *gp_hosts_without(const gp_policy *policy, const char *list, const bool *closed,
                             gp_arena *arena);

/* The steps of effort in reading a list, where a node type's `hosts` is one name. 0 if bad. */
uint64_t gp_host_list_steps(const gp_policy *policy, const char *list);

/* --- node_filter.c: the node types that all of these leave open. */

/* A host list, counted by node type. */
typedef struct {
    uint32_t *by_node; /* NULL where the list is empty, or the policy has no `hosts` */
    uint64_t total, unknown;
} gp_host_count;

typedef struct {
    gp_constraint constraint, prefer; /* those that Slurm will see */
    gp_constraint ours;               /* models and properties, which it will not */
    gp_host_count listed, excluded;
    const uint32_t *reserved; /* hosts by node type; NULL where no reservation binds the job */
    bool *lacks_gres;         /* by node type; NULL where the job asks for no other GRES */
    uint64_t most_nodes;
    bool is_pool; /* Slurm picks from the listed hosts, since they are more than --nodes */
} gp_node_filter;

/* From least to most welcome. */
typedef enum {
    GP_EXCLUDED_BY_HOSTS, /* by the host lists, or by the reservation */
    GP_EXCLUDED_BY_GRES,
    GP_EXCLUDED_BY_CONSTRAINT,
    GP_EXTRA, /* only preferred, or only beside the listed hosts */
    GP_WANTED
} gp_node_access;

/* Each returns a fault, or NULL. The second reads only the host lists. */
gp_diagnostic *gp_node_filter_read(const gp_policy *policy, const gp_job *job, uint64_t most_nodes,
                                   gp_arena *arena, gp_node_filter *filter);
gp_diagnostic *gp_node_filter_read_hosts(const gp_policy *policy, const gp_job *job,
                                         gp_arena *arena, gp_node_filter *filter);

/* Whether Slurm would give the job this node type. `ours` plays no part. */
gp_node_access gp_access_to(const gp_policy *policy, const gp_node_filter *filter,
                            const gp_node_type *node);

/* Whether the job must have one of this type's hosts. */
bool gp_is_required(const gp_policy *policy, const gp_node_filter *filter,
                    const gp_node_type *node);

/* How many hosts of this type the job may have; GP_NO_LIMIT where the policy does not say. */
uint64_t gp_hosts_open(const gp_policy *policy, const gp_node_filter *filter,
                       const gp_node_type *node);

#endif
