/* Slurm's --constraint, which is read from left to right with no precedence. */
#ifndef GP_CONSTRAINT_H
#define GP_CONSTRAINT_H

#include "policy/config/index.h"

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

#endif
